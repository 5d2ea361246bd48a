// What the files of the extension module share.

#ifndef ND_PYTHON_BINDINGS_H
#define ND_PYTHON_BINDINGS_H

#include "Builder.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace ndopt::python {

namespace nb = nanobind;

/// A device that need not be open yet.
struct DeviceHandle {
  int index;

  static DeviceHandle getDefault();
  const Device &open() const;
};

/// Classes and helpers of the package, which live as long as the process.
struct Package {
  /// The subclass of our `Array` that users see.
  nb::handle array;
  nb::handle numpyArray;
  nb::handle numpyScalar;
  /// Gives a NumPy array as an `Array` on the host.
  nb::handle wrapHost;
};
inline Package package;

/// A new instance of `package.array`.
nb::object toPython(Array array);

/// Converts as NumPy does a Python scalar: an integer must fit.
Scalar toScalar(nb::handle number, ElementType type);

/// Rethrows the pending Python exception if `result` is null.
inline nb::object checked(PyObject *result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

/// Sets the Python exception that stands for `error`.
void raise(const Error &error);

void bindDevices(nb::module_ &module);
void bindArrays(nb::module_ &module);
void bindCuda(nb::module_ &module);
void bindCompiler(nb::module_ &module);
void bindCalls(nb::module_ &module);
void bindPrograms(nb::module_ &module);
void bindDispatcher(nb::module_ &module);

} // namespace ndopt::python

#endif // ND_PYTHON_BINDINGS_H
