// Scatters in which one of the updates of an element wins.

#include "Arbiter.h"
#include "Codegen/Access/Atomics.h"
#include "Table.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// Finds the greatest key, of up to 64 bits without a sign, among the updates
/// of each element. It takes a look at them for each word, the high one first.
class Election : public Arbiter {
protected:
  Election(Launch &launch, const Updates &updates, const HostInt &hostIsWide)
      : Arbiter(updates), table(launch, updates),
        isWide(launch.specialization("is_wide", hostIsWide)),
        lows(table.allocate(launch,
                            table.hostSlots * select(hostIsWide, 8, 4))) {
    passes = {{kClear, table.hostClearedItems},
              {kFirstLook, hostIsWide},
              {kSecondLook, 1}};
  }

  void vote(KernelBuilder &builder, const DeviceInt &phase,
            const DeviceInt &slot, const DeviceInt &key) const {
    Words words = builder.split(key);
    builder.when(phase == kFirstLook, [&] {
      updateWord(builder, Combiner::Max, words[1], addressOfHigh(slot));
    });
    builder.when(phase == kSecondLook, [&] {
      builder.when(readHigh(builder, slot) == words[1], [&] {
        updateWord(builder, Combiner::Max, words[0], lows + slot * 4);
      });
    });
  }

  /// Zero if there was no vote.
  DeviceInt getWinner(KernelBuilder &builder, const DeviceInt &slot) const {
    DeviceInt low = readWord(builder, lows + slot * 4);
    return builder.join(low, readHigh(builder, slot));
  }

  void takeItem(KernelBuilder &builder, const DeviceInt &phase,
                const DeviceInt &item) const override {
    builder.when(phase == kClear, [&] { table.clear(builder, item); });
  }

  Table table;

private:
  DeviceInt addressOfHigh(const DeviceInt &slot) const {
    return lows + (table.slots + slot) * 4;
  }
  DeviceInt readHigh(KernelBuilder &builder, const DeviceInt &slot) const {
    return builder.computeIf(isWide, {0}, [&] {
      return Words{readWord(builder, addressOfHigh(slot))};
    })[0];
  }

  DeviceInt isWide;
  DeviceInt lows;
};

/// An update's key is its number, counted from 1.
class Last final : public Election {
public:
  Last(Launch &launch, const Updates &updates)
      : Election(launch, updates, updates.hostCount > UINT32_MAX) {
    passes.push_back({kUpdate, 1});
  }

  void take(KernelBuilder &builder, const DeviceInt &phase,
            const Update &update) const override {
    DeviceInt slot = table.find(builder, update.offset);
    DeviceInt key = update.number + 1;
    vote(builder, phase, slot, key);
    builder.when(phase == kUpdate, [&] {
      builder.when(getWinner(builder, slot) == key, [&] {
        builder.writeElement(update.value, updates.addressOf(update.offset),
                             updates.getElement());
      });
    });
  }
};

/// An update's key orders as its value does, or the reverse for a minimum.
/// Every NaN has the greatest.
class Extreme final : public Election {
public:
  Extreme(Launch &launch, const Updates &updates, Combiner kind)
      : Election(launch, updates, wordCount(updates.getElement()) - 1),
        element(updates.getElement()) {
    unsigned bits = element.getIntOrFloatBitWidth();
    ones = static_cast<int64_t>(llvm::maxUIntN(bits));
    if (bits > 1 && !element.isUnsignedInteger())
      sign = static_cast<int64_t>(uint64_t{1} << (bits - 1));
    reversal = kind == Combiner::Min ? ones : 0;
    passes.push_back({kFinish, table.hostSlots});
  }

  void take(KernelBuilder &builder, const DeviceInt &phase,
            const Update &update) const override {
    DeviceInt slot = table.find(builder, update.offset);
    vote(builder, phase, slot, toKey(builder, update.value));
  }

  void takeItem(KernelBuilder &builder, const DeviceInt &phase,
                const DeviceInt &item) const override {
    Election::takeItem(builder, phase, item);
    builder.when(phase == kFinish, [&] {
      table.withElement(builder, item, [&](const DeviceInt &offset) {
        DeviceInt winner = getWinner(builder, item);
        DeviceInt address = updates.addressOf(offset);
        DeviceInt old = toKey(builder, builder.readElement(address, element));
        builder.when((winner ^ INT64_MIN) > (old ^ INT64_MIN), [&] {
          builder.writeElement(fromKey(builder, winner), address, element);
        });
      });
    });
  }

private:
  DeviceInt toKey(KernelBuilder &builder, const Words &words) const {
    DeviceInt bits = builder.join(words[0], words.size() > 1 ? words[1] : 0);
    if (element.isInteger(1))
      return builder.widen(bits != 0) ^ reversal;
    auto real = dyn_cast<FloatType>(element);
    if (!real)
      return bits ^ (sign ^ reversal);
    int64_t infinity = APFloat::getInf(real.getFloatSemantics())
                           .bitcastToAPInt()
                           .getSExtValue();
    DeviceInt ordered = select((bits & sign) != 0, bits ^ ones, bits ^ sign);
    return select((bits & ~sign) > infinity, ones, ordered ^ reversal);
  }

  Words fromKey(KernelBuilder &builder, const DeviceInt &key) const {
    DeviceInt ordered = key ^ reversal;
    DeviceInt bits = ordered ^ sign;
    if (isa<FloatType>(element))
      bits = select((ordered & sign) != 0, bits, ordered ^ ones);
    Words words = builder.split(bits);
    words.truncate(wordCount(element));
    return words;
  }

  Type element;
  /// Masks of the element's bits.
  int64_t ones;
  int64_t sign = 0;
  int64_t reversal;
};

/// A minimum or maximum that the device has an instruction for.
class NativeExtreme final : public Arbiter {
public:
  NativeExtreme(Launch &launch, const Updates &updates, Combiner kind)
      : Arbiter(updates), target(launch.target), kind(kind) {
    passes = {{kUpdate, 1}};
  }

  void take(KernelBuilder &builder, const DeviceInt &,
            const Update &update) const override {
    updateAtomically(builder, target, kind, updates.getElement(), update.value,
                     updates.addressOf(update.offset));
  }

private:
  ndopt::Target target;
  Combiner kind;
};

class Any final : public Arbiter {
public:
  explicit Any(const Updates &updates) : Arbiter(updates) {
    passes = {{kUpdate, 1}};
  }

  void take(KernelBuilder &builder, const DeviceInt &,
            const Update &update) const override {
    builder.writeElement(update.value, updates.addressOf(update.offset),
                         updates.getElement());
  }
};

} // namespace

std::unique_ptr<Arbiter> nd::keepAny(const Updates &updates) {
  return std::make_unique<Any>(updates);
}

std::unique_ptr<Arbiter> nd::keepLast(Launch &launch, const Updates &updates) {
  return std::make_unique<Last>(launch, updates);
}

std::unique_ptr<Arbiter> nd::keepExtreme(Launch &launch, const Updates &updates,
                                         Combiner kind) {
  Type element = updates.getElement();
  if (element.isInteger(32) ||
      (element.isInteger(64) &&
       launch.target.has(ndopt::Feature::ShaderBufferInt64Atomics)))
    return std::make_unique<NativeExtreme>(launch, updates, kind);
  return std::make_unique<Extreme>(launch, updates, kind);
}
