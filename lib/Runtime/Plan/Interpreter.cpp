// Follows a function's plan: integer arithmetic on the arguments' addresses,
// sizes and strides, which decides what is allocated and dispatched.

#include "FoldedCall.h"
#include "PendingCall.h"

#include "nd/Runtime/LateError.h"
#include "nd/Support/Box.h"
#include "nd/Support/Nest.h"
#include "nd/Support/Overlap.h"

namespace ndopt::detail {
namespace {

using schema::Opcode;

/// Why a plan is followed.
enum class Purpose : uint8_t {
  Running,
  /// Stops where the plan first turns or reads a value back.
  WarmingUp,
  Counting
};

/// `Call` is given the steps that are not arithmetic. The vectors keep their
/// capacity from one call to the next.
template <class Call = PendingCall>
class Interpreter {
public:
  explicit Interpreter(Purpose purpose = Purpose::Running)
      : call(purpose != Purpose::Running), purpose(purpose) {}
  explicit Interpreter(Call call) : call(std::move(call)) {}

  /// Needs no device. Gives the registers as the plan leaves them.
  std::vector<int64_t> fold(const schema::FunctionT &callee,
                            std::vector<int64_t> initial) {
    function = &callee;
    registers = std::move(initial);
    registers.push_back(0);
    follow(flatten(callee), nullptr);
    return std::move(registers);
  }

  void run(ModuleState &state, size_t index,
           std::span<const Argument> arguments) {
    function = state.module.functions[index].get();
    call.begin(state, *function, arguments);
    turns = 0;
    registers.assign(function->registers.begin(), function->registers.end());
    // Steps without operands name register 0.
    registers.push_back(0);
    bindArguments(state.device, *function, arguments, registers.data());
    follow(state.plans[index], nullptr);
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
      results.push_back(call.takeResult(slots[0], type, operands));
    }
    return results;
  }

  std::vector<Array::Sizes> getResultSizes() const {
    std::vector<Array::Sizes> sizes;
    for (const auto &value : function->results) {
      const int64_t *first = registers.data() + value->first_register + 1;
      sizes.emplace_back(first, first + value->sizes.size());
    }
    return sizes;
  }

  Call call;

private:
  /// Follows a whole plan, or the launcher that `caller` calls.
  void follow(std::span<const Instruction> plan, const schema::StepT *caller) {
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
        result = call.allocate(a, static_cast<AddressSpace>(step.index));
        break;
      case Opcode::Free:
        call.free(a);
        break;
      case Opcode::ConstantAddress:
        result = call.constantAddress(step.index);
        break;
      case Opcode::FaultAddress:
        result = call.addFault(*step.step);
        break;
      case Opcode::SubgroupSize:
        result = call.subgroupSize();
        break;
      case Opcode::ThreadRegisters:
        result = call.threadRegisters();
        break;
      case Opcode::Coalesce:
        coalesceStep(*step.step);
        break;
      case Opcode::Box:
        boxStep(*step.step);
        break;
      case Opcode::Overlap:
        result = overlapStep(*step.step);
        break;
      case Opcode::OverlapsItself:
        result = overlapsItself(footprint(gather(*step.step))) ? 1 : 0;
        break;
      case Opcode::Dispatch:
        call.addDispatch(*step.step, gather(*step.step), r[step.step->bytes],
                         r[step.step->work],
                         (caller ? caller : step.step)->lines);
        if (step.mayStartEarly && !caller)
          call.startEarly();
        break;
      case Opcode::Launcher:
        next += step.index;
        break;
      case Opcode::Call: {
        const Instruction &launcher = plan[step.index];
        scatter(*launcher.step, gather(*step.step));
        follow(plan.subspan(step.index + 1, launcher.index), step.step);
        if (step.mayStartEarly && !caller)
          call.startEarly();
        break;
      }
      case Opcode::ReadBack:
        if (purpose == Purpose::WarmingUp)
          return;
        if (purpose == Purpose::Counting)
          fail(ErrorKind::Value, "the dispatches of @", function->name,
               " depend on its data, so only a call can count them");
        result = call.readBack(a, static_cast<ElementType>(step.index));
        break;
      case Opcode::Repeat:
        if (purpose == Purpose::WarmingUp)
          return;
        call.endTurn();
        allowInterruption();
        next = &step - step.index;
        break;
      }
      if (overflows)
        fail(ErrorKind::Value, "a size, stride, index or integer in @",
             function->name, " overflows 64 bits");
    }
  }

  /// A loop may never wait, so it calls the wait hook now and then.
  void allowInterruption() {
    constexpr uint64_t kTurnsPerLook = 32;
    constexpr double kSecondsPerHook = 0.025;
    if (turns++ % kTurnsPerLook != 0)
      return;
    if (turns != 1) {
      if (now() - lastHook < kSecondsPerHook)
        return;
      waitUntil([] { return true; });
    }
    lastHook = now();
  }

  std::span<int64_t> gather(const schema::StepT &step) {
    operands.resize(step.operands.size());
    std::ranges::transform(step.operands, operands.begin(),
                           [&](uint32_t number) { return registers[number]; });
    return operands;
  }

  void scatter(const schema::StepT &step, std::span<const int64_t> results) {
    for (size_t i = 0; i < results.size(); ++i)
      registers[step.results[i]] = results[i];
  }

  [[noreturn]] void failCheck(const schema::StepT &step) {
    fail(ErrorKind::Value,
         fillMessage(function->messages[step.index], gather(step).subspan(1)));
  }

  void coalesceStep(const schema::StepT &step) {
    coalesce(gather(step), step.index);
    scatter(step, operands);
  }

  void boxStep(const schema::StepT &step) {
    size_t count = gather(step).size();
    operands.resize(count + step.results.size());
    std::span<int64_t> all = operands;
    if (auto shape = BoxShape::of(step.index, count))
      chooseBox(*shape, all.first(count), all.subspan(count));
    scatter(step, all.subspan(count));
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

  Purpose purpose = Purpose::Running;
  uint64_t turns = 0;
  double lastHook = 0;
  const schema::FunctionT *function = nullptr;
  std::vector<int64_t> registers;
  std::vector<int64_t> operands;
};

} // namespace

std::vector<int64_t> FoldedCall::follow(std::vector<int64_t> registers) {
  Interpreter interpreter(std::move(*this));
  registers =
      interpreter.fold(*interpreter.call.function, std::move(registers));
  *this = std::move(interpreter.call);
  return registers;
}

std::vector<Array> launch(ModuleState &module, size_t function,
                          std::span<const Argument> arguments) {
  if (std::atomic<bool> &isWarm = module.isWarm[function]; !isWarm) {
    Interpreter rehearsal(Purpose::WarmingUp);
    rehearsal.run(module, function, arguments);
    rehearsal.call.warmUp();
    isWarm = true;
  }
  // Taken, not borrowed: a kernel source or a wait hook may launch in turn.
  thread_local std::unique_ptr<Interpreter<>> spare;
  std::unique_ptr<Interpreter<>> interpreter =
      spare ? std::move(spare) : std::make_unique<Interpreter<>>();
  PendingCall &call = interpreter->call;
  std::vector<Array> results;
  try {
    interpreter->run(module, function, arguments);
    results = interpreter->takeResults();
    call.commit(results);
  } catch (const Error &error) {
    call.abandon();
    if (call.mayHaveWritten())
      throw LateError(error);
    throw;
  } catch (const std::exception &) {
    call.abandon();
    throw;
  }
  spare = std::move(interpreter);
  return results;
}

int64_t countDispatches(ModuleState &module, size_t function,
                        std::span<const Argument> arguments) {
  Interpreter rehearsal(Purpose::Counting);
  rehearsal.run(module, function, arguments);
  return rehearsal.call.dispatchCount();
}

std::vector<Array::Sizes> foresee(ModuleState &module, size_t function,
                                  std::span<const Argument> arguments) {
  Interpreter rehearsal(Purpose::Counting);
  rehearsal.run(module, function, arguments);
  return rehearsal.getResultSizes();
}

} // namespace ndopt::detail
