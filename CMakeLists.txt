cmake_minimum_required(VERSION 3.22)
project(intaglio VERSION 0.1.0 LANGUAGES C CXX)

option(INTAGLIO_COMPILER "Build the compiler and the command; without them only the runtime is built" ON)
option(INTAGLIO_PYTHON "Build the Python module" OFF)
option(INTAGLIO_TESTS "Build the tests and the examples" OFF)
option(INTAGLIO_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Modules.cmake)
add_subdirectory(src)

if(INTAGLIO_PYTHON)
  add_subdirectory(python)
endif()
if(INTAGLIO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
