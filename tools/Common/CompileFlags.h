#ifndef ND_TOOLS_COMMON_COMPILEFLAGS_H
#define ND_TOOLS_COMMON_COMPILEFLAGS_H

#include "nd/Conversion/NDToGPU.h"
#include "nd/Pipelines/Pipelines.h"
#include "nd/Support/Error.h"
#include "llvm/Support/CommandLine.h"

namespace ndopt {

/// The flags of every tool that compiles.
class CompileFlags {
public:
  explicit CompileFlags(llvm::cl::OptionCategory &category)
      : target("target",
               llvm::cl::desc("Devices to compile for: desktop, portable, "
                              "baseline or opencl, then +feature or -feature"),
               llvm::cl::cat(category)),
        leftover("leftover",
                 llvm::cl::desc("How vectors cover the ends of a row"),
                 llvm::cl::init(mlir::nd::Leftover::Peel),
                 mlir::nd::leftoverValues(), llvm::cl::cat(category)),
        fastmath("fastmath",
                 llvm::cl::desc("Use the device's approximate arithmetic"),
                 llvm::cl::cat(category)),
        remarks("remarks",
                llvm::cl::desc("Explain temporaries and further dispatches"),
                llvm::cl::cat(category)) {}

  /// `fallback` is the target unless a flag names one.
  mlir::nd::CompileOptions
  options(std::optional<Target> fallback = std::nullopt) const {
    std::string error;
    if (!target.empty())
      fallback = Target::parse(target.getValue(), error);
    if (!error.empty())
      fail(ErrorKind::Value, "--target: ", error);
    return {fallback, leftover, fastmath, remarks};
  }

private:
  llvm::cl::opt<std::string> target;
  llvm::cl::opt<mlir::nd::Leftover> leftover;
  llvm::cl::opt<bool> fastmath;
  llvm::cl::opt<bool> remarks;
};

} // namespace ndopt

#endif // ND_TOOLS_COMMON_COMPILEFLAGS_H
