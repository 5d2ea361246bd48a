// Records and submits commands, and waits for them.

#include "Commands.h"

#include "Runtime/Core/Watchdog.h"

#include <utility>

namespace ndopt::detail::vulkan {
namespace {

using Stage = vk::PipelineStageFlagBits;
using Use = vk::AccessFlagBits;
constexpr auto kStages = Stage::eComputeShader | Stage::eTransfer;
constexpr auto kWrites = Use::eShaderWrite | Use::eTransferWrite;
constexpr auto kReads = Use::eShaderRead | Use::eTransferRead;

vk::Buffer bufferOf(const Block &block) {
  return static_cast<const VulkanBlock &>(block).buffer;
}

} // namespace

std::unique_ptr<DriverQueue> VulkanGpu::openQueue(uint32_t index) {
  return std::make_unique<VulkanQueue>(*this, index);
}

VulkanQueue::VulkanQueue(VulkanGpu &gpu, uint32_t index)
    : gpu(gpu), driver(gpu.driver),
      handle(driver.device.getQueue(driver.physical.queueFamily,
                                    driver.physical.firstQueue + index,
                                    driver.api)) {
  vk::SemaphoreTypeCreateInfo type{.semaphoreType =
                                       vk::SemaphoreType::eTimeline};
  timeline = take(driver.device.createSemaphoreUnique({.pNext = &type}, nullptr,
                                                      driver.api),
                  "create a semaphore");
}

std::unique_ptr<Commands> VulkanQueue::createCommands() {
  return std::make_unique<VulkanCommands>(*this);
}

Ticket VulkanQueue::poll() {
  auto [result, value] =
      driver.device.getSemaphoreCounterValue(*timeline, driver.api);
  // Some drivers show a loss only by releasing every possible wait.
  if (result == vk::Result::eSuccess && value > promised)
    result = vk::Result::eErrorDeviceLost;
  gpu.checkOrLose(result, "wait for the device");
  return value;
}

bool VulkanQueue::wait(Ticket ticket, std::chrono::nanoseconds timeout) {
  vk::SemaphoreWaitInfo until{
      .semaphoreCount = 1, .pSemaphores = &*timeline, .pValues = &ticket};
  vk::Result result =
      driver.device.waitSemaphores(&until, timeout.count(), driver.api);
  if (result == vk::Result::eTimeout)
    return false;
  gpu.checkOrLose(result, "wait for the device");
  return true;
}

void VulkanQueue::drain() { static_cast<void>(handle.waitIdle(driver.api)); }

VulkanCommands::VulkanCommands(VulkanQueue &queue)
    : queue(queue), driver(queue.driver),
      pool(take(driver.device.createCommandPoolUnique(
                    {.flags = vk::CommandPoolCreateFlagBits::eTransient,
                     .queueFamilyIndex = driver.physical.queueFamily},
                    nullptr, driver.api),
                "create a command pool")) {}

void VulkanCommands::begin() {
  if (used != 0)
    check(driver.device.resetCommandPool(*pool, {}, driver.api),
          "reuse a command pool");
  used = 0;
  timestamps.clear();
  extend();
}

void VulkanCommands::extend() {
  if (used == buffers.size()) {
    vk::CommandBufferAllocateInfo one{.commandPool = *pool,
                                      .commandBufferCount = 1};
    vk::CommandBuffer added;
    check(driver.device.allocateCommandBuffers(&one, &added, driver.api),
          "create a command buffer");
    buffers.push_back(added);
  }
  check(buffers[used].begin(
            {.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit},
            driver.api),
        "record commands");
  current = buffers[used++];
  bound = nullptr;
  currentWork = 0;
}

void VulkanCommands::makeRoom(int64_t work) {
  pass();
  if (currentWork != 0 &&
      currentWork + work > workPerSubmission(driver.physical.info.kind)) {
    try {
      extend();
    } catch (const Error &) {
      // A long submission is better than half of a call.
      currentWork = 0;
    }
  }
  currentWork += work;
}

void VulkanCommands::precede(vk::PipelineStageFlags stages,
                             vk::AccessFlags uses) {
  vk::MemoryBarrier memory{.srcAccessMask = kWrites, .dstAccessMask = uses};
  current.pipelineBarrier(kStages, stages, {}, memory, {}, {}, driver.api);
}

void VulkanCommands::barrier() { precede(kStages, kReads | kWrites); }

void VulkanCommands::dispatch(const Pipeline &pipeline, int64_t workgroups,
                              std::span<const int64_t> parameters,
                              int64_t work) {
  const auto &most = driver.physical.properties.limits.maxComputeWorkGroupCount;
  int64_t parts = countParts(driver.physical.info.kind, workgroups, work);
  // Spread evenly over the axes, so that few workgroups are surplus.
  int64_t z = std::max(divideUp(divideUp(workgroups, most[0]), most[1]), parts);
  int64_t y = divideUp(divideUp(workgroups, z), most[0]);
  int64_t x = divideUp(workgroups, y * z);

  vk::Pipeline handle = *static_cast<const VulkanPipeline &>(pipeline).handle;
  auto prepare = [&](int64_t share) {
    makeRoom(share);
    if (std::exchange(bound, handle) != handle)
      current.bindPipeline(vk::PipelineBindPoint::eCompute, handle, driver.api);
    if (!parameters.empty())
      current.pushConstants(*driver.layout, vk::ShaderStageFlagBits::eCompute,
                            0, parameters.size_bytes(), parameters.data(),
                            driver.api);
  };
  if (parts == 1) {
    prepare(work);
    current.dispatch(x, y, z, driver.api);
    return;
  }
  // A workgroup's number does not involve the grid's depth, so a kernel cannot
  // tell that its planes come one at a time.
  for (int64_t plane = 0; plane < z; ++plane) {
    prepare(work / z);
    current.dispatchBase(0, 0, plane, x, y, 1, driver.api);
  }
}

void VulkanCommands::copy(const Block &from, const Block &to,
                          std::span<const Region> regions, int64_t work) {
  static_assert(sizeof(Region) == sizeof(VkBufferCopy) &&
                offsetof(Region, from) == offsetof(VkBufferCopy, srcOffset) &&
                offsetof(Region, to) == offsetof(VkBufferCopy, dstOffset));
  makeRoom(work);
  current.copyBuffer(bufferOf(from), bufferOf(to), regions.size(),
                     reinterpret_cast<const vk::BufferCopy *>(regions.data()),
                     driver.api);
}

void VulkanCommands::update(const Block &block, int64_t address,
                            std::span<const int64_t> words) {
  pass();
  current.updateBuffer(bufferOf(block), address - block.address,
                       words.size_bytes(), words.data(), driver.api);
}

void VulkanCommands::changeOwner(const Block &block, int64_t address,
                                 int64_t bytes, Owner next) {
  vk::BufferMemoryBarrier passage{
      .srcAccessMask = kWrites,
      .dstAccessMask = kReads | kWrites,
      .srcQueueFamilyIndex = driver.physical.queueFamily,
      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_EXTERNAL,
      .buffer = bufferOf(block),
      .offset = static_cast<vk::DeviceSize>(address - block.address),
      .size = static_cast<vk::DeviceSize>(bytes)};
  if (next == Owner::Us)
    std::swap(passage.srcQueueFamilyIndex, passage.dstQueueFamilyIndex);
  if (!passages.empty() &&
      passages.back().dstQueueFamilyIndex != passage.dstQueueFamilyIndex)
    pass();
  passages.push_back(passage);
}

void VulkanCommands::pass() {
  if (passages.empty())
    return;
  // The change itself happens in no particular stage.
  current.pipelineBarrier(Stage::eAllCommands, Stage::eAllCommands, {}, {},
                          passages, {}, driver.api);
  passages.clear();
}

void VulkanCommands::submit(Ticket ticket) {
  pass();
  VulkanGpu &gpu = queue.gpu;
  for (vk::CommandBuffer part : std::span(buffers).first(used - 1)) {
    gpu.checkOrLose(part.end(driver.api), "record commands");
    gpu.checkOrLose(
        queue.handle.submit(
            vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &part},
            {}, driver.api),
        "submit work");
  }
  precede(Stage::eHost, Use::eHostRead);
  vk::TimelineSemaphoreSubmitInfo signal{.signalSemaphoreValueCount = 1,
                                         .pSignalSemaphoreValues = &ticket};
  vk::SubmitInfo last{.pNext = &signal,
                      .commandBufferCount = 1,
                      .pCommandBuffers = &current,
                      .signalSemaphoreCount = 1,
                      .pSignalSemaphores = &*queue.timeline};
  gpu.checkOrLose(current.end(driver.api), "record commands");
  queue.promised = ticket;
  gpu.checkOrLose(queue.handle.submit(last, {}, driver.api), "submit work");
}

} // namespace ndopt::detail::vulkan
