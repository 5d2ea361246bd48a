#ifndef ND_LIB_CODEGEN_SCHEDULES_TILE_TURNEDTILE_H
#define ND_LIB_CODEGEN_SCHEDULES_TILE_TURNEDTILE_H

#include "Codegen/Builder/KernelBuilder.h"

namespace mlir::nd {

/// A tile of 8- or 16-bit elements that lies in local memory by columns. Each
/// thread transposes small blocks in its registers first, so local memory moves
/// only whole words.
///
/// Take bytes. A thread has a vector of 16 from each of 4 rows, and makes of
/// them one word for each of 16 columns. Later, 16 rows of a column are 4 words
/// in a line, or are cut from 5.
template <class Int>
struct TurnedTile {
  /// It has `length` rows, after `halo` more.
  TurnedTile(int bytes, const Int &columns, const Int &length, const Int &halo)
      : rowsInWord(4 / bytes), columns(columns), cutsWords(halo != 0),
        pitch(((length + halo) / rowsInWord + select(cutsWords, 1, 0)) | 1),
        words(columns * pitch) {}

  int rowsInWord;
  Int columns;
  /// Whether vectors may start inside a word.
  Int cutsWords;
  /// From one column to the next. Being odd, it spreads them over the banks.
  Int pitch;
  Int words;
};

/// Stores a vector from each of `rowsInWord` rows. Such pieces are numbered
/// across the tile, and then down it.
void stageTurned(KernelBuilder &builder, const TurnedTile<DeviceInt> &tile,
                 Value local, const DeviceInt &base, const DeviceInt &piece,
                 SmallVector<Words> rows);

/// `width` elements down a column, each in a word of its own.
Words readTurned(KernelBuilder &builder, const TurnedTile<DeviceInt> &tile,
                 Value local, const DeviceInt &base, const DeviceInt &row,
                 const DeviceInt &column, int width);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_TILE_TURNEDTILE_H
