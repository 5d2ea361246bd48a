// How totals pass between the members of a team, and between its slices.

#include "Codegen/Tuning.h"
#include "Team.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

/// `words` of the thread whose number is this one's xor `distance`, which may
/// differ between threads unless `shuffles`.
Words Team::swap(KernelBuilder &builder, ArrayRef<DeviceInt> words,
                 const DeviceInt &distance, const DeviceInt &shuffles) {
  if (words.size() > tuning::kMostSwappedWords)
    return concatenate(
        {swap(builder, words.take_front(tuning::kMostSwappedWords), distance,
              shuffles),
         swap(builder, words.drop_front(tuning::kMostSwappedWords), distance,
              shuffles)});
  Words arguments = concatenate({{distance, shuffles}, Words(words)});
  return builder.call(
      "swap" + Twine(words.size()), builder.i32(arguments),
      [&](ArrayRef<DeviceInt> in) {
        ArrayRef<DeviceInt> own = in.drop_front(2);
        auto shuffle = [&] {
          return llvm::map_to_vector<4>(own, [&](const DeviceInt &word) {
            return builder.wrap(ShuffleOp::create(builder, builder.i32(word),
                                                  builder.i32(in[0]))
                                    .getResult());
          });
        };
        auto throughMemory = [&] {
          Value local =
              builder.allocate(workgroupSize * static_cast<int64_t>(own.size()),
                               ndopt::AddressSpace::Local);
          builder.set(local, builder.thread(), own, workgroupSize);
          builder.barrier();
          Words other = builder.get(local, builder.thread() ^ in[0], own.size(),
                                    workgroupSize);
          builder.barrier();
          return other;
        };
        return builder.choose(hasShuffles ? in[1] : 0, shuffle, throughMemory);
      });
}

Team::Exchanged Team::exchange(KernelBuilder &builder, const Accumulators &sums,
                               const Words &state, bool wantsPrefix) {
  DeviceInt spacing = byColumns ? workgroupSize / members : 1;
  // One trip through memory gives each subgroup every subgroup's total.
  DeviceInt regroups = byColumns || wantsPrefix || !hasShuffles
                           ? 0
                           : members <= subgroupSize * subgroupSize;
  Words start =
      wantsPrefix ? concatenate({state, sums.identity(builder)}) : state;
  auto halves = [&](ArrayRef<DeviceInt> both) {
    return Exchanged{Words(both.take_front(state.size())),
                     Words(both.drop_front(state.size()))};
  };
  // Unrolled, that would be hundreds of barriers for the driver to compile.
  bool isLarge = !wantsPrefix && state.size() > tuning::kMostUnrolledWords;
  return halves(builder.loop(
      llvm::Log2_32(workgroupSize), start, isLarge ? Unroll::No : Unroll::Yes,
      [&](DeviceInt level, const Words &both) {
        DeviceInt bit = 1 << level;
        return builder.computeIf(bit < members, both, [&] {
          auto [total, before] = halves(both);
          total =
              builder.computeIf(regroups & (bit == subgroupSize), total, [&] {
                DeviceInt source =
                    (member & (members / subgroupSize - 1)) * subgroupSize;
                return swap(builder, total, member ^ source, 0);
              });
          DeviceInt distance = select(regroups & (bit >= subgroupSize),
                                      bit / subgroupSize, bit * spacing);
          Words other = swap(builder, total, distance, distance < subgroupSize);
          if (wantsPrefix)
            before = selectWords(member & bit,
                                 sums.merge(builder, other, before), before);
          return concatenate({sums.merge(builder, total, other), before});
        });
      }));
}

/// Neighbouring threads have neighbouring partials.
DeviceInt Team::partialOf(const DeviceInt &partials, const DeviceInt &number,
                          size_t words) const {
  return partials +
         (byColumns ? number * teams + team : team * slices + number) *
             static_cast<int64_t>(4 * words);
}

void Team::publish(KernelBuilder &builder, const DeviceInt &partials,
                   const Words &total) {
  builder.when(isReal & (member == 0), [&] {
    DeviceInt address = partialOf(partials, slice, total.size());
    for (auto [k, word] : llvm::enumerate(total))
      builder.write(word, address + static_cast<int64_t>(4 * k), 4, 4);
  });
}

Words Team::gather(KernelBuilder &builder, const Accumulators &sums,
                   const DeviceInt &partials, const DeviceInt &count) {
  DeviceInt limit = builder.narrow(count);
  int64_t together = sums.words() > 8 ? 1 : 2 * tuning::kBatch;
  return sumInBlocks(
      builder, sums, ceilDiv(limit, members * together), [&](DeviceInt round) {
        return builder.loop(
            together, sums.identity(builder), Unroll::Yes,
            [&](DeviceInt index, const Words &state) {
              // Reading the last again, not branching, lets the loads overlap.
              DeviceInt number = (round * together + index) * members + member;
              DeviceInt address =
                  partialOf(partials, min(number, limit - 1), state.size());
              Words partial;
              for (size_t k = 0; k < state.size(); ++k)
                partial.append(
                    builder.read(address + static_cast<int64_t>(4 * k), 4, 4));
              return sums.merge(
                  builder, state,
                  selectWords(number < limit, partial, sums.identity(builder)));
            });
      });
}

DeviceInt Team::allocatePartials(Launch &launch,
                                 const Accumulators &sums) const {
  HostInt records = select(hostIsSliced, hostSlices * hostTeams, 0);
  return launch.parameter(
      launch.scratch(records * static_cast<int64_t>(4 * sums.words())));
}
