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
  bool hasCompileFlags = false;
  bool listDevices = false;
  bool stats = false;
  bool profile = false;
  bool benchmark = false;
  std::optional<int64_t> benchmarkBytes;
};

/// Exits after `--help`, or an option that it cannot read.
Options parseOptions(int argc, char **argv);

} // namespace ndopt::ndrun

#endif // ND_TOOLS_NDRUN_OPTIONS_H
