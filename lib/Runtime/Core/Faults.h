// Only a running kernel can see some errors, such as an index out of bounds.
// Whatever its call writes is suspect until it has run, and so is whatever is
// computed from that. Reading suspect elements waits for the verdict.

#ifndef ND_LIB_RUNTIME_CORE_FAULTS_H
#define ND_LIB_RUNTIME_CORE_FAULTS_H

#include "Pool.h"

#include "nd/Runtime/Array.h"

namespace ndopt::detail {

/// Memory in which a kernel reports `message`: see `Opcode::FaultAddress`.
struct Fault {
  static constexpr size_t kMaxValues = 3;
  static constexpr size_t kBytes = 8 * (1 + kMaxValues);

  /// Only once the kernels that could set it have finished.
  bool isSet() const;

  Lease record;
  std::string message;
};

/// Whether one piece of work, or any that it depends on, met a fault.
struct Verdict;

/// The elements of one allocation that wait for a verdict, or have a bad one.
struct Suspects {
  struct Entry {
    Layout<int64_t> layout;
    int64_t elementBytes;
    std::shared_ptr<Verdict> verdict;
  };

  /// Guarded by the device's `Faults`; `any` spares most arrays its lock.
  std::vector<Entry> entries;
  std::atomic<bool> any = false;
};

/// How a piece of work uses an array on the device.
struct Use {
  const Array *array;
  Access access;
};

class Faults {
public:
  explicit Faults(Queue &queue) : queue(queue) {}
  ~Faults();

  /// Notes work that a `Recorder`, still alive, has added. Gives its verdict,
  /// or null if it cannot depend on a fault.
  std::shared_ptr<Verdict> track(Ticket ticket, std::span<const Use> uses,
                                 std::vector<Fault> faults = {});
  /// Waits for the verdict, and throws if it is bad.
  void requireSound(const Verdict &verdict);
  /// Throws if the elements depend on a fault; waits if that is not known yet.
  void requireSound(const Array &array);
  /// Waits likewise, but throws nothing.
  bool isSound(const Array &array);
  /// For an array whose every element is about to be replaced.
  void forget(const Array &array);
  /// Throws the first fault in this thread's finished work that has not been
  /// thrown yet, and drops the others.
  void throwUnreported();

private:
  using Verdicts = std::vector<std::shared_ptr<Verdict>>;

  void settle(Ticket completed);
  Verdicts findVerdicts(const Array &array);
  std::shared_ptr<Verdict> combine(Ticket ticket, Verdicts causes,
                                   std::vector<Fault> faults = {});
  void suspect(const Array &array, Ticket ticket,
               std::shared_ptr<Verdict> verdict);

  Queue &queue;
  std::mutex mutex;
  /// In the order of their tickets.
  std::deque<std::shared_ptr<Verdict>> pending;
  Verdicts unreported;
};

/// Replaces the last `{}`s of a plan's message by `values`.
std::string fillMessage(std::string message, std::span<const int64_t> values,
                        bool isFirstUnsigned = false);

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_FAULTS_H
