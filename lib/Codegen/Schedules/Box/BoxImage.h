#ifndef ND_LIB_CODEGEN_SCHEDULES_BOX_BOXIMAGE_H
#define ND_LIB_CODEGEN_SCHEDULES_BOX_BOXIMAGE_H

#include "Codegen/Builder/KernelBuilder.h"
#include "nd/Support/Box.h"

namespace mlir::nd {

/// A result of `nd.box` on the device. There may be too many to keep in
/// registers, so each is read where it is used.
struct BoxField {
  DeviceInt operator()(KernelBuilder &builder) const {
    DeviceInt value = builder.reread(slot);
    return half ? builder.narrow(value >> 32 * *half) : value;
  }

  /// Set only for the fields that stay on the host.
  HostInt onHost;
  DeviceInt slot;
  std::optional<int64_t> half;
};
using BoxGeometry = ndopt::Box<BoxField>;

struct BoxDivisor {
  BoxDivisor(KernelBuilder &builder, const BoxGeometry::Divisor &fields)
      : value(fields.value(builder)), reciprocal(fields.reciprocal(builder)) {}

  DeviceInt quotient(KernelBuilder &builder, const DeviceInt &n) const {
    return builder.narrow((builder.widen(n << 1) * reciprocal) >> 32);
  }

  DeviceInt value;
  DeviceInt reciprocal;
};

/// The coordinates of `index` among the first `used` of `sizes`; the rest are
/// 0.
Words delinearize(KernelBuilder &builder, DeviceInt index,
                  ArrayRef<BoxDivisor> sizes, const DeviceInt &used);
DeviceInt dot(ArrayRef<DeviceInt> a, ArrayRef<DeviceInt> b);

/// Copies one source's part of a box into local memory: its image, in the words
/// of Support/Box.h.
class ImageCopy {
public:
  ImageCopy(KernelBuilder &builder, const BoxGeometry::Image &image,
            size_t axes, const DeviceInt &origin, Value local, int threads);
  void request();
  void stage() const;
  /// Copies the first and last vector of the array, which its ends may cut, in
  /// parts of `unit` bytes.
  void finish(int unit) const;

private:
  /// One aligned vector of the image.
  struct Piece {
    /// From `aligned`, in memory.
    DeviceInt offset;
    /// Its first word in local memory, and its first byte's place in the run.
    DeviceInt word, position;
    DeviceInt isWhole, isCut;
  };

  Piece locate(const DeviceInt &round) const;
  void place(const DeviceInt &value, const DeviceInt &word,
             const DeviceInt &position, const DeviceInt &number) const;
  void copyCutVector(const Piece &piece, int unit) const;

  KernelBuilder &builder;
  Value local;
  int threads;
  DeviceInt aligned, misalignment, firstByte;
  /// The least and greatest offsets of a vector that may be read whole.
  DeviceInt lowest, highest;
  DeviceInt runBytes, vectors, rounds, rowAxes;
  BoxDivisor vectorsPerRun;
  SmallVector<BoxDivisor> counts;
  Words strides, pitches;
  Batch requests;
  DeviceInt anyCut;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_BOX_BOXIMAGE_H
