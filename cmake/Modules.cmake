# The flags that all of Intaglio is built with, and the function that makes a folder a target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The hot loops are written as vector code, so -O3 would buy only build time.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(INTAGLIO_CCACHE ccache)
if(INTAGLIO_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${INTAGLIO_CCACHE}")
endif()

# A multiply and an add fuse only where docs/arithmetic.md says so, or results would vary by compiler.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-semantic-interposition)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside the standard library and its own intrinsics (GCC bugs 105329, 105593).
  add_compile_options(-Wno-restrict -Wno-uninitialized -Wno-maybe-uninitialized -Wno-array-bounds)
  # On Arm it remarks on every change of the ABI since GCC 7.
  add_compile_options(-Wno-psabi)
endif()
if(INTAGLIO_WERROR)
  add_compile_options(-Werror)
endif()

# intaglio_module(FOLDER [USES folder...] [LIBRARIES target...])
# Makes the static library intaglio_FOLDER from the sources in src/FOLDER.
function(intaglio_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${folder}/*.cc")
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  list(TRANSFORM arg_USES PREPEND intaglio_)
  add_library(intaglio_${folder} STATIC ${sources})
  target_include_directories(intaglio_${folder} PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
  target_compile_features(intaglio_${folder} PUBLIC cxx_std_20)
  target_link_libraries(intaglio_${folder} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()
