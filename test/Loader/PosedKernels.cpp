// Rewrites or refuses kernels, so that they behave as on the posed device.

#include "Poses.h"

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#define NEXT(name) BELOW(PosedKernels, name)

namespace ndopt::test {
namespace {

// SPIR-V's numbers.
constexpr uint32_t kHeaderWords = 5;
constexpr uint32_t kBoundWord = 3;
constexpr uint32_t kOpExtInst = 12;
constexpr uint32_t kOpCapability = 17;
constexpr uint32_t kOpDecorate = 71;
constexpr uint32_t kOpCopyObject = 83;
constexpr uint32_t kOpFAdd = 129;
constexpr uint32_t kOpFMul = 133;
constexpr uint32_t kOpShuffleXor = 346;
constexpr uint32_t kFloat64 = 10;
constexpr uint32_t kNoContraction = 42;
constexpr uint32_t kFma = 50;

using Words = std::vector<uint32_t>;

struct Module {
  size_t hash;
  bool shuffles;
};

std::mutex mutex;
auto &modules = *new std::map<VkShaderModule, Module>;
/// Whether each binary was first compiled for vkCmdDispatchBase.
auto &compiledWithBase = *new std::map<size_t, bool>;
std::atomic<int> pipelines = 0;

void append(Words &words, uint32_t op, const Words &operands) {
  words.push_back(static_cast<uint32_t>(operands.size() + 1) << 16 | op);
  words.insert(words.end(), operands.begin(), operands.end());
}

VkResult createModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                      const VkAllocationCallbacks *host,
                      VkShaderModule *module) {
  bool splits = poses("split-fma");
  bool scatters = poses("scattered-lanes") || poses("loose-subgroups");
  std::span rest(info->pCode, info->codeSize / 4);
  Words words(rest.begin(), rest.begin() + kHeaderWords);
  Words decorations;
  size_t lastDecoration = 0;
  bool shufflesHere = false;
  for (rest = rest.subspan(kHeaderWords); !rest.empty();
       rest = rest.subspan(rest[0] >> 16)) {
    uint32_t op = rest[0] & 0xffff;
    if (op == kOpCapability && rest[1] == kFloat64 && poses("no-f64"))
      return refuse("a kernel uses f64");
    if (op == kOpDecorate)
      lastDecoration = words.size();
    shufflesHere |= op == kOpShuffleXor;
    if (op == kOpExtInst && rest[4] == kFma && splits) {
      uint32_t product = words[kBoundWord]++;
      append(decorations, kOpDecorate, {product, kNoContraction});
      append(words, kOpFMul, {rest[1], product, rest[5], rest[6]});
      append(words, kOpFAdd, {rest[1], rest[2], product, rest[7]});
    } else if (op == kOpShuffleXor && scatters) {
      append(words, kOpCopyObject, {rest[1], rest[2], rest[4]});
    } else {
      words.insert(words.end(), rest.begin(), rest.begin() + (rest[0] >> 16));
    }
  }
  words.insert(words.begin() + static_cast<ptrdiff_t>(lastDecoration),
               decorations.begin(), decorations.end());

  VkShaderModuleCreateInfo real = *info;
  real.pCode = words.data();
  real.codeSize = 4 * words.size();
  VkResult result = NEXT(vkCreateShaderModule)(device, &real, host, module);
  std::scoped_lock lock(mutex);
  if (result == VK_SUCCESS)
    modules[*module] = {
        std::hash<std::string_view>()(
            {reinterpret_cast<const char *>(info->pCode), info->codeSize}),
        shufflesHere};
  return result;
}

VkResult createPipeline(VkDevice device, VkPipelineCache cache, uint32_t,
                        const VkComputePipelineCreateInfo *one,
                        const VkAllocationCallbacks *host,
                        VkPipeline *pipeline) {
  std::unique_lock lock(mutex);
  Module module = modules[one->stage.module];
  bool hasBase = (one->flags & VK_PIPELINE_CREATE_DISPATCH_BASE) != 0;
  if (compiledWithBase.try_emplace(module.hash, hasBase).first->second !=
      hasBase)
    return refuse("NVIDIA's cache would mistake this pipeline for another");
  lock.unlock();

  VkComputePipelineCreateInfo real = *one;
  if (poses("varying-subgroups")) {
    bool isFixed =
        (one->stage.flags &
         VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT) != 0 &&
        findInChain<VkBaseInStructure>(
            one->stage.pNext,
            VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    if (module.shuffles && !isFixed)
      return refuse("a kernel shuffles in subgroups of unknown size");
    real.stage.pNext = nullptr;
  }
  ++pipelines;
  return NEXT(vkCreateComputePipelines)(device, cache, 1, &real, host,
                                        pipeline);
}

} // namespace

Hooks posedKernelHooks() {
  return {HOOK(vkCreateComputePipelines, createPipeline),
          HOOK(vkCreateShaderModule, createModule)};
}

extern "C" int pipelinesCreated() { return pipelines; }

} // namespace ndopt::test
