#include "Hooks.h"

#include <dlfcn.h>

using namespace ndopt::test;

static PFN_vkVoidFunction choose(const Hooks &hooks, const char *name,
                                 PFN_vkVoidFunction otherwise) {
  auto found = hooks.find(name);
  return found == hooks.end() ? otherwise : found->second;
}

static PFN_vkVoidFunction working(const char *name, PFN_vkVoidFunction real) {
  static const Hooks &discrete = *new Hooks(discreteHooks());
  static const Hooks &reorder = *new Hooks(reorderHooks());
  return choose(discrete, name, choose(reorder, name, real));
}

static PFN_vkVoidFunction outermost(const char *name, PFN_vkVoidFunction real) {
  static const Hooks failures = failureHooks();
  return choose(failures, name, working(name, real));
}

PFN_vkVoidFunction ndopt::test::findReal(const char *name) {
  static void *loader = dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL);
  return reinterpret_cast<PFN_vkVoidFunction>(dlsym(loader, name));
}

PFN_vkVoidFunction ndopt::test::findWorking(const char *name) {
  return working(name, findReal(name));
}

static PFN_vkVoidFunction getDeviceProcAddr(VkDevice device, const char *name) {
  return name == std::string_view("vkGetDeviceProcAddr")
             ? reinterpret_cast<PFN_vkVoidFunction>(getDeviceProcAddr)
             : outermost(name, REAL(vkGetDeviceProcAddr)(device, name));
}

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                    const char *name) {
  return name == std::string_view("vkGetDeviceProcAddr")
             ? reinterpret_cast<PFN_vkVoidFunction>(getDeviceProcAddr)
             : outermost(name, REAL(vkGetInstanceProcAddr)(instance, name));
}
