// Scatters that add integers.

#include "Arbiter.h"
#include "Table.h"

using namespace mlir;
using namespace mlir::nd;

void nd::addWide(KernelBuilder &builder, const ndopt::Target &target,
                 const DeviceInt &amount, const DeviceInt &address) {
  if (target.has(ndopt::Feature::ShaderBufferInt64Atomics)) {
    Value value = builder.i64(amount);
    UpdateOp::create(builder, Combiner::Add, value, builder.i64(address));
    return;
  }
  // Whichever thread makes the low word wrap passes the carry on.
  Words words = builder.split(amount);
  DeviceInt old = updateWord(builder, Combiner::Add, words[0], address);
  DeviceInt carry =
      builder.narrow((builder.widen(old) + builder.widen(words[0])) >> 32);
  builder.when(words[1] + carry, [&] {
    updateWord(builder, Combiner::Add, words[1] + carry, address + 4);
  });
}

namespace {

/// Of 32 or 64 bits, which are added in place.
class WordSums final : public Arbiter {
public:
  WordSums(Launch &launch, const Updates &updates)
      : Arbiter(updates), target(launch.target) {
    passes = {{kUpdate, 1}};
  }

  void take(KernelBuilder &builder, const DeviceInt &,
            const Update &update) const override {
    const Words &words = update.value;
    DeviceInt address = updates.addressOf(update.offset);
    if (words.size() == 1)
      updateWord(builder, Combiner::Add, words[0], address);
    else
      addWide(builder, target, builder.join(words[0], words[1]), address);
  }

private:
  ndopt::Target target;
};

/// Of 8 or 16 bits, which get a word each in a table. Retrying an exchange in
/// place would take time in the square of the threads that meet there.
class NarrowSums final : public Arbiter {
public:
  NarrowSums(Launch &launch, const Updates &updates)
      : Arbiter(updates), table(launch, updates),
        sums(table.allocate(launch, table.hostSlots * 4)) {
    passes = {{kClear, table.hostClearedItems},
              {kUpdate, 1},
              {kFinish, table.hostSlots}};
  }

  void take(KernelBuilder &builder, const DeviceInt &,
            const Update &update) const override {
    updateWord(builder, Combiner::Add, update.value[0],
               sums + table.find(builder, update.offset) * 4);
  }

  void takeItem(KernelBuilder &builder, const DeviceInt &phase,
                const DeviceInt &item) const override {
    builder.when(phase == kClear, [&] { table.clear(builder, item); });
    builder.when(phase == kFinish, [&] {
      table.withElement(builder, item, [&](const DeviceInt &offset) {
        Type element = updates.getElement();
        DeviceInt address = updates.addressOf(offset);
        DeviceInt sum = readWord(builder, sums + item * 4);
        builder.when(sum, [&] {
          builder.writeElement(builder.readElement(address, element)[0] + sum,
                               address, element);
        });
      });
    });
  }

private:
  Table table;
  DeviceInt sums;
};

} // namespace

std::unique_ptr<Arbiter> nd::sumIntegers(Launch &launch,
                                         const Updates &updates) {
  if (elementInfo(updates.getElement()).bytes < 4)
    return std::make_unique<NarrowSums>(launch, updates);
  return std::make_unique<WordSums>(launch, updates);
}
