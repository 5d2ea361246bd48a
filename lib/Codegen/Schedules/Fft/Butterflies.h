#ifndef ND_LIB_CODEGEN_SCHEDULES_FFT_BUTTERFLIES_H
#define ND_LIB_CODEGEN_SCHEDULES_FFT_BUTTERFLIES_H

#include "Codegen/Builder/KernelBuilder.h"

namespace mlir::nd {

/// Complex numbers that one thread keeps.
using Points = SmallVector<Words, 16>;

/// The complex arithmetic of a transform, by the textbook formulas. A number is
/// the words of its real and then of its imaginary part.
class Butterflies {
public:
  Butterflies(KernelBuilder &builder, FloatType part)
      : builder(builder), part(part), words(part.getWidth() / 16) {}

  int bytes() const { return static_cast<int>(4 * words); }
  Words zero() const { return Words(words, 0); }
  Words realPart(const Words &z) const;
  Words fromReal(const Words &x) const;
  Words conjugate(Words z) const;
  /// With its parts exchanged, if `holds`. Between two of these a forward
  /// transform is an inverse one.
  Words swapIf(bool holds, const Words &z) const;

  Words multiply(const Words &a, const Words &b) const;
  /// `factor` (a + b).
  Words addScaled(const Words &a, const Words &b, double factor) const;
  /// `factor` ((a + b) + w (a - b)), which converts between the spectrum of a
  /// real signal and that of its pairs.
  Words untangle(const Words &a, const Words &b, const Words &w,
                 double factor) const;
  /// exp(-2 pi i `turn` / `whole`), for an `i32` below `whole`.
  Words computeRoot(const DeviceInt &turn, int64_t whole) const;
  /// The forward transform of a few points.
  Points transform(ArrayRef<Words> points) const;

  /// Element `base` + `offset` of an aligned array.
  Words read(const DeviceInt &address, const DeviceInt &base,
             int64_t offset = 0) const;

  KernelBuilder &builder;

private:
  FloatType part;
  size_t words;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_FFT_BUTTERFLIES_H
