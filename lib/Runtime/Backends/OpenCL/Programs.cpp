#include "Programs.h"

#include "nd/Format/DiskCache.h"

#include <mutex>

namespace ndopt::detail::opencl {
namespace {

Status build(const Owned<Program> &program, const PhysicalDevice &device) {
  const char *options =
      device.mayMiscompileForAvx512() ? "-cl-opt-disable" : "";
  return api().buildProgram(program.get(), 1, &device.handle, options, nullptr,
                            nullptr);
}

Owned<Program> compile(const PhysicalDevice &device, Context context,
                       std::span<const uint32_t> spirv) {
  // PoCL's loader is not safe on several threads at once.
  static std::mutex loading;
  std::unique_lock lock(loading);
  Owned<Program> program = create("load a kernel", api().createProgramWithIL,
                                  context, spirv.data(), spirv.size_bytes());
  lock.unlock();
  if (Status status = build(program, device))
    fail(ErrorKind::Runtime, describeFailure(status, "compile a kernel"), "\n",
         askText(api().getBuildInfo, program.get(), device.handle,
                 ProgramBuildLog));
  return program;
}

/// Null if the driver no longer takes it.
Owned<Program> restore(const PhysicalDevice &device, Context context,
                       std::span<const std::byte> binary) {
  size_t size = binary.size();
  const void *bytes = binary.data();
  Owned<Program> program(api().createProgramWithBinary(
      context, 1, &device.handle, &size, &bytes, nullptr, nullptr));
  if (program && build(program, device) != kSuccess)
    program.reset();
  return program;
}

/// Empty if the driver gives none.
std::vector<std::byte> readBinary(Program program, DeviceId device) {
  // There is a place for each device of the context.
  auto count = ask<uint32_t>(api().getProgramInfo, program, ProgramNumDevices);
  auto fill = [&]<class T>(Query query, std::vector<T> &answers) {
    return api().getProgramInfo(program, query, std::span(answers).size_bytes(),
                                static_cast<void *>(answers.data()),
                                nullptr) == kSuccess;
  };
  std::vector<DeviceId> devices(count);
  std::vector<size_t> sizes(count);
  if (!fill(ProgramDevices, devices) || !fill(ProgramBinarySizes, sizes))
    return {};
  std::vector<std::byte> binary;
  std::vector<std::byte *> places(count);
  for (size_t i = 0; i < count; ++i)
    if (devices[i] == device) {
      binary.resize(sizes[i]);
      places[i] = binary.data();
    }
  if (!fill(ProgramBinaries, places))
    binary.clear();
  return binary;
}

} // namespace

Owned<Program> buildProgram(const PhysicalDevice &device, Context context,
                            std::span<const uint32_t> spirv) {
  const DeviceInfo &info = device.info;
  // PoCL has a cache of its own, and compiles again when asked for a binary.
  if (device.isPocl())
    return compile(device, context, spirv);

  static const DiskCache &cache = *new auto(DiskCache::standard("pipelines"));
  std::string key = info.name + "\n" + info.driver + "\n";
  key.append(reinterpret_cast<const char *>(spirv.data()), spirv.size_bytes());
  if (std::optional<Bytes> saved = cache.get(key))
    if (Owned<Program> program = restore(device, context, saved->data))
      return program;
  Owned<Program> program = compile(device, context, spirv);
  if (auto binary = readBinary(program.get(), device.handle); !binary.empty())
    cache.put(key, binary);
  return program;
}

} // namespace ndopt::detail::opencl
