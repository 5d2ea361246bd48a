#include "Exchange.h"

#include "Codegen/Tuning.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

Exchange::Exchange(Launch &launch, int workgroupSize)
    : workgroupSize(workgroupSize),
      hasShuffles(launch.target.has(ndopt::Feature::SubgroupShuffle)) {
  if (hasShuffles)
    subgroupSize =
        launch.specialization("subgroup_size", launch.subgroupSize());
}

Words Exchange::swap(KernelBuilder &builder, ArrayRef<DeviceInt> words,
                     const DeviceInt &distance,
                     const DeviceInt &shuffles) const {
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

Exchange::Merged Exchange::merge(KernelBuilder &builder, const Group &group,
                                 const Accumulators &sums, const Words &state,
                                 bool wantsPrefix) const {
  // One trip through memory gives each subgroup every subgroup's total.
  DeviceInt regroups = !group.spacing.is(1) || wantsPrefix || !hasShuffles
                           ? 0
                           : group.size <= subgroupSize * subgroupSize;
  Words start =
      wantsPrefix ? concatenate({state, sums.identity(builder)}) : state;
  auto halves = [&](ArrayRef<DeviceInt> both) {
    return Merged{Words(both.take_front(state.size())),
                  Words(both.drop_front(state.size()))};
  };
  // Unrolled, that would be hundreds of barriers for the driver to compile.
  bool isLarge = !wantsPrefix && state.size() > tuning::kMostUnrolledWords;
  return halves(builder.loop(
      llvm::Log2_32(workgroupSize), start, isLarge ? Unroll::No : Unroll::Yes,
      [&](DeviceInt level, const Words &both) {
        DeviceInt bit = 1 << level;
        return builder.computeIf(bit < group.size, both, [&] {
          auto [total, before] = halves(both);
          total =
              builder.computeIf(regroups & (bit == subgroupSize), total, [&] {
                DeviceInt source =
                    (group.rank & (group.size / subgroupSize - 1)) *
                    subgroupSize;
                return swap(builder, total, group.rank ^ source, 0);
              });
          DeviceInt distance = select(regroups & (bit >= subgroupSize),
                                      bit / subgroupSize, bit * group.spacing);
          Words other = swap(builder, total, distance);
          if (wantsPrefix)
            before = selectWords(group.rank & bit,
                                 sums.merge(builder, other, before), before);
          return concatenate({sums.merge(builder, total, other), before});
        });
      }));
}

Exchange::Merged Exchange::addUp(KernelBuilder &builder,
                                 const Words &term) const {
  // Parts meet in one trip through memory. They are subgroups on most devices.
  constexpr int kParts = 8;
  int partSize = workgroupSize / kParts;
  size_t words = term.size();
  DeviceInt thread = builder.thread();
  DeviceInt ofPart = builder.join(term);
  DeviceInt before = 0;
  for (int bit = 1; bit < partSize; bit *= 2) {
    DeviceInt other =
        builder.join(swap(builder, builder.split(ofPart, words), bit));
    before = before + select(thread & bit, other, 0);
    ofPart = ofPart + other;
  }
  Value local = builder.allocate(kParts * static_cast<int64_t>(words),
                                 ndopt::AddressSpace::Local);
  builder.when(thread % partSize == 0, [&] {
    builder.set(local, thread / partSize, builder.split(ofPart, words), kParts);
  });
  builder.barrier();
  DeviceInt total = 0;
  for (int part = 0; part < kParts; ++part) {
    DeviceInt other = builder.join(builder.get(local, part, words, kParts));
    before = before + select(thread / partSize > part, other, 0);
    total = total + other;
  }
  builder.barrier();
  return {builder.split(total, words), builder.split(before, words)};
}
