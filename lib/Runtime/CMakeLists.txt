# Only the headers: the loader is opened at run time.
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan.hpp REQUIRED)
find_package(Threads REQUIRED)

nd_add_library(Runtime
  Backends/OpenCL/Api.cpp
  Backends/OpenCL/Commands.cpp
  Backends/OpenCL/EntryPoints.cpp
  Backends/OpenCL/Gpu.cpp
  Backends/OpenCL/Image.cpp
  Backends/OpenCL/Memory.cpp
  Backends/OpenCL/PhysicalDevice.cpp
  Backends/OpenCL/Programs.cpp
  Backends/Registry.cpp
  Backends/Vulkan/Commands.cpp
  Backends/Vulkan/Driver.cpp
  Backends/Vulkan/EntryPoints.cpp
  Backends/Vulkan/Gpu.cpp
  Backends/Vulkan/Heaps.cpp
  Backends/Vulkan/Images.cpp
  Backends/Vulkan/Instance.cpp
  Backends/Vulkan/Matrices.cpp
  Backends/Vulkan/PhysicalDevice.cpp
  Backends/Vulkan/Probe.cpp
  Backends/Vulkan/ProbeKernels.cpp
  Backends/Vulkan/Timestamps.cpp
  Core/Array.cpp
  Core/Backend.cpp
  Core/Borrowed.cpp
  Core/Copy.cpp
  Core/Device.cpp
  Core/Faults.cpp
  Core/HostCopy.cpp
  Core/Kernels.cpp
  Core/Loans.cpp
  Core/Pool.cpp
  Core/Process.cpp
  Core/Profile.cpp
  Core/ProfileTable.cpp
  Core/Queue.cpp
  Core/Recorder.cpp
  Core/Timing.cpp
  Core/Views.cpp
  Interop/Cuda.cpp
  Interop/CudaDriver.cpp
  Interop/KeepAwake.cpp
  Plan/Arguments.cpp
  Plan/FoldedCall.cpp
  Plan/Interpreter.cpp
  Plan/Module.cpp
  Plan/PendingCall.cpp
  Plan/Placeholder.cpp
  Plan/Placement.cpp
  LINK NDFormat Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(NDRuntime SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
target_include_directories(NDRuntime PRIVATE ${PROJECT_SOURCE_DIR}/lib)

# Only a back end may see its API. For the other files, these hide its headers.
foreach(header vulkan.h vulkan.hpp vulkan_core.h)
  file(CONFIGURE OUTPUT forbidden/vulkan/${header}
       CONTENT "#error Only lib/Runtime/Backends/Vulkan may include Vulkan\n")
endforeach()
get_target_property(neutral NDRuntime SOURCES)
list(FILTER neutral EXCLUDE REGEX "^Backends/Vulkan/")
set_source_files_properties(${neutral} PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/forbidden)
