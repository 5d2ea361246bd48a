// How totals pass between the slices of a long row, through device memory.

#include "ReduceTuning.h"
#include "Team.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

/// Neighbouring threads have neighbouring partials.
DeviceInt Team::partialOf(const DeviceInt &partials, const DeviceInt &number,
                          size_t words) const {
  return partials +
         (byColumns ? number * teams + team : team * (slices + 1) + number) *
             static_cast<int64_t>(4 * words);
}

void Team::publish(KernelBuilder &builder, const DeviceInt &partials,
                   const DeviceInt &number, const Words &total) {
  builder.when(isReal & (member == 0), [&] {
    DeviceInt address = partialOf(partials, number, total.size());
    for (auto [k, word] : llvm::enumerate(total))
      builder.write(word, address + static_cast<int64_t>(4 * k), 4, 4);
  });
}

Words Team::gather(KernelBuilder &builder, const Accumulators &sums,
                   const DeviceInt &partials, const DeviceInt &count,
                   const DeviceInt &first, const DeviceInt &republishes) {
  if (hasSharedColumns())
    return gatherSharedColumns(builder, sums, partials, count, first,
                               republishes);
  DeviceInt limit = builder.narrow(count);
  int64_t together = sums.words() > 8 ? 1 : 2 * tuning::kBatch;
  return sumInBlocks(
      builder, sums, ceilDiv(limit, members * together), [&](DeviceInt round) {
        return builder.loop(
            together, sums.identity(builder), Unroll::Yes,
            [&](DeviceInt index, const Words &state) {
              // Reading the last again, not branching, lets the loads overlap.
              DeviceInt number = (round * together + index) * members + member;
              DeviceInt address = partialOf(
                  partials, first + min(number, limit - 1), state.size());
              Words partial;
              int bytes = state.size() % 4 == 0 ? tuning::kAccessBytes : 4;
              while (partial.size() < state.size())
                partial.append(builder.read(address + 4 * std::ssize(partial),
                                            bytes, bytes));
              return sums.merge(
                  builder, state,
                  selectWords(number < limit, partial, sums.identity(builder)));
            });
      });
}

DeviceInt Team::allocatePartials(Launch &launch,
                                 const Accumulators &sums) const {
  HostInt records = select(hostIsSliced, (hostSlices + 1) * hostTeams, 0);
  return launch.parameter(
      "partials_address",
      launch.scratch(records * static_cast<int64_t>(4 * sums.words())));
}
