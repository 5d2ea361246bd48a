#ifndef ND_LIB_CODEGEN_BUILDER_LAUNCH_H
#define ND_LIB_CODEGEN_BUILDER_LAUNCH_H

#include "Integers.h"
#include "Signature.h"

#include <map>

namespace mlir::nd {

/// One integer for each operand of a kernel.
template <class Int>
using PerOperand = SmallVector<Int>;

/// One loop of a kernel.
template <class Int>
struct Axis {
  Int size;
  /// In bytes; a ramp's are in its own units.
  PerOperand<Int> strides;
  bool isReduced = false;
};
using HostAxis = Axis<HostInt>;
using DeviceAxis = Axis<DeviceInt>;

/// A kernel's loop nest after coalescing; each group has its fastest axis
/// first.
struct Nest {
  /// For a scalar, its low 64 bits.
  PerOperand<HostInt> addresses;
  /// The rest of a 16-byte scalar.
  PerOperand<HostInt> highBits;
  SmallVector<HostAxis> kept;
  SmallVector<HostAxis> reduced;
  /// Whether every `nd.fetch` reads within 2^31 bytes of its place.
  HostInt fetchesAreNear = 0;

  /// The same structure for a kernel compiled apart from any launch.
  static Nest unknown(const Signature &signature);
};

/// What a parameter or a specialization constant is, for those who read a
/// `launch.json`.
struct SlotName {
  SlotName(const char *what) : what(what) {}
  SlotName(const char *what, size_t operand) : what(what), operand(operand) {}
  /// Such as "tiles", or "operand1_stride".
  std::string str() const;

  const char *what;
  std::optional<size_t> operand;
};

/// Carries integers from the host to a kernel.
///
/// A `KernelWriter` is constructed twice, so that the two sides cannot
/// disagree. In `nd-schedule` this class records each `HostInt` that is passed,
/// and every `DeviceInt` is unknown. In `convert-nd-to-gpu` the nest is
/// unknown, and this class hands back what arrives. So the order of its calls
/// must not depend on the nest.
class Launch {
public:
  Launch(const Signature &signature, ndopt::Target target)
      : signature(signature), target(target) {}
  virtual ~Launch() = default;

  /// Arrives as an `i64`. Push constants go to the least `depth` first, since
  /// outer axes seldom survive coalescing.
  virtual DeviceInt parameter(SlotName name, const HostInt &value,
                              int64_t depth = 0) = 0;
  /// Arrives as an `i32` constant; each new value costs a pipeline.
  virtual DeviceInt specialization(SlotName name, const HostInt &value) = 0;
  /// For a kernel that is dispatched several times in one launch: the `phase`
  /// that the running dispatch was given, as a specialization constant.
  virtual DeviceInt phase() = 0;
  /// How many calls of `dispatch` came before the running one's, as a
  /// parameter. Dispatches that differ only in this share a pipeline.
  virtual DeviceInt turn() = 0;
  /// The address of the word that reports `fault`.
  virtual DeviceInt faultAddress(FaultOp fault) = 0;
  /// See `nd.subgroup_size`.
  virtual HostInt subgroupSize() = 0;
  /// See `nd.thread_registers`.
  virtual HostInt threadRegisters() = 0;
  /// The address of device memory that lives across the dispatches.
  virtual HostInt scratch(const HostInt &bytes) = 0;
  /// What the next dispatches are each worth, in additions, if that is not the
  /// nest's points times `Signature::costOfPoint`.
  virtual void setWork(const HostInt &additions) = 0;
  /// Follows every other call but that. Runs nothing for zero workgroups.
  virtual void dispatch(const HostInt &workgroups,
                        const HostInt &phase = 0) = 0;

  /// Passes the strides that can differ from zero, but not the size.
  DeviceAxis strides(const HostAxis &axis, int64_t depth = 0);
  SmallVector<DeviceAxis> strides(ArrayRef<HostAxis> axes);
  PerOperand<DeviceInt> addresses(const Nest &nest);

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

HostAxis selectAxis(const HostInt &condition, HostAxis a, const HostAxis &b);
HostInt countElements(ArrayRef<HostAxis> axes);
/// The least and the greatest offset that an operand takes along `axes`.
std::pair<HostInt, HostInt> findReach(ArrayRef<HostAxis> axes,
                                      unsigned operand);
/// `bits`, with those of the operand's strides along `axes`. Every address that
/// they reach from `bits` is then a multiple of its `lowestBit`.
HostInt addStrideBits(HostInt bits, ArrayRef<HostAxis> axes, unsigned operand);
inline HostInt lowestBit(const HostInt &bits) { return bits & (0 - bits); }
/// The least power of two from `value` up, but at most `limit`, itself one.
HostInt powerOfTwoCeiling(const HostInt &value, int64_t limit);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_LAUNCH_H
