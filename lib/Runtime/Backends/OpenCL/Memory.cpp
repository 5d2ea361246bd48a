#include "Memory.h"

#include <algorithm>

namespace ndopt::detail::opencl {

constexpr uint64_t kReadWrite = 1;

OpenCLBlock::OpenCLBlock(Memory &memory, void *pointer, int64_t size,
                         bool isUsm, bool isOurs)
    : memory(memory), pointer(static_cast<std::byte *>(pointer)), isUsm(isUsm),
      isOurs(isOurs) {
  address = reinterpret_cast<int64_t>(pointer);
  bytes = size;
  if (isUsm)
    return;
  std::scoped_lock lock(memory.mutex);
  memory.svmPointers.push_back(pointer);
  ++memory.version;
}

OpenCLBlock::~OpenCLBlock() {
  buffer.reset();
  if (!isUsm) {
    std::scoped_lock lock(memory.mutex);
    memory.svmPointers.erase(
        std::ranges::find(memory.svmPointers, static_cast<void *>(pointer)));
    ++memory.version;
  }
  if (isOurs && isUsm)
    memory.usm.free(memory.context, pointer);
  else if (isOurs)
    api().svmFree(memory.context, pointer);
}

Memory::Memory(const PhysicalDevice &device, Context context)
    : device(device), context(context) {
  if (!device.hasUsm)
    return;
  auto find = [&](const char *name) {
    void *address = api().getExtensionFunction(device.platform, name);
    if (!address)
      fail(ErrorKind::Runtime, device.info.driver, " lacks ", name);
    return Symbol{address};
  };
  usm = {find("clHostMemAllocINTEL"),    find("clDeviceMemAllocINTEL"),
         find("clSharedMemAllocINTEL"),  find("clMemFreeINTEL"),
         find("clGetMemAllocInfoINTEL"), find("clEnqueueMemcpyINTEL")};
}

std::unique_ptr<Block> Memory::allocate(int64_t bytes, bool hostVisible) {
  constexpr uint64_t kFineGrainBuffer = 1 << 10;
  auto size = static_cast<size_t>(bytes);
  if (size > device.maxAllocationSize)
    return nullptr;
  bool isMapped = hostVisible || device.info.kind == DeviceKind::Cpu;
  Status ignored = kSuccess;
  void *pointer = nullptr;
  if (!device.hasUsm)
    pointer = api().svmAlloc(
        context, kReadWrite | (isMapped ? kFineGrainBuffer : 0), size, 0);
  else if (hostVisible || (isMapped && !device.hasSharedUsm))
    pointer = usm.allocateOnHost(context, nullptr, size, 0, &ignored);
  else
    pointer = (isMapped ? usm.allocateShared : usm.allocateOnDevice)(
        context, device.handle, nullptr, size, 0, &ignored);
  if (!pointer)
    return nullptr;
  auto block = std::make_unique<OpenCLBlock>(*this, pointer, bytes,
                                             device.hasUsm, /*isOurs=*/true);
  if (isMapped)
    block->host = block->hostToWrite = block->pointer;
  return block;
}

std::unique_ptr<Block> Memory::borrow(void *pointer, int64_t bytes) {
  if (!pointer || bytes < 0)
    fail(ErrorKind::Value, "expected a pointer and its size");
  auto *base = device.hasUsm ? ask<std::byte *>(usm.getInfo, context, pointer,
                                                MemAllocBasePointer)
                             : nullptr;
  if (base) {
    int64_t most = base - static_cast<std::byte *>(pointer) +
                   ask<int64_t>(usm.getInfo, context, pointer, MemAllocSize);
    if (bytes > most)
      fail(ErrorKind::Value, "the allocation holds ", most,
           " bytes from that pointer, not ", bytes);
  } else if (!device.hasSvm) {
    fail(ErrorKind::Value,
         "the pointer is not to unified shared memory of the device's context");
  }
  if (!base)
    std::call_once(sentinelIsMade, [&] {
      if (void *byte = api().svmAlloc(context, kReadWrite, 1, 0))
        sentinel = std::make_unique<OpenCLBlock>(
            *this, byte, 1, /*isUsm=*/false, /*isOurs=*/true);
    });
  // It counts as unmapped, so that every use takes its turn in the queue.
  return std::make_unique<OpenCLBlock>(*this, pointer, bytes, base != nullptr,
                                       /*isOurs=*/false);
}

Status Memory::copy(CommandQueue queue, void *to, const void *from,
                    size_t bytes, bool isUsm) const {
  return (isUsm ? usm.enqueueCopy : api().enqueueSvmCopy)(
      queue, /*blocking=*/0, to, from, bytes, 0, nullptr, nullptr);
}

Status Memory::expose(KernelHandle kernel, uint64_t &known) {
  constexpr uint32_t kSvmPointers = 0x11B6;
  // To allocations of the host, of the device, and of both.
  constexpr std::array<uint32_t, 3> kIndirectAccess = {0x4200, 0x4201, 0x4202};
  constexpr uint32_t kTrue = 1;
  if (known == version)
    return kSuccess;
  if (known == 0 && device.hasUsm)
    for (uint32_t kind : kIndirectAccess)
      if (Status status =
              api().setKernelExecInfo(kernel, kind, sizeof(kTrue), &kTrue))
        return status;
  std::scoped_lock lock(mutex);
  known = version;
  if (svmPointers.empty())
    return kSuccess;
  return api().setKernelExecInfo(kernel, kSvmPointers,
                                 std::span(svmPointers).size_bytes(),
                                 static_cast<void *>(svmPointers.data()));
}

} // namespace ndopt::detail::opencl
