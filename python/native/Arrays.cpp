// The base of the package's `Array`. Users only meet instances on a device; the
// package also wraps host memory in it, and a tracer is one with no memory.

#include "Deferral/Deferral.h"

#include "nd/Format/Module.h"
#include "nd/Support/Overlap.h"

#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

namespace ndopt::python {

using Bound = std::optional<int64_t>;
using Subscript = std::variant<int64_t, std::tuple<Bound, Bound, int64_t>>;

nb::object toPython(Array array) {
  nb::object result = nb::inst_alloc(package.array);
  new (nb::inst_ptr<Array>(result)) Array(std::move(array));
  nb::inst_mark_ready(result);
  return result;
}

/// An array and its object.
using Source = nb::pointer_and_handle<Array>;

/// A view remembers the first array of its memory, as NumPy's do.
static nb::object toView(Source source, Array array) {
  static nb::handle name =
      checked(PyUnicode_InternFromString("_base")).release();
  nb::object view = toPython(std::move(array));
  if (source.h.type().is(package.array))
    nb::setattr(view, name, nb::getattr(source.h, name, source.h));
  return view;
}

static nb::tuple toTuple(const Array::Sizes &sizes) {
  return nb::tuple(nb::cast(sizes));
}

static nb::object slice(Source source,
                        const std::vector<Subscript> &subscripts) {
  Array array = *source.p;
  // As in NumPy, the first mistake is the one reported.
  for (int64_t axis = 0; axis < std::ssize(subscripts); ++axis) {
    if (const auto *position = std::get_if<int64_t>(&subscripts[axis])) {
      static_cast<void>(array.index(axis, *position));
    } else {
      auto [start, stop, step] = std::get<1>(subscripts[axis]);
      array = array.slice(axis, {start, stop, step});
    }
  }
  for (int64_t axis = std::ssize(subscripts); axis-- > 0;)
    if (const auto *position = std::get_if<int64_t>(&subscripts[axis]))
      array = array.index(axis, *position);
  return toView(source, std::move(array));
}

/// `axes` ascend.
static nb::object expandDims(Source source, const Array::Sizes &axes) {
  Array array = *source.p;
  for (int64_t axis : axes)
    array = array.expandDims(axis);
  return toView(source, std::move(array));
}

/// Any view of the same memory. As DLPack does, it counts in elements, and from
/// the array's first.
static nb::object restride(Source source, std::string_view element,
                           int64_t offset, const Array::Sizes &sizes,
                           Array::Sizes strides) {
  const Array &array = *source.p;
  ElementType type = findElementType(element);
  int64_t unit = info(type).bytes;
  for (int64_t &stride : strides)
    stride *= unit;
  return toView(source,
                array.strided(type, {array.layout().offset + offset * unit,
                                     sizes, std::move(strides)}));
}

static nb::object wrap(uintptr_t address, std::string_view type,
                       const Array::Sizes &sizes, const Array::Sizes &strides,
                       bool isMutable, nb::object owner) {
  // Host arrays are only ever held under the interpreter's lock.
  Array array = Array::wrap(
      reinterpret_cast<void *>(address), // NOLINT(performance-no-int-to-ptr)
      findElementType(type), sizes, strides,
      std::make_shared<nb::object>(std::move(owner)));
  return toPython(isMutable ? array : array.immutable());
}

static void bindViews(nb::class_<Array> &type) {
  using Sizes = const Array::Sizes &;
  type.def("_slice", slice)
      .def("_expand_dims", expandDims)
      .def("_transpose",
           [](Source self, Sizes axes) {
             return toView(self, self.p->transpose(axes));
           })
      .def("_broadcast",
           [](Source self, Sizes sizes) {
             return toView(self, self.p->broadcast(sizes));
           })
      .def("_try_reshape",
           [](Source self, Sizes sizes) -> nb::object {
             std::optional<Array> view = self.p->tryReshape(sizes);
             return view ? toView(self, *std::move(view)) : nb::none();
           })
      .def("_diagonal",
           [](Source self, int64_t rows, int64_t columns, int64_t offset) {
             return toView(self,
                           self.p->diagonal(rows, columns, offset).immutable());
           })
      .def("_window",
           [](Source self, int64_t axis, int64_t length) {
             return toView(self, self.p->window(axis, length));
           })
      .def("_real", [](Source self) { return toView(self, self.p->real()); })
      .def("_imag", [](Source self) { return toView(self, self.p->imag()); })
      .def("_bitcast", [](Source self, std::string_view element) {
        return toView(self, self.p->bitcast(findElementType(element)));
      });
}

/// These change the object itself. Deferred work is not affected, since it has
/// its own copy of each layout.
static void bindSetters(nb::class_<Array> &type) {
  type.def("_set_shape",
           [](Array &self, const Array::Sizes &sizes) {
             std::optional<Array> view = self.tryReshape(sizes);
             if (view)
               self = *view;
             return view.has_value();
           })
      .def("_set_mutable", [](Array &self, bool isMutable) {
        self =
            Array(self.sharedStorage(), self.type(), self.layout(), isMutable);
      });
}

void bindArrays(nb::module_ &module) {
  nb::class_<Array> type(module, "Array", nb::is_weak_referenceable());
  type.def(nb::init<const Array &>())
      .def_prop_ro("ndim", &Array::rank, "The number of axes.")
      .def_prop_ro(
          "_type",
          [](const Array &self) { return info(self.type()).numpyName; })
      .def_prop_ro("_shape",
                   [](const Array &self) { return toTuple(self.sizes()); })
      .def_prop_ro("_strides",
                   [](const Array &self) { return toTuple(self.strides()); })
      .def_prop_ro("_address", &Array::address)
      .def_prop_ro("_mutable", &Array::isMutable)
      .def_prop_ro("_row_major", &Array::isRowMajor)
      .def_prop_ro("_device",
                   [](const Array &self) -> std::optional<DeviceHandle> {
                     if (const Device *device = self.device())
                       return DeviceHandle{device->info().index};
                     return std::nullopt;
                   })
      .def("_copy_to",
           [](const Array &self, const Array &destination) {
             deferral::catchUp(self, Access::Read);
             deferral::catchUp(destination, Access::ReadWrite);
             self.copyTo(destination);
           })
      .def("_to_device", [](const Array &self, DeviceHandle device) {
        deferral::catchUp(self, Access::Read);
        deferral::makeRoom();
        return toPython(self.toDevice(device.open()));
      });
  bindViews(type);
  bindSetters(type);

  module.def("wrap", wrap, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg().none());
  module.def("allocate", [](DeviceHandle device, std::string_view element,
                            const Array::Sizes &sizes) {
    deferral::makeRoom();
    return toPython(
        Array::allocate(device.open(), findElementType(element), sizes));
  });
  module.def("restride", restride);
  module.def("checksum", [](const Array &host) {
    return checksum(
        std::span(host.data(), checkedBytes(host.type(), host.sizes())));
  });
  module.def("may_overlap", [](const Array &a, const Array &b) {
    auto footprint = [](const Array &array) {
      return Footprint{array.address(), info(array.type()).bytes, array.sizes(),
                       array.strides()};
    };
    return !a.device() == !b.device() &&
           overlap(footprint(a), footprint(b)) != Overlap::None;
  });
  module.def("check_scalar", [](nb::handle number, std::string_view element) {
    toScalar(number, findElementType(element));
  });
  nb::list names;
  nb::list storageNames;
  for (const ElementInfo &element : kElementTypes)
    (element.isStorage() ? storageNames : names).append(element.numpyName);
  module.attr("TYPE_NAMES") = nb::tuple(names);
  module.attr("STORAGE_NAMES") = nb::tuple(storageNames);
  module.attr("MAX_RANK") = kMaxArrayRank;
}

} // namespace ndopt::python
