#include "Gpu.h"

#include "Probe.h"
#include "nd/Format/Spirv.h"

namespace ndopt::detail::vulkan {
namespace {

constexpr auto kDescriptor = vk::ExternalMemoryHandleTypeFlagBits::eOpaqueFd;

bool isExhaustion(vk::Result result) {
  return result == vk::Result::eErrorOutOfDeviceMemory ||
         result == vk::Result::eErrorOutOfHostMemory ||
         result == vk::Result::eErrorTooManyObjects;
}

/// A block with memory of its own, which counts against a heap.
struct Allocation final : VulkanBlock {
  Allocation(const Driver &driver, Heaps &heaps, uint32_t type, int64_t size)
      : driver(driver), heaps(heaps), type(type) {
    bytes = size;
  }
  ~Allocation() override {
    imported.reset();
    ownBuffer.reset();
    memory.reset();
    heaps.release(type, bytes);
  }

  int exportDescriptor() const override {
    if (exportableBytes == 0)
      return -1;
    return take(driver.device.getMemoryFdKHR(
                    {.memory = *memory, .handleType = kDescriptor}, driver.api),
                "export device memory");
  }

  const Driver &driver;
  Heaps &heaps;
  uint32_t type;
  Owned<vk::DeviceMemory> memory;
  Owned<vk::Buffer> ownBuffer;
};

/// Gives a kernel that shuffles the subgroups that its plan was told of.
void fixSubgroups(
    const PhysicalDevice &device, std::span<const uint32_t> binary,
    vk::PipelineShaderStageCreateInfo &stage,
    vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo &required) {
  auto size = static_cast<uint32_t>(device.info.subgroupSize);
  spirv::Declarations kernel(binary);
  if (size == 1 || !kernel.usesSubgroups)
    return;
  if (device.fillsSubgroups && kernel.workgroupSize % size == 0)
    stage.flags = vk::PipelineShaderStageCreateFlagBits::eRequireFullSubgroups;
  if (!device.setsSubgroupSize)
    return;
  if (kernel.workgroupSize > uint64_t{size} * device.maxSubgroups)
    fail(ErrorKind::Runtime, "a kernel has ", kernel.workgroupSize,
         " threads in subgroups of ", size,
         ", but the maxComputeWorkgroupSubgroups of ", device.info.name, " is ",
         device.maxSubgroups);
  required.requiredSubgroupSize = size;
  stage.pNext = &required;
}

} // namespace

VulkanGpu::VulkanGpu(std::shared_ptr<Instance> instance,
                     PhysicalDevice physical, vk::Device existing)
    : driver(std::move(instance), std::move(physical), existing) {
  if (!recallProbes(driver.physical))
    runProbes(*this);
  if (driver.physical.hasCuda && KeepAwake::isWanted())
    keepAwake.emplace(info());
}

std::unique_ptr<Block> VulkanGpu::allocate(int64_t bytes, bool hostVisible) {
  vk::Device device = driver.device;
  const Api &api = driver.api;
  if (bytes > info().memoryBytes ||
      static_cast<uint64_t>(bytes) > driver.physical.maxBufferSize)
    return nullptr;

  bool exportable = exportsMemory() && !hostVisible;
  vk::ExternalMemoryBufferCreateInfo external{.handleTypes = kDescriptor};
  using Usage = vk::BufferUsageFlagBits;
  auto created = device.createBufferUnique(
      {.pNext = exportable ? &external : nullptr,
       .size = static_cast<vk::DeviceSize>(bytes),
       .usage = Usage::eTransferSrc | Usage::eTransferDst |
                Usage::eStorageBuffer | Usage::eShaderDeviceAddress},
      nullptr, api);
  if (isExhaustion(created.result))
    return nullptr;
  Owned<vk::Buffer> buffer = take(std::move(created), "create a buffer");

  vk::MemoryRequirements needs =
      device.getBufferMemoryRequirements(*buffer, api);
  vk::ExportMemoryAllocateInfo exported{.handleTypes = kDescriptor};
  // Otherwise NVIDIA's driver now and then gives memory that is slow to stride
  // across.
  vk::MemoryDedicatedAllocateInfo dedicated{
      .pNext = exportable ? &exported : nullptr, .buffer = *buffer};
  vk::MemoryAllocateFlagsInfo flags{
      .pNext = &dedicated, .flags = vk::MemoryAllocateFlagBits::eDeviceAddress};
  for (uint32_t type : heaps.choose(needs, hostVisible)) {
    if (!heaps.claim(type, bytes))
      break;
    auto block = std::make_unique<Allocation>(driver, heaps, type, bytes);
    // Past maxMemoryAllocationSize this may fail, but NVIDIA's driver obliges.
    auto allocated = device.allocateMemoryUnique({.pNext = &flags,
                                                  .allocationSize = needs.size,
                                                  .memoryTypeIndex = type},
                                                 nullptr, api);
    if (isExhaustion(allocated.result))
      continue;
    block->memory = take(std::move(allocated), "allocate device memory");
    block->buffer = *buffer;
    block->ownBuffer = std::move(buffer);
    check(device.bindBufferMemory(block->buffer, *block->memory, 0, api),
          "bind device memory");

    Heaps::Mapping mapping = heaps.mappingOf(type, hostVisible);
    if (mapping != Heaps::Mapping::None)
      block->hostToWrite = static_cast<std::byte *>(
          take(device.mapMemory(*block->memory, 0, VK_WHOLE_SIZE, {}, api),
               "map device memory"));
    if (mapping == Heaps::Mapping::ReadWrite)
      block->host = block->hostToWrite;
    block->address = static_cast<int64_t>(
        device.getBufferAddress({.buffer = block->buffer}, api));
    block->exportableBytes = exportable ? needs.size : 0;
    return block;
  }
  return nullptr;
}

std::unique_ptr<Block> VulkanGpu::borrow(VkBuffer buffer, int64_t bytes) const {
  if (!buffer || bytes < 0)
    fail(ErrorKind::Value, "expected a buffer and its size");
  vk::Device device = driver.device;
  vk::DeviceSize most =
      device.getBufferMemoryRequirements(buffer, driver.api).size;
  if (static_cast<vk::DeviceSize>(bytes) > most)
    fail(ErrorKind::Value, "the buffer holds at most ", most, " bytes, not ",
         bytes);
  auto block = std::make_unique<VulkanBlock>();
  block->buffer = buffer;
  block->address = static_cast<int64_t>(
      device.getBufferAddress({.buffer = buffer}, driver.api));
  block->bytes = bytes;
  return block;
}

std::unique_ptr<Pipeline>
VulkanGpu::createPipeline(std::span<const uint32_t> spirv,
                          std::span<const uint32_t> specializations,
                          bool inParts) {
  vk::Device device = driver.device;
  const Api &api = driver.api;
  // NVIDIA's own caches ignore eDispatchBase, and would give back the code of
  // the whole dispatch, in which every part is the first.
  std::vector<uint32_t> distinct;
  if (inParts) {
    distinct.assign(spirv.begin(), spirv.end());
    ++distinct[spirv::kBoundWord];
    spirv = distinct;
  }
  auto shader =
      take(device.createShaderModuleUnique(
               {.codeSize = spirv.size_bytes(), .pCode = spirv.data()}, nullptr,
               api),
           "load a kernel");
  requireValid();

  // A driver cache for each pipeline: a run reads only what it uses.
  std::string key =
      driver.physical.identity() + std::to_string(specializations.size());
  appendBytes(key, specializations);
  appendBytes(key, spirv);
  Bytes saved = pipelineCache.get(key).value_or(Bytes());
  auto cache = take(
      device.createPipelineCacheUnique({.initialDataSize = saved.data.size(),
                                        .pInitialData = saved.data.data()},
                                       nullptr, api),
      "create a pipeline cache");

  std::vector<vk::SpecializationMapEntry> entries(specializations.size());
  for (uint32_t id = 0; id < entries.size(); ++id)
    entries[id] = vk::SpecializationMapEntry{id, id * 4, 4};
  vk::SpecializationInfo constants{static_cast<uint32_t>(entries.size()),
                                   entries.data(), specializations.size_bytes(),
                                   specializations.data()};
  vk::ComputePipelineCreateInfo create{
      .stage = {.stage = vk::ShaderStageFlagBits::eCompute,
                .module = *shader,
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = *driver.layout};
  if (inParts)
    create.flags = vk::PipelineCreateFlagBits::eDispatchBase;
  vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo required;
  fixSubgroups(driver.physical, spirv, create.stage, required);
  auto pipeline = std::make_unique<VulkanPipeline>();
  pipeline->handle =
      take(device.createComputePipelineUnique(*cache, create, nullptr, api),
           "compile a kernel");
  requireValid();

  if (saved.data.empty()) {
    auto [result, data] = device.getPipelineCacheData(*cache, api);
    if (result == vk::Result::eSuccess &&
        data.size() > sizeof(VkPipelineCacheHeaderVersionOne))
      pipelineCache.put(key, std::as_bytes(std::span(data)));
  }
  return pipeline;
}

} // namespace ndopt::detail::vulkan
