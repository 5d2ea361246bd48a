#include "Bitonic.h"

#include "Codegen/Access/Columns.h"
#include "Network.h"
#include "OrderKey.h"
#include "Rows.h"
#include "SortTuning.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// Enough for any position in a tile.
constexpr int kPositionBits = 12;
constexpr int kBankBits = 5;

/// A record is the element's key, followed by its position if that is needed.
struct Format {
  explicit Format(OrderOp op)
      : key(op.getElement().getType(), op.getDescending(),
            op.getValue().use_empty() ? 0 : kPositionBits),
        hasPosition(!op.getPosition().use_empty() || key.isComplex()),
        isPacked(hasPosition && key.bits() + kPositionBits <= 32),
        words(key.words() + (hasPosition && !isPacked ? 1 : 0)) {}

  Words join(const Words &keyWords, const DeviceInt &position) const {
    if (isPacked)
      return {(keyWords.front() << kPositionBits) | position};
    return hasPosition ? concatenate({{position}, keyWords}) : keyWords;
  }
  Words keyOf(const Words &record) const {
    if (isPacked)
      return {record.front() >> kPositionBits};
    return Words(ArrayRef(record).take_back(key.words()));
  }
  static DeviceInt positionOf(const Words &record) {
    return record.front() & ((1 << kPositionBits) - 1);
  }

  OrderKey key;
  bool hasPosition;
  /// Whether the two share a word.
  bool isPacked;
  size_t words;
};

class Bitonic final : public KernelWriter {
public:
  Bitonic(Launch &launch, const Nest &nest);
  void emit(KernelBuilder &builder) override;

private:
  /// A slot of the tile, which may be padding.
  struct Slot {
    /// Counted from the tile's first.
    DeviceInt row;
    DeviceInt position;
  };
  /// Of a thread's access to memory at `step`.
  Slot slotAt(const DeviceInt &step, const DeviceInt &byColumns) const;
  DeviceInt placeAt(int64_t step, const DeviceInt &byColumns) const;
  Records load(KernelBuilder &builder);
  Words recoverValue(KernelBuilder &builder, const DeviceInt &row,
                     const Words &record);
  void store(KernelBuilder &builder, const Records &records);

  OrderOp op;
  Format format;
  Rows rows;
  Exchange exchange;
  int64_t steps;
  int64_t tileBits;
  // Specialization constants. A row takes 2^`levels` slots.
  DeviceInt levels;
  /// Whether neighbouring threads go to neighbouring rows.
  DeviceInt readsByColumns, writesByColumns;

  // Of the running thread.
  DeviceInt thread, firstRow, lastRow, lastPosition;
};

} // namespace

static int64_t countSlots(const Format &format, const ndopt::Target &target) {
  return int64_t{tuning::sortingThreads(target)} *
         tuning::networkRecords(format.words);
}

/// A word is skipped after every 32, so that threads which each read
/// consecutive slots use different banks.
static DeviceInt skew(const DeviceInt &slot) {
  return slot + (slot >> kBankBits);
}

Bitonic::Bitonic(Launch &launch, const Nest &nest)
    : op(findOwner<OrderOp>(launch.signature)), format(op), rows(launch, nest),
      steps(tuning::networkRecords(format.words)),
      tileBits(llvm::Log2_64(countSlots(format, launch.target))) {
  workgroupSize = tuning::sortingThreads(launch.target);
  exchange = Exchange(launch, workgroupSize);
  HostInt hostLevels = bitWidth(max(rows.hostLength - 1, 0));
  levels = launch.specialization("levels", hostLevels);
  readsByColumns = launch.specialization(
      "reads_by_columns", liesByColumns(launch.signature, nest, false));
  writesByColumns = launch.specialization(
      "writes_by_columns", liesByColumns(launch.signature, nest, true));
  launch.setWork((rows.hostCount << hostLevels) *
                 (hostLevels * hostLevels * static_cast<int64_t>(format.words) +
                  launch.signature.costOfPoint()));
  launch.dispatch(select(rows.hostLength > 0,
                         ceilDiv(rows.hostCount, 1 << (tileBits - hostLevels)),
                         0));
}

Bitonic::Slot Bitonic::slotAt(const DeviceInt &step,
                              const DeviceInt &byColumns) const {
  // Taken apart like this, the step's share is a constant to the driver.
  DeviceInt bits = select(byColumns, tileBits - levels, levels);
  DeviceInt mask = (1 << bits) - 1;
  DeviceInt first = step * workgroupSize;
  DeviceInt fast = (first & mask) + (thread & mask);
  DeviceInt slow = (first >> bits) + (thread >> bits);
  return {select(byColumns, fast, slow), select(byColumns, slow, fast)};
}

DeviceInt Bitonic::placeAt(int64_t step, const DeviceInt &byColumns) const {
  Slot slot = slotAt(step, 1);
  return select(byColumns, skew((slot.row << levels) + slot.position),
                skew(thread) + skew(step * workgroupSize));
}

/// Padding repeats the nearest element, so that no load waits for a branch.
Records Bitonic::load(KernelBuilder &builder) {
  return makeRecords(
      builder, steps, wordsIn(op.getElement()), [&](const DeviceInt &step) {
        Slot slot = slotAt(step, readsByColumns);
        return rows.compute(
            builder, rows.find(builder, firstRow + min(slot.row, lastRow)),
            min(slot.position, lastPosition), op.getElement());
      });
}

/// Computes the element again if its key has lost some of its bits.
Words Bitonic::recoverValue(KernelBuilder &builder, const DeviceInt &row,
                            const Words &record) {
  Words key = format.keyOf(record);
  return builder.choose(
      format.key.isComplex() ? 1 : format.key.isNaN(builder, key),
      [&] {
        DeviceInt position = format.hasPosition ? Format::positionOf(record)
                                                : format.key.positionOfNaN(key);
        return rows.compute(builder, rows.find(builder, firstRow + row),
                            position, op.getElement());
      },
      [&] { return format.key.toElement(builder, key); });
}

void Bitonic::store(KernelBuilder &builder, const Records &records) {
  auto exists = [&](const Slot &slot) {
    return (slot.row <= lastRow) & (slot.position <= lastPosition);
  };
  size_t valueWords = op.getValue().use_empty() ? 0 : wordsIn(op.getValue());
  Batch values(builder, steps, static_cast<int64_t>(valueWords));
  if (valueWords != 0) {
    visitRecords(builder, records,
                 [&](const DeviceInt &step, const Words &record) {
                   Slot slot = slotAt(step, writesByColumns);
                   values.request(builder, step, exists(slot), [&] {
                     return recoverValue(builder, slot.row, record);
                   });
                 });
  }
  // An output may be the very memory that other threads have read.
  BarrierOp::create(builder, Fence::Both);
  visitRecords(
      builder, records, [&](const DeviceInt &step, const Words &record) {
        Slot slot = slotAt(step, writesByColumns);
        builder.when(exists(slot), [&] {
          rows.store(builder, rows.find(builder, firstRow + slot.row),
                     slot.position,
                     {{op.getValue(), values.get(builder, step)},
                      {op.getPosition(), {Format::positionOf(record), 0}}});
        });
      });
}

void Bitonic::emit(KernelBuilder &builder) {
  int64_t slots = int64_t{1} << tileBits;
  Value memory = builder.allocate(slots + (slots >> kBankBits),
                                  ndopt::AddressSpace::Local);
  thread = builder.thread();
  firstRow = builder.workgroup() << (tileBits - levels);
  builder.when(firstRow < rows.count, [&] {
    rows.start(builder);
    lastRow = builder.narrow(min(rows.count - firstRow, slots)) - 1;
    lastPosition = builder.narrow(rows.length) - 1;
    auto own = [&](int64_t step) { return skew(thread * steps) + step; };
    Records records = trade(
        builder, memory, load(builder),
        [&](int64_t step) { return placeAt(step, readsByColumns); }, own);
    for (int64_t step = 0; step < steps; ++step) {
      DeviceInt position = (thread * steps + step) & ((1 << levels) - 1);
      Words key = format.key.of(builder, records[step], position);
      records[step] =
          selectWords(position <= lastPosition, format.join(key, position),
                      Words(format.words, -1));
    }
    records = sortByNetwork(builder, exchange, records, levels);
    store(builder, trade(builder, memory, records, own, [&](int64_t step) {
            return placeAt(step, writesByColumns);
          }));
  });
}

SmallVector<BitonicSchedule, 2> BitonicSchedule::propose(const KernelSite &) {
  return {BitonicSchedule()};
}

bool BitonicSchedule::accepts(const Signature &signature) const {
  return findOwner<OrderOp>(signature) != nullptr;
}

HostInt BitonicSchedule::suits(ImplicitLocOpBuilder &,
                               const Signature &signature,
                               const ndopt::Target &target, const Nest &nest) {
  return nest.reduced.front().size <=
         countSlots(Format(findOwner<OrderOp>(signature)), target);
}

std::unique_ptr<KernelWriter> BitonicSchedule::lower(Launch &launch,
                                                     const Nest &nest) const {
  return std::make_unique<Bitonic>(launch, nest);
}
