// What mlir-opt's --load-dialect-plugin and --load-pass-plugin look for.

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "nd/InitAll.h"

using namespace mlir;

static void registerPassesOnce() {
  [[maybe_unused]] static bool done = (nd::registerAllPasses(), true);
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ND", ND_VERSION,
          [](DialectRegistry *registry) {
            nd::registerAllDialects(*registry);
            registerPassesOnce();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ND", ND_VERSION, registerPassesOnce};
}
