#ifndef ND_LIB_CODEGEN_SCHEDULES_SORT_DIGITTABLE_H
#define ND_LIB_CODEGEN_SCHEDULES_SORT_DIGITTABLE_H

#include "Codegen/Access/Exchange.h"
#include "Codegen/Access/Grid.h"

namespace mlir::nd {

/// Turns the counts of each digit in each tile of a radix sort into the places
/// where the tile's records go. It lives in device memory, and each of its four
/// steps takes a dispatch: `record`, `sumTiles`, `sumBlocks`, `stageShifts`.
/// The whole workgroup makes each call, and a thread has the same few digits in
/// all of them.
class DigitTable {
public:
  static constexpr int kDigitBits = 8;
  static constexpr int kDigits = 1 << kDigitBits;

  struct Tile {
    DeviceInt row;
    /// In its row.
    DeviceInt number;
  };

  DigitTable(Launch &launch, const HostInt &hostRows, const HostInt &hostLength,
             int threads, int64_t tileSize);

  /// The workgroups for the tiles of all rows, and for their blocks.
  HostInt hostTileGroups, hostBlockGroups;

  /// Runs `work` in each workgroup that has a tile.
  void enterTile(KernelBuilder &builder,
                 function_ref<void(const Tile &)> work) const;

  /// Sets the `kDigits` words of local memory at `counts` to zero.
  void clear(KernelBuilder &builder, Value counts) const;
  /// Enters those counts. `isUniform` is the first thread's word on whether the
  /// tile has only one digit.
  void record(KernelBuilder &builder, const Exchange &exchange,
              const Tile &tile, Value counts, const DeviceInt &isUniform) const;
  /// Adds up the tiles of each block, and then the blocks of each row.
  void sumTiles(KernelBuilder &builder) const;
  void sumBlocks(KernelBuilder &builder, const Exchange &exchange) const;

  /// Stores, for each digit, what to add to a record's place in the sorted tile
  /// to get its place in the row. The `words` of that lie `kDigits` apart.
  void stageShifts(KernelBuilder &builder, const Tile &tile, Value shifts,
                   size_t words) const;
  DeviceInt isUniform(KernelBuilder &builder, const Tile &tile) const;

private:
  Words ownDigits(KernelBuilder &builder) const;
  DeviceInt entryOf(const Tile &tile, const DeviceInt &digit) const;
  /// The block past a row's last holds where each digit starts in the row.
  DeviceInt sumOf(const DeviceInt &row, const DeviceInt &block,
                  const DeviceInt &digit) const;

  int threads;
  int64_t tileSize;
  Grid tileGrid, blockGrid;
  /// The last two are counted in one row.
  DeviceInt rows, tiles, blocks;
  /// A word for each digit of each tile. At first it has the count in its low
  /// half, and in its high half how many records of the tile are not lesser.
  /// `sumTiles` leaves the second plus the counts of the block's earlier tiles.
  DeviceInt entries;
  /// Two words for each digit of each block: its count, and after `sumBlocks`
  /// that of the earlier blocks.
  DeviceInt sums;
  /// A word for each tile.
  DeviceInt uniformFlags;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SORT_DIGITTABLE_H
