#ifndef ND_PYTHON_DEFERRAL_RECORD_H
#define ND_PYTHON_DEFERRAL_RECORD_H

#include "Call.h"
#include "Step.h"

#include <thread>

namespace ndopt::python::deferral {

/// The operations that one thread has deferred on one device, in their order.
/// Any thread may run them. Meanwhile it may release the interpreter's lock, so
/// others wait who need the record.
class Record : public llvm::RefCountedBase<Record> {
public:
  explicit Record(Device device);
  Record(const Record &) = delete;
  Record &operator=(const Record &) = delete;

  bool belongsTo(std::thread::id thread, const Device &other) const {
    return owner == thread && device == other;
  }
  bool isEmpty() const { return steps.empty(); }
  bool isFull() const;
  bool isRunning() const { return runner != std::thread::id(); }
  bool isRunningHere() const { return runner == std::this_thread::get_id(); }

  /// Whether some step must come before such a use of the array.
  bool precedes(const Array &array, bool writes) const;
  /// Whether it alone keeps more memory than it may.
  bool isHoarding() const;
  /// Whether it should run before a call with these arguments is added.
  bool endsBefore(std::span<const Argument> arguments) const;

  /// Keeps the interpreter's lock until the step is in place.
  void append(const DeferrableRef &operation, const Call &call,
              std::span<const Argument> arguments, const Forecast &forecast,
              bool isLarge, std::string &&line,
              llvm::SmallVectorImpl<nb::object> &results);

  /// Returns once no other thread is running it.
  void await() const;
  /// Queues every step. After an error, those that have not run remain.
  void run();
  /// Likewise, but only enough of them that a full record has room.
  void runFront();

private:
  bool holdsLittle() const;
  Operand takeOperand(const Array &array, bool writes);
  BufferRef takePlaceholder(ElementType type, const Array::Sizes &sizes);
  template <class Count>
  void runFirst(const Count &count);
  void takeStock();

  const Device device;
  const std::thread::id owner = std::this_thread::get_id();
  /// The most bytes that it may ever be the only one to hold.
  const int64_t mostHoarded;
  std::thread::id runner;
  /// Outlives the steps, whose buffers erase themselves from it.
  Buffers buffers;
  std::vector<Step> steps;
  int weight = 0;
  bool hasRoot = false;
  /// Of the buffers that have memory.
  int64_t storedBytes = 0;
};

} // namespace ndopt::python::deferral

#endif // ND_PYTHON_DEFERRAL_RECORD_H
