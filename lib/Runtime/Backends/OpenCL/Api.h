// The little of OpenCL that the runtime calls, with the specification's names
// and numbers, so that building needs neither its headers nor its library.

#ifndef ND_LIB_RUNTIME_BACKENDS_OPENCL_API_H
#define ND_LIB_RUNTIME_BACKENDS_OPENCL_API_H

#include "nd/Runtime/OpenCL.h"

#include <cstring>

namespace ndopt::detail::opencl {

using Platform = struct PlatformObject *;
using Program = struct ProgramObject *;
using KernelHandle = struct KernelObject *;
using DeviceId = _cl_device_id *;
using Context = _cl_context *;
using CommandQueue = _cl_command_queue *;
using Event = _cl_event *;
using Mem = _cl_mem *;

using Status = int32_t;
inline constexpr Status kSuccess = 0;

/// What the `clGet...Info` functions are asked.
enum Query : uint32_t {
  PlatformName = 0x0902,
  DeviceType = 0x1000,
  DeviceMaxWorkGroupSize = 0x1004,
  DeviceAddressBits = 0x100D,
  DeviceMaxMemAllocSize = 0x1010,
  DeviceSingleFpConfig = 0x101B,
  DeviceGlobalMemSize = 0x101F,
  DeviceLocalMemSize = 0x1023,
  DeviceEndianLittle = 0x1026,
  DeviceName = 0x102B,
  DriverVersion = 0x102D,
  DeviceProfile = 0x102E,
  DeviceVersion = 0x102F,
  DeviceExtensions = 0x1030,
  DevicePlatform = 0x1031,
  DeviceDoubleFpConfig = 0x1032,
  DeviceHalfFpConfig = 0x1033,
  DeviceHostUnifiedMemory = 0x1035,
  DeviceSvmCapabilities = 0x1053,
  DeviceIlVersion = 0x105B,
  DeviceUuid = 0x106A,
  QueueContext = 0x1090,
  QueueDevice = 0x1091,
  QueueProperties = 0x1093,
  MemType = 0x1100,
  MemContext = 0x1106,
  ImageFormat = 0x1110,
  ImageWidth = 0x1114,
  ImageHeight = 0x1115,
  ImageArraySize = 0x1117,
  ProgramNumDevices = 0x1162,
  ProgramDevices = 0x1163,
  ProgramBinarySizes = 0x1165,
  ProgramBinaries = 0x1166,
  ProgramBuildLog = 0x1183,
  KernelWorkGroupSize = 0x11B0,
  KernelCompileWorkGroupSize = 0x11B1,
  EventContext = 0x11D4,
  ProfilingCommandEnd = 0x1283,
  DeviceHostMemCapabilities = 0x4190,
  DeviceDeviceMemCapabilities = 0x4191,
  DeviceSharedMemCapabilities = 0x4192,
  MemAllocBasePointer = 0x419B,
  MemAllocSize = 0x419C,
};

inline constexpr uint64_t kQueueOutOfOrder = 1;
inline constexpr uint64_t kQueueProfiling = 2;

/// Becomes whichever function pointer it initialises.
struct Symbol {
  template <class Function>
  operator Function *() const {
    return reinterpret_cast<Function *>(address);
  }
  void *address;
};

template <class... Handles>
using Getter = Status (*)(Handles..., uint32_t, size_t, void *, size_t *);

/// A command's own parameters lie between the queue and its events.
template <class... Parameters>
using Command = Status (*)(CommandQueue, Parameters..., uint32_t, const Event *,
                           Event *);

/// The ICD loader's functions.
class Api {
  /// Throws if the loader, or the function, is missing.
  static Symbol find(const char *name);

public:
  Status (*getPlatformIDs)(uint32_t, Platform *,
                           uint32_t *) = find("clGetPlatformIDs");
  Status (*getDeviceIDs)(Platform, uint64_t, uint32_t, DeviceId *,
                         uint32_t *) = find("clGetDeviceIDs");
  void *(*getExtensionFunction)(Platform, const char *) =
      find("clGetExtensionFunctionAddressForPlatform");
  Getter<Platform> getPlatformInfo = find("clGetPlatformInfo");
  Getter<DeviceId> getDeviceInfo = find("clGetDeviceInfo");
  Getter<CommandQueue> getQueueInfo = find("clGetCommandQueueInfo");
  Getter<Mem> getMemInfo = find("clGetMemObjectInfo");
  Getter<Mem> getImageInfo = find("clGetImageInfo");
  Getter<Program> getProgramInfo = find("clGetProgramInfo");
  Getter<Program, DeviceId> getBuildInfo = find("clGetProgramBuildInfo");
  Getter<KernelHandle, DeviceId> getWorkGroupInfo =
      find("clGetKernelWorkGroupInfo");
  Getter<Event> getEventInfo = find("clGetEventInfo");
  Getter<Event> getProfilingInfo = find("clGetEventProfilingInfo");

  Context (*createContext)(const intptr_t *, uint32_t, const DeviceId *, void *,
                           void *, Status *) = find("clCreateContext");
  CommandQueue (*createQueue)(Context, DeviceId, const uint64_t *, Status *) =
      find("clCreateCommandQueueWithProperties");
  Mem (*createBuffer)(Context, uint64_t, size_t, void *,
                      Status *) = find("clCreateBuffer");
  void *(*svmAlloc)(Context, uint64_t, size_t, uint32_t) = find("clSVMAlloc");
  void (*svmFree)(Context, void *) = find("clSVMFree");

  Program (*createProgramWithIL)(Context, const void *, size_t,
                                 Status *) = find("clCreateProgramWithIL");
  Program (*createProgramWithBinary)(
      Context, uint32_t, const DeviceId *, const size_t *, const void *const *,
      Status *, Status *) = find("clCreateProgramWithBinary");
  Status (*buildProgram)(Program, uint32_t, const DeviceId *, const char *,
                         void *, void *) = find("clBuildProgram");
  Status (*createKernels)(Program, uint32_t, KernelHandle *,
                          uint32_t *) = find("clCreateKernelsInProgram");
  Status (*setKernelArg)(KernelHandle, uint32_t, size_t,
                         const void *) = find("clSetKernelArg");
  Status (*setKernelExecInfo)(KernelHandle, uint32_t, size_t,
                              const void *) = find("clSetKernelExecInfo");

  Command<KernelHandle, uint32_t, const size_t *, const size_t *,
          const size_t *>
      enqueueKernel = find("clEnqueueNDRangeKernel");
  Command<uint32_t, void *, const void *, size_t> enqueueSvmCopy =
      find("clEnqueueSVMMemcpy");
  Command<Mem, Mem, const size_t *, const size_t *, size_t> enqueueFromImage =
      find("clEnqueueCopyImageToBuffer");
  Command<Mem, Mem, size_t, const size_t *, const size_t *> enqueueToImage =
      find("clEnqueueCopyBufferToImage");
  Command<> enqueueMarker = find("clEnqueueMarkerWithWaitList");
  Command<> enqueueBarrier = find("clEnqueueBarrierWithWaitList");
  Status (*setEventCallback)(Event, Status, void (*)(Event, Status, void *),
                             void *) = find("clSetEventCallback");
  Status (*flush)(CommandQueue) = find("clFlush");
  Status (*finish)(CommandQueue) = find("clFinish");

  Status (*retainContext)(Context) = find("clRetainContext");
  Status (*retainQueue)(CommandQueue) = find("clRetainCommandQueue");
  Status (*releaseContext)(Context) = find("clReleaseContext");
  Status (*releaseQueue)(CommandQueue) = find("clReleaseCommandQueue");
  Status (*releaseMem)(Mem) = find("clReleaseMemObject");
  Status (*releaseProgram)(Program) = find("clReleaseProgram");
  Status (*releaseKernel)(KernelHandle) = find("clReleaseKernel");
  Status (*releaseEvent)(Event) = find("clReleaseEvent");
};

/// Loads the library at first use.
const Api &api();

struct Release {
  void operator()(Context handle) const { api().releaseContext(handle); }
  void operator()(CommandQueue handle) const { api().releaseQueue(handle); }
  void operator()(Mem handle) const { api().releaseMem(handle); }
  void operator()(Program handle) const { api().releaseProgram(handle); }
  void operator()(KernelHandle handle) const { api().releaseKernel(handle); }
  void operator()(Event handle) const { api().releaseEvent(handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// `action` follows "cannot".
std::string describeFailure(Status status, std::string_view action);
/// Throws that, unless `status` is a success.
void check(Status status, std::string_view action);

/// Calls a function whose last parameter receives its status.
template <class Create, class... Arguments>
auto create(std::string_view action, Create function, Arguments... arguments) {
  Status status = kSuccess;
  auto *handle = function(arguments..., &status);
  Owned<decltype(handle)> owned(handle);
  check(status, action);
  return owned;
}

/// Zero if the driver does not know the query, which is the last of `subject`.
template <class T, class Get, class... Subject>
T ask(Get get, Subject... subject) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles
  return get(subject..., sizeof(T), &value, nullptr) == kSuccess ? value : T{};
}

template <class Get, class... Subject>
std::string askText(Get get, Subject... subject) {
  size_t size = 0;
  if (get(subject..., 0, nullptr, &size) != kSuccess)
    return {};
  std::string text(size, '\0');
  get(subject..., size, text.data(), nullptr);
  text.resize(std::strlen(text.c_str()));
  return text;
}

} // namespace ndopt::detail::opencl

#endif // ND_LIB_RUNTIME_BACKENDS_OPENCL_API_H
