#include "nd/Format/Module.h"

#include "nd/Support/Error.h"

#include <algorithm>

namespace ndopt {

void addFallback(schema::KernelT &kernel, const schema::KernelT &fallback) {
  auto append = [](auto &all, const auto &more) {
    all.insert(all.end(), more.begin(), more.end());
    return static_cast<uint32_t>(more.size());
  };
  kernel.fallbacks.emplace_back(
      append(kernel.fallback_spirv, fallback.spirv),
      append(kernel.fallback_features, fallback.features),
      fallback.emulates_float64);
}

std::vector<schema::KernelT> formsOf(const schema::KernelT &kernel) {
  auto take = [&]<class T>(std::span<const T> &rest, size_t count) {
    if (count > rest.size())
      fail(ErrorKind::Value, "the module is invalid: kernel ", kernel.name,
           " has a fallback that is cut short");
    std::span<const T> taken = rest.first(count);
    rest = rest.subspan(count);
    return std::vector<T>(taken.begin(), taken.end());
  };
  std::vector<schema::KernelT> forms;
  auto add = [&](std::vector<uint32_t> spirv, std::vector<std::string> features,
                 bool emulatesFloat64) {
    forms.push_back({.name = kernel.name,
                     .spirv = std::move(spirv),
                     .features = std::move(features),
                     .workgroup_size = kernel.workgroup_size,
                     .workgroup_bytes = kernel.workgroup_bytes,
                     .push_slots = kernel.push_slots,
                     .emulates_float64 = emulatesFloat64});
  };
  constexpr size_t kMaxFallbacks = 32;
  if (kernel.fallbacks.size() > kMaxFallbacks)
    fail(ErrorKind::Value, "the module is invalid: kernel ", kernel.name,
         " has more than ", kMaxFallbacks, " fallbacks");
  add(kernel.spirv, kernel.features, kernel.emulates_float64);
  std::span<const uint32_t> spirv = kernel.fallback_spirv;
  std::span<const std::string> features = kernel.fallback_features;
  for (const schema::Fallback &fallback : kernel.fallbacks)
    add(take(spirv, fallback.words()), take(features, fallback.features()),
        fallback.emulates_float64());
  return forms;
}

schema::KernelT chooseForm(const schema::KernelT &kernel,
                           const Target &device) {
  std::vector<schema::KernelT> forms = formsOf(kernel);
  auto isForeign = [&](const schema::KernelT &form) {
    return flavourOf(form.features) != device.flavour();
  };
  if (!std::ranges::all_of(forms, isForeign))
    std::erase_if(forms, isForeign);
  return std::move(
      *std::find_if(forms.begin(), forms.end() - 1, [&](const auto &form) {
        return device.hasAll(form.features);
      }));
}

} // namespace ndopt
