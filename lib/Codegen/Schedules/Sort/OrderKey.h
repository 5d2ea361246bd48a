#ifndef ND_LIB_CODEGEN_SCHEDULES_SORT_ORDERKEY_H
#define ND_LIB_CODEGEN_SCHEDULES_SORT_ORDERKEY_H

#include "Codegen/Builder/KernelBuilder.h"

namespace mlir::nd {

/// Maps elements to unsigned integers that have the order of `nd.sort`, as
/// words with the least significant first. The key of a float is half the range
/// plus or minus its magnitude, and that of a NaN is all ones.
///
/// Equal floats may differ in their bits: the two zeros, and the NaNs. With
/// `positionBits`, the keys of such real floats hold their sign and their
/// position too, so that even an unstable sort leaves them in their old order.
class OrderKey {
public:
  OrderKey(Type element, bool descending, int positionBits = 0);

  int bits() const { return isComplex() ? 2 * partBits : partBits; }
  size_t words() const { return (bits() + 31) / 32; }
  bool isComplex() const { return info.kind == ndopt::ElementKind::Complex; }
  bool isFloat() const { return info.kind == ndopt::ElementKind::Float; }

  Words of(KernelBuilder &builder, const Words &element,
           const DeviceInt &position = 0) const;
  /// An element whose key no other exceeds in any digit.
  Words greatestElement() const;

  /// The inverse of `of`, for an integer, or a float that is no NaN. This and
  /// the next two need `positionBits` for a float.
  Words toElement(KernelBuilder &builder, const Words &key) const;
  DeviceInt isNaN(KernelBuilder &builder, const Words &key) const;
  DeviceInt positionOfNaN(const Words &key) const;

private:
  DeviceInt ofFloat(KernelBuilder &builder, const DeviceInt &number,
                    const DeviceInt &position) const;
  Words ofComplex(KernelBuilder &builder, ArrayRef<DeviceInt> element) const;
  /// The bits in which an integer differs from its key.
  int64_t flippedBits() const;
  int64_t infinity() const;

  ndopt::ElementInfo info;
  bool descending;
  /// How many keys the zeros have, and the NaNs.
  int64_t gap = 1;
  /// Of a real number or of one part of a complex one, and of the key of that.
  int numberBits;
  int partBits;
};

/// Devices compare integers with a sign, up to two words at a time. This turns
/// an unsigned integer into the form that `precedes` takes, and back.
Words flipSigns(Words number);
DeviceInt precedes(KernelBuilder &builder, ArrayRef<DeviceInt> a,
                   ArrayRef<DeviceInt> b);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SORT_ORDERKEY_H
