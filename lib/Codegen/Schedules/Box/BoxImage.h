#ifndef ND_LIB_CODEGEN_SCHEDULES_BOX_BOXIMAGE_H
#define ND_LIB_CODEGEN_SCHEDULES_BOX_BOXIMAGE_H

#include "Codegen/Builder/KernelBuilder.h"
#include "nd/Support/Box.h"

namespace mlir::nd {

/// A result of `nd.box` on the device. There may be too many to keep in
/// registers, so each is read where it is used.
struct BoxField {
  IntExpr operator()(KernelBuilder &device) const {
    IntExpr value = device.reread(slot);
    return half ? device.narrow(value >> 32 * *half) : value;
  }

  IntExpr slot;
  std::optional<int64_t> half;
};
using BoxGeometry = ndopt::Box<BoxField>;

struct Divisor {
  Divisor(KernelBuilder &device, const BoxGeometry::Divisor &fields)
      : value(fields.value(device)), reciprocal(fields.reciprocal(device)) {}

  IntExpr quotient(KernelBuilder &device, const IntExpr &n) const {
    return device.narrow((device.widen(n << 1) * reciprocal) >> 32);
  }

  IntExpr value;
  IntExpr reciprocal;
};

/// The coordinates of `index` among the first `used` of `sizes`; the rest are
/// 0.
Words decode(KernelBuilder &device, IntExpr index, ArrayRef<Divisor> sizes,
             const IntExpr &used);
IntExpr dot(ArrayRef<IntExpr> a, ArrayRef<IntExpr> b);

/// Copies one image into local memory.
class ImageCopy {
public:
  ImageCopy(KernelBuilder &device, const BoxGeometry::Image &image, size_t axes,
            const IntExpr &origin, Value local, int threads);
  void request();
  void stage() const;
  /// Copies the first and last vector of the array, which its ends may cut, in
  /// pieces of `unit` bytes.
  void finish(int unit) const;

private:
  struct Vector {
    /// From `aligned`, in memory.
    IntExpr offset;
    /// Its first word in local memory, and its first byte's place in the run.
    IntExpr word, position;
    IntExpr isWhole, isCut;
  };

  Vector locate(const IntExpr &round) const;
  void place(const IntExpr &value, const IntExpr &word, const IntExpr &position,
             const IntExpr &number) const;
  void copyCutVector(const Vector &vector, int unit) const;

  KernelBuilder &device;
  Value local;
  int threads;
  IntExpr aligned, misalignment, firstByte;
  /// The least and greatest offsets of a vector that may be read whole.
  IntExpr lowest, highest;
  IntExpr runBytes, vectors, rounds, rowAxes;
  Divisor vectorsPerRun;
  SmallVector<Divisor> counts;
  Words strides, pitches;
  Batch requests;
  IntExpr anyCut;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_BOX_BOXIMAGE_H
