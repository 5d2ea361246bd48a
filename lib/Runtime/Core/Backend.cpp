// Numbers the devices of all back ends, and chooses among them.

#include "Backend.h"

#include <cstdlib>

namespace ndopt {
namespace detail {
namespace {

/// Stops at the first device that `visit` accepts, so that later back ends are
/// never loaded. A back end's failure counts only if no other has a device.
void visitDevices(const std::function<bool(Adapter &)> &visit) {
  std::exception_ptr firstFailure;
  int count = 0;
  for (const Backend &backend : backends()) {
    Adapters adapters;
    try {
      adapters = backend.findDevices();
    } catch (const Error &) {
      if (!firstFailure)
        firstFailure = std::current_exception();
    }
    for (const auto &adapter : adapters) {
      adapter->info().index = count++;
      if (visit(*adapter))
        return;
    }
  }
  if (count == 0)
    std::rethrow_exception(firstFailure);
}

} // namespace

std::unique_ptr<Gpu> openGpu(const DeviceOptions &options) {
  for (const Backend &backend : backends())
    if (std::unique_ptr<Gpu> adopted = backend.adoptDevice(options))
      return adopted;

  const char *variable = std::getenv("NDOPT_DEVICE");
  std::string wanted = options.index ? std::to_string(*options.index)
                       : variable    ? variable
                                     : "";
  bool byName = wanted.find_first_not_of("-0123456789") != std::string::npos;
  std::string known;
  std::unique_ptr<Gpu> gpu;
  visitDevices([&](Adapter &adapter) {
    const DeviceInfo &info = adapter.info();
    std::string number = std::to_string(info.index);
    known += (known.empty() ? "" : ", ") + number + ": " + info.name;
    if (byName ? !adapter.answersTo(wanted)
               : !wanted.empty() && wanted != number)
      return false;
    if (!info.missing.empty())
      fail(ErrorKind::Runtime, "device ", number, " (", info.name, ") lacks ",
           info.missing);
    gpu = adapter.open();
    return true;
  });
  if (!gpu)
    fail(ErrorKind::Value, "there is no device '", wanted, "'",
         options.index ? "" : " (NDOPT_DEVICE)", "; the devices are ", known);
  return gpu;
}

void Gpu::lose(std::string cause) {
  std::call_once(firstLoss, [&] { lossCause = std::move(cause); });
  isLost = true;
  reportLoss();
}

void Gpu::reportLoss() const {
  fail(ErrorKind::Runtime,
       "the device was lost, and its arrays with it: ", lossCause);
}

} // namespace detail

std::vector<DeviceInfo> listDevices() {
  std::vector<DeviceInfo> infos;
  detail::visitDevices([&](detail::Adapter &adapter) {
    DeviceInfo &info = adapter.info();
    if (info.missing.empty() && !adapter.completeInfo()) {
      try {
        info = adapter.open()->info();
      } catch (const Error &) {
        // Opening it will say why; the other devices are still of use.
        info.subgroupSize = 1;
      }
    }
    infos.push_back(info);
    return false;
  });
  return infos;
}

} // namespace ndopt
