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

ImageCopy::ImageCopy(KernelBuilder &builder, const BoxGeometry::Image &image,
                     size_t axes, const DeviceInt &origin, Value local,
                     int threads)
    : builder(builder), local(local), threads(threads),
      aligned(origin & -kVectorBytes),
      misalignment(builder.narrow(origin) & (kVectorBytes - 1)),
      firstByte(image.base(builder) * 4 + (misalignment & 3)),
      runBytes(image.runBytes(builder)), vectors(image.vectors(builder)),
      rounds(image.rounds.slot), rowAxes(image.rowAxes.slot),
      vectorsPerRun(builder, image.vectorsPerRun) {
  auto offsetOf = [&](const BoxField &address) {
    return builder.narrow(max(min(address(builder) - aligned, kFar), -kFar));
  };
  lowest = offsetOf(image.begin);
  highest = offsetOf(image.end) - kVectorBytes;
  for (const auto &rows : ArrayRef(image.rows).take_front(axes)) {
    counts.emplace_back(builder, rows.count);
    strides.push_back(rows.stride(builder));
    pitches.push_back(rows.pitch(builder));
  }
}

ImageCopy::Piece ImageCopy::locate(const DeviceInt &round) const {
  DeviceInt number = round * threads + builder.thread();
  DeviceInt run = select(rowAxes, vectorsPerRun.quotient(builder, number), 0);
  Words at = delinearize(builder, run, counts, rowAxes);
  DeviceInt start = misalignment + dot(at, strides);
  DeviceInt inRun = number - run * vectorsPerRun.value;
  DeviceInt position = inRun * kVectorBytes - (start & (kVectorBytes - 1));
  DeviceInt word =
      ((firstByte + dot(at, pitches)) >> 2) - ((start >> 2) & 3) + inRun * 4;
  DeviceInt offset = start + position;
  DeviceInt exists = (number < vectors) & (position < runBytes);
  DeviceInt isWhole = (offset >= lowest) & (offset <= highest);
  return {offset, word, position, exists & isWhole,
          exists & (isWhole == 0) & (offset > lowest - kVectorBytes) &
              (offset < highest + kVectorBytes)};
}

/// Words outside the run belong to its neighbours in the image.
void ImageCopy::place(const DeviceInt &value, const DeviceInt &word,
                      const DeviceInt &position,
                      const DeviceInt &number) const {
  DeviceInt hasBegun = number.is(3) ? 1 : position > -4 - 4 * number;
  builder.when(hasBegun & (position < runBytes - 4 * number),
               [&] { builder.set(local, word + number, value); });
}

void ImageCopy::copyCutVector(const Piece &piece, int unit) const {
  builder.loop(4, Unroll::No, [&](DeviceInt number) {
    Words word = builder.loop(
        4 / unit, {0}, Unroll::No, [&](DeviceInt part, const Words &known) {
          DeviceInt offset = piece.offset + 4 * number + part * unit;
          return builder.computeIf(
              (offset >= lowest) & (offset < highest + kVectorBytes), known,
              [&] {
                return Words{known[0] |
                             builder.read(aligned + offset, unit, unit)[0]
                                 << part * (8 * unit)};
              });
        });
    place(word[0], piece.word, piece.position, number);
  });
}

void ImageCopy::request() {
  requests = Batch(builder, tuning::kMostBoxRounds, 6);
  anyCut = builder.loop(
      rounds, {0}, Unroll::Yes, [&](DeviceInt round, const Words &seen) {
        Piece piece = locate(round);
        Words words = builder.computeIf(piece.isWhole, Words(4, 0), [&] {
          return builder.read(aligned + piece.offset, kVectorBytes,
                              kVectorBytes);
        });
        words.append(
            {piece.word, select(piece.isWhole, piece.position, runBytes)});
        requests.set(builder, round, words);
        return Words{select(piece.isCut, 1, seen[0])};
      })[0];
}

void ImageCopy::stage() const {
  builder.loop(rounds, Unroll::Yes, [&](DeviceInt round) {
    Words words = requests.get(builder, round);
    for (int64_t number = 0; number < 4; ++number)
      place(words[number], words[4], words[5], number);
  });
}

void ImageCopy::finish(int unit) const {
  builder.when(anyCut, [&] {
    builder.loop(ceilDiv(vectors, threads), Unroll::No, [&](DeviceInt round) {
      Piece piece = locate(round);
      builder.when(piece.isCut, [&] { copyCutVector(piece, unit); });
    });
  });
}
