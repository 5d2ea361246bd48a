// Preloaded, this lets Mesa's ANV open an Intel GPU that is not there, whose
// PCI number is $INTEL_DEVICE_ID, in hexadecimal. It answers for libdrm's list
// of devices and for the i915 kernel driver. The device's node is a file in
// memory, so that buffers can be mapped as parts of it.

#include <i915_drm.h>
#include <xf86drm.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <string>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

constexpr uint64_t kGibibyte = uint64_t{1} << 30;
constexpr uint64_t kPageBytes = 4096;

uint16_t deviceId() {
  return std::strtoul(std::getenv("INTEL_DEVICE_ID"), nullptr, 16);
}

/// The Arc A series.
bool isDiscrete() { return deviceId() >> 8 == 0x56; }

drmDevicePtr device() {
  static std::string path = [] {
    int file = memfd_create("i915", 0);
    if (ftruncate(file, 1024 * kGibibyte) != 0)
      std::abort();
    return "/proc/self/fd/" + std::to_string(file);
  }();
  static char *nodes[DRM_NODE_MAX] = {path.data(), path.data(), path.data()};
  static drmPciBusInfo place{.dev = 2};
  static drmPciDeviceInfo identity{.vendor_id = 0x8086,
                                   .device_id = deviceId()};
  static drmDevice only{.nodes = nodes,
                        .available_nodes = 1 << DRM_NODE_RENDER,
                        .bustype = DRM_BUS_PCI,
                        .businfo = {&place},
                        .deviceinfo = {&identity}};
  return &only;
}

int parameter(int name) {
  switch (name) {
  case I915_PARAM_CHIPSET_ID:
    return deviceId();
  case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
    return 19'200'000;
  case I915_PARAM_MMAP_GTT_VERSION:
    return 4;
  case I915_PARAM_HAS_CONTEXT_ISOLATION:
    return ~0;
  default:
    // The rest ask whether the kernel has some feature.
    return 1;
  }
}

template <class... Parts>
std::string bytesOf(const Parts &...parts) {
  return (std::string(reinterpret_cast<const char *>(&parts), sizeof(parts)) +
          ...);
}

/// Empty for a query that this kernel does not know.
std::string answer(uint64_t query) {
  switch (query) {
  case DRM_I915_QUERY_TOPOLOGY_INFO:
  case DRM_I915_QUERY_GEOMETRY_SUBSLICES: {
    // One slice; then bit masks of it, of its subslices and of their units.
    uint16_t subslices = isDiscrete() ? 32 : 6;
    drm_i915_query_topology_info layout{.max_slices = 1,
                                        .max_subslices = subslices,
                                        .max_eus_per_subslice = 16,
                                        .subslice_offset = 1,
                                        .subslice_stride = 4,
                                        .eu_offset = 5,
                                        .eu_stride = 2};
    auto present = static_cast<uint32_t>((uint64_t{1} << subslices) - 1);
    return bytesOf(layout, uint8_t{1}, present) +
           std::string(2 * subslices, '\xff');
  }
  case DRM_I915_QUERY_ENGINE_INFO:
    return bytesOf(drm_i915_query_engine_info{.num_engines = 1},
                   drm_i915_engine_info{.engine = {I915_ENGINE_CLASS_RENDER}});
  case DRM_I915_QUERY_MEMORY_REGIONS: {
    auto region = [](uint16_t kind) {
      return bytesOf(
          drm_i915_memory_region_info{.region = {kind},
                                      .probed_size = 16 * kGibibyte,
                                      .unallocated_size = 16 * kGibibyte});
    };
    return bytesOf(drm_i915_query_memory_regions{.num_regions =
                                                     isDiscrete() ? 2U : 1U}) +
           region(I915_MEMORY_CLASS_SYSTEM) +
           (isDiscrete() ? region(I915_MEMORY_CLASS_DEVICE) : "");
  }
  default:
    return {};
  }
}

void answer(drm_i915_query_item &item) {
  std::string reply = answer(item.query_id);
  if (item.length != 0)
    std::memcpy(reinterpret_cast<void *>(item.data_ptr), reply.data(),
                reply.size());
  item.length = reply.empty() ? -EINVAL : static_cast<int>(reply.size());
}

/// A buffer's handle is the number of its first page in the file.
uint32_t createBuffer(uint64_t bytes) {
  static std::atomic<uint32_t> next = 1;
  return next.fetch_add(bytes / kPageBytes + 1);
}

/// Whatever is not listed succeeds, and does nothing.
void serve(unsigned long request, void *data) {
  static std::atomic<uint32_t> handles = 0;
  auto is = [&](unsigned long known) {
    return _IOC_NR(request) == _IOC_NR(known);
  };
  if (is(DRM_IOCTL_VERSION)) {
    auto &version = *static_cast<drm_version *>(data);
    for (char *text : {version.name, version.date, version.desc})
      if (text)
        std::memcpy(text, "i915", 4);
    version.name_len = version.date_len = version.desc_len = 4;
  } else if (is(DRM_IOCTL_GET_CAP)) {
    static_cast<drm_get_cap *>(data)->value = 1;
  } else if (is(DRM_IOCTL_SYNCOBJ_CREATE)) {
    static_cast<drm_syncobj_create *>(data)->handle = ++handles;
  } else if (is(DRM_IOCTL_I915_GETPARAM)) {
    auto &asked = *static_cast<drm_i915_getparam *>(data);
    *asked.value = parameter(asked.param);
  } else if (is(DRM_IOCTL_I915_QUERY)) {
    auto &query = *static_cast<drm_i915_query *>(data);
    for (uint32_t i = 0; i < query.num_items; ++i)
      answer(reinterpret_cast<drm_i915_query_item *>(query.items_ptr)[i]);
  } else if (is(DRM_IOCTL_I915_GEM_CREATE) ||
             is(DRM_IOCTL_I915_GEM_CREATE_EXT)) {
    auto &buffer = *static_cast<drm_i915_gem_create *>(data);
    buffer.handle = createBuffer(buffer.size);
  } else if (is(DRM_IOCTL_I915_GEM_USERPTR)) {
    static_cast<drm_i915_gem_userptr *>(data)->handle = createBuffer(0);
  } else if (is(DRM_IOCTL_I915_GEM_MMAP_OFFSET)) {
    auto &mapping = *static_cast<drm_i915_gem_mmap_offset *>(data);
    mapping.offset = mapping.handle * kPageBytes;
  } else if (is(DRM_IOCTL_I915_GEM_CONTEXT_CREATE)) {
    static_cast<drm_i915_gem_context_create *>(data)->ctx_id = ++handles;
  } else if (is(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM)) {
    auto &asked = *static_cast<drm_i915_gem_context_param *>(data);
    asked.value =
        asked.param == I915_CONTEXT_PARAM_GTT_SIZE ? uint64_t{1} << 48 : 0;
  }
}

} // namespace

extern "C" {

int ioctl(int file, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void *data = va_arg(rest, void *);
  va_end(rest);
  if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
    return static_cast<int>(syscall(SYS_ioctl, file, request, data));
  serve(request, data);
  return 0;
}

int drmGetDevices2(uint32_t, drmDevicePtr *devices, int most) {
  if (devices && most > 0)
    devices[0] = device();
  return 1;
}

int drmGetDevice2(int, uint32_t, drmDevicePtr *found) {
  *found = device();
  return 0;
}

void drmFreeDevice(drmDevicePtr *) {}
void drmFreeDevices(drmDevicePtr *, int) {}
}
