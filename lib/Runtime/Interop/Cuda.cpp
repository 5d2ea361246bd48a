// CUDA imports a whole block the first time that an array in it is shared. The
// two sides are ordered by waiting on the host. Core/Loans.h passes the
// ownership of the memory between them.

#include "CudaDriver.h"
#include "Runtime/Core/State.h"
#include "nd/Runtime/Interop.h"
#include "nd/Runtime/Lending.h"

#include <unistd.h>

namespace ndopt {
namespace {

using namespace detail;
using namespace detail::cuda;

/// CUDA_EXTERNAL_MEMORY_HANDLE_DESC, for an opaque file descriptor.
struct MemoryDescription {
  uint32_t type = 1;
  alignas(8) int descriptor = -1;
  alignas(8) uint64_t unused = 0;
  uint64_t bytes = 0;
  /// CUDA_EXTERNAL_MEMORY_DEDICATED, as every block is.
  std::array<uint32_t, 17> flags{1};
};

/// CUDA_EXTERNAL_MEMORY_BUFFER_DESC.
struct BufferDescription {
  uint64_t offset = 0;
  uint64_t bytes = 0;
  std::array<uint32_t, 17> flags{};
};

/// Makes a context current, and then restores the thread's own.
class Current {
public:
  explicit Current(void *context)
      : result(attempt("cuCtxPushCurrent_v2", context)) {}
  Current(const Current &) = delete;
  Current &operator=(const Current &) = delete;
  ~Current() {
    void *popped = nullptr;
    if (result == 0)
      attempt("cuCtxPopCurrent_v2", &popped);
  }

private:
  int result;
};

/// A block as CUDA sees it.
struct CudaMapping {
  ~CudaMapping() {
    if (!context)
      return;
    if (Current current(context); memory) {
      attempt("cuMemFree_v2", base);
      attempt("cuDestroyExternalMemory", memory);
    }
    attempt("cuDevicePrimaryCtxRelease_v2", device);
  }

  int device = 0;
  void *context = nullptr;
  void *memory = nullptr;
  std::byte *base = nullptr;
};

/// While it lives, CUDA may use the array's memory.
class Loan {
public:
  explicit Loan(const Array &array) : array(array) {
    array.storage().wasLent = true;
    const Lease &memory = array.storage().lease;
    Queue::Recorder(queue()).lend(*memory.block, memory.address, memory.bytes);
  }
  Loan(const Loan &) = delete;
  Loan &operator=(const Loan &) = delete;
  ~Loan() {
    try {
      if (driverIsUsable())
        queue().endLoan(array.storage().lease.address);
    } catch (const Error &) {
      // No batch could be opened, and the device's next use will say why.
      return;
    }
  }

private:
  Queue &queue() const { return array.device()->state().queue; }

  Array array;
};

} // namespace

/// Overlapping mappings are not coherent, so each block has only one.
static const CudaMapping &mapBlock(const Array &array) {
  const Device *device = array.device();
  const Block *block = array.storage().lease.block;
  std::optional<int> ordinal = device ? findCudaOrdinal(*device) : std::nullopt;
  if (!ordinal || block->exportableBytes == 0)
    fail(ErrorKind::Value, "CUDA cannot reach this array's memory");

  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  if (block->imported)
    return *static_cast<const CudaMapping *>(block->imported.get());
  auto mapping = std::make_shared<CudaMapping>();
  call("cuDeviceGet", &mapping->device, *ordinal);
  call("cuDevicePrimaryCtxRetain", &mapping->context, mapping->device);
  Current current(mapping->context);
  MemoryDescription memory{.descriptor = block->exportDescriptor(),
                           .bytes = block->exportableBytes};
  int result = attempt("cuImportExternalMemory", &mapping->memory, &memory);
  if (result != 0)
    close(memory.descriptor);
  require(result, "cuImportExternalMemory");
  BufferDescription whole{.bytes = block->exportableBytes};
  call("cuExternalMemoryGetMappedBuffer", &mapping->base, mapping->memory,
       &whole);
  block->imported = mapping;
  return *mapping;
}

static std::byte *pointerTo(const Array &array, const CudaMapping &mapping) {
  return mapping.base +
         (array.address() - array.storage().lease.block->address);
}

/// Not only for the array's own work: its memory's last owner may be running.
static void awaitLoan(const Array &array) {
  DeviceState &device = array.device()->state();
  device.wait(device.queue.newest());
}

std::optional<int> findCudaOrdinal(const Device &device) {
  requireUsableDriver();
  return device.state().gpu->exportsMemory() ? findOrdinal(device.info())
                                             : std::nullopt;
}

std::shared_ptr<void> promiseToCuda(const Array &array) {
  const CudaMapping &mapping = mapBlock(array);
  auto loan = std::make_shared<Loan>(array);
  // Consumers let go while their kernels are queued, and the pool would reuse
  // the memory at once.
  return {pointerTo(array, mapping), [loan, context = mapping.context](void *) {
            if (!driverIsUsable())
              return;
            Current current(context);
            attempt("cuCtxSynchronize");
          }};
}

std::shared_ptr<void> lendToCuda(const Array &array) {
  std::shared_ptr<void> pointer = promiseToCuda(array);
  awaitLoan(array);
  array.device()->state().faults.requireSound(array);
  return pointer;
}

Array copyFromCuda(const Device &device, const void *data, ElementType type,
                   const Array::Sizes &sizes, const Array::Sizes &strides) {
  // Never read on the host: this checks the layout and measures its span.
  Array source = Array::wrap(data, type, sizes, strides);
  if (source.count() == 0)
    return Array::allocate(device, type, sizes);
  const Storage &span = source.storage();
  Array copy = Array::allocate(device, ElementType::UInt8, {span.bytes});
  const CudaMapping &mapping = mapBlock(copy);
  Loan loan(copy);
  awaitLoan(copy);
  Current current(mapping.context);
  call("cuMemcpyDtoD_v2", pointerTo(copy, mapping), span.host,
       static_cast<size_t>(span.bytes));
  call("cuStreamSynchronize", nullptr);
  return copy.strided(type, source.layout());
}

} // namespace ndopt
