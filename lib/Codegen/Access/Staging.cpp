#include "Staging.h"

#include "Codegen/Tuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

void StagedValues::fill(KernelBuilder &builder, int threads,
                        const DeviceInt &count,
                        function_ref<Known(const DeviceInt &)> compute) const {
  if (values.empty())
    return;
  int64_t together = std::min<int64_t>(
      tuning::kStagedTogether,
      static_cast<int64_t>(llvm::divideCeil(capacity, threads)));
  auto stage = [&](const DeviceInt &position) {
    // Computing the last again, not branching, lets the loads overlap.
    Known known = compute(min(position, count - 1));
    builder.when(position < count, [&] { write(builder, position, known); });
  };
  builder.loop(
      ceilDiv(count, together * threads), Unroll::No, [&](DeviceInt round) {
        builder.loop(together, Unroll::Yes, [&](DeviceInt step) {
          stage((round * together + step) * threads + builder.thread());
        });
      });
}

void StagedValues::write(KernelBuilder &builder, const DeviceInt &position,
                         const Known &known) const {
  builder.set(memory, base + position,
              concatenate(llvm::map_to_vector(
                  values, [&](Value value) { return known.at(value); })),
              capacity);
}

void StagedValues::read(KernelBuilder &builder, const DeviceInt &position,
                        Known &known) const {
  DeviceInt word = position + base;
  for (Value value : values) {
    known[value] = builder.get(memory, word, wordsIn(value), capacity);
    word = word + static_cast<int64_t>(wordsIn(value)) * capacity;
  }
}
