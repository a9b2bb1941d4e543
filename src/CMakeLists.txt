# The modules, from the bottom up. Each may use only those that come before it.

find_package(Threads REQUIRED)
find_program(INTAGLIO_FLATC flatc REQUIRED)
# Both are header-only, so the host's copies serve a cross build too.
find_path(INTAGLIO_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_path(INTAGLIO_XXHASH_INCLUDE xxhash.h REQUIRED NO_CMAKE_FIND_ROOT_PATH)

intaglio_module(support FOLDERS support LIBRARIES Threads::Threads)
intaglio_module(numerics FOLDERS numerics USES support)
intaglio_module(program FOLDERS program USES numerics)
intaglio_schema(program program/schema.fbs)

set(kernels runtime/cpu/kernels)
intaglio_module(kernels FOLDERS ${kernels} ${kernels}/* USES numerics NO_UNITY)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Only these files may hold instructions that some CPUs lack.
  set_source_files_properties(${kernels}/avx2/table.cc ${kernels}/zen2/multiply.cc PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(${kernels}/avxvnni/multiply.cc PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mavxvnni")
  set(avx512 "-mavx2;-mfma;-mavx512f;-mavx512bw;-mavx512dq;-mavx512vl")
  set_source_files_properties(${kernels}/avx512/table.cc PROPERTIES COMPILE_OPTIONS "${avx512}")
  set_source_files_properties(${kernels}/avx512vnni/multiply.cc PROPERTIES COMPILE_OPTIONS "${avx512};-mavx512vnni")
  set_source_files_properties(${kernels}/neon/table.cc ${kernels}/neondot/multiply.cc
    ${kernels}/neondot/multiply_wide.cc ${kernels}/neoni8mm/multiply.cc PROPERTIES HEADER_FILE_ONLY ON)
else()
  # Scheduling before registers are allocated hoists loads until sums spill. The in-order cores need the tuning.
  set(tuning "-mtune=cortex-a55;$<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>")
  set_source_files_properties(${kernels}/neon/table.cc PROPERTIES COMPILE_OPTIONS "${tuning}")
  set_source_files_properties(${kernels}/neondot/multiply.cc ${kernels}/neondot/multiply_wide.cc
    PROPERTIES COMPILE_OPTIONS "${tuning};-march=armv8.2-a+dotprod")
  set_source_files_properties(${kernels}/neoni8mm/multiply.cc PROPERTIES COMPILE_OPTIONS
    "${tuning};-march=armv8.2-a+dotprod+i8mm")
  set_source_files_properties(${kernels}/avx2/table.cc ${kernels}/avxvnni/multiply.cc ${kernels}/avx512/table.cc
    ${kernels}/avx512vnni/multiply.cc ${kernels}/zen2/multiply.cc PROPERTIES HEADER_FILE_ONLY ON)
endif()

intaglio_module(runtime FOLDERS runtime runtime/cpu runtime/cpu/epilogue runtime/cpu/gemm runtime/cpu/window
  runtime/cpu/steps USES program kernels LIBRARIES Threads::Threads)
target_compile_definitions(intaglio_runtime PRIVATE INTAGLIO_VERSION="${PROJECT_VERSION}")

# libintaglio.so: the runtime alone, behind its C API.
add_library(intaglio_c SHARED $<TARGET_OBJECTS:intaglio_runtime>)
set_target_properties(intaglio_c PROPERTIES OUTPUT_NAME intaglio LINKER_LANGUAGE CXX SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(intaglio_c PRIVATE intaglio_program intaglio_kernels Threads::Threads)
target_link_options(intaglio_c PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime/c_api.map")

if(NOT INTAGLIO_COMPILER)
  return()
endif()

find_package(Protobuf REQUIRED)
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/wire.pb.cc" "${generated}/wire.pb.h"
  COMMAND protobuf::protoc "--cpp_out=${generated}" -I "${CMAKE_CURRENT_SOURCE_DIR}/frontends/onnx" wire.proto
  DEPENDS frontends/onnx/wire.proto
  VERBATIM)
add_library(intaglio_onnx_schema STATIC "${generated}/wire.pb.cc")
target_compile_options(intaglio_onnx_schema PRIVATE -O1 -w)
target_include_directories(intaglio_onnx_schema SYSTEM PUBLIC "${generated}")
target_link_libraries(intaglio_onnx_schema PUBLIC protobuf::libprotobuf-lite)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libexif libtiff-4 libwebp libwebpdemux libzip stb)

# yaml-cpp's target has had a namespace since 0.8.
set(yaml $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
set(json nlohmann_json::nlohmann_json)

intaglio_module(samples FOLDERS samples samples/* USES numerics
  LIBRARIES JPEG::JPEG PNG::PNG tiffxx PkgConfig::codecs)
intaglio_module(ir FOLDERS compiler/ir USES numerics)
intaglio_module(ops FOLDERS compiler/ops compiler/ops/gradients USES ir program)
intaglio_module(passes FOLDERS compiler/passes USES ops COLD)
intaglio_module(autodiff FOLDERS compiler/autodiff USES ops COLD)
intaglio_module(lower FOLDERS compiler/lower USES passes runtime COLD)
intaglio_module(onnx FOLDERS frontends/onnx frontends/onnx/importers USES ops LIBRARIES intaglio_onnx_schema COLD)
intaglio_module(targets FOLDERS compiler/targets USES onnx COLD)

set(quantize compiler/quantize)
intaglio_module(quantize FOLDERS ${quantize} ${quantize}/structure ${quantize}/ranges ${quantize}/weights USES targets
  LIBRARIES Eigen3::Eigen)
intaglio_module(control FOLDERS ${quantize}/control USES quantize LIBRARIES ${yaml} COLD)
intaglio_schema(control ${quantize}/control/statistics.fbs --gen-object-api)
intaglio_module(io_adapters FOLDERS compiler/io_adapters USES onnx runtime samples LIBRARIES ${json} COLD)
intaglio_module(heads FOLDERS compiler/heads USES io_adapters LIBRARIES ${json} ${yaml} COLD)
intaglio_module(tasks FOLDERS tasks tasks/* USES heads lower LIBRARIES fmt::fmt ${json} PkgConfig::codecs COLD)
intaglio_module(import FOLDERS compiler/import USES control heads passes COLD)
intaglio_module(evaluate FOLDERS compiler/evaluate USES io_adapters lower quantize)
intaglio_module(calibration FOLDERS ${quantize}/calibration USES evaluate import)
intaglio_module(search FOLDERS ${quantize}/search ${quantize}/learn USES autodiff calibration COLD)
intaglio_module(compiler FOLDERS compiler USES search tasks COLD)

intaglio_module(torch FOLDERS frontends/torch USES compiler COLD)
intaglio_module(exports FOLDERS exports/onnx USES compiler COLD)
intaglio_module(horizon FOLDERS vendors/horizon/rules vendors/horizon/export vendors/horizon/bin USES exports
  LIBRARIES ${json} COLD)
intaglio_module(api FOLDERS api USES horizon COLD)

intaglio_module(report FOLDERS tools/report USES api LIBRARIES fmt::fmt ${json} ${yaml} COLD)
set(page "${CMAKE_CURRENT_SOURCE_DIR}/tools/report/page")
set(page_source "${generated}/page_template.cc")
file(GLOB page_files CONFIGURE_DEPENDS "${page}/*")
add_custom_command(
  OUTPUT "${page_source}"
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${page}" "-DOUTPUT=${page_source}" -P "${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake"
  DEPENDS ${page_files} "${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake"
  VERBATIM)
target_sources(intaglio_report PRIVATE "${page_source}")
# The report and all that it uses are the compiler's API. As a shared library, it spares its users our dependencies.
get_target_property(modules intaglio_report INTAGLIO_MODULES)
add_library(intaglio_compiler_api SHARED)
foreach(module IN LISTS modules)
  target_sources(intaglio_compiler_api PRIVATE $<TARGET_OBJECTS:intaglio_${module}>)
endforeach()
target_link_libraries(intaglio_compiler_api PRIVATE intaglio_report)
set_target_properties(intaglio_compiler_api PROPERTIES
  OUTPUT_NAME intaglio_compiler LINKER_LANGUAGE CXX SOVERSION ${PROJECT_VERSION})

intaglio_module(terminal FOLDERS tools/terminal USES report COLD)
intaglio_module(horizon_tools FOLDERS vendors/horizon/configs vendors/horizon/commands USES terminal
  LIBRARIES CLI11::CLI11 fmt::fmt ${json} ${yaml} COLD)
intaglio_module(cli FOLDERS tools/cli USES horizon_tools LIBRARIES CLI11::CLI11 fmt::fmt ${json} COLD)

add_executable(intaglio tools/cli/main.cc)
target_link_libraries(intaglio PRIVATE intaglio_cli)
set_target_properties(intaglio PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
