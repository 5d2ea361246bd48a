#ifndef ND_LIB_RUNTIME_BACKENDS_OPENCL_MEMORY_H
#define ND_LIB_RUNTIME_BACKENDS_OPENCL_MEMORY_H

#include "PhysicalDevice.h"
#include "Runtime/Core/Backend.h"

namespace ndopt::detail::opencl {

class Memory;

struct OpenCLBlock final : Block {
  OpenCLBlock(Memory &memory, void *pointer, int64_t size, bool isUsm,
              bool isOurs);
  ~OpenCLBlock() override;

  std::byte *at(int64_t offset) const { return pointer + offset; }

  Memory &memory;
  std::byte *pointer;
  /// Otherwise it is shared virtual memory.
  bool isUsm;
  bool isOurs;
  /// The same memory, for commands that take no pointer. A second would make
  /// those undefined. Made at first use, under the queue's lock.
  mutable Owned<Mem> buffer;
};

inline const OpenCLBlock &own(const Block &block) {
  return static_cast<const OpenCLBlock &>(block);
}

/// A context's memory at plain addresses: Intel's unified shared memory (USM)
/// where the device has it, and otherwise shared virtual memory (SVM).
class Memory {
public:
  Memory(const PhysicalDevice &device, Context context);

  /// As `Gpu::allocate`.
  std::unique_ptr<Block> allocate(int64_t bytes, bool hostVisible);
  /// An application's memory of either kind, which is not ours to free.
  std::unique_ptr<Block> borrow(void *pointer, int64_t bytes);

  Status copy(CommandQueue queue, void *to, const void *from, size_t bytes,
              bool isUsm) const;
  /// Kernels take addresses as integers, so the driver must be told what they
  /// may reach. `known` is the kernel's own note of what it was last told.
  Status expose(KernelHandle kernel, uint64_t &known);

private:
  friend struct OpenCLBlock;

  struct Usm {
    void *(*allocateOnHost)(Context, const uint64_t *, size_t, uint32_t,
                            Status *);
    void *(*allocateOnDevice)(Context, DeviceId, const uint64_t *, size_t,
                              uint32_t, Status *);
    decltype(allocateOnDevice) allocateShared;
    Status (*free)(Context, void *);
    Getter<Context, const void *> getInfo;
    Command<uint32_t, void *, const void *, size_t> enqueueCopy;
  };

  const PhysicalDevice &device;
  Context context;
  /// Null pointers unless the device has it.
  Usm usm{};

  std::mutex mutex;
  /// Of every block of SVM. `version` counts the changes.
  std::vector<void *> svmPointers;
  std::atomic<uint64_t> version = 1;
  /// A kernel's list of those can be replaced but not emptied, so once an
  /// application's has joined it, this one stays there.
  std::unique_ptr<OpenCLBlock> sentinel;
  std::once_flag sentinelIsMade;
};

} // namespace ndopt::detail::opencl

#endif // ND_LIB_RUNTIME_BACKENDS_OPENCL_MEMORY_H
