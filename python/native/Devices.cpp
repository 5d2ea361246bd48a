#include "Bindings.h"

#include <map>

namespace ndopt::python {

/// Never destroyed, because arrays may outlive any static object.
static std::map<int, Device> &getOpenDevices() {
  static auto *devices = new std::map<int, Device>;
  return *devices;
}

DeviceHandle DeviceHandle::getDefault() {
  static std::optional<int> index;
  if (!index) {
    Device device = Device::open();
    index = device.info().index;
    getOpenDevices().try_emplace(*index, device);
  }
  return {*index};
}

const Device &DeviceHandle::open() const {
  std::map<int, Device> &devices = getOpenDevices();
  auto found = devices.find(index);
  if (found == devices.end())
    found = devices.try_emplace(index, Device::open({index})).first;
  return found->second;
}

static const std::vector<DeviceInfo> &getAllDevices() {
  static const auto *all = new auto(listDevices());
  return *all;
}

/// Listing may open every device to probe it, which an open one can spare.
static const DeviceInfo &getInfo(DeviceHandle device) {
  auto found = getOpenDevices().find(device.index);
  return found != getOpenDevices().end() ? found->second.info()
                                         : getAllDevices()[device.index];
}

static nb::dict describe(const DeviceInfo &info) {
  constexpr std::array kKinds{"discrete", "integrated", "other", "cpu"};
  nb::dict result;
  result["driver"] = info.driver;
  result["kind"] = kKinds[static_cast<size_t>(info.kind)];
  result["memory, MiB"] = info.memoryBytes >> 20;
  result["subgroup size"] = info.subgroupSize;
  result["target"] = info.target.str();
  return result;
}

static nb::dict describe(const Statistics &statistics) {
  nb::dict result;
  result["dispatches"] = statistics.dispatches;
  result["kernels_compiled"] = Compilation::countLoweredKernels();
  result["pipelines_created"] = statistics.pipelinesCreated;
  result["temporary_bytes"] = statistics.temporaryBytes;
  result["bytes_in_use"] = statistics.bytesInUse;
  result["peak_bytes_in_use"] = statistics.peakBytesInUse;
  result["bytes_reserved"] = statistics.bytesReserved;
  result["bytes_to_host"] = statistics.bytesDownloaded;
  result["bytes_to_device"] = statistics.bytesUploaded;
  return result;
}

void bindDevices(nb::module_ &module) {
  auto getName = [](DeviceHandle self) { return getInfo(self).name; };
  nb::class_<DeviceHandle>(
      module, "Device",
      "A Vulkan or OpenCL device, as listed by `devices`.\n\n"
      ">>> device = nd.devices()[0]\n"
      ">>> nd.zeros(3, device=device).device == device\n"
      "True\n")
      .def_ro("index", &DeviceHandle::index, "The position in `devices()`.")
      .def_prop_ro("name", getName, "The name that the driver gives it.")
      .def_prop_ro(
          "native_float64",
          [](DeviceHandle self) {
            return getInfo(self).target.computesFloat(64);
          },
          "False if float64 and complex128 are emulated, which is slower.")
      .def(
          "__eq__",
          [](DeviceHandle a, DeviceHandle b) { return a.index == b.index; },
          nb::is_operator())
      .def("__hash__", [](DeviceHandle self) { return self.index; })
      .def("__repr__", [=](DeviceHandle self) {
        return nb::str("Device({}, {!r})").format(self.index, getName(self));
      });

  module.def("default_device", &DeviceHandle::getDefault);
  module.def("list_devices", [] {
    std::vector<DeviceHandle> usable;
    for (const DeviceInfo &device : getAllDevices())
      if (device.missing.empty())
        usable.push_back({device.index});
    return usable;
  });
  module.def("synchronize", [] {
    for (const auto &[index, device] : getOpenDevices())
      device.synchronize();
  });
  module.def("release_memory", [] {
    for (const auto &[index, device] : getOpenDevices())
      device.trim();
  });
  module.def("describe_device",
             [](DeviceHandle device) { return describe(getInfo(device)); });
  module.def("statistics", [](DeviceHandle device) {
    return describe(device.open().statistics());
  });
}

} // namespace ndopt::python
