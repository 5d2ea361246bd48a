// What the extension needs of Python beyond its stable ABI, built from parts of
// that, so that one wheel serves 3.12 and every later version.

#ifndef ND_PYTHON_STABLEABI_H
#define ND_PYTHON_STABLEABI_H

#include "Bindings.h"

namespace ndopt::python {

/// `types.CellType`, `types.MethodType` and the string "cell_contents". They
/// are set on import, and never freed.
inline nb::handle cellType;
inline nb::handle methodType;
inline nb::handle cellContents;

inline bool holdsGil() {
#if PY_VERSION_HEX >= 0x030C0000
  // Since 3.12, a thread has a current state only while it holds the lock.
  return PyThreadState_GetDict() != nullptr;
#else
  return PyGILState_Check() != 0;
#endif
}

// Of a tuple or a list, whatever methods a subclass overrides.

inline Py_ssize_t countItems(nb::handle sequence) {
  return Py_SIZE(sequence.ptr());
}

inline nb::handle getItem(nb::handle sequence, Py_ssize_t position) {
  return PyList_Check(sequence.ptr())
             ? PyList_GetItem(sequence.ptr(), position)
             : PyTuple_GetItem(sequence.ptr(), position);
}

} // namespace ndopt::python

#endif // ND_PYTHON_STABLEABI_H
