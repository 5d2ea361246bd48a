#ifndef ND_LIB_RUNTIME_CORE_KERNELS_H
#define ND_LIB_RUNTIME_CORE_KERNELS_H

#include "Backend.h"

#include "nd/Runtime/Module.h"

#include <atomic>
#include <map>
#include <mutex>

namespace ndopt::detail {

struct Kernel {
  std::string name;
  std::vector<uint32_t> spirv;
  uint32_t pushSlots = 0;
  /// What a profile says of it, such as " (emulates float64)".
  std::string note;
  /// By whether they run in parts, then by specialization values.
  std::array<std::map<std::vector<uint32_t>, std::unique_ptr<Pipeline>>, 2>
      pipelines;
};

/// Every kernel and pipeline of a device, shared by its modules. Compilation
/// happens under no lock.
class Kernels {
public:
  explicit Kernels(Gpu &gpu) : gpu(gpu) {}

  /// Refuses, by name, a kernel that needs what the device lacks.
  void check(const schema::KernelT &kernel) const;
  /// Asks `source` only for a kernel without SPIR-V whose name is new.
  Kernel &find(const schema::KernelT &kernel, const KernelSource &source,
               uint32_t index);
  const Pipeline &pipeline(Kernel &kernel,
                           const std::vector<uint32_t> &specializations,
                           bool inParts);

  int64_t pipelinesCreated() const { return created; }

private:
  Gpu &gpu;
  std::mutex mutex;
  std::map<std::string, Kernel> kernels;
  std::atomic<int64_t> created = 0;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_KERNELS_H
