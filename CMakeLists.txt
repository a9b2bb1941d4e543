cmake_minimum_required(VERSION 3.22)
project(intaglio VERSION 0.1.0 LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}, but Intaglio needs GCC 11 or later. "
                      "Install one, and name it in a new build folder, as in CXX=g++-11.")
endif()

option(INTAGLIO_COMPILER "Build the compiler and the command; without them only the runtime is built" ON)
option(INTAGLIO_PYTHON "Build the Python module" OFF)
option(INTAGLIO_TESTS "Build the tests and the examples" OFF)
option(INTAGLIO_WERROR "Treat warnings as errors" OFF)
set(INTAGLIO_SANITIZE "" CACHE STRING "address (with UBSan and the fuzzers; needs clang), or thread")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Modules.cmake)
add_subdirectory(src)
include(cmake/Package.cmake)

if(INTAGLIO_PYTHON)
  add_subdirectory(python)
endif()
if(INTAGLIO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
