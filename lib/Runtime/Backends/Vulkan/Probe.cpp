#include "Probe.h"

#include "ProbeKernels.h"
#include "Runtime/Core/Queue.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <map>

namespace ndopt::detail::vulkan {
namespace {

/// A feature holds if every thread of each of its probes says so.
/// `SubgroupShuffle` stands for lanes that follow the threads' numbers.
struct Probe {
  Feature feature;
  std::vector<uint32_t> kernel;
  uint32_t threads;
  /// One dispatch for each: the parameters after the first.
  std::vector<std::array<int64_t, 4>> cases;
};

template <class Real, class Bits>
Probe fmaProbe(const Target &target) {
  auto fma = [](Real a, Real b, Real c) {
    auto bits = [](Real x) -> int64_t { return std::bit_cast<Bits>(x); };
    return std::array{bits(a), bits(b), bits(c), bits(std::fma(a, b, c))};
  };
  constexpr Real ulp = std::numeric_limits<Real>::epsilon();
  // Only the low half of the first product survives. The second sum is just
  // short of a tie, which shows a detour through a wider type.
  return {Feature::FusedMultiplyAdd,
          makeFloatProbe(target, 8 * sizeof(Real), FloatOp::Fma),
          1,
          {fma(1 + ulp, 1 + ulp, -1 - 2 * ulp),
           fma(1 + ulp, (1 - ulp) * ulp / 2, 1 + ulp)}};
}

/// Whether sums and products do, unasked, what a float mode would promise.
void addDefaultModeProbes(const Target &target, std::vector<Probe> &probes) {
  using enum Feature;
  using Cases = std::vector<std::array<int64_t, 4>>;
  auto add = [&](Feature feature, Feature mode, uint32_t width, Cases sums,
                 Cases products) {
    Target unasked = target;
    unasked.set(mode, false);
    probes.push_back({feature, makeFloatProbe(unasked, width, FloatOp::Add), 1,
                      std::move(sums)});
    probes.push_back({feature,
                      makeFloatProbe(unasked, width, FloatOp::Multiply), 1,
                      std::move(products)});
  };
  // All by their bits. `least` is the least normal number.
  auto addSubnormals = [&](Feature feature, Feature mode, uint32_t width,
                           int64_t least, int64_t one) {
    add(feature, mode, width, {{1, 2, 0, 3}},
        {{least, one - least, 0, least / 2},
         {least / 2, one + least, 0, least}});
  };
  if (target.has(ShaderFloat16))
    addSubnormals(KeepsSubnormalFloat16, ShaderDenormPreserveFloat16, 16, 0x400,
                  0x3c00);
  if (target.has(ShaderFloat64))
    addSubnormals(KeepsSubnormalFloat64, ShaderDenormPreserveFloat64, 64,
                  int64_t{1} << 52, std::bit_cast<int64_t>(1.0));

  // A tie that rounds down to even, and one that rounds up.
  auto bits = [](float x) -> int64_t { return std::bit_cast<int32_t>(x); };
  int64_t one = bits(1);
  int64_t threeHalves = bits(1.5F);
  add(RoundsToNearestFloat32, ShaderRoundingModeRTEFloat32, 32,
      {{one, bits(0x1p-24F), 0, one}, {one + 1, bits(0x1p-24F), 0, one + 2}},
      {{one + 3, threeHalves, 0, threeHalves + 4},
       {one + 1, threeHalves, 0, threeHalves + 2}});
}

std::vector<Probe> probesFor(const DeviceInfo &info) {
  std::vector<Probe> probes{fmaProbe<float, int32_t>(info.target)};
  if (info.target.has(Feature::ShaderFloat64))
    probes.push_back(fmaProbe<double, int64_t>(info.target));
  addDefaultModeProbes(info.target, probes);
  // The workgroups of the kernels that shuffle.
  for (uint32_t threads : {128, 256})
    if (info.subgroupSize > 1 && threads <= info.target.maxWorkgroupSize)
      probes.push_back({Feature::SubgroupShuffle,
                        makeLaneProbe(threads, info.subgroupSize),
                        threads,
                        {{}}});
  return probes;
}

bool passes(Gpu &gpu, Queue &queue, const Probe &probe) {
  std::vector<uint32_t> answers(probe.threads * probe.cases.size());
  auto bytes = static_cast<int64_t>(std::span(answers).size_bytes());
  std::unique_ptr<Block> block = gpu.allocate(bytes, true);
  if (!block)
    fail(ErrorKind::Memory, "cannot probe the device: out of memory");
  std::memset(block->host, 0, bytes);
  std::unique_ptr<Pipeline> pipeline =
      gpu.createPipeline(probe.kernel, {}, /*inParts=*/false);
  {
    Queue::Recorder recorder(queue);
    for (int64_t address = block->address; auto [a, b, c, d] : probe.cases) {
      recorder.dispatch(*pipeline, 1, std::array{address, a, b, c, d}, {});
      address += 4 * int64_t{probe.threads};
    }
  }
  try {
    queue.finish();
  } catch (const Error &) {
    // The work may still be running on what is about to be freed.
    queue.stop();
    throw;
  }
  std::memcpy(answers.data(), block->host, bytes);
  return std::ranges::all_of(answers, [](uint32_t word) { return word == 1; });
}

/// The answers to a device's probes, in order.
using Answers = std::vector<std::byte>;

class AnswerCache {
public:
  AnswerCache(const PhysicalDevice &device, std::span<const Probe> probes)
      : key(device.identity()), count(probes.size()) {
    for (const Probe &probe : probes) {
      appendBytes<uint32_t>(key, probe.kernel);
      appendBytes<std::array<int64_t, 4>>(key, probe.cases);
    }
  }

  std::optional<Answers> get() const {
    {
      std::scoped_lock lock(memory().mutex);
      if (auto found = memory().known.find(key); found != memory().known.end())
        return found->second;
    }
    std::optional<Bytes> saved = disk.get(key);
    if (!saved || saved->data.size() != count)
      return std::nullopt;
    return Answers(saved->data.begin(), saved->data.end());
  }

  void put(const Answers &answers) const {
    disk.put(key, answers);
    std::scoped_lock lock(memory().mutex);
    memory().known[key] = answers;
  }

private:
  struct Memory {
    std::mutex mutex;
    std::map<std::string, Answers> known;
  };
  /// Never destroyed, because a thread may open a device during `exit`.
  static Memory &memory() {
    static auto *memory = new Memory;
    return *memory;
  }

  std::string key;
  size_t count;
  DiskCache disk = DiskCache::standard("probes");
};

void conclude(std::span<const Probe> probes, const Answers &answers,
              DeviceInfo &info) {
  for (const Probe &probe : probes)
    info.target.set(probe.feature);
  for (size_t i = 0; i < probes.size(); ++i) {
    if (answers[i] != std::byte{0})
      continue;
    // Kernels that could shuffle still load, and are told not to.
    if (probes[i].feature == Feature::SubgroupShuffle)
      info.subgroupSize = 1;
    else
      info.target.set(probes[i].feature, false);
  }
  // A thread finds its subgroup's matrices by its own number.
  if (info.subgroupSize == 1)
    info.target.matrixUnits = {};
}

} // namespace

bool recallProbes(PhysicalDevice &device) {
  std::vector<Probe> probes = probesFor(device.info);
  std::optional<Answers> answers = AnswerCache(device, probes).get();
  if (answers)
    conclude(probes, *answers, device.info);
  return answers.has_value();
}

void runProbes(VulkanGpu &gpu) {
  PhysicalDevice &device = gpu.driver.physical;
  std::vector<Probe> probes = probesFor(device.info);
  Answers answers;
  {
    // Its own, so that the device's counters and tickets start from zero.
    Queue queue(gpu, 0);
    for (const Probe &probe : probes)
      answers.push_back(std::byte{passes(gpu, queue, probe)});
  }
  AnswerCache(device, probes).put(answers);
  conclude(probes, answers, device.info);
}

} // namespace ndopt::detail::vulkan
