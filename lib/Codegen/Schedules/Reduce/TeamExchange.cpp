// How totals pass between the members of a team, and between its slices.

#include "Codegen/Tuning.h"
#include "Team.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

/// `words` of the thread whose number is this one's xor `distance`, which may
/// differ between threads unless `shuffles`.
Words Team::swap(KernelBuilder &device, ArrayRef<IntExpr> words,
                 const IntExpr &distance, const IntExpr &shuffles) {
  if (words.size() > tuning::kMostSwappedWords)
    return concatenate(
        {swap(device, words.take_front(tuning::kMostSwappedWords), distance,
              shuffles),
         swap(device, words.drop_front(tuning::kMostSwappedWords), distance,
              shuffles)});
  Words arguments = concatenate({{distance, shuffles}, Words(words)});
  return device.call(
      "swap" + Twine(words.size()), device.i32(arguments),
      [&](ArrayRef<IntExpr> in) {
        ArrayRef<IntExpr> own = in.drop_front(2);
        auto shuffle = [&] {
          return llvm::map_to_vector<4>(own, [&](const IntExpr &word) {
            return device.wrap(
                ShuffleOp::create(device, device.i32(word), device.i32(in[0]))
                    .getResult());
          });
        };
        auto throughMemory = [&] {
          Value local =
              device.staging(workgroupSize * static_cast<int64_t>(own.size()),
                             ndopt::AddressSpace::Local);
          device.set(local, device.thread(), own, workgroupSize);
          device.barrier();
          Words other = device.get(local, device.thread() ^ in[0], own.size(),
                                   workgroupSize);
          device.barrier();
          return other;
        };
        return device.choose(hasShuffles ? in[1] : 0, shuffle, throughMemory);
      });
}

Team::Exchanged Team::exchange(KernelBuilder &device, const Accumulators &sums,
                               const Words &state, bool wantsPrefix) {
  IntExpr spacing = byColumns ? workgroupSize / members : 1;
  // One trip through memory gives each subgroup every subgroup's total.
  IntExpr regroups = byColumns || wantsPrefix || !hasShuffles
                         ? 0
                         : members <= subgroupSize * subgroupSize;
  Words start =
      wantsPrefix ? concatenate({state, sums.identity(device)}) : state;
  auto halves = [&](ArrayRef<IntExpr> both) {
    return Exchanged{Words(both.take_front(state.size())),
                     Words(both.drop_front(state.size()))};
  };
  // Unrolled, that would be hundreds of barriers for the driver to compile.
  bool isLarge = !wantsPrefix && state.size() > tuning::kMostUnrolledWords;
  return halves(device.loop(
      llvm::Log2_32(workgroupSize), start, isLarge ? Unroll::No : Unroll::Yes,
      [&](IntExpr level, const Words &both) {
        IntExpr bit = 1 << level;
        return device.update(bit < members, both, [&] {
          auto [total, before] = halves(both);
          total = device.update(regroups & (bit == subgroupSize), total, [&] {
            IntExpr source =
                (member & (members / subgroupSize - 1)) * subgroupSize;
            return swap(device, total, member ^ source, 0);
          });
          IntExpr distance = select(regroups & (bit >= subgroupSize),
                                    bit / subgroupSize, bit * spacing);
          Words other = swap(device, total, distance, distance < subgroupSize);
          if (wantsPrefix)
            before = selectWords(member & bit,
                                 sums.merge(device, other, before), before);
          return concatenate({sums.merge(device, total, other), before});
        });
      }));
}

/// Neighbouring threads have neighbouring partials.
IntExpr Team::partialOf(const IntExpr &partials, const IntExpr &number,
                        size_t words) const {
  return partials +
         (byColumns ? number * teams + team : team * slices + number) *
             static_cast<int64_t>(4 * words);
}

void Team::publish(KernelBuilder &device, const IntExpr &partials,
                   const Words &total) {
  device.when(isReal & (member == 0), [&] {
    IntExpr address = partialOf(partials, slice, total.size());
    for (auto [k, word] : llvm::enumerate(total))
      device.write(word, address + static_cast<int64_t>(4 * k), 4, 4);
  });
}

Words Team::gather(KernelBuilder &device, const Accumulators &sums,
                   const IntExpr &partials, const IntExpr &count) {
  IntExpr limit = device.narrow(count);
  int64_t together = sums.words() > 8 ? 1 : 2 * tuning::kBatch;
  return sumInBlocks(
      device, sums, ceilDiv(limit, members * together), [&](IntExpr round) {
        return device.loop(
            together, sums.identity(device), Unroll::Yes,
            [&](IntExpr index, const Words &state) {
              // Reading the last again, not branching, lets the loads overlap.
              IntExpr number = (round * together + index) * members + member;
              IntExpr address =
                  partialOf(partials, min(number, limit - 1), state.size());
              Words partial;
              for (size_t k = 0; k < state.size(); ++k)
                partial.append(
                    device.read(address + static_cast<int64_t>(4 * k), 4, 4));
              return sums.merge(
                  device, state,
                  selectWords(number < limit, partial, sums.identity(device)));
            });
      });
}

IntExpr Team::allocatePartials(Launch &launch, const Accumulators &sums) const {
  IntExpr records = select(hostIsSliced, hostSlices * hostTeams, 0);
  return launch.parameter(
      launch.scratch(records * static_cast<int64_t>(4 * sums.words())));
}
