# The parts of a wheel that serve every Python. Only `pip install` builds them.

# The tools' sources are listed once already.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)

# Each tool holds most of MLIR, so the wheel has them all in one program.
add_executable(ndopt-tools Main.cpp OlderGlibc.c)
add_executable(ND::ndopt-tools ALIAS ndopt-tools)
target_link_options(ndopt-tools PRIVATE -s)

foreach(tool IN LISTS wheel_tools)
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
endforeach()

# For cmake/NDReuseBuild.cmake.
get_property(runtime GLOBAL PROPERTY ND_RUNTIME_LIBRARIES)
get_property(compiler GLOBAL PROPERTY ND_COMPILER_LIBRARIES)
export(TARGETS NDHeaders NDMLIRHeaders ${runtime} ${compiler} NDPythonBuilder ndopt-tools
       NAMESPACE ND:: FILE ${PROJECT_BINARY_DIR}/NDWheelParts.cmake)
