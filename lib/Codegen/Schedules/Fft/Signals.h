#ifndef ND_LIB_CODEGEN_SCHEDULES_FFT_SIGNALS_H
#define ND_LIB_CODEGEN_SCHEDULES_FFT_SIGNALS_H

#include "Codegen/Access/Grid.h"
#include "Codegen/Builder/ScalarBody.h"
#include "Stockham.h"

namespace mlir::nd {

/// The `nd.dft` ops of a kernel, in order.
SmallVector<DftOp, 2> findDfts(const Signature &signature);

/// The `nd.dft` ops that `values` come from through elementwise ops alone.
SmallVector<DftOp, 2> findDftsBehind(ArrayRef<Value> values);

/// Has the launch fail unless the row is as long as the ops say.
void checkRowLength(ImplicitLocOpBuilder &builder, DftOp op, const Nest &nest);

/// What the transforms of a kernel gave so far, at each of a thread's slots.
using Spectra = llvm::MapVector<Value, Points>;

/// Evaluates the body of a kernel with `nd.dft`s at all of a thread's slots. It
/// requests the memory for every slot before it uses any.
class Signals {
public:
  /// Where each operand's row begins.
  using Row = PerOperand<DeviceInt>;

  /// `movesPairs` if a real signal is read or written two elements at a time.
  Signals(Launch &launch, const Nest &nest, bool movesPairs);

  /// How many rows there are.
  HostInt hostCount;
  DeviceInt count;

  /// Comes first in the kernel.
  void start(KernelBuilder &builder);
  Row find(KernelBuilder &builder, const DeviceInt &number) const;

  /// `value` at each slot. With a `width` of 2, slot p has that at 2 p and then
  /// that at 2 p + 1, and so do the `spectra`.
  Points compute(KernelBuilder &builder, const Row &row, const Slots &slots,
                 Value value, const Spectra &spectra = {}, int width = 1);
  /// Computes the outputs, and stores them at the slots that exist if `isDue`.
  void store(KernelBuilder &builder, const Row &row, const Slots &slots,
             const DeviceInt &isDue, const Spectra &spectra, int width = 1);

  /// The operand of `op`, as a complex signal of its whole `length`.
  Points computeWhole(const Butterflies &math, const Row &row,
                      const Slots &slots, DftOp op, const DeviceInt &length,
                      const Spectra &spectra);
  /// Stores the outputs, given the transform of such a signal by the last op.
  void storeWhole(const Butterflies &math, const Row &row, Slots slots,
                  const DeviceInt &isDue, DftOp op, const DeviceInt &length,
                  int64_t mostLength, Spectra spectra);

private:
  SmallVector<Known> evaluate(KernelBuilder &builder, const Row &row,
                              const Slots &slots, ArrayRef<Value> wanted,
                              const Spectra &spectra, int width);
  DeviceInt locate(KernelBuilder &builder, const Row &row, unsigned operand,
                   const Slot &slot, int width) const;
  /// Reads the `width` elements at `address`, or writes `words` there.
  Words access(KernelBuilder &builder, unsigned operand,
               const DeviceInt &address, int width, const Words &words = {});

  const Signature &signature;
  ScalarBody body;
  Known uniforms;
  PerOperand<DeviceInt> addresses;
  Grid grid;
  SmallVector<DeviceAxis> keptAxes;
  DeviceAxis rowAxis;
  /// The most bytes that one access can move; a constant to the driver.
  PerOperand<DeviceInt> widestAccesses;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_FFT_SIGNALS_H
