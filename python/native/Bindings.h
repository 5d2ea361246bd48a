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
  nb::handle numpyBool;
  nb::handle numpyDtype;
  /// The class of outputs that are made by calling `function(*arguments)`.
  nb::handle deferred;
  /// Gives a NumPy array as an `Array` on the host.
  nb::handle wrapOperand;
  /// What Call.cpp asks about objects of other than the built-in classes.
  nb::handle kindOf;
  nb::handle openContainer;
  nb::handle keyOf;
  /// Takes a class of exception and a message, and gives what to raise.
  nb::handle translate;
  /// What the names of the package's own files begin with.
  nb::handle folder;
};
inline Package package;

/// A new instance of `package.array`.
nb::object toPython(Array array);

/// Converts as NumPy does a Python scalar: an integer must fit.
Scalar toScalar(nb::handle number, ElementType type);

/// Numbers take the types of `function`'s arguments; arrays are borrowed.
std::vector<Argument> toArguments(const schema::FunctionT &function,
                                  const nb::list &objects);

/// Rethrows the pending Python exception if `result` is null.
inline nb::object checked(PyObject *result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

// Text that may hold a file's name, which need not be UTF-8.

inline nb::object toText(std::string_view text) {
  return checked(PyUnicode_DecodeFSDefaultAndSize(
      text.data(), static_cast<Py_ssize_t>(text.size())));
}

inline std::string toString(const nb::bytes &text) {
  return {text.c_str(), text.size()};
}

/// Sets the Python exception that stands for `error`.
void raise(const Error &error);

/// Lets other threads run during `block`, and then notices Ctrl-C.
void waitWithoutGil(const std::function<void()> &block);

/// The trace in progress on this thread, which the package keeps alive.
extern thread_local constinit PyObject *currentTrace;

/// The innermost line of Python that is not the package's own.
std::string describeCaller();
/// Unless null, the lines that this thread's kernels belong to instead.
extern thread_local constinit const std::string *attributedLines;

void bindDevices(nb::module_ &module);
void bindArrays(nb::module_ &module);
void bindCuda(nb::module_ &module);
void bindOpenCL(nb::module_ &module);
void bindCompiler(nb::module_ &module);
void bindCalls(nb::module_ &module);
void bindLaunches(nb::module_ &module);
void bindProfiles(nb::module_ &module);
void bindPrograms(nb::module_ &module);
void bindDispatcher(nb::module_ &module);
void bindDeferral(nb::module_ &module);

} // namespace ndopt::python

#endif // ND_PYTHON_BINDINGS_H
