// The base of jitted functions and of eager operations. A call that finds its
// program here runs no Python code.

#include "Program.h"

namespace ndopt::python {
namespace {

/// The trace in progress on this thread, which the package keeps alive.
thread_local nb::handle currentTrace;

class Dispatcher {
public:
  /// `self` has `_trace(call, args, kwargs)`, which gives a `Program`.
  nb::object call(nb::handle self, nb::handle positional, nb::handle keywords) {
    Call call(positional, keywords);
    // Other threads may reorder the entries whenever a program runs.
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].hash != call.signature.hash)
        continue;
      nb::object held = entries[i].program;
      const Program &program = *nb::inst_ptr<Program>(held);
      if (program.getSignature() != call.signature)
        continue;
      if (nb::object result = program.run(call, /*mustRun=*/false)) {
        if (i < entries.size())
          moveToFront(i);
        return result;
      }
    }

    nb::object program = self.attr("_trace")(
        Call(call), positional, keywords.is_valid() ? keywords : nb::dict());
    nb::object result =
        nb::cast<Program &>(program).run(call, /*mustRun=*/true);
    if (!result)
      fail(ErrorKind::Runtime, "the arguments changed while they were traced");
    remember({call.signature.hash, std::move(program)});
    return result;
  }

private:
  static constexpr size_t kMaxPrograms = 256;

  struct Entry {
    uint64_t hash;
    nb::object program;
  };

  void moveToFront(size_t position) {
    Entry *entry = &entries[position];
    std::rotate(entries.data(), entry, entry + 1);
  }

  void remember(Entry entry) {
    // Freeing a program can run any Python code, so that comes last.
    if (entries.size() == kMaxPrograms)
      std::swap(entries.back(), entry);
    else
      entries.push_back(std::move(entry));
    moveToFront(entries.size() - 1);
  }

  /// The most recently used first.
  std::vector<Entry> entries;
};

PyObject *callSlot(PyObject *self, PyObject *positional, PyObject *keywords) {
  try {
    if (currentTrace.is_valid()) {
      nb::object function = nb::getattr(self, "__wrapped__");
      return PyObject_Call(function.ptr(), positional, keywords);
    }
    if (!nb::inst_ready(self))
      fail(ErrorKind::Type, "the function was never initialised");
    return nb::inst_ptr<Dispatcher>(self)
        ->call(self, positional, keywords)
        .release()
        .ptr();
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const Error &error) {
    raise(error);
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

/// Binds to an instance, as a Python function does.
PyObject *getSlot(PyObject *self, PyObject *instance, PyObject *) {
  return instance && instance != Py_None ? PyMethod_New(self, instance)
                                         : Py_NewRef(self);
}

} // namespace

void bindDispatcher(nb::module_ &module) {
  static PyType_Slot slots[] = {
      {Py_tp_call, reinterpret_cast<void *>(callSlot)},
      {Py_tp_descr_get, reinterpret_cast<void *>(getSlot)},
      {0, nullptr}};
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(slots))
      .def(nb::init<>());
  module.def("current_trace", [] {
    return currentTrace.is_valid() ? nb::borrow(currentTrace) : nb::none();
  });
  module.def(
      "set_current_trace",
      [](nb::handle trace) {
        currentTrace = trace.is_none() ? nb::handle() : trace;
      },
      nb::arg().none());
}

} // namespace ndopt::python
