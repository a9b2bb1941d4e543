find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# With its back end in a package of its own, nanobind needs only the stable ABI of Python 3.10.
nanobind_add_module(_native NB_SUPPRESS_WARNINGS BACKEND_MODULE nanobind_backend BACKEND_PYPI nanobind_backend
  native.cc tasks.cc training.cc)
intaglio_unity(_native "${CMAKE_CURRENT_SOURCE_DIR}/native.cc" "${CMAKE_CURRENT_SOURCE_DIR}/tasks.cc"
  "${CMAKE_CURRENT_SOURCE_DIR}/training.cc")
target_link_libraries(_native PRIVATE intaglio_cli intaglio_torch)
# Other modules in the process, such as onnx, have their own copies of what our libraries instantiate.
target_link_options(_native PRIVATE "LINKER:--exclude-libs,ALL")
install(TARGETS _native LIBRARY DESTINATION intaglio COMPONENT python)
