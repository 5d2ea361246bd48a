# Only an mlir-opt that is built on the shared libMLIR can take a plugin.
if(NOT TARGET MLIR OR NOT TARGET LLVM)
  return()
endif()

# Our archives are named as files, because their targets would bring a second,
# static MLIR.
get_property(libraries GLOBAL PROPERTY ND_COMPILER_LIBRARIES)
list(APPEND libraries NDFormat NDSupport)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)

add_library(NDPlugin MODULE Plugin.cpp)
add_dependencies(NDPlugin ${libraries})
set_target_properties(NDPlugin PROPERTIES PREFIX "")
target_compile_definitions(NDPlugin PRIVATE ND_VERSION="${PROJECT_VERSION}")
target_link_libraries(NDPlugin PRIVATE
  NDHeaders NDMLIRHeaders -Wl,--start-group ${archives} -Wl,--end-group
  ${SPIRV_TOOLS_LIBRARY} $<TARGET_FILE:MLIR> $<TARGET_FILE:LLVM>)
target_link_options(NDPlugin PRIVATE LINKER:--no-undefined)
