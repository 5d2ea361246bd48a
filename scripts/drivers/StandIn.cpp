// A libvulkan.so.1 for a driver without hardware. The driver only describes its
// device and compiles pipelines; memory and work are make-believe. For each
// pipeline, the driver's statistics go to standard output as lines of
// "statistic <tab> name <tab> value" after a line "pipeline".

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>
#include <vector>

#include <dlfcn.h>
#include <sys/mman.h>

namespace {

VkInstance instance = VK_NULL_HANDLE;

PFN_vkVoidFunction findReal(const char *name) {
  static auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr"));
  return find(instance, name);
}

#define REAL(name) reinterpret_cast<PFN_##name>(findReal(#name))

VkResult createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                      const VkAllocationCallbacks *host, VkDevice *device) {
  std::vector extensions(info->ppEnabledExtensionNames,
                         info->ppEnabledExtensionNames +
                             info->enabledExtensionCount);
  extensions.push_back(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
      const_cast<void *>(info->pNext), VK_TRUE};
  VkDeviceCreateInfo real = *info;
  real.pNext = &statistics;
  real.enabledExtensionCount = extensions.size();
  real.ppEnabledExtensionNames = extensions.data();
  return REAL(vkCreateDevice)(physical, &real, host, device);
}

VkResult createPipeline(VkDevice device, VkPipelineCache, uint32_t,
                        const VkComputePipelineCreateInfo *one,
                        const VkAllocationCallbacks *host,
                        VkPipeline *pipeline) {
  VkComputePipelineCreateInfo real = *one;
  real.flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
  VkResult result =
      REAL(vkCreateComputePipelines)(device, {}, 1, &real, host, pipeline);
  if (result != VK_SUCCESS)
    return result;
  VkPipelineExecutableInfoKHR first{
      VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, *pipeline, 0};
  uint32_t count = 64;
  std::vector<VkPipelineExecutableStatisticKHR> all(
      count, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
  REAL(vkGetPipelineExecutableStatisticsKHR)(device, &first, &count,
                                             all.data());
  all.resize(count);
  std::puts("pipeline");
  for (const VkPipelineExecutableStatisticKHR &one : all)
    if (one.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR ||
        one.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR)
      std::printf("statistic\t%s\t%lld\n", one.name,
                  static_cast<long long>(one.value.i64));
  std::fflush(stdout);
  return VK_SUCCESS;
}

/// Stands for a buffer and for its memory, whose pages are made on demand.
struct Region {
  VkDeviceSize bytes;
  void *pages = nullptr;
};

template <class Handle>
Region &regionOf(Handle handle) {
  return *reinterpret_cast<Region *>(handle);
}

/// The runtime's probes have the only allocations this small.
constexpr VkDeviceSize kMostProbeBytes = 64 << 10;
std::atomic<Region *> probe = nullptr;

VkResult createBuffer(VkDevice, const VkBufferCreateInfo *info,
                      const VkAllocationCallbacks *, VkBuffer *buffer) {
  *buffer = reinterpret_cast<VkBuffer>(new Region{info->size});
  return VK_SUCCESS;
}

VkResult allocate(VkDevice, const VkMemoryAllocateInfo *info,
                  const VkAllocationCallbacks *, VkDeviceMemory *memory) {
  void *pages = mmap(nullptr, info->allocationSize, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  auto *region = new Region{info->allocationSize, pages};
  if (region->bytes <= kMostProbeBytes)
    probe = region;
  *memory = reinterpret_cast<VkDeviceMemory>(region);
  return VK_SUCCESS;
}

std::atomic<uint64_t> &counterOf(VkSemaphore semaphore) {
  return *reinterpret_cast<std::atomic<uint64_t> *>(semaphore);
}

/// Work ends at once, and every probe is answered with yes.
VkResult submit(VkQueue, uint32_t, const VkSubmitInfo *one, VkFence) {
  if (Region *answers = probe.exchange(nullptr))
    std::fill_n(static_cast<uint32_t *>(answers->pages), answers->bytes / 4, 1);
  if (one->signalSemaphoreCount != 0)
    counterOf(*one->pSignalSemaphores) =
        *static_cast<const VkTimelineSemaphoreSubmitInfo *>(one->pNext)
             ->pSignalSemaphoreValues;
  return VK_SUCCESS;
}

VkResult succeed() { return VK_SUCCESS; }

PFN_vkVoidFunction find(const char *name);

#define HOOK(name, ...)                                                        \
  {#name, reinterpret_cast<PFN_vkVoidFunction>(PFN_##name(__VA_ARGS__))}

const std::map<std::string_view, PFN_vkVoidFunction> kHooks = {
    HOOK(vkAllocateMemory, allocate),
    HOOK(vkBindBufferMemory,
         [](VkDevice, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize) {
           regionOf(buffer).pages = regionOf(memory).pages;
           return VK_SUCCESS;
         }),
    HOOK(vkCreateBuffer, createBuffer),
    HOOK(vkCreateComputePipelines, createPipeline),
    HOOK(vkCreateDevice, createDevice),
    HOOK(vkCreateSemaphore,
         [](VkDevice, auto, auto, VkSemaphore *semaphore) {
           *semaphore =
               reinterpret_cast<VkSemaphore>(new std::atomic<uint64_t>(0));
           return VK_SUCCESS;
         }),
    HOOK(vkDestroyBuffer,
         [](VkDevice, VkBuffer buffer, auto) { delete &regionOf(buffer); }),
    HOOK(vkDestroySemaphore, [](VkDevice, VkSemaphore semaphore,
                                auto) { delete &counterOf(semaphore); }),
    HOOK(vkFreeMemory,
         [](VkDevice, VkDeviceMemory memory, auto) {
           munmap(regionOf(memory).pages, regionOf(memory).bytes);
           delete &regionOf(memory);
         }),
    HOOK(vkGetBufferDeviceAddress,
         [](VkDevice, const VkBufferDeviceAddressInfo *info) {
           return reinterpret_cast<VkDeviceAddress>(
               regionOf(info->buffer).pages);
         }),
    HOOK(vkGetBufferMemoryRequirements,
         [](VkDevice, VkBuffer buffer, VkMemoryRequirements *needs) {
           *needs = {regionOf(buffer).bytes, 256, ~0U};
         }),
    HOOK(vkGetDeviceProcAddr,
         [](VkDevice, const char *name) { return find(name); }),
    HOOK(vkGetSemaphoreCounterValue,
         [](VkDevice, VkSemaphore semaphore, uint64_t *value) {
           *value = counterOf(semaphore);
           return VK_SUCCESS;
         }),
    HOOK(vkMapMemory,
         [](VkDevice, VkDeviceMemory memory, auto, auto, auto, void **data) {
           *data = regionOf(memory).pages;
           return VK_SUCCESS;
         }),
    HOOK(vkQueueSubmit, submit),
};

PFN_vkVoidFunction find(const char *name) {
  if (auto found = kHooks.find(name); found != kHooks.end())
    return found->second;
  for (std::string_view idle :
       {"vkCmd", "Command", "Query", "vkQueueWaitIdle", "vkWaitSemaphores"})
    if (std::string_view(name).find(idle) != std::string_view::npos)
      return reinterpret_cast<PFN_vkVoidFunction>(succeed);
  return findReal(name);
}

} // namespace

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance given,
                                                    const char *name) {
  instance = given;
  return find(name);
}
