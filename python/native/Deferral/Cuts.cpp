#include "Cuts.h"

#include "Tuning.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"

#include <bit>
#include <numeric>

namespace ndopt::python::deferral {

static bool isWanted(const Step &step) {
  return llvm::any_of(
             step.results,
             [](const BufferRef &result) { return result->isWanted; }) ||
         llvm::any_of(step.operands, [](const Operand &operand) {
           return operand.isWritten && operand.buffer->isWanted;
         });
}

void dropUnwanted(std::vector<Step> &steps, const Buffers &buffers) {
  for (Buffer *buffer : buffers.used) {
    buffer->isWanted = buffer->mustBeStored = buffer->hasViews();
    buffer->lastUse = 0;
  }
  for (Step &step : llvm::reverse(steps)) {
    if (!isWanted(step))
      step.clear();
    for (const Operand &operand : step.operands) {
      operand.buffer->isWanted = true;
      operand.buffer->mustBeStored |= operand.needsMemory();
    }
  }
  std::erase_if(steps, [](const Step &step) { return !step.operation; });
  for (size_t position = 0; position < steps.size(); ++position)
    for (const Operand &operand : steps[position].operands)
      operand.buffer->lastUse = position;
}

/// For a cut before each position of `range`, the bytes that would be stored
/// for that reason alone. A single element costs nothing.
static std::vector<int64_t> findCosts(std::span<const Step> steps,
                                      Range range) {
  std::vector<int64_t> costs(range.size() + 1);
  for (size_t position = range.begin; position < range.end; ++position) {
    for (const BufferRef &result : steps[position].results) {
      if (result->mustBeStored || result->lastUse <= position ||
          result->lastUse >= range.end || result->array.count() == 1)
        continue;
      costs[position + 1 - range.begin] += result->bytes;
      costs[result->lastUse + 1 - range.begin] -= result->bytes;
    }
  }
  std::partial_sum(costs.begin(), costs.end(), costs.begin());
  return costs;
}

static bool isAlike(const Step &a, const Step &b) {
  return a.operation == b.operation;
}

static bool hasRoot(const Step &step) { return step.operation->hasRoot; }

/// Ranks a place by the few steps before it, which are alike in each turn of a
/// loop, however long its body is.
static uint64_t hashEnd(std::span<const Step> steps) {
  constexpr size_t kHashedSteps = 8;
  constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  uint64_t hash = 0;
  for (const Step &step : steps.last(std::min(steps.size(), kHashedSteps)))
    hash = (std::rotl(hash, 5) ^ step.operation->nameHash) * kMultiplier;
  return hash;
}

size_t chooseCut(std::span<const Step> steps) {
  size_t count = steps.size();
  std::vector<int64_t> costs = findCosts(steps, {0, count});
  auto findFreeCut = [&](size_t latest) {
    while (latest > 0 && costs[latest] != 0)
      --latest;
    return latest;
  };
  // What precedes a root goes first, and so moves no later cut.
  if (auto root = std::ranges::find_if(steps, hasRoot); root != steps.end())
    if (size_t cut = findFreeCut(root - steps.begin()))
      return cut;

  // The newest results still have views that they will soon lose.
  size_t latest = count - count / 8;
  size_t best = latest;
  std::tuple<int64_t, bool, uint64_t> bestScore{INT64_MIN, false, 0};
  for (size_t cut = (count + 1) / 2; cut <= latest; ++cut) {
    auto [saving, isRepeated, rank] = bestScore;
    if (-costs[cut] < saving || (-costs[cut] == saving && isRepeated))
      continue;
    bool startsAgain = std::ranges::equal(steps.subspan(cut),
                                          steps.first(count - cut), isAlike);
    std::tuple score{-costs[cut], startsAgain, hashEnd(steps.first(cut))};
    if (score > bestScore)
      std::tie(best, bestScore) = std::pair(cut, score);
  }
  size_t free = findFreeCut(best);
  return free != 0 ? free : best;
}

std::vector<Range> findStatements(std::span<const Step> steps, size_t count) {
  llvm::SmallPtrSet<const Buffer *, 4> inMemory;
  for (const Step &step : steps.first(count))
    for (const Operand &operand : step.operands)
      if (operand.needsMemory())
        inMemory.insert(operand.buffer.get());
  auto isInMemory = [&](const BufferRef &result) {
    return inMemory.contains(result.get());
  };

  std::vector<Range> statements;
  for (size_t begin = 0, end = 1; end <= count; ++end) {
    if (end != count && llvm::none_of(steps[end - 1].results, isInMemory))
      continue;
    size_t first = begin;
    std::vector<int64_t> costs = findCosts(steps, {first, end});
    for (size_t cut = first + 1; cut <= end; ++cut)
      if (costs[cut - first] == 0)
        statements.push_back({std::exchange(begin, cut), cut});
  }
  return statements;
}

size_t countMergeable(std::span<const Step> steps,
                      std::span<const Range> statements) {
  auto stepsOf = [&](size_t k) {
    return steps.subspan(statements[k].begin, statements[k].size());
  };
  // Later loads would wait for a store to a slice anyway.
  auto standsAlone = [](const Step &step) {
    return hasRoot(step) ||
           llvm::any_of(step.operands, [](const Operand &operand) {
             return operand.isWritten && operand.isSlice;
           });
  };
  if (llvm::any_of(stepsOf(0), standsAlone))
    return 1;
  // Statements that need each other's memory, or repeat as in a loop, are
  // apart.
  auto needsEarlier = [&](const Step &step) {
    return llvm::any_of(step.operands, std::mem_fn(&Operand::needsMemory));
  };
  size_t count = 1;
  while (count < std::min(statements.size(), kMostMergedStatements) &&
         llvm::none_of(stepsOf(count), standsAlone) &&
         llvm::none_of(stepsOf(count), needsEarlier) &&
         !std::ranges::equal(stepsOf(0), stepsOf(count), isAlike))
    ++count;
  return count;
}

} // namespace ndopt::python::deferral
