#include "Record.h"

#include "Batch.h"
#include "Cuts.h"
#include "Tuning.h"
#include "nd/Runtime/Placeholder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

namespace ndopt::python::deferral {

static int weigh(const Step &step) {
  if (step.operation->hasRoot)
    return kRootWeight;
  return step.isLarge ? kLargeWeight : 1;
}

Record::Record(Device device)
    : device(std::move(device)),
      mostHoarded(findCapacity(this->device) / kPartsOfCapacity) {}

bool Record::isFull() const { return weight >= kFullWeight; }

bool Record::precedes(const Array &array, bool writes) const {
  const Buffer *buffer = buffers.byStorage.lookup(&array.storage());
  return buffer && (writes || buffer->isWritten);
}

bool Record::holdsLittle() const {
  return storedBytes <= min(kSpareBytes, mostHoarded);
}

bool Record::isHoarding() const {
  if (holdsLittle())
    return false;
  int64_t total = 0;
  int64_t largest = 0;
  for (const Buffer *buffer : buffers.used) {
    if (buffer->isPlaceholder || buffer->hasViews())
      continue;
    total += buffer->bytes;
    largest = max(largest, buffer->bytes);
  }
  return total > min(2 * largest + kSpareBytes, mostHoarded);
}

bool Record::endsBefore(std::span<const Argument> arguments) const {
  if (!hasRoot && holdsLittle())
    return false;
  bool addsMemory = false;
  bool followsRoot = false;
  for (const Argument &argument : arguments) {
    if (!argument.array)
      continue;
    const Buffer *buffer = buffers.byStorage.lookup(&argument.array->storage());
    addsMemory |= !buffer;
    followsRoot |= buffer && buffer->followsRoot;
  }
  // A root runs as soon as other work begins. In each turn of a loop, the same
  // arrays then have views, so it is fused alike and gives the same bits.
  return (hasRoot && !followsRoot) || (addsMemory && isHoarding());
}

static bool isSameView(const Array &a, const Array &b) {
  return a.type() == b.type() && a.isMutable() == b.isMutable() &&
         a.layout().offset == b.layout().offset &&
         areEqual(a.sizes(), b.sizes()) && areEqual(a.strides(), b.strides());
}

Operand Record::takeOperand(const Array &array, bool writes) {
  Operand operand{buffers.byStorage.lookup(&array.storage())};
  int64_t bytes = countStorageBytes(array);
  operand.isWritten = writes;
  operand.isSlice = array.count() * info(array.type()).bytes < bytes;
  if (!operand.buffer) {
    operand.buffer = llvm::makeIntrusiveRefCnt<Buffer>(buffers, array);
    storedBytes += bytes;
  } else if (const Buffer &buffer = *operand.buffer;
             !isSameView(array, buffer.array)) {
    operand.view = std::make_unique<View>(
        View{array.type(), array.layout(), array.isMutable()});
    // Slices of slices would be computed again for each of their uses.
    if (buffer.isPlaceholder && !(operand.isSlice && buffer.followsSlice))
      operand.view->route = Route::find(buffer.array, array);
  }
  operand.buffer->isWritten |= writes;
  return operand;
}

BufferRef Record::takePlaceholder(ElementType type, const Array::Sizes &sizes) {
  if (!buffers.spares.empty()) {
    std::unique_ptr<Buffer> spare = std::move(buffers.spares.back());
    buffers.spares.pop_back();
    if (spare->array.type() == type && areEqual(spare->array.sizes(), sizes))
      return spare;
  }
  return llvm::makeIntrusiveRefCnt<Buffer>(
      buffers, makePlaceholder(device, type, sizes));
}

void Record::append(const DeferrableRef &operation, const Call &call,
                    std::span<const Argument> arguments,
                    const Forecast &forecast, bool isLarge, std::string &&line,
                    llvm::SmallVectorImpl<nb::object> &results) {
  Step &step = steps.emplace_back();
  llvm::scope_exit undo([&] { steps.pop_back(); });
  step.operation = operation;
  step.isLarge = isLarge;
  if (!line.empty())
    step.line = std::move(line);
  bool followsRoot = operation->hasRoot;
  bool followsSlice = false;
  for (auto [argument, writes] : llvm::zip(arguments, operation->writes)) {
    if (!argument.array) {
      step.scalars.push_back(argument.scalar);
      continue;
    }
    const Operand &operand =
        step.operands.emplace_back(takeOperand(*argument.array, writes));
    followsRoot |= operand.buffer->followsRoot;
    followsSlice |= operand.isSlice || operand.buffer->followsSlice;
  }
  for (const Operand &operand : step.operands)
    operand.buffer->followsRoot |= operand.isWritten && followsRoot;
  for (const Leaf &leaf : call.leaves)
    if (!leaf.array)
      step.numbers.push_back(leaf.object);

  for (const auto &[type, sizes] : forecast.results) {
    Buffer &buffer = *step.results.emplace_back(takePlaceholder(type, sizes));
    buffer.isPlaceholder = buffer.isWritten = true;
    buffer.followsRoot = followsRoot;
    buffer.followsSlice = followsSlice;
  }
  llvm::SmallVector<Array, 1> arrays;
  for (const BufferRef &result : step.results)
    arrays.push_back(result->array);
  undo.release();
  weight += weigh(step);
  hasRoot |= operation->hasRoot;
  // Making an object can start the collector, and so run any Python code.
  for (Array &array : arrays)
    results.push_back(toPython(std::move(array)));
}

void Record::await() const {
  if (isRunningHere())
    fail(ErrorKind::Runtime,
         "a finalizer or a signal handler used an array while its deferred "
         "work was being queued");
  while (isRunning()) {
    // In a forked child, the thread that was running it does not exist.
    requireUsable(device);
    waitWithoutGil(
        [] { std::this_thread::sleep_for(std::chrono::microseconds(50)); });
  }
}

void Record::takeStock() {
  std::erase_if(steps, [](const Step &step) { return !step.operation; });
  weight = 0;
  hasRoot = false;
  for (const Step &step : steps) {
    weight += weigh(step);
    hasRoot |= step.operation->hasRoot;
  }
  storedBytes = 0;
  for (Buffer *buffer : buffers.used) {
    if (buffer->isPlaceholder)
      continue;
    storedBytes += buffer->bytes;
    buffer->followsSlice = false;
  }
}

template <class Count>
void Record::runFirst(const Count &count) {
  await();
  runner = std::this_thread::get_id();
  llvm::scope_exit finish([&] {
    takeStock();
    runner = {};
  });
  size_t recorded = steps.size();
  dropUnwanted(steps, buffers);
  if (steps.size() != recorded)
    takeStock();
  runSteps(steps, count());
}

void Record::run() {
  runFirst([&] { return steps.size(); });
}

void Record::runFront() {
  runFirst([&] { return isFull() ? chooseCut(steps) : 0; });
}

} // namespace ndopt::python::deferral
