// Asks OpenCL what its devices can do.

#include "PhysicalDevice.h"

#include "Runtime/Core/Process.h"

#include <algorithm>
#include <cstdlib>

namespace ndopt::detail::opencl {
namespace {

template <class T>
T askDevice(DeviceId device, Query query) {
  return ask<T>(api().getDeviceInfo, device, query);
}

bool hasExtension(DeviceId device, const std::string &name) {
  return (" " + askText(api().getDeviceInfo, device, DeviceExtensions) + " ")
             .find(" " + name + " ") != std::string::npos;
}

DeviceKind kindOf(DeviceId device) {
  constexpr uint64_t kCpu = 2;
  constexpr uint64_t kGpu = 4;
  auto type = askDevice<uint64_t>(device, DeviceType);
  if ((type & kGpu) == 0)
    return (type & kCpu) != 0 ? DeviceKind::Cpu : DeviceKind::Other;
  return askDevice<uint32_t>(device, DeviceHostUnifiedMemory) != 0
             ? DeviceKind::Integrated
             : DeviceKind::Discrete;
}

/// What Vulkan's float modes ask for, an OpenCL device does unasked or never.
void describeFloats(DeviceId device, Target &target) {
  using enum Feature;
  auto describe = [&](Query query, Feature subnormals, Feature specials,
                      Feature rounding) {
    constexpr uint64_t kDenorm = 1;
    constexpr uint64_t kInfNan = 2;
    constexpr uint64_t kRoundToNearest = 4;
    auto config = askDevice<uint64_t>(device, query);
    target.set(subnormals, (config & kDenorm) != 0);
    target.set(specials, (config & kInfNan) != 0);
    target.set(rounding, (config & kRoundToNearest) != 0);
  };
  describe(DeviceSingleFpConfig, ShaderDenormPreserveFloat32,
           ShaderSignedZeroInfNanPreserveFloat32, ShaderRoundingModeRTEFloat32);
  if (target.has(ShaderFloat16))
    describe(DeviceHalfFpConfig, ShaderDenormPreserveFloat16,
             ShaderSignedZeroInfNanPreserveFloat16,
             ShaderRoundingModeRTEFloat16);
  if (target.has(ShaderFloat64))
    describe(DeviceDoubleFpConfig, ShaderDenormPreserveFloat64,
             ShaderSignedZeroInfNanPreserveFloat64,
             ShaderRoundingModeRTEFloat64);
  target.set(RoundsToNearestFloat32, target.has(ShaderRoundingModeRTEFloat32));
  target.set(KeepsSubnormalFloat16, target.has(ShaderDenormPreserveFloat16));
  target.set(KeepsSubnormalFloat64, target.has(ShaderDenormPreserveFloat64));
}

Target targetOf(DeviceId device) {
  using enum Feature;
  auto has = [&](const char *extension) {
    return hasExtension(device, extension);
  };
  auto limit = [&](Query query) {
    return static_cast<uint32_t>(
        std::min<uint64_t>(askDevice<uint64_t>(device, query), 1 << 20));
  };
  // Every device takes 1,024 bytes of arguments, but each costs a call.
  Target target{.maxWorkgroupSize = limit(DeviceMaxWorkGroupSize),
                .maxWorkgroupBytes = limit(DeviceLocalMemSize),
                .maxPushConstantBytes = 256};
  for (Feature always :
       {OpenCL, ShaderInt8, ShaderInt16, StorageBuffer8BitAccess,
        StorageBuffer16BitAccess, FusedMultiplyAdd})
    target.set(always);
  target.set(ShaderFloat16, has("cl_khr_fp16"));
  target.set(ShaderFloat64, has("cl_khr_fp64"));
  target.set(ShaderBufferInt64Atomics,
             has("cl_khr_int64_base_atomics") &&
                 has("cl_khr_int64_extended_atomics"));
  describeFloats(device, target);
  return target;
}

std::string findMissing(const PhysicalDevice &device) {
  DeviceId handle = device.handle;
  const Target &target = device.info.target;
  auto text = [&](Query query) {
    return askText(api().getDeviceInfo, handle, query);
  };
  std::string versions = text(DeviceIlVersion);
  if (versions.find("SPIR-V") == std::string::npos)
    return "SPIR-V, which its OpenCL runtime does not take";
  if (std::ranges::none_of(std::string_view("123456"), [&](char minor) {
        return versions.find(std::string("SPIR-V_1.") + minor) !=
               std::string::npos;
      }))
    return "SPIR-V 1.1";
  if (text(DeviceVersion) < "OpenCL 2.2")
    return "OpenCL 2.2";
  if (text(DeviceProfile) != "FULL_PROFILE")
    return "OpenCL's full profile";
  if (askDevice<uint32_t>(handle, DeviceAddressBits) != 64 ||
      askDevice<uint32_t>(handle, DeviceEndianLittle) == 0)
    return "64-bit little-endian addresses";
  if (!device.hasUsm && !device.hasFineSvm)
    return "unified shared memory, or fine-grained shared virtual memory";
  if (target.maxWorkgroupSize < Target().maxWorkgroupSize ||
      target.maxWorkgroupBytes < Target().maxWorkgroupBytes)
    return "workgroups of 128 threads with 16 KiB of local memory";
  return {};
}

/// Nothing if the call fails, as it does where there is none to list.
template <class Handle, class List, class... Subject>
std::vector<Handle> listAll(List list, Subject... subject) {
  uint32_t count = 0;
  if (list(subject..., 0, nullptr, &count) != kSuccess)
    return {};
  std::vector<Handle> handles(count);
  if (list(subject..., count, handles.data(), nullptr) != kSuccess)
    return {};
  return handles;
}

} // namespace

PhysicalDevice::PhysicalDevice(DeviceId handle)
    : handle(handle), platform(askDevice<Platform>(handle, DevicePlatform)) {
  auto bits = [&](Query query) { return askDevice<uint64_t>(handle, query); };
  info.name = askText(api().getDeviceInfo, handle, DeviceName);
  info.name.erase(info.name.find_last_not_of(' ') + 1);
  info.driver = "OpenCL, " +
                askText(api().getPlatformInfo, platform, PlatformName) + " " +
                askText(api().getDeviceInfo, handle, DriverVersion);
  info.kind = kindOf(handle);
  info.uuid = askDevice<decltype(info.uuid)>(handle, DeviceUuid);
  info.memoryBytes = static_cast<int64_t>(bits(DeviceGlobalMemSize));
  info.target = targetOf(handle);

  constexpr uint64_t kFineGrainBuffer = 2;
  hasUsm = hasExtension(handle, "cl_intel_unified_shared_memory") &&
           bits(DeviceHostMemCapabilities) != 0 &&
           bits(DeviceDeviceMemCapabilities) != 0;
  hasSharedUsm = hasUsm && bits(DeviceSharedMemCapabilities) != 0;
  hasSvm = bits(DeviceSvmCapabilities) != 0;
  hasFineSvm = (bits(DeviceSvmCapabilities) & kFineGrainBuffer) != 0;
  maxAllocationSize = bits(DeviceMaxMemAllocSize);
  info.missing = findMissing(*this);
}

bool PhysicalDevice::mayMiscompileForAvx512() const {
#ifdef __x86_64__
  // PoCL names a CPU device after its target, which for AVX2 is Haswell.
  return isPocl() && __builtin_cpu_supports("avx512f") &&
         info.kind == DeviceKind::Cpu && !info.name.starts_with("cpu-haswell-");
#else
  return false;
#endif
}

std::vector<PhysicalDevice> listPhysicalDevices() {
  constexpr uint64_t kAllTypes = 0xFFFFFFFF;
  requireUsableDriver();
  const Api &functions = api();
  watchForks("OpenCL");
  // See `mayMiscompileForAvx512`. PoCL reads this when it first lists its
  // devices, and ignores it on a processor without AVX2.
  setenv("POCL_KERNELLIB_NAME", "avx2", /*overwrite=*/0);
  std::vector<PhysicalDevice> devices;
  int found = 0;
  for (Platform platform : listAll<Platform>(functions.getPlatformIDs))
    for (DeviceId device :
         listAll<DeviceId>(functions.getDeviceIDs, platform, kAllTypes))
      devices.emplace_back(device).info.index = found++;
  keepChildrenFromDriverHandlers();
  if (devices.empty())
    fail(ErrorKind::Runtime,
         "no OpenCL runtime found a device; install your GPU's, or PoCL 7 to "
         "run on the CPU");
  std::ranges::sort(devices, {}, [](const PhysicalDevice &device) {
    return std::tuple(!device.info.missing.empty(), device.info.kind,
                      device.info.index);
  });
  return devices;
}

} // namespace ndopt::detail::opencl
