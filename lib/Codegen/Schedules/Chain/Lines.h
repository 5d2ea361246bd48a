#ifndef ND_LIB_CODEGEN_SCHEDULES_CHAIN_LINES_H
#define ND_LIB_CODEGEN_SCHEDULES_CHAIN_LINES_H

#include "ChainParts.h"

namespace mlir::nd::chain {

template <class Int>
struct Axes {
  Axis<Int> rows, columns, terms, lanes;
};

/// What every part of a running workgroup needs.
struct Workgroup {
  Axes<DeviceInt> axes;
  /// At index 0 of its matrix.
  PerOperand<DeviceInt> addresses;
  DeviceInt firstRow;
  Known uniforms;
  ScalarBody &body;
  Value local;
};

/// A factor on its way into local memory, where it lies in lines of 16-byte
/// vectors. What lies outside the factor is zero.
class Lines {
public:
  /// Lines follow one another `across`, and each runs `along`.
  Lines(Launch &launch, const Parts &parts, Value value, const Nest &nest,
        const HostAxis &across, const HostAxis &along);

  /// A part of the factor, which `threads` share.
  struct Block {
    int lines, vectors, threads;

    /// A gap of one vector moves each line to other banks.
    int pitch() const { return vectors + 1; }
    int room() const { return lines * pitch(); }
    int rounds() const { return (lines * vectors + threads - 1) / threads; }
  };

  /// This thread's vectors of the block that begins at a line and an element.
  Words request(KernelBuilder &builder, const Workgroup &group,
                const Block &block, const DeviceAxis &across,
                const DeviceAxis &along, const DeviceInt &firstLine,
                const DeviceInt &firstElement = 0) const;
  /// Writes them from vector `base` of local memory on.
  static void store(KernelBuilder &builder, const Workgroup &group,
                    const Block &block, int base, ArrayRef<DeviceInt> words);

private:
  /// `count` of the vector's elements exist, and lie `strides` apart.
  Words readVector(KernelBuilder &builder, const Workgroup &group,
                   const PerOperand<DeviceInt> &addresses,
                   const DeviceAxis &along, const DeviceInt &count) const;

  const Parts &parts;
  Value value;
  int bytes;
  int width;
  SmallVector<unsigned> inputs;
  /// An input that may be read a vector at a time, if `isDense`.
  std::optional<unsigned> lead;
  DeviceInt isDense = 0;
};

} // namespace mlir::nd::chain

#endif // ND_LIB_CODEGEN_SCHEDULES_CHAIN_LINES_H
