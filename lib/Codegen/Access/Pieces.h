#ifndef ND_LIB_CODEGEN_ACCESS_PIECES_H
#define ND_LIB_CODEGEN_ACCESS_PIECES_H

#include "Codegen/Builder/KernelBuilder.h"
#include "Codegen/Builder/Launch.h"

namespace mlir::nd {

/// One array's vectors, in a schedule that picks their width at launch to
/// divide their axis, and so has no leftovers. A thread keeps several such
/// *pieces*, each in a slot of its own.
class Pieces {
public:
  static constexpr int kMostLanes = 8;
  static constexpr int kMostBytes = 32;

  /// Where the array's pieces start.
  struct Layout {
    const HostAxis &axis;
    const PerOperand<HostInt> &addresses;
    /// The other axes that move them.
    SmallVector<HostAxis> outer;
  };
  /// The most lanes that divide the axis, and that aligned accesses can move
  /// of array `number`; a power of two.
  static HostInt countLanes(const Signature &signature, const Layout &layout,
                            unsigned number);

  /// `width` is a specialization constant, and `stride` that of the axis.
  Pieces(Launch &launch, const Layout &layout, unsigned number,
         const HostInt &hostWidth, const DeviceInt &width,
         const DeviceInt &stride);

  /// Precedes the rest.
  void allocate(KernelBuilder &builder, int64_t count);
  /// Starts to read an input.
  void request(KernelBuilder &builder, const DeviceInt &slot,
               const DeviceInt &address) const;
  Words get(KernelBuilder &builder, const DeviceInt &slot,
            const DeviceInt &lane) const;

  /// An output has one slot.
  void set(KernelBuilder &builder, const DeviceInt &lane,
           const Words &words) const;
  void store(KernelBuilder &builder, const DeviceInt &address) const;

  const Operand &operand;
  const unsigned number;
  /// A constant to the driver unless the lanes are scattered.
  DeviceInt stride;

private:
  /// Builds `access` for each width, of which the driver keeps one.
  void forEachWidth(KernelBuilder &builder,
                    function_ref<void(int)> access) const;
  int64_t countWords() const {
    return operand.isMemory() ? wordCount(operand.element) : 2;
  }

  DeviceInt width;
  DeviceInt isPacked;
  Value slots;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_PIECES_H
