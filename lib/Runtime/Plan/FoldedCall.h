#ifndef ND_LIB_RUNTIME_PLAN_FOLDEDCALL_H
#define ND_LIB_RUNTIME_PLAN_FOLDEDCALL_H

#include "nd/Runtime/Folding.h"
#include "nd/Support/Access.h"

#include <map>

namespace ndopt::detail {

/// Stands in for a `PendingCall`, and only takes notes. Its addresses are made
/// up, and differ from one `trial` to the next, so that comparing two trials
/// shows which parameters are addresses, and of what.
class FoldedCall {
public:
  FoldedCall(const schema::ModuleT &module, const schema::FunctionT &function,
             int64_t subgroupSize, int64_t trial)
      : module(&module), function(&function), threads(subgroupSize),
        trial(trial) {}

  /// Every parameter of the result is a plain number.
  FoldedPlan run();
  /// What a parameter is, given its values in trials 0 and 1.
  FoldedPlan::Parameter identify(int64_t first, int64_t second) const;

  // What the interpreter calls.

  int64_t constantAddress(uint32_t index);
  int64_t subgroupSize() const { return threads; }
  /// The fewest that any known device has.
  static int64_t threadRegisters() { return 64; }
  int64_t allocate(int64_t bytes, AddressSpace space);
  void free(int64_t address);
  int64_t addFault(const schema::StepT &step);
  void addDispatch(const schema::StepT &step, std::span<const int64_t> operands,
                   int64_t bytes, int64_t work, uint32_t lines);
  [[noreturn]] static int64_t readBack(int64_t address, ElementType type);
  void endTurn();
  static void startEarly() {}

private:
  /// Defined with the interpreter. Takes the registers, and gives them back.
  std::vector<int64_t> follow(std::vector<int64_t> registers);
  void bindArgument(uint32_t position, int64_t *slots);
  int64_t addBuffer(const FoldedPlan::Buffer &buffer);
  /// Makes one only if there is none of that kind and index.
  int64_t shareBuffer(const FoldedPlan::Buffer &buffer);
  size_t findBuffer(int64_t address) const;

  const schema::ModuleT *module;
  const schema::FunctionT *function;
  int64_t threads;
  int64_t trial;
  FoldedPlan plan;
  int64_t turns = 0;
  /// Temporaries that can be used again, by their size.
  std::multimap<int64_t, size_t> freed;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_PLAN_FOLDEDCALL_H
