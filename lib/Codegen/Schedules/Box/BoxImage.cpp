#include "BoxImage.h"

#include "Codegen/Tuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

static constexpr int kVectorBytes = ndopt::BoxShape::kVectorBytes;
/// Beyond every byte of a box, yet safe to add to in an `i32`.
static constexpr int64_t kFar = ndopt::BoxShape::kFarthestByte + (1 << 20);

Words nd::decode(KernelBuilder &device, IntExpr index, ArrayRef<Divisor> sizes,
                 const IntExpr &used) {
  Words coordinates;
  for (auto [k, size] : llvm::enumerate(sizes.drop_back())) {
    IntExpr rest = select(used > static_cast<int64_t>(k) + 1,
                          size.quotient(device, index), 0);
    coordinates.push_back(index - rest * size.value);
    index = rest;
  }
  coordinates.push_back(index);
  return coordinates;
}

IntExpr nd::dot(ArrayRef<IntExpr> a, ArrayRef<IntExpr> b) {
  IntExpr sum = 0;
  for (auto [x, y] : llvm::zip(a, b))
    sum = sum + x * y;
  return sum;
}

ImageCopy::ImageCopy(KernelBuilder &device, const BoxGeometry::Image &image,
                     size_t axes, const IntExpr &origin, Value local,
                     int threads)
    : device(device), local(local), threads(threads),
      aligned(origin & -kVectorBytes),
      misalignment(device.narrow(origin) & (kVectorBytes - 1)),
      firstByte(image.base(device) * 4 + (misalignment & 3)),
      runBytes(image.runBytes(device)), vectors(image.vectors(device)),
      rounds(image.rounds.slot), rowAxes(image.rowAxes.slot),
      vectorsPerRun(device, image.vectorsPerRun) {
  auto offsetOf = [&](const BoxField &address) {
    return device.narrow(max(min(address(device) - aligned, kFar), -kFar));
  };
  lowest = offsetOf(image.begin);
  highest = offsetOf(image.end) - kVectorBytes;
  for (const auto &rows : ArrayRef(image.rows).take_front(axes)) {
    counts.emplace_back(device, rows.count);
    strides.push_back(rows.stride(device));
    pitches.push_back(rows.pitch(device));
  }
}

ImageCopy::Vector ImageCopy::locate(const IntExpr &round) const {
  IntExpr number = round * threads + device.thread();
  IntExpr run = select(rowAxes, vectorsPerRun.quotient(device, number), 0);
  Words at = decode(device, run, counts, rowAxes);
  IntExpr start = misalignment + dot(at, strides);
  IntExpr inRun = number - run * vectorsPerRun.value;
  IntExpr position = inRun * kVectorBytes - (start & (kVectorBytes - 1));
  IntExpr word =
      ((firstByte + dot(at, pitches)) >> 2) - ((start >> 2) & 3) + inRun * 4;
  IntExpr offset = start + position;
  IntExpr exists = (number < vectors) & (position < runBytes);
  IntExpr isWhole = (offset >= lowest) & (offset <= highest);
  return {offset, word, position, exists & isWhole,
          exists & (isWhole == 0) & (offset > lowest - kVectorBytes) &
              (offset < highest + kVectorBytes)};
}

/// Words outside the run belong to its neighbours in the image.
void ImageCopy::place(const IntExpr &value, const IntExpr &word,
                      const IntExpr &position, const IntExpr &number) const {
  IntExpr hasBegun = number.is(3) ? 1 : position > -4 - 4 * number;
  device.when(hasBegun & (position < runBytes - 4 * number),
              [&] { device.set(local, word + number, value); });
}

void ImageCopy::copyCutVector(const Vector &vector, int unit) const {
  device.loop(4, Unroll::No, [&](IntExpr number) {
    Words word = device.loop(
        4 / unit, {0}, Unroll::No, [&](IntExpr piece, const Words &known) {
          IntExpr offset = vector.offset + 4 * number + piece * unit;
          return device.update(
              (offset >= lowest) & (offset < highest + kVectorBytes), known,
              [&] {
                return Words{known[0] |
                             device.read(aligned + offset, unit, unit)[0]
                                 << piece * (8 * unit)};
              });
        });
    place(word[0], vector.word, vector.position, number);
  });
}

void ImageCopy::request() {
  requests = Batch(device, tuning::kMostBoxRounds, 6);
  anyCut = device.loop(
      rounds, {0}, Unroll::Yes, [&](IntExpr round, const Words &seen) {
        Vector vector = locate(round);
        Words words = device.update(vector.isWhole, Words(4, 0), [&] {
          return device.read(aligned + vector.offset, kVectorBytes,
                             kVectorBytes);
        });
        words.append(
            {vector.word, select(vector.isWhole, vector.position, runBytes)});
        requests.set(device, round, words);
        return Words{select(vector.isCut, 1, seen[0])};
      })[0];
}

void ImageCopy::stage() const {
  device.loop(rounds, Unroll::Yes, [&](IntExpr round) {
    Words words = requests.get(device, round);
    for (int64_t number = 0; number < 4; ++number)
      place(words[number], words[4], words[5], number);
  });
}

void ImageCopy::finish(int unit) const {
  device.when(anyCut, [&] {
    device.loop(ceilDiv(vectors, threads), Unroll::No, [&](IntExpr round) {
      Vector vector = locate(round);
      device.when(vector.isCut, [&] { copyCutVector(vector, unit); });
    });
  });
}
