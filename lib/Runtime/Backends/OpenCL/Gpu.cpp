// Opens a device, and makes its kernels ready to run.

#include "Gpu.h"

#include "Programs.h"
#include "nd/Format/Spirv.h"

#include <cstdlib>

namespace ndopt::detail::opencl {

static Owned<Context> openContext(const PhysicalDevice &device,
                                  Context shared) {
  if (shared) {
    check(api().retainContext(shared), "share the context");
    return Owned<Context>(shared);
  }
  constexpr intptr_t kContextPlatform = 0x1084;
  std::array<intptr_t, 3> properties{
      kContextPlatform, reinterpret_cast<intptr_t>(device.platform), 0};
  return create("open " + device.info.name, api().createContext,
                properties.data(), 1, &device.handle, nullptr, nullptr);
}

static Owned<CommandQueue> openCommandQueue(DeviceId device, Context context,
                                            CommandQueue shared) {
  if (shared) {
    check(api().retainQueue(shared), "share the queue");
    return Owned<CommandQueue>(shared);
  }
  std::array<uint64_t, 3> properties{QueueProperties, kQueueProfiling, 0};
  return create("create a queue", api().createQueue, context, device,
                properties.data());
}

OpenCLGpu::OpenCLGpu(PhysicalDevice device, Context sharedContext,
                     CommandQueue sharedQueue)
    : physical(std::move(device)),
      context(openContext(physical, sharedContext)),
      queue(openCommandQueue(physical.handle, context.get(), sharedQueue)),
      queueProperties(
          ask<uint64_t>(api().getQueueInfo, queue.get(), QueueProperties)) {
  // With barriers in branches, PoCL's default method gives wrong results, or
  // compiles for minutes. It has no build option for this.
  if (physical.isPocl())
    setenv("POCL_WORK_GROUP_METHOD", "cbs", /*overwrite=*/0);
}

std::optional<std::string> OpenCLGpu::findExceededLimit(int64_t bytes) const {
  if (static_cast<uint64_t>(bytes) <= physical.maxAllocationSize)
    return std::nullopt;
  return "its CL_DEVICE_MAX_MEM_ALLOC_SIZE is " +
         std::to_string(physical.maxAllocationSize);
}

std::unique_ptr<Pipeline>
OpenCLGpu::createPipeline(std::span<const uint32_t> binary,
                          std::span<const uint32_t> specializations,
                          bool /*inParts*/) {
  // The API has a call for this, but PoCL now and then fails to find a kernel's
  // constants, and would run it with their defaults.
  Owned<Program> program = buildProgram(
      physical, context.get(), spirv::specialize(binary, specializations));
  auto pipeline = std::make_unique<OpenCLPipeline>();
  KernelHandle kernel = nullptr;
  check(api().createKernels(program.get(), 1, &kernel, nullptr),
        "find a kernel's entry point");
  pipeline->kernel.reset(kernel);
  pipeline->workgroupSize =
      ask<std::array<size_t, 3>>(api().getWorkGroupInfo, kernel,
                                 physical.handle, KernelCompileWorkGroupSize)
          .front();
  auto most = ask<size_t>(api().getWorkGroupInfo, kernel, physical.handle,
                          KernelWorkGroupSize);
  if (pipeline->workgroupSize == 0 || pipeline->workgroupSize > most)
    fail(ErrorKind::Runtime, "a kernel has workgroups of ",
         pipeline->workgroupSize,
         " threads, but its CL_KERNEL_WORK_GROUP_SIZE on ", info().name, " is ",
         most);
  return pipeline;
}

} // namespace ndopt::detail::opencl
