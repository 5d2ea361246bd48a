#ifndef ND_RUNTIME_DEVICE_H
#define ND_RUNTIME_DEVICE_H

#include "nd/Support/Error.h"
#include "nd/Support/Target.h"

#include <array>
#include <functional>
#include <memory>

struct _cl_command_queue;

namespace ndopt {
namespace detail {
struct DeviceState;
} // namespace detail

/// In order of preference.
enum class DeviceKind : uint8_t { Discrete, Integrated, Other, Cpu };

struct DeviceInfo {
  /// The position in `listDevices()`.
  int index = 0;
  std::string name;
  std::string driver;
  DeviceKind kind = DeviceKind::Other;
  std::array<uint8_t, 16> uuid{};
  int64_t memoryBytes = 0;
  /// 1 if it may vary or lacks shuffles.
  int subgroupSize = 1;
  Target target;
  /// What the device lacks of the baseline; empty if it can be opened.
  std::string missing;
};

/// Vulkan's and then OpenCL's. Of each, usable devices come first, the most
/// preferred leading. Fails without a driver.
std::vector<DeviceInfo> listDevices();

struct VulkanDevice;

struct DeviceOptions {
  /// By default $NDOPT_DEVICE (an index, an API or part of a name), or else 0.
  std::optional<int> index;
  /// The most bytes to take from the driver; by default $NDOPT_MEMORY_LIMIT.
  std::optional<int64_t> memoryLimit;
  /// An application's device to use in place of `index`; see Interop.h.
  const VulkanDevice *existing = nullptr;
  /// Likewise, an application's OpenCL queue; see OpenCL.h.
  _cl_command_queue *existingQueue = nullptr;
};

/// Totals since the device was opened, unless noted.
struct Statistics {
  int64_t dispatches = 0;
  int64_t barriers = 0;
  int64_t submissions = 0;
  int64_t pipelinesCreated = 0;
  int64_t bytesUploaded = 0;
  int64_t bytesDownloaded = 0;
  /// The most that one call held at once, beside arguments and results.
  int64_t temporaryBytes = 0;
  /// Device memory that arrays hold now, and the most they ever did.
  int64_t bytesInUse = 0;
  int64_t peakBytesInUse = 0;
  /// Memory of every kind that is taken from the driver now.
  int64_t bytesReserved = 0;
};

struct Timing {
  double seconds = 0;
  /// For each dispatch or copy, the bytes it spans to read plus those to write.
  int64_t bytesMoved = 0;
};

/// A handle to an open device, which lives as long as any handle, array or
/// module refers to it. Work runs in the order given, from any thread.
class Device {
public:
  /// Each call opens a device of its own, which shares no arrays with others.
  static Device open(const DeviceOptions &options = {});

  const DeviceInfo &info() const;
  const Target &target() const { return info().target; }
  Statistics statistics() const;

  /// Waits for all work given so far.
  void synchronize() const;
  /// Waits likewise, then returns pooled memory to the driver.
  void trim() const;
  /// Runs `enqueue` and waits; times the work it gave, by the device's clock.
  Timing time(const std::function<void()> &enqueue) const;

  bool operator==(const Device &) const = default;
  detail::DeviceState &state() const { return *shared; }

private:
  explicit Device(std::shared_ptr<detail::DeviceState> state)
      : shared(std::move(state)) {}

  std::shared_ptr<detail::DeviceState> shared;
};

/// Wraps every wait in the process. The hook calls `block`, which returns
/// within 50 ms, and is called again until the work is done; it may throw to
/// abandon the wait. No lock of the runtime's is held meanwhile, so it is the
/// place to release an interpreter's lock and to notice Ctrl-C.
using WaitHook = void (*)(const std::function<void()> &block);
void setWaitHook(WaitHook hook);

} // namespace ndopt

#endif // ND_RUNTIME_DEVICE_H
