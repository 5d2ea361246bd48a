#ifndef ND_LIB_RUNTIME_PLAN_PENDINGCALL_H
#define ND_LIB_RUNTIME_PLAN_PENDINGCALL_H

#include "Plan.h"
#include "Runtime/Core/Profiling.h"

namespace ndopt::detail {

/// The memory and dispatches that a plan has asked for. None is recorded until
/// the plan ends, reads a value back, has turned in a loop or may `startEarly`,
/// so a check that fails before then leaves nothing half done.
class PendingCall {
public:
  /// A rehearsal allocates only made-up addresses, and cannot be committed.
  explicit PendingCall(bool isRehearsal) : isRehearsal(isRehearsal) {}

  void begin(ModuleState &state, const schema::FunctionT &callee,
             std::span<const Argument> given) {
    module = &state;
    device = &state.device.state();
    function = &callee;
    arguments = given;
    earlierDispatches = 0;
    hasTurned = isUnsettled = false;
  }

  int64_t constantAddress(uint32_t index) {
    return module->constantAddress(index);
  }
  int64_t subgroupSize() const { return module->device.info().subgroupSize; }
  int64_t threadRegisters() const { return device->gpu->threadRegisters(); }

  /// Gives the address.
  int64_t allocate(int64_t bytes, AddressSpace space);
  void free(int64_t address);
  /// Hands an allocation over to a row-major array.
  Array takeResult(int64_t address, ElementType type,
                   const Array::Sizes &sizes);
  /// Gives the address at which kernels report the step's message.
  int64_t addFault(const schema::StepT &step);
  void addDispatch(const schema::StepT &step, std::span<const int64_t> operands,
                   int64_t bytes, int64_t work, uint32_t lines);
  int64_t dispatchCount() const {
    return earlierDispatches + std::ssize(dispatches);
  }

  /// Lets the device work while the host follows the rest of a long plan.
  void startEarly();
  /// As `Opcode::ReadBack`.
  int64_t readBack(int64_t address, ElementType type);
  /// Follows each turn of a loop, and queues what a few turns have gathered.
  void endTurn();
  /// Whether an argument may have changed, though the plan has not ended.
  bool mayHaveWritten() const;
  /// Follows an error. What is queued stays so, with the faults it may meet.
  void abandon();

  /// Queues the dispatches and returns the call's memory to the pool. The
  /// vectors keep their capacity for the next call.
  void commit(std::span<const Array> results);
  /// Ends a rehearsal by compiling its kernels side by side, while another
  /// thread fills the pool if it needs enough memory for that to pay.
  void warmUp();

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
    int64_t bytes;
    int64_t work;
    /// As in `Step::lines`.
    uint32_t lines;
    const Pipeline *pipeline = nullptr;
    size_t pushSlots = 0;
    Lease overflow;
  };

  [[noreturn]] void refusePlan(std::string_view problem) const;
  /// Of the allocation that the plan holds at `address`.
  Buffer &findBuffer(int64_t address);
  /// Ends the plan's use of an allocation; gives it and its entry in `history`.
  std::pair<Lease &, size_t> retire(int64_t address);
  Lease lease(int64_t bytes, bool hostVisible);
  Kernel &compile(Dispatch &dispatch);
  /// All that may be slow or fail, so that recording is neither.
  void prepare(Dispatch &dispatch);
  ProfileEvent describe(const Dispatch &dispatch,
                        const std::string &caller) const;
  /// Notes the use of the arguments and of `results` too.
  void record(Queue::Recorder &recorder, std::span<const Array> results,
              const std::string &caller);
  /// Queues the dispatches so far, and then whatever `finish` adds.
  template <class Finish>
  void flush(std::span<const Array> results, const Finish &finish);
  /// Hands over the faults of a call that ends early.
  std::shared_ptr<Verdict> trackUnfinished();
  void forgetDispatches();
  void releaseFreed();
  void countTemporaries();

  bool isRehearsal;
  ModuleState *module = nullptr;
  DeviceState *device = nullptr;
  const schema::FunctionT *function = nullptr;
  std::span<const Argument> arguments;
  /// Those that are no longer among `dispatches`.
  int64_t earlierDispatches = 0;
  bool hasTurned = false;
  /// Whether any of them is queued, and not known to be free of faults.
  bool isUnsettled = false;
  std::vector<uint32_t> specializations;
  std::vector<Buffer> buffers;
  /// Bytes allocated and freed, in order; those of results become 0.
  std::vector<int64_t> history;
  std::vector<Fault> faults;
  /// The step that asked for each.
  std::vector<const schema::StepT *> faultSteps;
  std::vector<Dispatch> dispatches;
  std::vector<int64_t> values;
  std::vector<Touch> touches;
  std::vector<Use> uses;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_PLAN_PENDINGCALL_H
