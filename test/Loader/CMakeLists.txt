find_library(VULKAN_LOADER libvulkan.so.1 REQUIRED)

add_library(NDTestLoader SHARED
  Discrete.cpp
  Failures.cpp
  Loader.cpp
  PosedDevice.cpp
  PosedKernels.cpp
  PosedMemory.cpp
  Reorder.cpp)
target_compile_definitions(NDTestLoader PRIVATE REAL_LOADER="${VULKAN_LOADER}")
target_include_directories(NDTestLoader SYSTEM PUBLIC ${VULKAN_INCLUDE_DIR})
target_link_libraries(NDTestLoader PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(NDTestLoader PROPERTIES
  OUTPUT_NAME vulkan SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# In a folder of its own, so that it hides the real one only when asked to.
add_library(NDTestCuda SHARED Cuda.cpp)
target_include_directories(NDTestCuda SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
set_target_properties(NDTestCuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cuda)

if(OpenCL_FOUND)
  add_library(NDTestOpenCLLayer MODULE OpenCLLayer.cpp)
  target_include_directories(NDTestOpenCLLayer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  set_target_properties(NDTestOpenCLLayer PROPERTIES
    PREFIX "" OUTPUT_NAME opencl-layer LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
