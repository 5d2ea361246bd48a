#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_PREPARE_SUPPORTED_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_PREPARE_SUPPORTED_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nd {

/// Bounds on a program, past which compiling it would take gigabytes.
inline constexpr size_t kMaxProgramOps = 1'000'000;
inline constexpr size_t kMaxProgramKernels = 1'000'000;
/// Of the results of a function, and of the parts of one `concat`.
inline constexpr size_t kMaxProgramResults = 50'000;

/// Whether a function is neither a declaration nor already made of groups or
/// kernels.
bool isArrayProgram(func::FuncOp function);

/// Whether it is a storage type, or an array of one.
bool holdsStorage(Type type);
/// Whether `op` does more with a storage type than kernels can, which is to
/// view and cast a constant of integers.
bool needsStorageLowering(Operation *op);

/// Whether it is a loop, a branch or a read-back, at which fusion stops.
bool endsStage(Operation *op);
/// Whether it is one of those, or a terminator.
bool endsStageOrBlock(Operation *op);

/// The ops of `block` and of its loops and branches, in the order of the text.
std::vector<Operation *> listProgramOps(Block &block);

/// Whether it counts towards `kMaxProgramOps`. Checks, and the arithmetic for
/// them, are added later and do not. Nor do views, which become nothing.
bool isArrayOp(OperationName name);
/// Reports a function with more of those, outside its loops and branches.
LogicalResult verifyOpCount(Operation *function);
LogicalResult verifyOpCount(Location function, size_t count);

/// Reports the first op, type or address space that cannot become a plan. Only
/// a function that `hasStages` may hold ops that end one.
LogicalResult verifySupported(func::FuncOp function, bool hasStages = false);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_PREPARE_SUPPORTED_H
