// All that the runtime asks of an API such as Vulkan: memory, kernels and a
// queue. Pooling, ordering, batching and waiting are built on top, once. A back
// end implements these classes, and is listed in Backends/Registry.cpp.

#ifndef ND_LIB_RUNTIME_CORE_BACKEND_H
#define ND_LIB_RUNTIME_CORE_BACKEND_H

#include "nd/Runtime/Device.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <span>
#include <vector>

namespace ndopt::detail {

/// Numbers a queue's batches from 1. They complete in order.
using Ticket = uint64_t;

/// Something of the driver's, which the destructor gives back. None outlives
/// its `Gpu`, and none is destroyed while the device may be using it.
class Resource {
public:
  Resource() = default;
  Resource(const Resource &) = delete;
  Resource &operator=(const Resource &) = delete;
  virtual ~Resource() = default;
};

/// One allocation. The host and the device see each other's writes to it with
/// no call to map or flush.
struct Block : Resource {
  /// A new file descriptor for the whole block, or -1 if it is not exportable.
  virtual int exportDescriptor() const { return -1; }

  /// As kernels see it.
  int64_t address = 0;
  int64_t bytes = 0;
  /// Null unless it is mapped, and quick to read.
  std::byte *host = nullptr;
  /// Null unless it is mapped.
  std::byte *hostToWrite = nullptr;
  /// The allocation's size if it can be exported, else 0.
  uint64_t exportableBytes = 0;
  /// Another API's hold on the exported memory; dropped before that is freed.
  mutable std::shared_ptr<void> imported;
};

/// A run of bytes to copy, by its offsets in two blocks.
struct Region {
  int64_t from;
  int64_t to;
  int64_t bytes;
};

/// An application's image, whose pixels would fill such a row-major array.
struct Image : Resource {
  [[noreturn]] static void refuseFormat(std::string_view name);

  ElementType type = ElementType::UInt8;
  std::vector<int64_t> sizes;
};

/// A kernel that the driver has compiled, with its specializations.
struct Pipeline : Resource {};

/// Two readings of the device's clock, around some commands.
struct Interval : Resource {
  struct Reading {
    /// From an arbitrary moment, which is the same for the whole queue.
    double start = 0;
    double seconds = 0;
  };

  /// Once the batch that ended it has completed.
  virtual Reading read() const = 0;
};

enum class Owner : uint8_t { Us, OtherApi };

/// The commands of one batch, which may run in any order between barriers. They
/// may start as soon as they are added, and their arguments are copied. Only
/// `begin`, `startInterval` and `submit` may throw, so that a call is never
/// half recorded. `work` is an estimate, as in Watchdog.h.
class Commands : public Resource {
public:
  /// Starts an empty batch. Its last one, if any, has completed.
  virtual void begin() = 0;

  /// Makes all earlier commands of the queue precede later ones.
  virtual void barrier() = 0;
  /// If `countParts` cuts up so much `work`, `pipeline` allows for that.
  virtual void dispatch(const Pipeline &pipeline, int64_t workgroups,
                        std::span<const int64_t> parameters, int64_t work) = 0;
  virtual void copy(const Block &from, const Block &to,
                    std::span<const Region> regions, int64_t work) = 0;
  /// Between all of an image and its pixels at `offset`, in a block of ours.
  virtual void copyImage(const Image &image, const Block &block, int64_t offset,
                         bool toImage) = 0;
  /// At most 64 KiB.
  virtual void update(const Block &block, int64_t address,
                      std::span<const int64_t> words) = 0;
  /// Passes part of an exported block to its next user, after earlier commands.
  virtual void changeOwner(const Block &block, int64_t address, int64_t bytes,
                           Owner next) {}
  /// Each is also a barrier. A later batch may be the one to end it.
  virtual std::shared_ptr<Interval> startInterval() = 0;
  virtual void endInterval(Interval &interval) = 0;

  /// How many times `submit` will hand the driver work.
  virtual int64_t countSubmissions() const = 0;
  /// Has the device run them, show the host their writes, and then complete
  /// `ticket`. Calls come one at a time, but another thread may be recording
  /// the next batch.
  virtual void submit(Ticket ticket) = 0;
};

/// One of the device's own queues. `poll` and `wait` are safe on any thread.
class DriverQueue : public Resource {
public:
  virtual std::unique_ptr<Commands> createCommands() = 0;
  /// The last ticket to have completed.
  virtual Ticket poll() = 0;
  /// For a ticket that has been submitted; gives false if time runs out.
  virtual bool wait(Ticket ticket, std::chrono::nanoseconds timeout) = 0;
  /// Waits for all that was submitted. Never throws.
  virtual void drain() = 0;
};

/// An open device. Safe on any thread.
class Gpu : public Resource {
public:
  virtual const DeviceInfo &info() const = 0;
  /// As `Opcode::ThreadRegisters` says.
  virtual int64_t threadRegisters() const = 0;
  /// Whether `Commands::startInterval` may be called.
  virtual bool hasClock() const = 0;

  /// Gives null if memory has run out. `Block::host` is set if `hostVisible`.
  virtual std::unique_ptr<Block> allocate(int64_t bytes, bool hostVisible) = 0;
  /// Names the stated limit, if any, that such an allocation would pass.
  virtual std::optional<std::string> findExceededLimit(int64_t bytes) const = 0;
  /// Whether its blocks of device memory are made so that CUDA can import them.
  virtual bool exportsMemory() const { return false; }

  /// Only one that is `inParts` can run some of a grid's workgroups.
  virtual std::unique_ptr<Pipeline>
  createPipeline(std::span<const uint32_t> spirv,
                 std::span<const uint32_t> specializations, bool inParts) = 0;

  /// 1 or 2.
  virtual uint32_t queueCount() const = 0;
  virtual std::unique_ptr<DriverQueue> openQueue(uint32_t index) = 0;

  /// Throws if the API's own checks, where they are on, have found a misuse.
  virtual void requireValid() const {}

  /// For a submission or a wait that has failed. Nobody then knows what has run
  /// or which memory is idle, so every later use throws the first `cause` too.
  [[noreturn]] void lose(std::string cause);
  void requireAlive() const {
    if (isLost)
      reportLoss();
  }

private:
  [[noreturn]] void reportLoss() const;

  std::once_flag firstLoss;
  std::string lossCause;
  std::atomic<bool> isLost = false;
};

/// A device that a back end has found, but not opened.
class Adapter : public Resource {
public:
  /// The caller sets its `index`.
  virtual DeviceInfo &info() = 0;
  /// Gives false if only the open device can tell the rest of `info`.
  virtual bool completeInfo() = 0;
  virtual std::unique_ptr<Gpu> open() = 0;
};

using Adapters = std::vector<std::unique_ptr<Adapter>>;

struct Backend {
  /// As $NDOPT_DEVICE, it asks for the first device.
  std::string_view name;
  /// Loads the API. Gives usable devices first, the most preferred leading;
  /// throws if there are none at all.
  Adapters (*findDevices)();
  /// Null unless `options` bring an application's own device of this API.
  std::unique_ptr<Gpu> (*adoptDevice)(const DeviceOptions &options);
};

/// In the order in which their devices are numbered.
std::span<const Backend> backends();

/// The device that `options` ask for, from whichever back end has it.
std::unique_ptr<Gpu> openGpu(const DeviceOptions &options);

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_BACKEND_H
