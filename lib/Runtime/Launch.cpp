// A launch first follows the whole plan, gathering its dispatches, and only
// then records them; so a check that fails leaves nothing half done.

#include "Geometry.h"
#include "Plan.h"

#include "nd/Support/Nest.h"

namespace ndopt::detail {
namespace {

using schema::Opcode;

/// What the least grid that Vulkan allows can hold.
constexpr int64_t kMaxWorkgroups = int64_t{65535} * 65535 * 65535;

/// Its vectors keep their capacity from one call to the next.
class Launcher {
public:
  std::vector<Array> run(ModuleState &state, size_t index,
                         std::span<const Argument> arguments) {
    gatherDispatches(state, index, arguments);
    std::vector<Array> results = takeResults();
    if (!dispatches.empty()) {
      for (Dispatch &dispatch : dispatches)
        prepare(dispatch);
      record(arguments, results);
    }
    countTemporaries();
    return results;
  }

  /// Gives their number.
  int64_t gatherDispatches(ModuleState &state, size_t index,
                           std::span<const Argument> arguments) {
    module = &state;
    device = &state.device.state();
    function = state.module.functions[index].get();
    registers.assign(function->registers.begin(), function->registers.end());
    // Steps without operands name register 0.
    registers.push_back(0);
    bindArguments(state.device, *function, arguments, registers.data());
    follow(state.plans[index]);
    return std::ssize(dispatches);
  }

  /// Returns the call's memory to the pool.
  void clear() {
    buffers.clear();
    history.clear();
    faults.clear();
    dispatches.clear();
    values.clear();
    touches.clear();
  }

private:
  struct Buffer {
    Lease lease;
    /// Its entry in `history`, unless it has been freed or handed over.
    std::optional<size_t> entry;
  };

  struct Dispatch {
    const schema::StepT *step;
    int64_t workgroups;
    /// In `values`: the specializations, then the parameters.
    size_t firstValue;
    size_t firstTouch;
    /// The last is kept for the parameter buffer.
    size_t touchCount;
    VkPipeline pipeline = VK_NULL_HANDLE;
    size_t pushSlots = 0;
    Lease overflow;
  };

  [[noreturn]] void refusePlan(std::string_view problem) const {
    fail(ErrorKind::Value, "the module is invalid: @", function->name, " ",
         problem);
  }

  void follow(std::span<const Instruction> plan) {
    int64_t *r = registers.data();
    for (const Instruction *next = plan.data(), *end = next + plan.size();
         next < end;) {
      const Instruction &step = *next++;
      int64_t a = r[step.first];
      int64_t b = r[step.second];
      int64_t &result = r[step.result];
      bool overflows = false;
      switch (step.opcode) {
      case Opcode::Copy:
        result = a;
        break;
      case Opcode::Add:
        overflows = __builtin_add_overflow(a, b, &result);
        break;
      case Opcode::Sub:
        overflows = __builtin_sub_overflow(a, b, &result);
        break;
      case Opcode::Mul:
        overflows = __builtin_mul_overflow(a, b, &result);
        break;
      case Opcode::Div:
      case Opcode::Rem:
        if (b == 0)
          fail(ErrorKind::Value, "@", function->name,
               " divides a size or an index by zero");
        overflows = a == INT64_MIN && b == -1;
        if (!overflows)
          result = step.opcode == Opcode::Div ? a / b : a % b;
        break;
      case Opcode::Min:
        result = min(a, b);
        break;
      case Opcode::Max:
        result = max(a, b);
        break;
      case Opcode::And:
        result = a & b;
        break;
      case Opcode::Or:
        result = a | b;
        break;
      case Opcode::Xor:
        result = a ^ b;
        break;
      case Opcode::ShiftLeft:
        result = b >= 0 && b < 64 ? a << b : 0;
        break;
      case Opcode::ShiftRight:
        result = b >= 0 && b < 64
                     ? static_cast<int64_t>(static_cast<uint64_t>(a) >> b)
                     : 0;
        break;
      case Opcode::Equal:
        result = a == b ? 1 : 0;
        break;
      case Opcode::Less:
        result = a < b ? 1 : 0;
        break;
      case Opcode::Select:
        result = a != 0 ? b : r[step.step->operands[2]];
        break;
      case Opcode::SkipUnless:
        next += a != 0 ? 0 : step.index;
        break;
      case Opcode::Check:
        if (a == 0)
          failCheck(*step.step);
        break;
      case Opcode::Allocate:
        result = allocate(a, static_cast<AddressSpace>(step.index));
        break;
      case Opcode::Free:
        free(a);
        break;
      case Opcode::ConstantAddress:
        result = module->constantAddress(step.index);
        break;
      case Opcode::FaultAddress:
        result = addFault(function->messages[step.index]);
        break;
      case Opcode::SubgroupSize:
        result = module->device.info().subgroupSize;
        break;
      case Opcode::Coalesce:
        coalesceStep(*step.step);
        break;
      case Opcode::Overlap:
        result = overlapStep(*step.step);
        break;
      case Opcode::OverlapsItself:
        result = overlapsItself(footprint(gather(*step.step))) ? 1 : 0;
        break;
      case Opcode::Dispatch:
        addDispatch(*step.step);
        break;
      }
      if (overflows)
        fail(ErrorKind::Value, "a size, stride or index in @", function->name,
             " overflows 64 bits");
    }
  }

  std::span<int64_t> gather(const schema::StepT &step) {
    operands.resize(step.operands.size());
    std::ranges::transform(step.operands, operands.begin(),
                           [&](uint32_t number) { return registers[number]; });
    return operands;
  }

  [[noreturn]] void failCheck(const schema::StepT &step) {
    std::string message = function->messages[step.index];
    // From the end, because the location at the front may hold braces too.
    size_t hole = message.size();
    for (size_t i = step.operands.size();
         i-- > 1 && (hole = message.rfind("{}", hole)) != std::string::npos;)
      message.replace(hole, 2, std::to_string(registers[step.operands[i]]));
    fail(ErrorKind::Value, message);
  }

  void coalesceStep(const schema::StepT &step) {
    coalesce(gather(step), step.index);
    for (size_t i = 0; i < operands.size(); ++i)
      registers[step.results[i]] = operands[i];
  }

  static Footprint footprint(std::span<const int64_t> array) {
    size_t rank = array.size() / 2 - 1;
    return {array[0], array[1], array.subspan(2, rank), array.last(rank)};
  }

  int64_t overlapStep(const schema::StepT &step) {
    std::span<int64_t> both = gather(step);
    size_t split = 2 + 2 * size_t{step.index};
    return static_cast<int64_t>(
        overlap(footprint(both.first(split)), footprint(both.subspan(split))));
  }

  /// What the plan frees stays with this call until its dispatches are
  /// recorded, or another thread's work could come between them.
  int64_t allocate(int64_t bytes, AddressSpace space) {
    if (bytes < 0)
      refusePlan("allocates a negative size");
    bool hostVisible = space == AddressSpace::GlobalHost;
    auto buffer = std::ranges::find_if(buffers, [&](const Buffer &freed) {
      const Lease &lease = freed.lease;
      return !freed.entry && lease.hostVisible == hostVisible &&
             lease.bytes >= bytes && lease.bytes / 2 - 256 <= bytes;
    });
    if (buffer == buffers.end())
      buffer =
          buffers.insert(buffer, {device->pool.allocate(bytes, hostVisible)});
    buffer->entry = history.size();
    history.push_back(bytes);
    return buffer->lease.address;
  }

  /// Ends the plan's use of an allocation; gives it and its entry in `history`.
  std::pair<Lease &, size_t> retire(int64_t address) {
    for (Buffer &buffer : buffers) {
      if (buffer.entry && buffer.lease.address == address) {
        size_t entry = *buffer.entry;
        buffer.entry.reset();
        return {buffer.lease, entry};
      }
    }
    refusePlan("frees or returns memory that it does not hold");
  }

  void free(int64_t address) {
    history.push_back(-history[retire(address).second]);
  }

  int64_t addFault(const std::string &message) {
    faults.push_back({device->pool.allocate(sizeof(uint32_t), true), message});
    std::memset(faults.back().word.host(), 0, sizeof(uint32_t));
    return faults.back().word.address;
  }

  void addDispatch(const schema::StepT &step) {
    std::span<int64_t> all = gather(step);
    if (all[0] <= 0)
      return;
    if (all[0] > kMaxWorkgroups)
      fail(ErrorKind::Value, "@", function->name, " needs ", all[0],
           " workgroups; the limit is ", kMaxWorkgroups);
    size_t ranges = 1 + step.specializations + step.parameters;
    size_t firstTouch = touches.size();
    for (size_t i = ranges; i < all.size(); i += 3)
      if (all[i] < all[i + 1])
        touches.push_back({all[i], all[i + 1],
                           all[i + 2] != static_cast<int64_t>(Access::Read)});
    touches.emplace_back();
    dispatches.push_back({&step, all[0], values.size(), firstTouch,
                          touches.size() - firstTouch});
    values.insert(values.end(), all.data() + 1, all.data() + ranges);
  }

  std::vector<Array> takeResults() {
    std::vector<Array> results;
    results.reserve(function->results.size());
    for (const auto &value : function->results) {
      auto type = static_cast<ElementType>(value->element);
      const int64_t *slots = &registers[value->first_register];
      if (value->kind == schema::ValueKind::Scalar) {
        results.push_back(Array::wrap(slots, type, {}).toHost());
        continue;
      }
      operands.assign(slots + 1, slots + 1 + value->sizes.size());
      int64_t bytes = checkedBytes(type, operands);
      auto [lease, entry] = retire(slots[0]);
      if (bytes > std::exchange(history[entry], 0))
        refusePlan("returns more than it allocated");
      results.emplace_back(
          std::make_shared<Storage>(module->device, std::move(lease), bytes),
          type, rowMajor<int64_t>(operands, info(type).bytes));
    }
    return results;
  }

  /// All that may be slow or fail, so that recording is neither.
  void prepare(Dispatch &dispatch) {
    const schema::StepT &step = *dispatch.step;
    Kernel &kernel = module->kernel(step.index);
    const int64_t *first = values.data() + dispatch.firstValue;
    specializations.assign(first, first + step.specializations);
    dispatch.pipeline = device->kernels.pipeline(kernel, specializations);
    dispatch.pushSlots = std::min(step.parameters, kernel.pushSlots);
    if (step.parameters <= kernel.pushSlots)
      return;
    if (kernel.pushSlots == 0)
      refusePlan("passes parameters to a kernel that takes none");
    // In device memory, because every workgroup reads it.
    dispatch.overflow = device->pool.allocate(
        int64_t{8} * (step.parameters - kernel.pushSlots + 1), false);
  }

  void record(std::span<const Argument> arguments,
              std::span<const Array> results) {
    Queue::Recorder recorder(device->queue);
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
      recorder.dispatch(dispatch.pipeline, dispatch.workgroups,
                        parameters.first(dispatch.pushSlots), touched);
    }

    Ticket ticket = recorder.ticket();
    for (size_t i = 0; i < arguments.size(); ++i)
      if (const Array *array = arguments[i].array)
        markUsed(*array, ticket,
                 accessOf(*function->arguments[i]) != Access::Read);
    for (const Array &result : results)
      markUsed(result, ticket, true);
    for (Fault &fault : faults) {
      fault.ticket = ticket;
      device->watch(std::move(fault));
    }
  }

  void countTemporaries() {
    int64_t held = 0;
    int64_t peak = device->temporaryBytes;
    for (int64_t change : history) {
      held += change;
      while (peak < held &&
             !device->temporaryBytes.compare_exchange_weak(peak, held)) {
      }
    }
  }

  ModuleState *module = nullptr;
  DeviceState *device = nullptr;
  const schema::FunctionT *function = nullptr;
  std::vector<int64_t> registers;
  std::vector<int64_t> operands;
  std::vector<uint32_t> specializations;
  std::vector<Buffer> buffers;
  /// Bytes allocated and freed, in order; those of results become 0.
  std::vector<int64_t> history;
  std::vector<Fault> faults;
  std::vector<Dispatch> dispatches;
  std::vector<int64_t> values;
  std::vector<Touch> touches;
};

} // namespace

std::vector<Array> launch(ModuleState &module, size_t function,
                          std::span<const Argument> arguments) {
  // Taken, not borrowed: a kernel source or a wait hook may launch in turn.
  thread_local std::unique_ptr<Launcher> spare;
  std::unique_ptr<Launcher> launcher =
      spare ? std::move(spare) : std::make_unique<Launcher>();
  std::vector<Array> results = launcher->run(module, function, arguments);
  launcher->clear();
  spare = std::move(launcher);
  return results;
}

int64_t countDispatches(ModuleState &module, size_t function,
                        std::span<const Argument> arguments) {
  return Launcher().gatherDispatches(module, function, arguments);
}

} // namespace ndopt::detail
