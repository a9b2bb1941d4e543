if(CMAKE_CROSSCOMPILING)
  # Debian has GoogleTest's libraries only for the host.
  add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)
  foreach(library gtest gtest_main gmock)
    target_compile_options(${library} PRIVATE -O0 -w)
  endforeach()
  if(NOT TARGET GTest::gmock)
    add_library(GTest::gmock ALIAS gmock)
    add_library(GTest::gtest_main ALIAS gtest_main)
  endif()
else()
  find_package(GTest REQUIRED)
endif()

add_custom_target(test_programs)
if(INTAGLIO_SANITIZE)
  set_source_files_properties(runtime/allocation_count.cc PROPERTIES COMPILE_DEFINITIONS INTAGLIO_SANITIZED)
endif()

# intaglio_tests(FOLDER [target...]) makes one test program from the sources in tests/FOLDER.
function(intaglio_tests folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cc")
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  # Optimizing GoogleTest's macros takes longer than running the tests.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  intaglio_unity(${name}_tests ${sources})
  add_dependencies(test_programs ${name}_tests)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
endfunction()

add_test(NAME includes_point_one_way COMMAND "${CMAKE_COMMAND}" "-DFILES=${PROJECT_SOURCE_DIR}/src/compiler/ops/layout.h"
  "-DALLOWED=compiler/ops;support" -P "${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake")
set_tests_properties(includes_point_one_way PROPERTIES PASS_REGULAR_EXPRESSION "#include[ \n]+\"compiler/ir/graph.h\"")

intaglio_tests(support intaglio_numerics)

add_library(test_kernels STATIC helpers/instruction_sets.cc)
target_include_directories(test_kernels PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_kernels PUBLIC intaglio_kernels)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  find_path(INTAGLIO_SIMDE_INCLUDE simde/x86/avx512.h REQUIRED)
  target_include_directories(test_kernels SYSTEM PRIVATE "${INTAGLIO_SIMDE_INCLUDE}")
  target_sources(test_kernels PRIVATE helpers/emulated_avx512.cc helpers/emulated_avxvnni.cc)
  set(emulation -O1 -mavx2 -mfma -Wno-psabi)
  if(INTAGLIO_SANITIZE STREQUAL "address")
    # It would take minutes to compile, and has only the templates that the other instruction sets have.
    list(APPEND emulation -fno-sanitize=all)
  endif()
  set_source_files_properties(helpers/emulated_avx512.cc helpers/emulated_avxvnni.cc
    PROPERTIES COMPILE_OPTIONS "${emulation}")

  add_executable(kernel_speed "${PROJECT_SOURCE_DIR}/benchmarks/kernels.cc")
  target_link_libraries(kernel_speed PRIVATE intaglio_kernels)
  set_target_properties(kernel_speed PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT INTAGLIO_SANITIZE)
  foreach(set avx2 zen2 avxvnni avx512 avx512vnni)
    add_test(NAME ${set}_symbols COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" -DSET=${set}
      "-DOBJECTS=$<FILTER:$<TARGET_OBJECTS:intaglio_kernels>,INCLUDE,/kernels/${set}/>"
      -P "${CMAKE_CURRENT_SOURCE_DIR}/runtime/cpu/kernels/check_symbols.cmake")
  endforeach()
endif()

intaglio_tests(runtime/cpu/kernels test_kernels)
add_executable(run_files programs/run_files.cc)
target_link_libraries(run_files PRIVATE intaglio_runtime)

if(NOT INTAGLIO_COMPILER)
  return()
endif()

find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

add_library(test_graphs STATIC helpers/graphs.cc helpers/random_graph.cc helpers/tensors.cc)
set_target_properties(test_graphs PROPERTIES UNITY_BUILD ON)
target_include_directories(test_graphs PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(test_graphs PRIVATE -O0)
target_link_libraries(test_graphs PUBLIC intaglio_passes intaglio_quantize)

intaglio_tests(samples intaglio_samples JPEG::JPEG PNG::PNG PkgConfig::libzip)
intaglio_tests(program intaglio_program)
intaglio_tests(compiler/ir test_graphs)
intaglio_tests(compiler/passes test_graphs)
intaglio_tests(compiler/quantize test_graphs)
intaglio_tests(compiler/autodiff test_graphs intaglio_compiler)
intaglio_tests(compiler/lower test_graphs intaglio_lower)
intaglio_tests(compiler/targets test_graphs intaglio_exports)
intaglio_tests(runtime test_graphs test_kernels intaglio_exports)

add_subdirectory(fuzz)
add_subdirectory("${PROJECT_SOURCE_DIR}/examples" "${PROJECT_BINARY_DIR}/examples")
