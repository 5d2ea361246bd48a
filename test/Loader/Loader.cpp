#include "Hooks.h"

#include <array>

#include <dlfcn.h>

using namespace ndopt::test;

static PFN_vkVoidFunction findFrom(size_t layer, const char *name,
                                   PFN_vkVoidFunction real) {
  static const auto &layers = *new std::array{
      failureHooks(),     posedDeviceHooks(), posedKernelHooks(),
      posedMemoryHooks(), discreteHooks(),    reorderHooks()};
  for (; layer < layers.size(); ++layer)
    if (auto found = layers[layer].find(name); found != layers[layer].end())
      return found->second;
  return real;
}

PFN_vkVoidFunction ndopt::test::findBelow(Layer layer, const char *name) {
  static void *loader = dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL);
  return findFrom(static_cast<size_t>(layer) + 1, name,
                  reinterpret_cast<PFN_vkVoidFunction>(dlsym(loader, name)));
}

static PFN_vkVoidFunction getDeviceProcAddr(VkDevice device, const char *name) {
  return name == std::string_view("vkGetDeviceProcAddr")
             ? reinterpret_cast<PFN_vkVoidFunction>(getDeviceProcAddr)
             : findFrom(0, name, REAL(vkGetDeviceProcAddr)(device, name));
}

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                    const char *name) {
  return name == std::string_view("vkGetDeviceProcAddr")
             ? reinterpret_cast<PFN_vkVoidFunction>(getDeviceProcAddr)
             : findFrom(0, name, REAL(vkGetInstanceProcAddr)(instance, name));
}
