#ifndef ND_LIB_RUNTIME_CORE_STATE_H
#define ND_LIB_RUNTIME_CORE_STATE_H

#include "Faults.h"
#include "Kernels.h"
#include "Pool.h"
#include "WriteLog.h"

/// What the public handles refer to.
namespace ndopt::detail {

struct DeviceState {
  explicit DeviceState(const DeviceOptions &options);
  ~DeviceState();

  /// Waits, then reports what the validation layers found, if they are on.
  void wait(Ticket ticket);

  const std::unique_ptr<Gpu> gpu;
  Queue queue;
  /// Where the device has one: lets small reads overtake later work.
  std::optional<Queue> sideQueue;
  Pool pool;
  Kernels kernels;
  Faults faults{queue};
  /// Set once two storages may hold the same memory, so that neither knows all
  /// the work that uses it.
  std::atomic<bool> hasAliases = false;

  std::atomic<int64_t> bytesUploaded = 0;
  std::atomic<int64_t> bytesDownloaded = 0;
  std::atomic<int64_t> temporaryBytes = 0;
};

/// The memory that arrays view.
struct Storage {
  Storage(std::byte *host, int64_t bytes, std::shared_ptr<void> owner)
      : owner(std::move(owner)), host(host),
        address(reinterpret_cast<int64_t>(host)), bytes(bytes) {}
  Storage(const Device &device, Lease memory, int64_t bytes)
      : device(device), lease(std::move(memory)), host(lease.host()),
        address(lease.address), bytes(bytes),
        // The pool reuses device memory while its last owner's work is queued.
        lastUse(lease.hostVisible ? 0 : device.state().queue.newest()) {}

  std::optional<Device> device;
  Lease lease;
  std::shared_ptr<void> owner;
  /// Null if the host cannot read it.
  std::byte *host;
  int64_t address;
  int64_t bytes;
  WriteLog writes;
  Suspects suspects;
  std::atomic<Ticket> lastUse = 0;
  /// Whether another API has used it, after which only the main queue may.
  std::atomic<bool> wasLent = false;
};

/// Notes a command that a `Recorder`, still alive, has added.
void markUsed(const Array &array, Ticket ticket, bool writes);
/// The last batch that may have written an element of `array`.
Ticket lastWrite(const Array &array);
/// The last that may have used any of its memory.
Ticket lastUse(const Array &array);

/// An application's memory as a uint8 vector. `owner`, if any, is released once
/// the last view is gone and the device has finished.
Array wrapBlock(const Device &device, std::unique_ptr<Block> block,
                std::shared_ptr<void> owner = nullptr);
/// Copies on the device, from and to an application's image.
Array readImage(const Device &device, const Image &image);
void writeImage(const Device &device, const Array &array, const Image &image);

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_STATE_H
