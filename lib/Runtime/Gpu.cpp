#include "Gpu.h"

#include "Vulkan.h"

namespace ndopt::detail {
namespace {

using Property = vk::MemoryPropertyFlagBits;

constexpr vk::MemoryPropertyFlags kMappable =
    Property::eHostVisible | Property::eHostCoherent;
/// Reading uncached memory on the host is hundreds of times slower.
constexpr vk::MemoryPropertyFlags kReadable = kMappable | Property::eHostCached;
constexpr auto kDescriptor = vk::ExternalMemoryHandleTypeFlagBits::eOpaqueFd;

/// Drivers list their memory types best first.
std::optional<uint32_t>
findMemoryType(const vk::PhysicalDeviceMemoryProperties &memory,
               uint32_t allowed, vk::MemoryPropertyFlags wanted) {
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type)
    if ((allowed >> type & 1) != 0 &&
        (memory.memoryTypes[type].propertyFlags & wanted) == wanted)
      return type;
  return std::nullopt;
}

bool isExhaustion(vk::Result result) {
  return result == vk::Result::eErrorOutOfDeviceMemory ||
         result == vk::Result::eErrorOutOfHostMemory ||
         result == vk::Result::eErrorTooManyObjects;
}

template <class T>
void appendBytes(std::string &key, std::span<const T> values) {
  key.append(reinterpret_cast<const char *>(values.data()),
             values.size_bytes());
}

} // namespace

Gpu::Gpu(const DeviceOptions &options)
    : objects(std::make_unique<Driver>(options)) {}

Gpu::~Gpu() = default;

const DeviceInfo &Gpu::info() const { return objects->physical.info; }

uint32_t Gpu::queueCount() const { return objects->queueCount(); }

void Gpu::requireValid() const { objects->instance.requireValid(); }

std::optional<Block> Gpu::allocate(int64_t bytes, bool hostVisible) const {
  vk::Device device = objects->device;
  const Api &api = objects->api;
  const vk::PhysicalDeviceMemoryProperties &types = objects->memory;
  if (bytes > info().memoryBytes)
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
  std::optional<uint32_t> type =
      findMemoryType(types, needs.memoryTypeBits,
                     hostVisible ? kReadable : Property::eDeviceLocal);
  if (!type)
    type = findMemoryType(types, needs.memoryTypeBits, kMappable);
  if (!type ||
      needs.size > types.memoryHeaps[types.memoryTypes[*type].heapIndex].size)
    return std::nullopt;
  // maxMemoryAllocationSize is not consulted: drivers often give more.
  vk::ExportMemoryAllocateInfo exported{.handleTypes = kDescriptor};
  // Otherwise NVIDIA's driver now and then gives memory that is slow to stride
  // across.
  vk::MemoryDedicatedAllocateInfo dedicated{
      .pNext = exportable ? &exported : nullptr, .buffer = *buffer};
  vk::MemoryAllocateFlagsInfo flags{
      .pNext = &dedicated, .flags = vk::MemoryAllocateFlagBits::eDeviceAddress};
  auto allocated = device.allocateMemoryUnique(
      {.pNext = &flags, .allocationSize = needs.size, .memoryTypeIndex = *type},
      nullptr, api);
  if (isExhaustion(allocated.result))
    return std::nullopt;
  Owned<vk::DeviceMemory> memory =
      take(std::move(allocated), "allocate device memory");
  check(device.bindBufferMemory(*buffer, *memory, 0, api),
        "bind device memory");

  void *host = nullptr;
  if (hostVisible ||
      (types.memoryTypes[*type].propertyFlags & kReadable) == kReadable)
    host = take(device.mapMemory(*memory, 0, VK_WHOLE_SIZE, {}, api),
                "map device memory");
  auto address =
      static_cast<int64_t>(device.getBufferAddress({.buffer = *buffer}, api));
  return Block{memory.release(),
               buffer.release(),
               address,
               bytes,
               static_cast<std::byte *>(host),
               exportable ? needs.size : 0};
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
}

VkPipeline
Gpu::createPipeline(std::span<const uint32_t> spirv,
                    std::span<const uint32_t> specializations) const {
  vk::Device device = objects->device;
  const Api &api = objects->api;
  auto shader =
      take(device.createShaderModuleUnique(
               {.codeSize = spirv.size_bytes(), .pCode = spirv.data()}, nullptr,
               api),
           "load a kernel");
  requireValid();

  // A driver cache for each pipeline: a run reads only what it uses.
  std::string key =
      info().name + info().driver + std::to_string(specializations.size());
  appendBytes<uint8_t>(key, objects->physical.properties.pipelineCacheUUID);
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
