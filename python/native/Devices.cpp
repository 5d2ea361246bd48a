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
  auto getName = [](DeviceHandle self) {
    return getAllDevices()[self.index].name;
  };
  nb::class_<DeviceHandle>(module, "Device",
                           "A Vulkan device, as listed by `devices`.")
      .def_ro("index", &DeviceHandle::index, "The position in `devices()`.")
      .def_prop_ro("name", getName, "The name that the driver gives it.")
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
  module.def("has_float64", [](DeviceHandle device) {
    return getAllDevices()[device.index].target.has(Feature::ShaderFloat64);
  });
  module.def("statistics", [](DeviceHandle device) {
    return describe(device.open().statistics());
  });
}

} // namespace ndopt::python
