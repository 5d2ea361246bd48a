#ifndef ND_LIB_CODEGEN_BUILDER_LAUNCH_H
#define ND_LIB_CODEGEN_BUILDER_LAUNCH_H

#include "Signature.h"
#include "nd/Dialect/ND/IR/IntExpr.h"

#include <map>

namespace mlir::nd {

/// One integer for each operand of a kernel.
using PerOperand = SmallVector<IntExpr>;

struct Axis {
  IntExpr size;
  /// In bytes; a ramp's are in its own units.
  PerOperand strides;
  bool isReduced = false;
};

/// A kernel's loops after coalescing; each group has its fastest axis first.
struct Nest {
  /// For a scalar, its low 64 bits.
  PerOperand addresses;
  /// The rest of a 16-byte scalar.
  PerOperand highBits;
  SmallVector<Axis> kept;
  SmallVector<Axis> reduced;

  /// The same structure for a kernel compiled apart from any launch.
  static Nest unknown(const Signature &signature);
};

/// Carries integers from the host to a kernel.
///
/// A `KernelWriter` is constructed twice, so that the two sides cannot
/// disagree. In `nd-schedule` it sees the real nest and this class records what
/// it passes. In `convert-nd-to-gpu` it sees an unknown nest and this class
/// hands back what arrives. So the order of its calls must not depend on the
/// nest.
class Launch {
public:
  Launch(const Signature &signature, ndopt::Target target)
      : signature(signature), target(target) {}
  virtual ~Launch() = default;

  /// Arrives as an `i64`. Push constants go to the least `depth` first, since
  /// outer axes seldom survive coalescing.
  virtual IntExpr parameter(const IntExpr &value, int64_t depth = 0) = 0;
  /// Arrives as an `i32` constant; each new value costs a pipeline.
  virtual IntExpr specialization(const IntExpr &value) = 0;
  /// Arrives as the `stage` of the running dispatch, likewise.
  virtual IntExpr stage() = 0;
  /// Arrives as the address of the word that reports `fault`.
  virtual IntExpr faultAddress(FaultOp fault) = 0;
  /// The host's `nd.subgroup_size`.
  virtual IntExpr subgroupSize() = 0;
  /// The host's `nd.thread_registers`.
  virtual IntExpr threadRegisters() = 0;
  /// The host's address of memory that lives across the dispatches.
  virtual IntExpr scratch(const IntExpr &bytes) = 0;
  /// Follows every other call. Runs nothing for zero workgroups.
  virtual void dispatch(const IntExpr &workgroups,
                        const IntExpr &stage = 0) = 0;

  /// Passes the strides that can differ from zero, but not the size.
  Axis strides(const Axis &axis, int64_t depth = 0);
  SmallVector<Axis> strides(ArrayRef<Axis> axes);
  PerOperand addresses(const Nest &nest);

  const Signature &signature;
  const ndopt::Target target;
};

/// Parameters of any kind, in the order of their slots.
template <class T>
class ParameterList {
public:
  void add(T value, int64_t depth) { byDepth[depth].push_back(value); }
  SmallVector<T> inOrder() const {
    SmallVector<T> all;
    for (const auto &[depth, values] : byDepth)
      all.append(values);
    return all;
  }

private:
  std::map<int64_t, SmallVector<T>> byDepth;
};

inline IntExpr magnitude(const IntExpr &value) { return max(value, 0 - value); }
IntExpr countElements(ArrayRef<Axis> axes);
/// The least power of two from `value` up, but at most `limit`, itself one.
IntExpr powerOfTwoCeiling(const IntExpr &value, int64_t limit);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_LAUNCH_H
