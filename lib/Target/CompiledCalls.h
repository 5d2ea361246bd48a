#ifndef ND_LIB_TARGET_COMPILEDCALLS_H
#define ND_LIB_TARGET_COMPILEDCALLS_H

#include "PlanWriter.h"
#include "nd/Dialect/ND/IR/LaunchOps.h"

#include <map>

namespace mlir::nd {

/// Exports `nd.call_compiled` as a copy of the callee's steps, so that the
/// runtime sees one plan, and makes all of its checks before anything runs.
class CompiledCalls {
public:
  /// `module` receives the kernels and constants that the copies use.
  explicit CompiledCalls(ndopt::schema::ModuleT &module) : module(module) {}

  /// `operands` has the registers of the call's; a scalar's first one stands in
  /// `address`. `place` begins the messages of the call's own checks.
  LogicalResult append(PlanWriter &plan, CallCompiledOp call,
                       ArrayRef<ArrayRegisters> operands, StringRef place);

private:
  struct Callee {
    ndopt::schema::ModuleT module;
    /// Tells its kernels from any of the same name, which another release may
    /// have compiled differently.
    std::string suffix;
    /// Where those that are used so far have gone.
    std::map<uint32_t, uint32_t> kernels, constants;
  };

  /// Null after a diagnostic.
  Callee *open(CallCompiledOp call);
  /// Renumbers what `step.index` and `step.lines` refer to.
  void relocate(ndopt::schema::StepT &step, PlanWriter &plan, Callee &callee,
                const ndopt::schema::FunctionT &function, size_t firstStep);

  ndopt::schema::ModuleT &module;
  /// By their contents, which are uniqued.
  std::map<const void *, Callee> callees;
};

} // namespace mlir::nd

#endif // ND_LIB_TARGET_COMPILEDCALLS_H
