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

  /// Not set for constants and halves.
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
/// of Support/Box.h. It serves for any box that lies a multiple of 16 bytes
/// from the one at `origin`; that is its `shift`.
class ImageCopy {
public:
  ImageCopy(KernelBuilder &builder, const BoxGeometry::Image &image,
            size_t axes, const DeviceInt &origin, Value local, int threads);
  /// Returns whether the ends of the array cut any of the thread's vectors.
  DeviceInt request(const DeviceInt &shift) const;
  void stage() const;
  /// Copies such vectors, in parts of `unit` bytes.
  void finish(const DeviceInt &shift, int unit) const;

private:
  /// One aligned vector of the image.
  struct Piece {
    /// From the start of a `Window`.
    DeviceInt offset;
    /// Its first word in local memory.
    DeviceInt word;
    /// A bit for each word that holds some of the run. The others belong to its
    /// neighbours in the image.
    DeviceInt mask;
  };

  /// Where a box lies in memory.
  struct Window {
    DeviceInt isWhole(const Piece &piece) const {
      return (piece.offset >= lowest) & (piece.offset <= highest);
    }

    DeviceInt start;
    /// The least and greatest offsets of a vector that may be read whole.
    DeviceInt lowest, highest;
  };

  Piece locate(const DeviceInt &round) const;
  Piece recall(const DeviceInt &round) const;
  Window windowAt(const DeviceInt &shift) const;
  void place(const DeviceInt &value, const Piece &piece,
             const DeviceInt &number) const;
  void copyCutVector(const Window &window, const Piece &piece, int unit) const;

  KernelBuilder &builder;
  const BoxGeometry::Image &image;
  size_t axes;
  Value local;
  int threads;
  DeviceInt origin;
  Batch pieces, requests;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_BOX_BOXIMAGE_H
