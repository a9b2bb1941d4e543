# What INTAGLIO_SANITIZE changes. The presets `sanitize` and `sanitize-threads` set it.

if(INTAGLIO_SANITIZE STREQUAL "address")
  set(CMAKE_CXX_FLAGS_RELEASE "-O1")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -gline-tables-only
    -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  # clang reports the insides of GCC 12's std::stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
elseif(INTAGLIO_SANITIZE STREQUAL "thread")
  add_link_options(-fsanitize=thread)
elseif(INTAGLIO_SANITIZE)
  message(FATAL_ERROR "INTAGLIO_SANITIZE is '${INTAGLIO_SANITIZE}'. Choose address or thread.")
endif()

function(intaglio_sanitize_module module)
  if(INTAGLIO_SANITIZE STREQUAL "address" AND module STREQUAL "kernels")
    # Instrumenting the AVX-512 kernels takes minutes, and finds nothing on a CPU that cannot run them.
    file(STRINGS /proc/cpuinfo has_avx512 REGEX avx512vl LIMIT_COUNT 1)
    if(NOT has_avx512)
      set_source_files_properties(runtime/cpu/kernels/avx512/table.cc runtime/cpu/kernels/avx512vnni/multiply.cc
        PROPERTIES COMPILE_FLAGS -fno-sanitize=all)
    endif()
    # These have only the templates that the AVX2 kernels have.
    set_source_files_properties(runtime/cpu/kernels/avxvnni/multiply.cc PROPERTIES COMPILE_FLAGS -fno-sanitize=all)
  elseif(INTAGLIO_SANITIZE STREQUAL "address")
    # The kernels' loops would tell a fuzzer little, and slow it much.
    target_compile_options(intaglio_${module} PRIVATE -fsanitize=fuzzer-no-link)
    # So would the edit distance's.
    set_source_files_properties(support/nearest.cc PROPERTIES
      COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link SKIP_UNITY_BUILD_INCLUSION ON)
  elseif(INTAGLIO_SANITIZE STREQUAL "thread" AND module MATCHES "^(support|numerics|kernels|runtime)$")
    # A session's threads run only these. The others keep their flags, and so come from the cache.
    target_compile_options(intaglio_${module} PRIVATE -fsanitize=thread -O1)
  endif()
endfunction()
