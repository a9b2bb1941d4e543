# The flags that all of Intaglio is built with, and the function that makes a module of some folders.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The hot loops are written as vector code, so -O3 would buy only build time.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(INTAGLIO_CCACHE ccache)
if(INTAGLIO_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With relative paths, all copies of the source share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${INTAGLIO_CCACHE}")
endif()

# A multiply and an add fuse only where docs/arithmetic.md says so, or results would vary by compiler.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-semantic-interposition)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside the standard library and its own intrinsics (GCC bugs 105329, 105593).
  add_compile_options(-Wno-restrict -Wno-uninitialized -Wno-maybe-uninitialized -Wno-array-bounds)
  # On Arm it remarks on every change of the ABI since GCC 7.
  add_compile_options(-Wno-psabi)
  # GCC 12 does this at -O2 by itself, and the loops that are not kernels rely on it.
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
    add_compile_options(-ftree-vectorize -fvect-cost-model=very-cheap)
  endif()
endif()
if(INTAGLIO_WERROR)
  add_compile_options(-Werror)
endif()

include(cmake/Sanitizers.cmake)

# Joins the sources of each folder into a few translation units, since most of a file's time goes into its headers.
# So the private names of one folder must all differ.
function(intaglio_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    math(EXPR count_${name} "${count_${name}} + 1")
    math(EXPR part "${count_${name}} / 20")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${name}${part})
  endforeach()
endfunction()

# intaglio_module(NAME FOLDERS folder... [USES module...] [LIBRARIES target...] [COLD] [NO_UNITY])
# Makes the static library intaglio_NAME from the sources in those folders of src/, which may be patterns. The build
# fails if one includes from a module that it does not use. COLD code spends little time, and is optimized less.
function(intaglio_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COLD;NO_UNITY" "" "FOLDERS;USES;LIBRARIES")
  set(root "${PROJECT_SOURCE_DIR}/src")
  set(files)
  foreach(folder IN LISTS arg_FOLDERS)
    file(GLOB found CONFIGURE_DEPENDS "${root}/${folder}/*.cc" "${root}/${folder}/*.h")
    list(APPEND files ${found})
  endforeach()
  set(sources ${files})
  list(FILTER sources EXCLUDE REGEX "(\\.h|/main\\.cc)$")
  set(target intaglio_${name})
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}/include" "${root}")
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
  if(arg_COLD)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  if(NOT arg_NO_UNITY)
    intaglio_unity(${target} ${sources})
  endif()

  set(modules ${name})
  set(folders ${arg_FOLDERS})
  foreach(used IN LISTS arg_USES)
    target_link_libraries(${target} PUBLIC intaglio_${used})
    get_target_property(more_modules intaglio_${used} INTAGLIO_MODULES)
    get_target_property(more_folders intaglio_${used} INTAGLIO_FOLDERS)
    list(APPEND modules ${more_modules})
    list(APPEND folders ${more_folders})
  endforeach()
  list(REMOVE_DUPLICATES modules)
  list(REMOVE_DUPLICATES folders)
  set_target_properties(${target} PROPERTIES INTAGLIO_MODULES "${modules}" INTAGLIO_FOLDERS "${folders}")

  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${name}.includes")
  set(script "${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake")
  add_custom_command(
    OUTPUT "${stamp}"
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}" "-DALLOWED=${folders}" -P "${script}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS ${files} "${script}"
    COMMENT "Checking the includes of ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE "${stamp}")
  intaglio_sanitize_module(${name})
endfunction()

# Generates the header NAME_generated.h for a module from the FlatBuffers schema NAME.fbs.
function(intaglio_schema module schema)
  cmake_path(GET schema STEM name)
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
  add_custom_command(
    OUTPUT "${generated}/${name}_generated.h"
    COMMAND "${INTAGLIO_FLATC}" --cpp ${ARGN} -o "${generated}" "${CMAKE_CURRENT_SOURCE_DIR}/${schema}"
    DEPENDS "${schema}"
    VERBATIM)
  target_sources(intaglio_${module} PRIVATE "${generated}/${name}_generated.h")
  target_include_directories(intaglio_${module} SYSTEM PRIVATE
    "${generated}" "${INTAGLIO_FLATBUFFERS_INCLUDE}" "${INTAGLIO_XXHASH_INCLUDE}")
endfunction()
