#include "TurnedTile.h"

using namespace mlir;
using namespace mlir::nd;

/// Exchanges the upper half of each field of `2 * bits` in `a` with the lower
/// half of the same field in `b`.
static void trade(DeviceInt &a, DeviceInt &b, int bits) {
  int64_t lower = bits == 16 ? 0xFFFF : 0xFF00FF;
  std::tie(a, b) = std::pair((a & lower) | ((b & lower) << bits),
                             ((a >> bits) & lower) | (b & ~lower));
}

void nd::stageTurned(KernelBuilder &builder, const TurnedTile<DeviceInt> &tile,
                     Value local, const DeviceInt &base, const DeviceInt &piece,
                     SmallVector<Words> rows) {
  int count = tile.rowsInWord;
  for (int apart = count / 2; apart > 0; apart /= 2)
    for (int row = 0; row < count; ++row)
      if ((row & apart) == 0)
        for (auto [a, b] : llvm::zip(rows[row], rows[row + apart]))
          trade(a, b, 32 * apart / count);
  Words columns;
  for (size_t word = 0; word < rows.front().size(); ++word)
    for (const Words &row : rows)
      columns.push_back(row[word]);
  DeviceInt abreast = max(tile.columns / std::ssize(columns), 1);
  builder.set(local,
              base + piece % abreast * std::ssize(columns) * tile.pitch +
                  piece / abreast,
              columns, tile.pitch);
}

Words nd::readTurned(KernelBuilder &builder, const TurnedTile<DeviceInt> &tile,
                     Value local, const DeviceInt &base, const DeviceInt &row,
                     const DeviceInt &column, int width) {
  int bytes = 4 / tile.rowsInWord;
  int count = width / tile.rowsInWord;
  DeviceInt first = base + column * tile.pitch + row / tile.rowsInWord;
  Words words = builder.get(local, first, count);
  words = builder.computeIf(tile.cutsWords, words, [&] {
    Words more = concatenate({words, builder.get(local, first + count, 1)});
    Words cut;
    for (auto [low, high] : llvm::zip(more, llvm::drop_begin(more)))
      cut.push_back(builder.narrow(builder.join(low, high) >>
                                   row % tile.rowsInWord * (8 * bytes)));
    return cut;
  });
  return unpack(words, bytes, width);
}
