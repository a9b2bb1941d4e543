find_package(GTest REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

# intaglio_tests(FOLDER [target...]) makes one test program from the sources in tests/FOLDER.
function(intaglio_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cc")
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  # Optimizing GoogleTest's macros takes longer than running the tests.
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
endfunction()

intaglio_tests(base intaglio_base)
intaglio_tests(data intaglio_data JPEG::JPEG PNG::PNG PkgConfig::libzip)
