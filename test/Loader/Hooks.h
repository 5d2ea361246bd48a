#ifndef ND_TEST_LOADER_HOOKS_H
#define ND_TEST_LOADER_HOOKS_H

#include "Loader.h"

#include <map>
#include <string_view>

namespace ndopt::test {

/// Replacements for Vulkan's functions, by name.
using Hooks = std::map<std::string_view, PFN_vkVoidFunction>;

/// A call passes through these in order, on its way to the real loader.
enum class Layer : uint8_t {
  Failures,
  PosedDevice,
  PosedKernels,
  PosedMemory,
  Discrete,
  Reorder
};

Hooks failureHooks();
Hooks posedDeviceHooks();
Hooks posedKernelHooks();
Hooks posedMemoryHooks();
Hooks discreteHooks();
Hooks reorderHooks();

/// The first hook after `layer`'s, or else the real function.
PFN_vkVoidFunction findBelow(Layer layer, const char *name);

} // namespace ndopt::test

#define HOOK(name, ...)                                                        \
  {#name, reinterpret_cast<PFN_vkVoidFunction>(PFN_##name(__VA_ARGS__))}

#define BELOW(layer, name)                                                     \
  [] {                                                                         \
    static auto found = reinterpret_cast<PFN_##name>(                          \
        ::ndopt::test::findBelow(::ndopt::test::Layer::layer, #name));         \
    return found;                                                              \
  }()
#define REAL(name) BELOW(Reorder, name)

#endif // ND_TEST_LOADER_HOOKS_H
