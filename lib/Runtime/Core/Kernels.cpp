#include "Kernels.h"

#include "nd/Format/Module.h"
#include "nd/Format/Spirv.h"
#include "nd/Runtime/Profile.h"

namespace ndopt::detail {

void Kernels::check(const schema::KernelT &kernel) const {
  if (!kernel.fallbacks.empty())
    return check(chooseForm(kernel, gpu.info().target));
  if (kernel.spirv.size() < spirv::kHeaderWords ||
      kernel.spirv[0] != spirv::kMagic)
    fail(ErrorKind::Value, "the module is invalid: kernel ", kernel.name,
         " is not SPIR-V");

  const DeviceInfo &device = gpu.info();
  if (Flavour flavour = flavourOf(kernel.features);
      flavour != device.target.flavour())
    fail(ErrorKind::Runtime, "kernel ", kernel.name, " has only ",
         name(flavour), "'s flavour of SPIR-V, but ", device.name, " needs ",
         name(device.target.flavour()),
         "'s; a target that ends in +vulkan+opencl gives both");
  for (const std::string &name : kernel.features) {
    if (!device.target.hasAll({&name, 1}))
      fail(ErrorKind::Runtime, "kernel ", kernel.name, " needs the feature ",
           name, ", which ", device.name, " lacks");
  }
  auto checkLimit = [&](std::string_view limit, uint64_t needed,
                        uint64_t most) {
    if (needed > most)
      fail(ErrorKind::Runtime, "kernel ", kernel.name, " needs a ", limit,
           " of ", needed, ", but that of ", device.name, " is ", most);
  };
  checkLimit("maxWorkgroupSize", kernel.workgroup_size,
             device.target.maxWorkgroupSize);
  checkLimit("maxWorkgroupBytes", kernel.workgroup_bytes,
             device.target.maxWorkgroupBytes);
  checkLimit("maxPushConstantBytes", kernel.push_slots * sizeof(int64_t),
             device.target.maxPushConstantBytes);
}

static std::string describe(const schema::KernelT &kernel) {
  bool usesUnits =
      std::ranges::any_of(kernel.features, [](const std::string &name) {
        return name.starts_with("matrix");
      });
  return std::string(kernel.emulates_float64 ? " (emulates float64)" : "") +
         (usesUnits ? " (matrix units)" : "");
}

Kernel &Kernels::find(const schema::KernelT &kernel, const KernelSource &source,
                      uint32_t index) {
  if (!kernel.fallbacks.empty())
    return find(chooseForm(kernel, gpu.info().target), source, index);
  // A name in a file could be anything, so there the contents identify it.
  bool deferred = kernel.spirv.empty();
  std::string key = deferred ? "name " + kernel.name
                             : std::to_string(kernel.push_slots) + " " +
                                   std::to_string(checksum(
                                       std::as_bytes(std::span(kernel.spirv))));
  std::unique_lock lock(mutex);
  if (auto found = kernels.find(key); found != kernels.end())
    return found->second;
  lock.unlock();
  auto compile = [&] {
    ProfileSpan span(ProfileEvent::Kind::Compilation, kernel.name, "to SPIR-V");
    return source(index);
  };
  schema::KernelT whole = deferred ? compile() : kernel;
  whole = chooseForm(whole, gpu.info().target);
  check(whole);
  lock.lock();
  return kernels
      .try_emplace(key, Kernel{kernel.name, std::move(whole.spirv),
                               whole.push_slots, describe(whole)})
      .first->second;
}

const Pipeline &Kernels::pipeline(Kernel &kernel,
                                  const std::vector<uint32_t> &specializations,
                                  bool inParts) {
  auto &pipelines = kernel.pipelines[inParts ? 1 : 0];
  std::unique_lock lock(mutex);
  if (auto found = pipelines.find(specializations); found != pipelines.end())
    return *found->second;
  lock.unlock();
  ProfileSpan span(ProfileEvent::Kind::Compilation, kernel.name,
                   "by the driver");
  std::unique_ptr<Pipeline> pipeline =
      gpu.createPipeline(kernel.spirv, specializations, inParts);
  lock.lock();
  auto [entry, isFirst] =
      pipelines.try_emplace(specializations, std::move(pipeline));
  if (isFirst)
    ++created;
  return *entry->second;
}

} // namespace ndopt::detail
