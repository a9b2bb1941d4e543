# What INTAGLIO_SANITIZE changes. The presets `sanitize` and `sanitize-threads` set it.

if(INTAGLIO_SANITIZE STREQUAL "address")
  set(CMAKE_CXX_FLAGS_RELEASE "-O1")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -gline-tables-only
    -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  # clang reports the insides of GCC 12's std::stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
  # No cache holds this build, and a third of it would go into parsing these.
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/empty.cc" CONTENT "")
  set(INTAGLIO_STANDARD_HEADERS <algorithm> <cmath> <filesystem> <functional> <map> <memory> <numeric>
    <optional> <set> <span> <string> <variant> <vector>)
  add_library(intaglio_standard_headers OBJECT "${PROJECT_BINARY_DIR}/empty.cc")
  target_compile_options(intaglio_standard_headers PRIVATE -fsanitize=fuzzer-no-link)
  target_precompile_headers(intaglio_standard_headers PRIVATE ${INTAGLIO_STANDARD_HEADERS})
elseif(INTAGLIO_SANITIZE STREQUAL "thread")
  add_link_options(-fsanitize=thread)
elseif(INTAGLIO_SANITIZE)
  message(FATAL_ERROR "INTAGLIO_SANITIZE is '${INTAGLIO_SANITIZE}'. Choose address or thread.")
endif()

function(intaglio_sanitize_module folder)
  if(INTAGLIO_SANITIZE STREQUAL "address" AND NOT folder STREQUAL "kernels")
    # The kernels' loops would tell a fuzzer little, and slow it much.
    target_compile_options(intaglio_${folder} PRIVATE -fsanitize=fuzzer-no-link)
    target_precompile_headers(intaglio_${folder} REUSE_FROM intaglio_standard_headers)
    # So would the edit distance's.
    set_source_files_properties(base/nearest.cc PROPERTIES
      COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link SKIP_PRECOMPILE_HEADERS ON)
  elseif(INTAGLIO_SANITIZE STREQUAL "thread" AND folder MATCHES "^(base|kernels|runtime)$")
    # A session's threads run only these. The others keep their flags, and so come from the cache.
    target_compile_options(intaglio_${folder} PRIVATE -fsanitize=thread -O1)
  endif()
endfunction()
