# Each tool holds most of MLIR, so the wheel has them all in one program, and a
# script under each of their names.

add_executable(ndopt-tools Main.cpp)
install(TARGETS ndopt-tools DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT Wheel)

foreach(tool ndcompile ndopt ndrun)
  get_target_property(folder ${tool} SOURCE_DIR)
  get_target_property(sources ${tool} SOURCES)
  list(TRANSFORM sources PREPEND ${folder}/)
  add_library(${tool}-objects OBJECT ${sources})
  foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES)
    set_property(TARGET ${tool}-objects PROPERTY ${property} $<TARGET_PROPERTY:${tool},${property}>)
  endforeach()
  target_compile_definitions(${tool}-objects PRIVATE main=${tool}Main)
  get_target_property(libraries ${tool} LINK_LIBRARIES)
  target_link_libraries(${tool}-objects PUBLIC ${libraries})
  target_link_libraries(ndopt-tools PRIVATE ${tool}-objects)

  configure_file(launcher.sh.in ${tool} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/${tool} DESTINATION ${SKBUILD_SCRIPTS_DIR}
          COMPONENT Wheel)
endforeach()
