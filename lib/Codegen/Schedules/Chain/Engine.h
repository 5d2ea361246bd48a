#ifndef ND_LIB_CODEGEN_SCHEDULES_CHAIN_ENGINE_H
#define ND_LIB_CODEGEN_SCHEDULES_CHAIN_ENGINE_H

#include "Lines.h"

namespace mlir::nd::chain {

/// How an engine covers the scores.
struct Extents {
  int threads;
  /// Of a workgroup, and of one step along them.
  int rows, columns;
  /// Among how many slots a row is shared.
  int places;
  int64_t mostSlots;
  /// Of local memory.
  int64_t words;
  /// The most iterations of loops in one step of a pass, and in its mixing.
  int64_t trips, mixingTrips;
};

/// Does a chain's two products. Each thread has a few *slots*: a row of the
/// workgroup's, and a place in it, which stands for some columns of each step.
class Engine {
public:
  virtual ~Engine() = default;

  /// Precedes the rest, and returns how many slots a thread has.
  virtual DeviceInt begin(KernelBuilder &builder, const Workgroup &group) = 0;

  struct Slot {
    DeviceInt row, place;
  };
  virtual Slot locate(KernelBuilder &builder, const DeviceInt &slot) const = 0;

  /// A score or a result, and its column or lane. That may lie past the end.
  struct Cell {
    DeviceInt index;
    Words value;
  };
  /// Takes one step's scores of a slot. If mixing, returns the weight of each.
  using Visitor =
      function_ref<SmallVector<Words>(const DeviceInt &slot, ArrayRef<Cell>)>;
  /// Makes one pass of so many steps; if mixing, the results start from zero. A
  /// barrier must precede other uses of local memory.
  virtual void sweep(KernelBuilder &builder, const Workgroup &group,
                     const DeviceInt &steps, bool mixes, Visitor visit) = 0;
  /// Shows a slot's share of the second product.
  virtual void forEachResult(KernelBuilder &builder, const DeviceInt &slot,
                             function_ref<void(const Cell &)> visit) const = 0;
};

/// Each thread multiplies a few rows by a few columns.
Extents measureThreadEngine(const Parts &parts);
std::unique_ptr<Engine> makeThreadEngine(Launch &launch, const Parts &parts,
                                         const Nest &nest,
                                         const Axes<HostInt> &axes);

/// Each subgroup multiplies cooperative matrices.
Extents measureMatrixEngine(const Parts &parts);
std::unique_ptr<Engine> makeMatrixEngine(Launch &launch, const Parts &parts,
                                         const Nest &nest,
                                         const Axes<HostInt> &axes);

} // namespace mlir::nd::chain

#endif // ND_LIB_CODEGEN_SCHEDULES_CHAIN_ENGINE_H
