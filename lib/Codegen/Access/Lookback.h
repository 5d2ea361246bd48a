#ifndef ND_LIB_CODEGEN_ACCESS_LOOKBACK_H
#define ND_LIB_CODEGEN_ACCESS_LOOKBACK_H

#include "Exchange.h"

namespace mlir::nd {

/// Gives each workgroup of one dispatch the total of the earlier tiles of its
/// row, so that a scan reads its input once. No workgroup depends on another's
/// progress: one that finds a total missing computes it itself.
///
/// Each tile publishes one *entry*, as in a Fenwick tree, of base 64 for 256
/// threads. Tile 131 adds the entries of tiles 128 to 130, each a total of one
/// tile, and those of tiles 63 and 127, each a total of 64. Tile 4,095's is a
/// total of 4,096. That order is fixed, so floats are the same on every run.
class Lookback {
public:
  /// Each row has `hostTiles` tiles, and a total has `words` words.
  Lookback(Launch &launch, int workgroupSize, const HostInt &hostRows,
           const HostInt &hostTiles, size_t words);

  /// In a row.
  static int64_t mostTiles(int workgroupSize);

  /// A dispatch of so many workgroups must `clear` first.
  HostInt hostClearingGroups;
  void clear(KernelBuilder &builder) const;

  /// Stands in for the workgroup's number. Workgroups with lower ones have
  /// started, so that few totals are ever missing.
  DeviceInt takeTicket(KernelBuilder &builder) const;

  /// The whole workgroup calls these together, and all get the same result.
  struct Sums {
    Words identity;
    /// Of one term from each thread.
    function_ref<Words(const Words &)> addUp;
    /// Of a tile, whose inputs the dispatch must not change. The last call is
    /// for the workgroup's own, so that what it keeps of that stays.
    function_ref<Words(const DeviceInt &)> ofTile;
  };
  Words sumBefore(KernelBuilder &builder, const DeviceInt &row,
                  const DeviceInt &tile, const Sums &sums) const;

private:
  /// A total, unless the entry of tile `missing` was not there.
  struct Outcome {
    Words total;
    DeviceInt missing;
  };
  Outcome gather(KernelBuilder &builder, const DeviceInt &row,
                 const DeviceInt &tile, const DeviceInt &isWanted, Words term,
                 const Sums &sums) const;
  DeviceInt exchangeWord(KernelBuilder &builder, const DeviceInt &row,
                         const DeviceInt &tile, size_t number,
                         const DeviceInt &word) const;
  DeviceInt getShift(KernelBuilder &builder) const;

  int workgroupSize;
  /// Of the tree's base.
  int digitBits;
  size_t words;
  Exchange exchange;
  DeviceInt tiles;
  DeviceInt entries;
  /// The next ticket; and from the second vector on, a plane for each word of
  /// an entry, since atomics on one sector take turns.
  DeviceInt memory;
  DeviceInt vectors;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_LOOKBACK_H
