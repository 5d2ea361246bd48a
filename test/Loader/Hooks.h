#ifndef ND_TEST_LOADER_HOOKS_H
#define ND_TEST_LOADER_HOOKS_H

#include "Loader.h"

#include <map>
#include <string_view>

namespace ndopt::test {

/// Replacements for Vulkan's functions, by name.
using Hooks = std::map<std::string_view, PFN_vkVoidFunction>;

Hooks discreteHooks();
Hooks reorderHooks();
/// These come first, and call `findWorking`.
Hooks failureHooks();

PFN_vkVoidFunction findReal(const char *name);
/// A discrete or reordering hook, or else the real function.
PFN_vkVoidFunction findWorking(const char *name);

} // namespace ndopt::test

#define HOOK(name, ...)                                                        \
  {#name, reinterpret_cast<PFN_vkVoidFunction>(PFN_##name(__VA_ARGS__))}

#define FIND(finder, name)                                                     \
  [] {                                                                         \
    static auto found = reinterpret_cast<PFN_##name>(finder(#name));           \
    return found;                                                              \
  }()
#define REAL(name) FIND(::ndopt::test::findReal, name)

#endif // ND_TEST_LOADER_HOOKS_H
