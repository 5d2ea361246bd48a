#include "BoxImage.h"

#include "BoxTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

static constexpr int kVectorBytes = ndopt::BoxShape::kVectorBytes;
/// Beyond every byte of a box, yet safe to add to in an `i32`.
static constexpr int64_t kFar = ndopt::BoxShape::kFarthestByte + (1 << 20);

Words nd::delinearize(KernelBuilder &builder, DeviceInt index,
                      ArrayRef<BoxDivisor> sizes, const DeviceInt &used) {
  Words coordinates;
  for (auto [k, size] : llvm::enumerate(sizes.drop_back())) {
    DeviceInt rest = select(used > static_cast<int64_t>(k) + 1,
                            size.quotient(builder, index), 0);
    coordinates.push_back(index - rest * size.value);
    index = rest;
  }
  coordinates.push_back(index);
  return coordinates;
}

DeviceInt nd::dot(ArrayRef<DeviceInt> a, ArrayRef<DeviceInt> b) {
  DeviceInt sum = 0;
  for (auto [x, y] : llvm::zip(a, b))
    sum = sum + x * y;
  return sum;
}

/// A piece's word and mask share a register.
static constexpr int kMaskBits = 4;

ImageCopy::ImageCopy(KernelBuilder &builder, const BoxGeometry::Image &image,
                     size_t axes, const DeviceInt &origin, Value local,
                     int threads)
    : builder(builder), image(image), axes(axes), local(local),
      threads(threads), origin(origin),
      pieces(builder, tuning::kMostBoxRounds, 2),
      requests(builder, tuning::kMostBoxRounds, 4) {
  builder.loop(image.rounds.slot, Unroll::Yes, [&](DeviceInt round) {
    Piece piece = locate(round);
    pieces.set(builder, round,
               {piece.offset, piece.word << kMaskBits | piece.mask});
  });
}

ImageCopy::Piece ImageCopy::locate(const DeviceInt &round) const {
  SmallVector<BoxDivisor> counts;
  Words strides, pitches;
  for (const auto &rows : ArrayRef(image.rows).take_front(axes)) {
    counts.emplace_back(builder, rows.count);
    strides.push_back(rows.stride(builder));
    pitches.push_back(rows.pitch(builder));
  }
  BoxDivisor vectorsPerRun(builder, image.vectorsPerRun);
  DeviceInt misalignment = builder.narrow(origin) & (kVectorBytes - 1);
  DeviceInt firstByte = image.base(builder) * 4 + (misalignment & 3);

  DeviceInt number = round * threads + builder.thread();
  DeviceInt run =
      select(image.rowAxes.slot, vectorsPerRun.quotient(builder, number), 0);
  Words at = delinearize(builder, run, counts, image.rowAxes.slot);
  DeviceInt start = misalignment + dot(at, strides);
  DeviceInt inRun = number - run * vectorsPerRun.value;
  DeviceInt position = inRun * kVectorBytes - (start & (kVectorBytes - 1));
  DeviceInt word =
      ((firstByte + dot(at, pitches)) >> 2) - ((start >> 2) & 3) + inRun * 4;
  DeviceInt left = select(number < image.vectors(builder),
                          image.runBytes(builder) - position, 0);
  DeviceInt first = max(0 - position, 0) >> 2;
  DeviceInt end = (min(max(left, 0), kVectorBytes) + 3) >> 2;
  return {start + position, word, ((1 << end) - 1) >> first << first};
}

ImageCopy::Piece ImageCopy::recall(const DeviceInt &round) const {
  Words words = pieces.get(builder, round);
  return {words[0], words[1] >> kMaskBits, words[1] & ((1 << kMaskBits) - 1)};
}

ImageCopy::Window ImageCopy::windowAt(const DeviceInt &shift) const {
  DeviceInt start = (origin & -kVectorBytes) + shift;
  auto offsetOf = [&](const BoxField &address) {
    return builder.narrow(max(min(address(builder) - start, kFar), -kFar));
  };
  return {start, offsetOf(image.begin), offsetOf(image.end) - kVectorBytes};
}

void ImageCopy::place(const DeviceInt &value, const Piece &piece,
                      const DeviceInt &number) const {
  builder.when((piece.mask & (1 << number)) != 0,
               [&] { builder.set(local, piece.word + number, value); });
}

void ImageCopy::copyCutVector(const Window &window, const Piece &piece,
                              int unit) const {
  builder.loop(4, Unroll::No, [&](DeviceInt number) {
    Words word = builder.loop(
        4 / unit, {0}, Unroll::No, [&](DeviceInt part, const Words &known) {
          DeviceInt offset = piece.offset + 4 * number + part * unit;
          return builder.computeIf(
              (offset >= window.lowest) &
                  (offset < window.highest + kVectorBytes),
              known, [&] {
                return Words{known[0] |
                             builder.read(window.start + offset, unit, unit)[0]
                                 << part * (8 * unit)};
              });
        });
    place(word[0], piece, number);
  });
}

DeviceInt ImageCopy::request(const DeviceInt &shift) const {
  Window window = windowAt(shift);
  return builder.loop(image.rounds.slot, {0}, Unroll::Yes,
                      [&](DeviceInt round, const Words &seen) {
                        Piece piece = recall(round);
                        DeviceInt exists = piece.mask != 0;
                        DeviceInt isWhole = window.isWhole(piece);
                        requests.request(builder, round, exists & isWhole, [&] {
                          return builder.read(window.start + piece.offset,
                                              kVectorBytes, kVectorBytes);
                        });
                        return Words{
                            select(exists & (isWhole == 0), 1, seen[0])};
                      })[0];
}

void ImageCopy::stage() const {
  builder.loop(image.rounds.slot, Unroll::Yes, [&](DeviceInt round) {
    Piece piece = recall(round);
    for (int64_t number = 0;
         const DeviceInt &word : requests.get(builder, round))
      place(word, piece, number++);
  });
}

void ImageCopy::finish(const DeviceInt &shift, int unit) const {
  Window window = windowAt(shift);
  builder.loop(ceilDiv(image.vectors(builder), threads), Unroll::No,
               [&](DeviceInt round) {
                 Piece piece = locate(round);
                 builder.when(
                     (piece.mask != 0) & (window.isWhole(piece) == 0) &
                         (piece.offset > window.lowest - kVectorBytes) &
                         (piece.offset < window.highest + kVectorBytes),
                     [&] { copyCutVector(window, piece, unit); });
               });
}
