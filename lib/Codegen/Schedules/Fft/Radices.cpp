// Factors a length into the radices of stages, and the lengths of passes.

#include "Radices.h"

#include "FftTuning.h"

#include <cmath>
#include <map>
#include <numeric>

using namespace mlir;
using namespace mlir::nd;

FloatType nd::getPartType(DftOp op) {
  auto complex = dyn_cast<ComplexType>(op.getType());
  return cast<FloatType>(complex ? complex.getElementType() : op.getType());
}

int64_t nd::chooseHeldPoints(DftOp op) {
  return lookupTarget(op).computesFloat(getPartType(op).getWidth())
             ? tuning::kMostHeldPoints
             : tuning::kMostEmulatedPoints;
}

FftLimits::FftLimits(DftOp op, int64_t held)
    : held(held), threads(lookupTarget(op).maxWorkgroupSize),
      localWords(lookupTarget(op).maxWorkgroupBytes / 4),
      words(getPartType(op).getWidth() / 16) {}

int64_t Stages::countPoints() const {
  return std::accumulate(radices.begin(), radices.end(), int64_t{1},
                         std::multiplies());
}

static int64_t countHeldInStage(int64_t points, int64_t radix, int64_t team) {
  return llvm::divideCeilSigned(points / radix, team) * radix;
}

int64_t Stages::countHeld() const {
  int64_t held = 0;
  for (int64_t radix : radices)
    held = std::max(held, countHeldInStage(countPoints(), radix, team));
  return held;
}

Stages Stages::reversed() const {
  return {llvm::to_vector<4>(llvm::reverse(radices)), team, cost};
}

/// For each point: its share of the butterfly, a twiddle and an exchange.
static double getStageCost(int64_t radix) {
  // The second term favours radices that are alike.
  double cost = 12 + 0.02 * static_cast<double>(radix);
  for (int64_t prime = 2; radix > 1; ++prime)
    for (; radix % prime == 0; radix /= prime)
      cost += prime == 2 ? 2.6 : static_cast<double>(prime) + 2.5;
  return cost;
}

static std::optional<double> estimateCost(const Stages &stages,
                                          const FftLimits &limits) {
  int64_t points = stages.countPoints();
  int64_t words = stages.countHeld() * limits.words;
  if (stages.team > limits.threads ||
      stages.countHeld() > std::max(limits.held, stages.radices.front()) ||
      stages.team * (words * 3 / 2 + tuning::kFftSpareRegisters) >
          tuning::kFftRegisters)
    return std::nullopt;
  double cost = 0;
  for (int64_t radix : stages.radices)
    cost += getStageCost(radix) *
            static_cast<double>(stages.team *
                                countHeldInStage(points, radix, stages.team));
  // Either way, fewer workgroups can run while this one waits.
  double crowding =
      std::max(static_cast<double>(words) / tuning::kComfortableWords,
               stages.team > tuning::kFftPassThreads ? 2.0 : 1.0);
  cost *= 1 + tuning::kCrowdingCost * (crowding - 1);
  // Neighbouring threads of so small a team would not fill a sector.
  if (points >= 8 && stages.team * limits.words * 4 < tuning::kSectorBytes)
    cost *= 3;
  return cost;
}

static bool isRadix(int64_t radix, const FftLimits &limits) {
  return radix <= limits.held ||
         (radix % 2 != 0 && radix <= tuning::kLargestSmallPrime);
}

/// Visits each way to extend `radices` by factors of `rest` that do not grow.
static void forEachFactoring(int64_t rest, const FftLimits &limits,
                             SmallVectorImpl<int64_t> &radices,
                             function_ref<void()> visit) {
  if (rest == 1)
    return visit();
  for (int64_t radix = radices.empty() ? tuning::kMostHeldPoints
                                       : radices.back();
       radix > 1; --radix) {
    if (rest % radix != 0 || !isRadix(radix, limits))
      continue;
    radices.push_back(radix);
    forEachFactoring(rest / radix, limits, radices, visit);
    radices.pop_back();
  }
}

std::optional<Stages> nd::chooseStages(int64_t points,
                                       const FftLimits &limits) {
  if (points == 1)
    return Stages{{1}};
  // Local memory holds a word of each point, with room to avoid bank conflicts.
  if (points + points / 16 > limits.localWords)
    return std::nullopt;
  std::optional<Stages> best;
  Stages stages;
  forEachFactoring(points, limits, stages.radices, [&] {
    for (int64_t radix : stages.radices)
      for (int64_t rounds : {1, 2, 3}) {
        stages.team = llvm::divideCeilSigned(points / radix, rounds);
        std::optional<double> cost = estimateCost(stages, limits);
        // Of equals, a smaller team has more loads in flight and less to wait
        // for.
        bool winsTie = stages.team >= tuning::kFftSmallestTeam;
        if (cost &&
            (!best || *cost < best->cost ||
             (*cost == best->cost && winsTie && stages.team < best->team))) {
          best = stages;
          best->cost = *cost;
        }
      }
  });
  return best;
}

/// Adds `count` of the lengths in `usable`, none above `longest`.
static bool split(int64_t points, int count, int64_t longest,
                  const std::map<int64_t, Stages> &usable,
                  SmallVectorImpl<Stages> &passes) {
  if (count == 0)
    return points == 1;
  for (const auto &[length, stages] : usable) {
    if (length > longest || points % length != 0 ||
        std::pow(length, count) < static_cast<double>(points))
      continue;
    passes.push_back(stages);
    if (split(points / length, count - 1, length, usable, passes))
      return true;
    passes.pop_back();
  }
  return false;
}

SmallVector<Stages> nd::choosePasses(int64_t points, const FftLimits &limits) {
  // Each signal gets its share of a workgroup of the usual size.
  int64_t signals = tuning::kFftRunBytes / (limits.words * 4);
  FftLimits share = limits;
  share.threads = std::min(limits.threads, tuning::kFftPassThreads) / signals;
  share.localWords /= signals;
  std::map<int64_t, Stages> usable;
  for (int64_t length = 1; length <= share.localWords; ++length)
    if (points % length == 0)
      if (std::optional<Stages> stages = chooseStages(length, share))
        usable[length] = *stages;
  SmallVector<Stages> passes;
  for (int count = 1; count <= std::max<int>(llvm::Log2_64(points), 1); ++count)
    if (split(points, count, points, usable, passes))
      break;
  return passes;
}

SmallVector<int64_t> nd::listConvolutionLengths(int64_t points) {
  // The chirp is even, so its two ends may share a place.
  int64_t least = 2 * points - 2;
  SmallVector<int64_t> lengths;
  for (int64_t length : {1, 3, 5, 7, 9, 11, 15, 21, 33, 35}) {
    while (length < least)
      length *= 2;
    lengths.push_back(length);
  }
  llvm::sort(lengths);
  return lengths;
}
