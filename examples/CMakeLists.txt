add_executable(example_c c/run.c)
target_link_libraries(example_c PRIVATE intaglio::c)

add_executable(example_cpp cpp/compile_and_run.cc)
target_link_libraries(example_cpp PRIVATE intaglio::compiler)

add_executable(detect_nv12 cpp/detect_nv12.cc)
target_link_libraries(detect_nv12 PRIVATE intaglio::runtime)

add_executable(detect c/detect.c)
target_link_libraries(detect PRIVATE intaglio::c)
