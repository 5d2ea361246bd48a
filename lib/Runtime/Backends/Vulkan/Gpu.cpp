#include "Gpu.h"

#include "Heaps.h"
#include "Probe.h"
#include "Runtime/Interop/KeepAwake.h"
#include "Spirv.h"

namespace ndopt::detail {
namespace {

constexpr auto kDescriptor = vk::ExternalMemoryHandleTypeFlagBits::eOpaqueFd;

bool isExhaustion(vk::Result result) {
  return result == vk::Result::eErrorOutOfDeviceMemory ||
         result == vk::Result::eErrorOutOfHostMemory ||
         result == vk::Result::eErrorTooManyObjects;
}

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

Gpu::Gpu(const DeviceOptions &options)
    : objects(std::make_unique<Driver>(options)),
      heaps(std::make_unique<Heaps>(objects->physical)) {
  if (!recallProbes(objects->physical))
    runProbes(*this);
  if (objects->physical.hasCuda && KeepAwake::isWanted())
    keepAwake = std::make_unique<KeepAwake>(info());
}

Gpu::~Gpu() = default;

const DeviceInfo &Gpu::info() const { return objects->physical.info; }

uint32_t Gpu::queueCount() const { return objects->queueCount(); }

int64_t Gpu::threadRegisters() const {
  return objects->physical.threadRegisters;
}

void Gpu::requireValid() const { objects->instance.requireValid(); }

std::optional<Block> Gpu::allocate(int64_t bytes, bool hostVisible) const {
  vk::Device device = objects->device;
  const Api &api = objects->api;
  if (bytes > info().memoryBytes ||
      static_cast<uint64_t>(bytes) > objects->physical.maxBufferSize)
    return std::nullopt;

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
    return std::nullopt;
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
  for (uint32_t type : heaps->choose(needs, hostVisible)) {
    if (!heaps->claim(type, bytes))
      break;
    auto unclaim = [&](Heaps *from) { from->release(type, bytes); };
    std::unique_ptr<Heaps, decltype(unclaim)> claim(heaps.get(), unclaim);
    // Past maxMemoryAllocationSize this may fail, but NVIDIA's driver obliges.
    auto allocated = device.allocateMemoryUnique({.pNext = &flags,
                                                  .allocationSize = needs.size,
                                                  .memoryTypeIndex = type},
                                                 nullptr, api);
    if (isExhaustion(allocated.result))
      continue;
    Owned<vk::DeviceMemory> memory =
        take(std::move(allocated), "allocate device memory");
    check(device.bindBufferMemory(*buffer, *memory, 0, api),
          "bind device memory");

    Heaps::Mapping mapping = heaps->mappingOf(type, hostVisible);
    std::byte *host = nullptr;
    if (mapping != Heaps::Mapping::None)
      host = static_cast<std::byte *>(
          take(device.mapMemory(*memory, 0, VK_WHOLE_SIZE, {}, api),
               "map device memory"));
    auto address =
        static_cast<int64_t>(device.getBufferAddress({.buffer = *buffer}, api));
    static_cast<void>(claim.release());
    return Block{.memory = memory.release(),
                 .buffer = buffer.release(),
                 .address = address,
                 .bytes = bytes,
                 .host = mapping == Heaps::Mapping::ReadWrite ? host : nullptr,
                 .hostToWrite = host,
                 .memoryType = type,
                 .exportableBytes = exportable ? needs.size : 0};
  }
  return std::nullopt;
}

std::optional<std::string> Gpu::findExceededLimit(int64_t bytes) const {
  return heaps->findExceededLimit(bytes);
}

Block Gpu::borrow(VkBuffer buffer, int64_t bytes) const {
  if (!buffer || bytes < 0)
    fail(ErrorKind::Value, "expected a buffer and its size");
  vk::Device device = objects->device;
  vk::DeviceSize most =
      device.getBufferMemoryRequirements(buffer, objects->api).size;
  if (static_cast<vk::DeviceSize>(bytes) > most)
    fail(ErrorKind::Value, "the buffer holds at most ", most, " bytes, not ",
         bytes);
  return {.buffer = buffer,
          .address = static_cast<int64_t>(
              device.getBufferAddress({.buffer = buffer}, objects->api)),
          .bytes = bytes};
}

bool Gpu::exportsMemory() const { return objects->physical.exportsMemory; }

int Gpu::exportMemory(const Block &block) const {
  return take(
      objects->device.getMemoryFdKHR(
          {.memory = block.memory, .handleType = kDescriptor}, objects->api),
      "export device memory");
}

void Gpu::free(const Block &block) const {
  block.cuda.reset();
  objects->device.destroyBuffer(block.buffer, nullptr, objects->api);
  objects->device.freeMemory(block.memory, nullptr, objects->api);
  heaps->release(block.memoryType, block.bytes);
}

VkPipeline Gpu::createPipeline(std::span<const uint32_t> spirv,
                               std::span<const uint32_t> specializations,
                               bool inParts) const {
  vk::Device device = objects->device;
  const Api &api = objects->api;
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
      objects->physical.identity() + std::to_string(specializations.size());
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
      .layout = *objects->layout};
  if (inParts)
    create.flags = vk::PipelineCreateFlagBits::eDispatchBase;
  vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo required;
  fixSubgroups(objects->physical, spirv, create.stage, required);
  auto pipeline =
      take(device.createComputePipelineUnique(*cache, create, nullptr, api),
           "compile a kernel");
  requireValid();

  if (saved.data.empty()) {
    auto [result, data] = device.getPipelineCacheData(*cache, api);
    if (result == vk::Result::eSuccess &&
        data.size() > sizeof(VkPipelineCacheHeaderVersionOne))
      pipelineCache.put(key, std::as_bytes(std::span(data)));
  }
  return pipeline.release();
}

void Gpu::destroy(VkPipeline pipeline) const {
  objects->device.destroyPipeline(pipeline, nullptr, objects->api);
}

} // namespace ndopt::detail
