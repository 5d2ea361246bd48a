#ifndef ND_TOOLS_NDRUN_OPTIONS_H
#define ND_TOOLS_NDRUN_OPTIONS_H

#include "nd/Pipelines/Pipelines.h"
#include "nd/Runtime/Device.h"

namespace ndopt::ndrun {

struct Options {
  std::string program;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string entry;
  DeviceOptions device;
  mlir::nd::CompileOptions compile;
  /// The last option given that only the compiler takes.
  std::string compilerOption;
  bool listDevices = false;
  bool stats = false;
  bool benchmark = false;
  std::optional<int64_t> benchmarkBytes;
};

/// Gives nothing if it has answered `--help` or `--version`.
std::optional<Options> parseOptions(int argc, char **argv);

} // namespace ndopt::ndrun

#endif // ND_TOOLS_NDRUN_OPTIONS_H
