// The stages of `nd-form-kernels`, in order.

#ifndef ND_LIB_TRANSFORMS_STAGES_H
#define ND_LIB_TRANSFORMS_STAGES_H

#include "Kernel.h"
#include "ShapeAnalysis.h"

namespace mlir::nd {

/// A small kernel takes the memory of about this many ops.
inline constexpr size_t kOpsPerKernel = 8;

/// Gives `plan` a kernel for each array that has to be in memory, in program
/// order. Each recomputes its tensor operands from what is in memory.
LogicalResult sinkViews(func::FuncOp function, ShapeAnalysis &shapes,
                        Plan &plan);

/// Joins kernels that can share a pass, handing values over in registers, and
/// drops the writes that nothing reads any more.
void mergeKernels(Plan &plan);

/// Preserves what is overwritten between being loaded and being used.
void addSnapshots(Plan &plan);

/// Replaces the array ops of `function` by the ops of `plan`.
LogicalResult emitPlan(func::FuncOp function, Symbols &symbols, Plan &plan,
                       bool remarks);

} // namespace mlir::nd

#endif // ND_LIB_TRANSFORMS_STAGES_H
