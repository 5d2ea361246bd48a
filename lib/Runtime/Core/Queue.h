#ifndef ND_LIB_RUNTIME_CORE_QUEUE_H
#define ND_LIB_RUNTIME_CORE_QUEUE_H

#include "Backend.h"
#include "Hazards.h"
#include "Loans.h"
#include "Process.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

namespace ndopt::detail {

/// How far the host may run ahead of the device.
inline constexpr Ticket kMaxBatchesAhead = 32;

/// An interval, and the batch that ends it.
struct Stopwatch {
  /// Null on a device without a clock.
  std::shared_ptr<Interval> interval;
  Ticket ticket = 0;
};

/// Gathers commands into batches, because a submission costs many times what a
/// dispatch does. A batch is submitted when it is waited for, when it is heavy
/// and the device is short of work, or else, moments later, by a thread.
class Queue {
public:
  Queue(Gpu &gpu, uint32_t index);
  ~Queue();

  /// Adds commands to one batch, with barriers where they conflict. It holds
  /// the queue's lock, so nothing may wait or allocate while it lives.
  class Recorder {
  public:
    /// Waits first if the device is far behind.
    explicit Recorder(Queue &queue);
    Recorder(const Recorder &) = delete;
    Recorder &operator=(const Recorder &) = delete;
    ~Recorder();

    Ticket ticket() const { return queue.newest(); }
    /// If `countParts` cuts up so much `work`, `pipeline` must allow for that.
    void dispatch(const Pipeline &pipeline, int64_t workgroups,
                  std::span<const int64_t> parameters,
                  std::span<const Touch> touches, int64_t work = 0);
    void copy(const Block &from, const Block &to,
              std::span<const Region> regions);
    void copyImage(const Image &image, const Block &block, int64_t address,
                   int64_t bytes, bool toImage);
    /// At most 64 KiB.
    void update(const Block &block, int64_t address,
                std::span<const int64_t> words);
    /// Another API may use the memory once this batch has completed.
    void lend(const Block &block, int64_t address, int64_t bytes) {
      queue.loans.begin(block, address, bytes);
    }
    /// Each waits, on the device, for all earlier commands.
    Stopwatch startStopwatch();
    void stop(Stopwatch &stopwatch);

  private:
    void order(std::span<const Touch> touches);

    Queue &queue;
    std::unique_lock<std::mutex> lock;
  };

  /// Of the batch that holds the latest command.
  Ticket newest() const { return opened; }
  /// As last seen; `poll` asks the device.
  Ticket completed() const { return finished; }
  Ticket poll();
  /// Submits the open batch, if there is one.
  void flush();
  void wait(Ticket ticket);
  /// Bypasses the wait hook, for work that must not be abandoned.
  void finish();
  /// Ends the submitting thread, and waits for what was submitted.
  void stop();

  /// Undoes one `Recorder::lend`, once the other API has finished. Never waits.
  void endLoan(int64_t address);

  /// Waits until it has been stopped.
  Interval::Reading read(const Stopwatch &stopwatch);
  Timing time(const std::function<void()> &enqueue);
  void addTo(Statistics &statistics);

private:
  struct Batch {
    std::unique_ptr<Commands> commands;
    Ticket ticket = 0;
    int count = 0;
    int64_t bytes = 0;
  };

  void open();
  /// Gives up after a moment.
  bool reach(Ticket ticket);
  /// Likewise, without sleeping.
  bool spinUntil(Ticket ticket);
  void submitPromptly();

  Gpu &gpu;
  std::unique_ptr<DriverQueue> driver;

  /// Orders submissions; taken before `mutex`.
  std::mutex submitting;
  std::atomic<Ticket> opened = 0;
  std::atomic<Ticket> submitted = 0;
  std::atomic<Ticket> finished = 0;

  /// Guards all that follows.
  std::mutex mutex;
  std::deque<std::unique_ptr<Batch>> batches;
  Batch *current = nullptr;
  Hazards hazards;
  Loans loans;
  Statistics counts;
  /// Set while timing, when batches are kept whole.
  std::optional<int64_t> timedBytes;
  bool asleep = false;
  bool stopping = false;
  std::condition_variable wake;

  std::thread submitter;
  std::once_flag joined;
  std::optional<ExitGuard> exitGuard;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_QUEUE_H
