#include "PendingCall.h"

#include "Runtime/Core/Watchdog.h"
#include <deque>
#include <future>
#include <set>

namespace ndopt::detail {

/// What the least grid that any device allows can hold.
constexpr int64_t kMaxWorkgroups = int64_t{65535} * 65535 * 65535;
/// Drivers take about a millisecond to allocate this much.
constexpr int64_t kSlowAllocationBytes = int64_t{64} << 20;
/// Each compilation may take hundreds of megabytes.
constexpr size_t kMostCompilingThreads = 4;
/// A loop's dispatches are queued in runs of this many, so that the device
/// starts early and the host's memory does not grow with the turns.
constexpr size_t kDispatchesPerRun = 64;
/// A call that starts early queues this many, and then twice as many each time.
constexpr int64_t kFirstDispatches = 8;
constexpr size_t kLongHistory = 4096;

void PendingCall::refusePlan(std::string_view problem) const {
  fail(ErrorKind::Value, "the module is invalid: @", function->name, " ",
       problem);
}

Lease PendingCall::lease(int64_t bytes, bool hostVisible) {
  if (!isRehearsal || bytes > module->device.info().memoryBytes)
    return device->pool.allocate(bytes, hostVisible);
  // Aligned, and far from each other and from any real memory.
  int64_t address = (int64_t{1} << 50) + (std::ssize(buffers) << 40);
  return Lease({nullptr, address, bytes, hostVisible});
}

// What the plan frees stays with this call until its dispatches are
// recorded, or another thread's work could come between them.
int64_t PendingCall::allocate(int64_t bytes, AddressSpace space) {
  if (bytes < 0)
    refusePlan("allocates a negative size");
  bool hostVisible = space == AddressSpace::GlobalHost;
  auto buffer = std::ranges::find_if(buffers, [&](const Buffer &freed) {
    const Lease &lease = freed.lease;
    return !freed.entry && lease.hostVisible == hostVisible &&
           lease.bytes >= bytes && lease.bytes / 2 - 256 <= bytes;
  });
  if (buffer == buffers.end())
    buffer = buffers.insert(buffer, {lease(bytes, hostVisible)});
  buffer->entry = history.size();
  history.push_back(bytes);
  return buffer->lease.address;
}

PendingCall::Buffer &PendingCall::findBuffer(int64_t address) {
  for (Buffer &buffer : buffers)
    if (buffer.entry && buffer.lease.address == address)
      return buffer;
  refusePlan("frees, reads or returns memory that it does not hold");
}

std::pair<Lease &, size_t> PendingCall::retire(int64_t address) {
  Buffer &buffer = findBuffer(address);
  return {buffer.lease, std::exchange(buffer.entry, {}).value_or(0)};
}

void PendingCall::free(int64_t address) {
  history.push_back(-history[retire(address).second]);
}

int64_t PendingCall::addFault(const schema::StepT &step) {
  if (hasTurned)
    if (auto known = std::ranges::find(faultSteps, &step);
        known != faultSteps.end())
      return faults[known - faultSteps.begin()].record.address;
  std::string place =
      step.lines != 0 ? function->messages[step.lines - 1] : describeCaller();
  Lease record = device->pool.allocate(Fault::kBytes, true);
  std::memset(record.host(), 0, Fault::kBytes);
  faults.push_back({std::move(record), place + (place.empty() ? "" : ": ") +
                                           function->messages[step.index]});
  faultSteps.push_back(&step);
  return faults.back().record.address;
}

void PendingCall::addDispatch(const schema::StepT &step,
                              std::span<const int64_t> operands, int64_t bytes,
                              int64_t work, uint32_t lines) {
  if (operands[0] <= 0)
    return;
  if (operands[0] > kMaxWorkgroups)
    fail(ErrorKind::Value, "@", function->name, " needs ", operands[0],
         " workgroups; the limit is ", kMaxWorkgroups);
  size_t ranges = 1 + step.specializations + step.parameters;
  size_t firstTouch = touches.size();
  for (size_t i = ranges; i < operands.size(); i += 3)
    if (operands[i] < operands[i + 1])
      touches.push_back(
          {operands[i], operands[i + 1],
           operands[i + 2] != static_cast<int64_t>(Access::Read)});
  if (step.work == 0)
    work = guessWork(std::span(touches).subspan(firstTouch));
  touches.emplace_back();
  dispatches.push_back({&step, operands[0], values.size(), firstTouch,
                        touches.size() - firstTouch, bytes,
                        std::clamp<int64_t>(work, 0, kMostWork), lines});
  values.insert(values.end(), operands.data() + 1, operands.data() + ranges);
}

void PendingCall::startEarly() {
  if (!isRehearsal &&
      std::ssize(dispatches) >= earlierDispatches + kFirstDispatches)
    flush({}, [](Queue::Recorder &) {});
}

Array PendingCall::takeResult(int64_t address, ElementType type,
                              const Array::Sizes &sizes) {
  int64_t bytes = checkedBytes(type, sizes);
  auto [lease, entry] = retire(address);
  if (bytes > std::exchange(history[entry], 0))
    refusePlan("returns more than it allocated");
  return {std::make_shared<Storage>(module->device, std::move(lease), bytes),
          type, rowMajor<int64_t>(sizes, info(type).bytes)};
}

Kernel &PendingCall::compile(Dispatch &dispatch) {
  const schema::StepT &step = *dispatch.step;
  Kernel &kernel = module->kernel(step.index);
  const int64_t *first = values.data() + dispatch.firstValue;
  specializations.assign(first, first + step.specializations);
  dispatch.pipeline = &device->kernels.pipeline(
      kernel, specializations,
      countParts(device->gpu->info().kind, dispatch.workgroups, dispatch.work) >
          1);
  return kernel;
}

void PendingCall::warmUp() {
  int64_t bytes = 0;
  for (const Buffer &buffer : buffers)
    bytes += buffer.lease.bytes;
  // If any of these fails, so will the call itself, and say why.
  std::future<void> filled;
  if (bytes >= kSlowAllocationBytes)
    filled = std::async([&] {
      std::vector<Lease> held;
      for (const Buffer &buffer : buffers)
        if (!buffer.lease.hostVisible)
          held.push_back(device->pool.tryAllocate(buffer.lease.bytes));
    });

  // Only this thread may lower kernels, but any may hand them to the driver.
  std::set<std::pair<Kernel *, std::vector<uint32_t>>> seen;
  std::deque<std::future<void>> compiling;
  for (Dispatch &dispatch : dispatches) {
    Kernel &kernel = module->kernel(dispatch.step->index);
    const int64_t *first = values.data() + dispatch.firstValue;
    specializations.assign(first, first + dispatch.step->specializations);
    if (!seen.emplace(&kernel, specializations).second)
      continue;
    auto work = [&, constants = specializations,
                 inParts = countParts(device->gpu->info().kind,
                                      dispatch.workgroups, dispatch.work) > 1] {
      device->kernels.pipeline(kernel, constants, inParts);
    };
    if (compiling.size() == kMostCompilingThreads)
      compiling.pop_front();
    if (&dispatch == &dispatches.back())
      work();
    else
      compiling.push_back(std::async(work));
  }
}

void PendingCall::prepare(Dispatch &dispatch) {
  const schema::StepT &step = *dispatch.step;
  const Kernel &kernel = compile(dispatch);
  dispatch.pushSlots = std::min(step.parameters, kernel.pushSlots);
  if (step.parameters <= kernel.pushSlots)
    return;
  if (kernel.pushSlots == 0)
    refusePlan("passes parameters to a kernel that takes none");
  // In device memory, because every workgroup reads it.
  dispatch.overflow = device->pool.allocate(
      int64_t{8} * (step.parameters - kernel.pushSlots + 1), false);
}

ProfileEvent PendingCall::describe(const Dispatch &dispatch,
                                   const std::string &caller) const {
  const schema::StepT &step = *dispatch.step;
  ProfileEvent event{ProfileEvent::Kind::Kernel,
                     module->module.kernels[step.index]->name, function->name};
  event.note += module->kernel(step.index).note;
  std::istringstream lines(
      dispatch.lines != 0 ? function->messages[dispatch.lines - 1] : caller);
  for (std::string line; std::getline(lines, line);)
    event.lines.push_back(line);
  // Operands that overlap, as a stencil's do, are fetched once.
  Hazards spanned;
  spanned.add(
      std::span(touches).subspan(dispatch.firstTouch, dispatch.touchCount - 1));
  event.bytes = step.bytes != 0 ? std::min(dispatch.bytes, spanned.bytes())
                                : spanned.bytes();
  event.start = now();
  return event;
}

void PendingCall::record(Queue::Recorder &recorder,
                         std::span<const Array> results,
                         const std::string &caller) {
  bool isProfiled = isProfiling();
  for (const Dispatch &dispatch : dispatches) {
    std::span<int64_t> parameters = std::span(values).subspan(
        dispatch.firstValue + dispatch.step->specializations,
        dispatch.step->parameters);
    std::span<Touch> touched =
        std::span(touches).subspan(dispatch.firstTouch, dispatch.touchCount);
    if (const Lease &overflow = dispatch.overflow; overflow.block) {
      recorder.update(*overflow.block, overflow.address,
                      parameters.subspan(dispatch.pushSlots - 1));
      parameters[dispatch.pushSlots - 1] = overflow.address;
      touched.back() = {overflow.address, overflow.address + overflow.bytes,
                        false};
    } else {
      touched = touched.first(touched.size() - 1);
    }
    Stopwatch stopwatch = isProfiled ? recorder.startStopwatch() : Stopwatch();
    recorder.dispatch(*dispatch.pipeline, dispatch.workgroups,
                      parameters.first(dispatch.pushSlots), touched,
                      dispatch.work);
    if (isProfiled) {
      recorder.stop(stopwatch);
      profileKernel(describe(dispatch, caller), module->device, stopwatch);
    }
  }

  uses.clear();
  for (size_t i = 0; i < arguments.size(); ++i)
    if (const Array *array = arguments[i].array)
      uses.push_back({array, accessOf(*function->arguments[i])});
  for (const Array &result : results)
    uses.push_back({&result, Access::DiscardWrite});
  for (auto [array, access] : uses)
    markUsed(*array, recorder.ticket(), access != Access::Read);
}

template <class Finish>
void PendingCall::flush(std::span<const Array> results, const Finish &finish) {
  for (Dispatch &dispatch : dispatches)
    prepare(dispatch);
  {
    std::string caller = isProfiling() ? describeCaller() : "";
    Queue::Recorder recorder(device->queue);
    record(recorder, results, caller);
    isUnsettled = true;
    finish(recorder);
  }
  forgetDispatches();
}

void PendingCall::forgetDispatches() {
  earlierDispatches += std::ssize(dispatches);
  dispatches.clear();
  values.clear();
  touches.clear();
}

void PendingCall::releaseFreed() {
  std::erase_if(buffers, [](const Buffer &buffer) { return !buffer.entry; });
}

static int64_t loadInteger(ElementType type, const std::byte *memory) {
  const ElementInfo &element = info(type);
  uint64_t bits = 0;
  std::memcpy(&bits, memory, element.bytes);
  if (element.kind == ElementKind::Bool)
    return bits != 0 ? 1 : 0;
  if (element.kind == ElementKind::Unsigned && bits > INT64_MAX)
    fail(ErrorKind::Value, bits, " is too large for a size or an index");
  int spare = element.kind == ElementKind::Signed ? 64 - 8 * element.bytes : 0;
  return static_cast<int64_t>(bits << spare) >> spare;
}

int64_t PendingCall::readBack(int64_t address, ElementType type) {
  const Lease &source = findBuffer(address).lease;
  for (size_t i = 0; i < arguments.size(); ++i)
    if (const Array *array = arguments[i].array;
        array && !discardsContents(accessOf(*function->arguments[i])))
      device->faults.requireSound(*array);

  int64_t bytes = info(type).bytes;
  Lease staging = source.host() ? Lease() : device->pool.allocate(bytes, true);
  Ticket ticket = 0;
  flush({}, [&](Queue::Recorder &recorder) {
    ticket = recorder.ticket();
    if (!staging.block)
      return;
    Region region{source.address - source.block->address,
                  staging.address - staging.block->address, bytes};
    recorder.copy(*source.block, *staging.block, {&region, 1});
  });
  device->wait(ticket);
  if (std::ranges::any_of(faults, &Fault::isSet))
    device->faults.requireSound(*trackUnfinished());
  isUnsettled = false;
  device->bytesDownloaded += bytes;
  int64_t value =
      loadInteger(type, staging.block ? staging.host() : source.host());
  releaseFreed();
  return value;
}

void PendingCall::endTurn() {
  hasTurned = true;
  if (dispatches.size() >= kDispatchesPerRun) {
    if (isRehearsal) {
      forgetDispatches();
    } else {
      flush({}, [](Queue::Recorder &) {});
      releaseFreed();
    }
  }
  if (history.size() < kLongHistory + buffers.size())
    return;
  if (!isRehearsal)
    countTemporaries();
  std::vector<int64_t> held;
  for (Buffer &buffer : buffers)
    if (buffer.entry)
      held.push_back(history[std::exchange(*buffer.entry, held.size())]);
  history = std::move(held);
}

bool PendingCall::mayHaveWritten() const {
  return earlierDispatches != 0 && writesArguments(*function);
}

std::shared_ptr<Verdict> PendingCall::trackUnfinished() {
  isUnsettled = false;
  // What was to be discarded may still be there.
  for (Use &use : uses)
    if (use.access != Access::Read)
      use.access = Access::ReadWrite;
  Queue::Recorder recorder(device->queue);
  return device->faults.track(recorder.ticket(), uses,
                              std::exchange(faults, {}));
}

void PendingCall::abandon() {
  if (isUnsettled && mayHaveWritten())
    trackUnfinished();
}

void PendingCall::countTemporaries() {
  int64_t held = 0;
  int64_t peak = device->temporaryBytes;
  for (int64_t change : history) {
    held += change;
    while (peak < held &&
           !device->temporaryBytes.compare_exchange_weak(peak, held)) {
    }
  }
}

void PendingCall::commit(std::span<const Array> results) {
  if (!dispatches.empty() || isUnsettled) {
    flush(results, [&](Queue::Recorder &recorder) {
      device->faults.track(recorder.ticket(), uses, std::exchange(faults, {}));
    });
  } else if (earlierDispatches != 0) {
    // The last read-back found all of the work sound.
    for (auto [array, access] : uses)
      if (discardsContents(access))
        device->faults.forget(*array);
  }
  countTemporaries();
  buffers.clear();
  history.clear();
  faults.clear();
  faultSteps.clear();
}

} // namespace ndopt::detail
