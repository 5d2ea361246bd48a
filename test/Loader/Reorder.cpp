// Runs the commands between two barriers backwards. The validation layers
// cannot see what a kernel touches through addresses, so this is what notices a
// barrier missing between dispatches.

#include "Hooks.h"

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

namespace ndopt::test {
namespace {

struct Recording {
  VkPipeline pipeline = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  std::vector<std::byte> constants;
  std::vector<std::function<void()>> unordered;
};

std::atomic<bool> dropsBarriers = false;
std::atomic<int> parts = 0;

Recording &recording(VkCommandBuffer commands) {
  static std::mutex mutex;
  static auto &all = *new std::map<VkCommandBuffer, Recording>;
  std::scoped_lock lock(mutex);
  return all[commands];
}

std::vector<std::byte> copyOf(const void *data, size_t size) {
  const auto *first = static_cast<const std::byte *>(data);
  return {first, first + size};
}

void emitBackwards(VkCommandBuffer commands) {
  for (auto &left = recording(commands).unordered; !left.empty();
       left.pop_back())
    left.back()();
}

VkResult begin(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info) {
  recording(commands) = {};
  return REAL(vkBeginCommandBuffer)(commands, info);
}

VkResult end(VkCommandBuffer commands) {
  emitBackwards(commands);
  return REAL(vkEndCommandBuffer)(commands);
}

template <class... Rest>
void barrier(VkCommandBuffer commands, Rest... rest) {
  if (dropsBarriers)
    return;
  emitBackwards(commands);
  REAL(vkCmdPipelineBarrier)(commands, rest...);
}

void bind(VkCommandBuffer commands, VkPipelineBindPoint, VkPipeline pipeline) {
  recording(commands).pipeline = pipeline;
}

void push(VkCommandBuffer commands, VkPipelineLayout layout, VkShaderStageFlags,
          uint32_t, uint32_t size, const void *values) {
  recording(commands).layout = layout;
  recording(commands).constants = copyOf(values, size);
}

template <class... Grid>
void dispatch(VkCommandBuffer commands, Grid... grid) {
  parts += sizeof...(grid) > 3 ? 1 : 0;
  Recording &now = recording(commands);
  now.unordered.emplace_back([=, pipeline = now.pipeline, layout = now.layout,
                              constants = now.constants] {
    REAL(vkCmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    if (!constants.empty())
      REAL(vkCmdPushConstants)(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                               constants.size(), constants.data());
    if constexpr (sizeof...(grid) == 3)
      REAL(vkCmdDispatch)(commands, grid...);
    else
      REAL(vkCmdDispatchBase)(commands, grid...);
  });
}

void copy(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count,
          const VkBufferCopy *first) {
  recording(commands).unordered.emplace_back(
      [=, regions = std::vector(first, first + count)] {
        REAL(vkCmdCopyBuffer)(commands, from, to, count, regions.data());
      });
}

void update(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
            VkDeviceSize size, const void *data) {
  recording(commands).unordered.emplace_back([=, bytes = copyOf(data, size)] {
    REAL(vkCmdUpdateBuffer)(commands, buffer, offset, size, bytes.data());
  });
}

} // namespace

Hooks reorderHooks() {
  return {
      HOOK(vkBeginCommandBuffer, begin), HOOK(vkCmdBindPipeline, bind),
      HOOK(vkCmdCopyBuffer, copy),       HOOK(vkCmdDispatch, dispatch),
      HOOK(vkCmdDispatchBase, dispatch), HOOK(vkCmdPipelineBarrier, barrier),
      HOOK(vkCmdPushConstants, push),    HOOK(vkCmdUpdateBuffer, update),
      HOOK(vkEndCommandBuffer, end)};
}

extern "C" int partsDispatched() { return parts; }

extern "C" void dropBarriers(bool dropped) { dropsBarriers = dropped; }

} // namespace ndopt::test
