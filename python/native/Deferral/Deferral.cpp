// Keeps the records of all threads in order with each other, and with all work
// that runs at once. No two records use the same memory, except to read it.

#include "Deferral.h"

#include "Batch.h"
#include "Record.h"
#include "Tuning.h"
#include "nd/Runtime/Placeholder.h"
#include "nd/Runtime/Profile.h"

#include "llvm/ADT/STLExtras.h"

namespace ndopt::python::deferral {
namespace {

using RecordRef = llvm::IntrusiveRefCntPtr<Record>;

struct Loan {
  const detail::Storage *storage;
  std::weak_ptr<void> token;
};

struct State {
  bool isOn = false;
  /// An operation is large if an operand or a result has this many elements.
  int64_t largeElements = 0;
  /// The oldest first. Other threads may change it whenever one runs.
  std::vector<RecordRef> records;
  std::vector<Loan> loans;
};

/// Never destroyed, because it holds Python's objects.
State &state = *new State;

template <class Test>
RecordRef findRecord(const Test &test) {
  for (const RecordRef &record : state.records)
    if (!record->isEmpty() && test(*record))
      return record;
  return nullptr;
}

/// Another thread may go on recording, so each record runs only once.
template <class Test>
void runEach(const Test &test) {
  llvm::SmallVector<RecordRef, 2> found;
  for (const RecordRef &record : state.records)
    if (!record->isEmpty() && test(*record))
      found.push_back(record);
  for (const RecordRef &record : found)
    record->run();
}

RecordRef getOwnRecord(const Device &device) {
  std::thread::id thread = std::this_thread::get_id();
  for (const RecordRef &record : state.records)
    if (record->belongsTo(thread, device))
      return record;
  std::erase_if(state.records, [](const RecordRef &record) {
    return record->isEmpty() && record.useCount() == 1;
  });
  RecordRef own =
      state.records.emplace_back(llvm::makeIntrusiveRefCnt<Record>(device));
  if (state.records.size() > kMostRecords)
    if (RecordRef oldest = findRecord(std::not_fn(&Record::isRunning)))
      oldest->run();
  return own;
}

bool isLent(const Array &array) {
  return llvm::any_of(state.loans, [&](const Loan &loan) {
    return loan.storage == &array.storage() && !loan.token.expired();
  });
}

/// Otherwise the call runs at once, so that its own line raises `MemoryError`.
bool fitsInMemory(const Device &device, int64_t bytes) {
  return bytes < kLeastCheckedBytes ||
         bytes <= findCapacity(device) - device.statistics().bytesInUse;
}

/// Returns with nothing in the way of appending the call to `own`.
void clearTheWay(Record &own, const Deferrable &operation,
                 std::span<const Argument> arguments) {
  auto comesFirst = [&](const Record &other) {
    if (&other == &own)
      return false;
    for (auto [argument, writes] : llvm::zip(arguments, operation.writes))
      if (argument.array && other.precedes(*argument.array, writes))
        return true;
    return false;
  };
  // Each of these may let other threads run.
  while (true) {
    if (own.isRunning())
      own.await();
    else if (RecordRef other = findRecord(comesFirst))
      other->run();
    else if (own.endsBefore(arguments))
      own.run();
    else if (own.isFull())
      own.runFront();
    else
      return;
  }
}

} // namespace

bool tryRecord(const DeferrableRef &operation, const Call &call,
               std::span<const Argument> arguments,
               llvm::SmallVectorImpl<nb::object> &results) {
  if (!state.isOn)
    return false;
  const Device &device = operation->device;
  requireUsable(device);
  for (const Argument &argument : arguments)
    if (const Array *array = argument.array;
        array && (!isUsableInPlace(*array, device) || array->count() == 0 ||
                  isLent(*array)))
      return false;
  ForecastRef forecast = operation->foresee(arguments);
  bool isLarge = forecast->elements >= state.largeElements;
  // Small steps are fused only once they have run often, which must not show.
  if ((operation->hasRoot && !isLarge) ||
      !fitsInMemory(device, forecast->resultBytes))
    return false;
  RecordRef own = getOwnRecord(device);
  if (own->isRunningHere())
    return false;
  std::string line = isProfiling() ? describeCaller() : std::string();
  clearTheWay(*own, *operation, arguments);
  own->append(operation, call, arguments, *forecast, isLarge, std::move(line),
              results);
  return true;
}

void catchUp(const Array &array, Access access) {
  runEach([&](const Record &record) {
    return record.precedes(array, access != Access::Read);
  });
}

void catchUp(const Function &function, std::span<const Argument> arguments) {
  runEach([&](const Record &record) {
    for (auto [position, argument] : llvm::enumerate(arguments))
      if (argument.array &&
          record.precedes(*argument.array, writesArgument(function, position)))
        return true;
    return !record.isRunning() && record.isHoarding();
  });
}

void makeRoom() {
  runEach([](const Record &record) {
    return !record.isRunning() && record.isHoarding();
  });
}

std::shared_ptr<void> noteLoan(const Array &array) {
  std::erase_if(state.loans,
                [](const Loan &old) { return old.token.expired(); });
  auto token = std::make_shared<char>();
  state.loans.push_back({&array.storage(), token});
  return token;
}

} // namespace ndopt::python::deferral

void ndopt::python::bindDeferral(nb::module_ &module) {
  using namespace deferral;
  module.def("configure_deferral",
             [](bool isOn, int64_t largeElements, nb::object fuse) {
               state.isOn = isOn;
               state.largeElements = largeElements;
               fuseSteps = fuse.release();
             });
  module.def("evaluate", [](nb::handle tree) {
    mapTree(tree, [](nb::handle item) {
      if (nb::isinstance<Array>(item) && nb::inst_ready(item))
        catchUp(*nb::inst_ptr<Array>(item), Access::Read);
      return nb::none();
    });
  });
  module.def("evaluate_all", [] {
    runEach([](const Record &record) { return !record.isRunningHere(); });
  });
}
