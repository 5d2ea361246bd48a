// Numbers the devices of all back ends, and chooses among them.

#include "Backend.h"

#include <cstdlib>

namespace ndopt {
namespace detail {
namespace {

/// Stops at the first device that `visit` accepts, so that later back ends are
/// never loaded. A back end's failure counts only if no other has a usable
/// device, or if it is the `only` one whose devices are to be visited.
void visitDevices(const std::function<bool(Adapter &)> &visit,
                  const Backend *only = nullptr) {
  std::exception_ptr firstFailure;
  int count = 0;
  for (const Backend &backend : backends()) {
    Adapters adapters;
    try {
      adapters = backend.findDevices();
    } catch (const Error &) {
      if (&backend == only)
        throw;
      if (!firstFailure)
        firstFailure = std::current_exception();
    }
    for (const auto &adapter : adapters) {
      // A GPU whose Vulkan driver is absent may still show up, to no use.
      if (firstFailure && count == 0 && !only &&
          !adapter->info().missing.empty())
        break;
      adapter->info().index = count++;
      if ((!only || &backend == only) && visit(*adapter))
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
  const Backend *only = nullptr;
  for (const Backend &backend : backends())
    if (wanted == backend.name) {
      only = &backend;
      wanted.clear();
    }
  bool byName = wanted.find_first_not_of("-0123456789") != std::string::npos;
  std::string known;
  std::unique_ptr<Gpu> gpu;
  visitDevices(
      [&](Adapter &adapter) {
        const DeviceInfo &info = adapter.info();
        std::string number = std::to_string(info.index);
        known += (known.empty() ? "" : ", ") + number + ": " + info.name;
        if (byName ? info.name.find(wanted) == std::string::npos
                   : !wanted.empty() && wanted != number)
          return false;
        if (!info.missing.empty())
          fail(ErrorKind::Runtime, "device ", number, " (", info.name,
               ") lacks ", info.missing);
        gpu = adapter.open();
        return true;
      },
      only);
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
