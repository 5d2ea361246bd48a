# Only the headers: the loader is opened at run time.
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan.hpp REQUIRED)
find_package(Threads REQUIRED)

nd_add_library(Runtime
  Arguments.cpp
  Array.cpp
  Copy.cpp
  Cuda.cpp
  CudaDriver.cpp
  Device.cpp
  Driver.cpp
  Faults.cpp
  Gpu.cpp
  Heaps.cpp
  HostCopy.cpp
  Instance.cpp
  Interpreter.cpp
  KeepAwake.cpp
  Kernels.cpp
  Module.cpp
  PendingCall.cpp
  PhysicalDevice.cpp
  Placement.cpp
  Pool.cpp
  Probe.cpp
  ProbeKernels.cpp
  Process.cpp
  Profile.cpp
  ProfileTable.cpp
  Queue.cpp
  Recorder.cpp
  Timing.cpp
  Views.cpp
  LINK NDFormat Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(NDRuntime SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
