# The targets that users link, and what `cmake --install` writes. The component `runtime` is all that a board needs.

include(CMakePackageConfigHelpers)
find_package(Threads REQUIRED)

function(intaglio_publish target name component)
  add_library(intaglio::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  if(NOT name STREQUAL "c")
    target_compile_features(${target} INTERFACE cxx_std_20)
  endif()
  install(TARGETS ${target} EXPORT ${component} COMPONENT ${component})
endfunction()

intaglio_publish(intaglio_c c runtime)

add_library(intaglio_runtime_api STATIC $<TARGET_OBJECTS:intaglio_support> $<TARGET_OBJECTS:intaglio_numerics>
  $<TARGET_OBJECTS:intaglio_program>
  $<TARGET_OBJECTS:intaglio_kernels> $<TARGET_OBJECTS:intaglio_runtime>)
set_target_properties(intaglio_runtime_api PROPERTIES OUTPUT_NAME intaglio_runtime LINKER_LANGUAGE CXX)
target_link_libraries(intaglio_runtime_api PRIVATE Threads::Threads)
intaglio_publish(intaglio_runtime_api runtime runtime)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/intaglio")
install(EXPORT runtime NAMESPACE intaglio:: DESTINATION "${package_folder}" COMPONENT runtime)
if(INTAGLIO_COMPILER)
  intaglio_publish(intaglio_compiler_api compiler compiler)
  install(EXPORT compiler NAMESPACE intaglio:: DESTINATION "${package_folder}" COMPONENT compiler)
  install(TARGETS intaglio COMPONENT command)
endif()

# Every release takes the programs of the earlier ones.
write_basic_package_version_file(intaglio-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/intaglio-config.cmake "${PROJECT_BINARY_DIR}/intaglio-config-version.cmake"
  DESTINATION "${package_folder}" COMPONENT runtime)
install(DIRECTORY include/intaglio TYPE INCLUDE COMPONENT runtime)

file(RELATIVE_PATH from_libraries_to_headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/intaglio.pc.in intaglio.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/intaglio.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT runtime)
