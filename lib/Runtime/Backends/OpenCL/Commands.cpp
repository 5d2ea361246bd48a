// Enqueues commands, and waits for them. OpenCL has no command buffers, so each
// goes to the driver at once, and a batch is only the marker that ends it.

#include "Gpu.h"

#include <condition_variable>
#include <deque>

namespace ndopt::detail::opencl {
namespace {

/// What the driver's callbacks report. They may outlive the queue.
struct Progress {
  std::mutex mutex;
  std::condition_variable changed;
  Ticket completed = 0;
  Status failure = kSuccess;
};

struct Milestone {
  static void reach(Event, Status status, void *self) {
    std::unique_ptr<Milestone> milestone(static_cast<Milestone *>(self));
    Progress &progress = *milestone->progress;
    std::scoped_lock lock(progress.mutex);
    if (status != kSuccess)
      progress.failure = status;
    progress.completed = std::max(progress.completed, milestone->ticket);
    progress.changed.notify_all();
  }

  std::shared_ptr<Progress> progress;
  Ticket ticket;
};

struct OpenCLQueue final : DriverQueue {
  explicit OpenCLQueue(OpenCLGpu &gpu) : gpu(gpu) {}

  std::unique_ptr<Commands> createCommands() override;
  Ticket poll() override {
    std::scoped_lock lock(progress->mutex);
    checkOrLose(progress->failure, "run a command");
    return progress->completed;
  }
  bool wait(Ticket ticket, std::chrono::nanoseconds timeout) override {
    std::unique_lock lock(progress->mutex);
    return progress->changed.wait_for(
        lock, timeout, [&] { return progress->completed >= ticket; });
  }
  void drain() override { api().finish(gpu.queue.get()); }

  void checkOrLose(Status status, const char *action) {
    if (status != kSuccess)
      gpu.lose(describeFailure(status, action));
  }

  OpenCLGpu &gpu;
  std::shared_ptr<Progress> progress = std::make_shared<Progress>();
  std::atomic<int64_t> firstTick = 0;
};

/// Between the ends of two barriers.
struct OpenCLInterval final : Interval {
  explicit OpenCLInterval(OpenCLQueue &queue) : queue(queue) {}

  Reading read() const override {
    auto tickOf = [](const Owned<Event> &event) {
      return ask<int64_t>(api().getProfilingInfo, event.get(),
                          ProfilingCommandEnd);
    };
    int64_t first = tickOf(start);
    // The clock may count from so long ago that a double would round.
    int64_t origin = 0;
    if (queue.firstTick.compare_exchange_strong(origin, first))
      origin = first;
    return {1e-9 * static_cast<double>(first - origin),
            1e-9 * static_cast<double>(tickOf(end) - first)};
  }

  OpenCLQueue &queue;
  Owned<Event> start;
  Owned<Event> end;
};

class OpenCLCommands final : public Commands {
public:
  explicit OpenCLCommands(OpenCLQueue &queue)
      : queue(queue), gpu(queue.gpu), handle(gpu.queue.get()) {}

  void begin() override { updates.clear(); }
  void barrier() override;
  void dispatch(const Pipeline &pipeline, int64_t workgroups,
                std::span<const int64_t> parameters, int64_t work) override;
  void copy(const Block &from, const Block &to, std::span<const Region> regions,
            int64_t work) override;
  void copyImage(const Image &image, const Block &block, int64_t offset,
                 bool toImage) override;
  void update(const Block &block, int64_t address,
              std::span<const int64_t> words) override;
  std::shared_ptr<Interval> startInterval() override;
  void endInterval(Interval &interval) override {
    static_cast<OpenCLInterval &>(interval).end = stamp();
  }
  int64_t countSubmissions() const override { return 1; }
  void submit(Ticket ticket) override;

private:
  /// After a failure nothing more is enqueued, and `submit` reports it.
  template <class Call>
  void attempt(const char *action, const Call &call) {
    if (failure != kSuccess)
      return;
    failure = call();
    failedAction = action;
  }
  Owned<Event> stamp();

  OpenCLQueue &queue;
  OpenCLGpu &gpu;
  CommandQueue handle;
  Status failure = kSuccess;
  const char *failedAction = "";
  /// The driver reads these when their copies run.
  std::deque<std::vector<int64_t>> updates;
};

std::unique_ptr<Commands> OpenCLQueue::createCommands() {
  return std::make_unique<OpenCLCommands>(*this);
}

void OpenCLCommands::barrier() {
  if ((gpu.queueProperties & kQueueOutOfOrder) != 0)
    stamp();
}

Owned<Event> OpenCLCommands::stamp() {
  Event event = nullptr;
  attempt("order commands",
          [&] { return api().enqueueBarrier(handle, 0, nullptr, &event); });
  return Owned<Event>(event);
}

// An offset does not change a workgroup's number, so a grid cannot be cut up.
void OpenCLCommands::dispatch(const Pipeline &pipeline, int64_t workgroups,
                              std::span<const int64_t> parameters,
                              int64_t /*work*/) {
  const auto &compiled = static_cast<const OpenCLPipeline &>(pipeline);
  KernelHandle kernel = compiled.kernel.get();
  attempt("show a kernel its memory",
          [&] { return gpu.memory.expose(kernel, compiled.exposed); });
  for (uint32_t slot = 0; slot < parameters.size(); ++slot)
    attempt("pass a kernel its arguments", [&] {
      return api().setKernelArg(kernel, slot, sizeof(int64_t),
                                &parameters[slot]);
    });
  size_t threads = workgroups * compiled.workgroupSize;
  attempt("run a kernel", [&] {
    return api().enqueueKernel(handle, kernel, 1, nullptr, &threads,
                               &compiled.workgroupSize, 0, nullptr, nullptr);
  });
}

void OpenCLCommands::copy(const Block &from, const Block &to,
                          std::span<const Region> regions, int64_t /*work*/) {
  for (const Region &region : regions)
    attempt("copy memory", [&] {
      return gpu.memory.copy(handle, own(to).at(region.to),
                             own(from).at(region.from), region.bytes,
                             own(from).isUsm && own(to).isUsm);
    });
}

void OpenCLCommands::copyImage(const Image &image, const Block &block,
                               int64_t offset, bool toImage) {
  constexpr uint64_t kUseHostPointer = 1 << 3;
  constexpr std::array<size_t, 3> kOrigin{};
  const auto &pixels = static_cast<const OpenCLImage &>(image);
  attempt("copy an image", [&] {
    // A buffer made from the start of a shared allocation is that same memory.
    Status status = kSuccess;
    Owned<Mem> &buffer = own(block).buffer;
    if (!buffer)
      buffer.reset(api().createBuffer(gpu.context.get(), kUseHostPointer,
                                      block.bytes, own(block).pointer,
                                      &status));
    if (status != kSuccess)
      return status;
    return toImage
               ? api().enqueueToImage(handle, buffer.get(), pixels.handle,
                                      offset, kOrigin.data(),
                                      pixels.region.data(), 0, nullptr, nullptr)
               : api().enqueueFromImage(handle, pixels.handle, buffer.get(),
                                        kOrigin.data(), pixels.region.data(),
                                        offset, 0, nullptr, nullptr);
  });
}

void OpenCLCommands::update(const Block &block, int64_t address,
                            std::span<const int64_t> words) {
  const auto &kept = updates.emplace_back(words.begin(), words.end());
  attempt("copy memory", [&] {
    return gpu.memory.copy(handle, own(block).at(address - block.address),
                           kept.data(), words.size_bytes(), own(block).isUsm);
  });
}

std::shared_ptr<Interval> OpenCLCommands::startInterval() {
  auto interval = std::make_shared<OpenCLInterval>(queue);
  interval->start = stamp();
  return interval;
}

void OpenCLCommands::submit(Ticket ticket) {
  constexpr Status kComplete = 0;
  queue.checkOrLose(failure, failedAction);
  Event event = nullptr;
  queue.checkOrLose(api().enqueueMarker(handle, 0, nullptr, &event),
                    "submit work");
  Owned<Event> marker(event);
  auto milestone = std::make_unique<Milestone>(queue.progress, ticket);
  queue.checkOrLose(api().setEventCallback(event, kComplete, Milestone::reach,
                                           milestone.get()),
                    "submit work");
  // The callback has it now.
  static_cast<void>(milestone.release());
  queue.checkOrLose(api().flush(handle), "submit work");
}

} // namespace

std::unique_ptr<DriverQueue> OpenCLGpu::openQueue(uint32_t /*index*/) {
  return std::make_unique<OpenCLQueue>(*this);
}

} // namespace ndopt::detail::opencl
