#include "Tiling.h"

#include "ContractionTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Fixed = Tiling<int64_t>;

Grain::Grain(const ContractionParts &parts)
    : threads(tuning::kContractionThreads),
      block{parts.factors[kLeft].width(), parts.factors[kRight].width()},
      storedWidth(8), words(tuning::kContractionWords) {
  if (parts.unit) {
    workerThreads = static_cast<int>(parts.unit->threads);
    threads = tuning::kContractionSubgroups * workerThreads;
    block = {static_cast<int>(parts.unit->rows),
             static_cast<int>(parts.unit->columns)};
    words = tuning::kMatrixUnitWords;
    spilledHeight = block[kLeft];
    depth = static_cast<int>(parts.unit->depth);
  } else if (block[kLeft] < 4 || block[kRight] < 4) {
    words = tuning::kWideContractionWords;
  }
  words = std::min(words, static_cast<int>(parts.target.maxWorkgroupBytes / 4));
  for (const Operand &operand : parts.signature.operands)
    if (operand.isOutput && operand.bytes() > 2)
      storedWidth = 4;
}

namespace {
struct Wish {
  PerSide<int64_t> workers;
  /// Results of a thread, or matrices of a subgroup.
  PerSide<int64_t> share;
  /// Terms in a step for a thread; for a subgroup, products.
  int64_t depth;
  bool isForOneStep = false;
};
} // namespace

static constexpr Wish kOfThreads[] = {
    {{8, 16}, {16, 8}, 16}, {{16, 8}, {8, 8}, 16}, {{16, 8}, {4, 8}, 16},
    {{8, 16}, {4, 4}, 16},  {{32, 4}, {4, 4}, 32}, {{4, 32}, {4, 4}, 32},
    {{8, 8}, {4, 4}, 16},   {{4, 4}, {4, 4}, 16},  {{2, 2}, {4, 4}, 8}};
static constexpr Wish kOfSubgroups[] = {
    {{2, 2}, {4, 4}, 4},
    {{2, 2}, {4, 2}, 4},
    {{2, 2}, {2, 2}, 4},
    {{2, 2}, {1, 1}, 4},
    {{4, 1}, {1, 1}, 8},
    {{1, 4}, {1, 1}, 8},
    {{1, 1}, {1, 1}, 2},
    // A thin product waits for memory, so a step should bring as much as fits.
    {{4, 1}, {2, 2}, 4},
    {{1, 4}, {2, 2}, 4},
    {{4, 1}, {2, 1}, 4, true},
    {{1, 4}, {1, 2}, 4, true},
    {{4, 1}, {4, 1}, 2, true},
    {{1, 4}, {1, 4}, 2, true}};

static int64_t countSumWords(const ContractionParts &parts, const Grain &grain,
                             const Fixed &tiling) {
  return tiling.copies * tiling.extent(grain, kLeft) *
         tiling.extent(grain, kRight) *
         static_cast<int64_t>(parts.sums.words()) / grain.threads;
}

static int64_t countStagedWords(const ContractionParts &parts,
                                const Grain &grain, const Fixed &tiling) {
  int64_t words = 0;
  for (Side side : kSides)
    words += 4 * std::max(tiling.room(grain, parts.factors[side], side, true),
                          parts.unit ? tiling.room(grain, parts.factors[side],
                                                   side, false)
                                     : 0);
  return words;
}

static int64_t countRequestedWords(const ContractionParts &parts,
                                   const Grain &grain, const Fixed &tiling) {
  int64_t words = 0;
  for (Side side : kSides) {
    const Factor &factor = parts.factors[side];
    for (unsigned number : factor.inputs) {
      const Operand &operand = parts.signature.operands[number];
      words += llvm::divideCeilSigned(tiling.vectors(grain, factor, side),
                                      grain.threads) *
               (2 + (operand.isMemory()
                         ? Vector{operand.element, factor.width()}.packedWords()
                         : 0));
    }
  }
  return words;
}

static std::optional<Fixed> fit(const ContractionParts &parts,
                                const Grain &grain, const Wish &wish) {
  Fixed tiling{.workers = wish.workers,
               .blocks = wish.share,
               .copies = grain.threads / grain.workerThreads /
                         wish.workers[kLeft] / wish.workers[kRight],
               .depth = wish.depth * grain.depth,
               .isForOneStep = wish.isForOneStep};
  // Terms of several words take as long in half as many.
  if (!parts.unit && grain.block[kLeft] < 4 && wish.share[kLeft] > 4)
    tiling.depth /= 2;
  int64_t leastDepth = grain.depth;
  for (Side side : kSides) {
    int width = parts.factors[side].width();
    tiling.blocks[side] /= parts.unit ? 1 : grain.block[side];
    leastDepth = std::max<int64_t>(leastDepth, width);
    if (tiling.extent(grain, side) < width)
      return std::nullopt;
  }
  auto isCrowded = [&] {
    return countRequestedWords(parts, grain, tiling) >
           tuning::kMostRequestedWords;
  };
  while (tiling.depth > leastDepth &&
         (countStagedWords(parts, grain, tiling) > grain.words || isCrowded()))
    tiling.depth /= 2;
  tiling.buffers = std::min<int64_t>(
      grain.words / countStagedWords(parts, grain, tiling), 2);

  int64_t share = wish.share[kLeft] * wish.share[kRight];
  bool isLeast = share == (parts.unit ? 1 : 16);
  auto sumWords = static_cast<int64_t>(parts.sums.words());
  if (tiling.buffers == 0 || tiling.depth < leastDepth ||
      4 * tiling.copies * tiling.spilledRows(grain) *
              tiling.spilledPitch(grain, sumWords) >
          grain.words ||
      countSumWords(parts, grain, tiling) > tuning::kMostSumWords ||
      (!isLeast &&
       (isCrowded() || share * parts.termSize > tuning::kMostUnrolledCost)))
    return std::nullopt;
  return tiling;
}

SmallVector<Fixed> nd::listTilings(const ContractionParts &parts,
                                   const Grain &grain) {
  SmallVector<Fixed> tilings;
  if (std::cmp_greater(grain.threads, parts.target.maxWorkgroupSize))
    return tilings;
  for (const Wish &wish :
       parts.unit ? ArrayRef(kOfSubgroups) : ArrayRef(kOfThreads))
    if (std::optional<Fixed> tiling = fit(parts, grain, wish))
      tilings.push_back(*tiling);
  return tilings;
}

template <class Int>
static std::array<Int *, 7> getMembers(Tiling<Int> &tiling) {
  return {&tiling.workers[kLeft], &tiling.workers[kRight],
          &tiling.blocks[kLeft],  &tiling.blocks[kRight],
          &tiling.copies,         &tiling.depth,
          &tiling.buffers};
}

/// Four bits hold the logarithm of each member.
static int64_t encode(Fixed tiling) {
  int64_t code = 0;
  std::array members = getMembers(tiling);
  for (int64_t *member : llvm::reverse(members))
    code = code << 4 | llvm::Log2_64(*member);
  return code;
}

template <class Int>
static Tiling<Int> decode(Int code) {
  Tiling<Int> tiling;
  for (Int *member : getMembers(tiling)) {
    *member = 1 << (code & 15);
    code = code >> 4;
  }
  return tiling;
}

TilingChoice::TilingChoice(Launch &launch, const ContractionParts &parts,
                           const Grain &grain, ArrayRef<Fixed> tilings,
                           const Loops &loops) {
  using namespace tuning;
  PerSide<HostInt> sizes{countElements(loops.sides[kLeft]),
                         countElements(loops.sides[kRight])};
  HostInt matrices = countElements(loops.batch);
  HostInt planes = countElements(ArrayRef(loops.depth).drop_front());
  // Emulated terms are too long to be unrolled many times.
  HostInt mostSumWords = parts.isEmulated ? 0 : launch.threadRegisters() / 2;
  int64_t leastSumWords = INT64_MAX;
  for (const Fixed &tiling : tilings)
    leastSumWords =
        std::min(leastSumWords, countSumWords(parts, grain, tiling));

  HostInt code = 0;
  HostInt leastTime = INT64_MAX;
  for (const Fixed &tiling : tilings) {
    HostInt tiles = ceilDiv(matrices, tiling.copies);
    int64_t area = tiling.copies;
    int64_t stagedBytes = 0;
    for (Side side : kSides) {
      int64_t extent = tiling.extent(grain, side);
      tiles = tiles * ceilDiv(sizes[side], extent);
      area *= extent;
      stagedBytes += tiling.copies * extent * parts.factors[side].bytes;
    }
    int64_t stepTime =
        tiling.depth * stagedBytes / kStagedBytesInCycle +
        tiling.depth * area * parts.termSize /
            (parts.unit ? kMatrixProductsInCycle : kAdditionsInCycle);
    int64_t storeTime =
        area * static_cast<int64_t>(parts.sums.words()) / kStoredWordsInCycle;

    HostInt steps = planes * ceilDiv(loops.depth.front().size, tiling.depth);
    HostInt slices = max(
        min(int64_t{2} * kMultiprocessors / tiles, steps / kFewestSliceSteps),
        ceilDiv(steps, kMostSliceTerms / tiling.depth));
    HostInt rounds = ceilDiv(tiles * slices, kMultiprocessors);
    // While one workgroup waits for memory, another on its multiprocessor
    // works.
    HostInt time =
        ceilDiv(steps, slices) *
            max(rounds * stepTime, ceilDiv(rounds, 2) * kMemoryLatency) +
        rounds * storeTime +
        select(slices > 1, rounds * storeTime + kDispatchLatency, 0);
    int64_t sumWords = countSumWords(parts, grain, tiling);
    HostInt wins = (time < leastTime) & (tiling.isForOneStep ? steps <= 1 : 1) &
                   (sumWords == leastSumWords ? 1 : mostSumWords >= sumWords);
    leastTime = select(wins, time, leastTime);
    code = select(wins, encode(tiling), code);
    hostSlices = select(wins, slices, hostSlices);
  }
  host = decode(code);
  device = decode(launch.specialization("tiling", code));
}
