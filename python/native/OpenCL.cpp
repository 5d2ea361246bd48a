// Sharing an OpenCL context, and memory in it, with SYCL.

#include "nd/Runtime/OpenCL.h"

#include "Bindings.h"

namespace ndopt::python {

// Handles and addresses cross to Python as integers.
// NOLINTBEGIN(performance-no-int-to-ptr)

static void shareContexts(nb::object source) {
  static nb::handle function;
  function = source.release();
  setContextSource([](_cl_device_id *device) {
    return reinterpret_cast<_cl_context *>(
        nb::cast<uintptr_t>(function(reinterpret_cast<uintptr_t>(device))));
  });
}

static nb::object wrapShared(DeviceHandle device, uintptr_t address,
                             std::string_view element,
                             const Array::Sizes &sizes,
                             const Array::Sizes &strides, bool isMutable,
                             nb::object owner) {
  ElementType type = findElementType(element);
  Layout<int64_t> layout{0, sizes, strides};
  auto [begin, end] = span<int64_t>(layout, info(type).bytes);
  layout.offset = -begin;
  std::shared_ptr<void> held(owner.release().ptr(), [](PyObject *object) {
    if (!nb::is_alive())
      return;
    nb::gil_scoped_acquire lock;
    Py_DECREF(object);
  });
  Array array =
      wrapPointer(device.open(), reinterpret_cast<std::byte *>(address) + begin,
                  end - begin, std::move(held))
          .strided(type, std::move(layout));
  return toPython(isMutable ? array : array.immutable());
}

// NOLINTEND(performance-no-int-to-ptr)

void bindOpenCL(nb::module_ &module) {
  module.def("share_contexts", shareContexts);
  module.def("opencl_handle", [](DeviceHandle device) {
    return reinterpret_cast<uintptr_t>(findOpenCLDevice(device.open()));
  });
  module.def("wrap_shared", wrapShared);
}

} // namespace ndopt::python
