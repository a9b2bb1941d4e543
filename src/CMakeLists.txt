# One target per folder. A folder may use only those above it.

intaglio_module(base)

if(NOT INTAGLIO_COMPILER)
  return()
endif()

find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libexif REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

intaglio_module(data USES base LIBRARIES JPEG::JPEG PNG::PNG PkgConfig::libexif PkgConfig::libzip)
