# C's linker does not bring the C++ library by itself.
set(cxx_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM cxx_libraries ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})

nd_add_library(CAPIRuntime Runtime.cpp LINK NDRuntime ${cxx_libraries})
target_include_directories(NDCAPIRuntime SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})

nd_add_library(CAPICompiler Compiler.cpp USES_MLIR LINK NDCompiler MLIRCAPIIR ${cxx_libraries})
