#include "StableAbi.h"

#include <unistd.h>

namespace ndopt::python {

void raise(const Error &error) {
  PyObject *types[] = {PyExc_ValueError,  PyExc_IndexError, PyExc_TypeError,
                       PyExc_MemoryError, PyExc_OSError,    PyExc_RuntimeError};
  try {
    nb::object exception =
        package.translate(nb::handle(types[static_cast<size_t>(error.kind())]),
                          toText(error.what()));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  } catch (nb::python_error &other) {
    other.restore();
  }
}

static void translate(const std::exception_ptr &exception, void *) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error &error) {
    raise(error);
  }
}

void waitWithoutGil(const std::function<void()> &block) {
  if (Py_IsInitialized() == 0 || !holdsGil())
    return block();
  PyThreadState *thread = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    block();
  } catch (const std::exception &) {
    failure = std::current_exception();
  }
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    // An exiting interpreter unwinds its daemon threads, whose destructors
    // would then run without the lock.
    while (true)
      pause();
  }
  if (failure)
    std::rethrow_exception(failure);
  if (PyErr_CheckSignals() != 0)
    throw nb::python_error();
}

} // namespace ndopt::python

NB_MODULE(_native, module) {
  using namespace ndopt::python;
  // Cached programs are still alive at exit.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  ndopt::setWaitHook(waitWithoutGil);

  nb::module_ types = nb::module_::import_("types");
  cellType = nb::getattr(types, "CellType").release();
  methodType = nb::getattr(types, "MethodType").release();
  cellContents = checked(PyUnicode_InternFromString("cell_contents")).release();

  module.attr("VERSION") = ND_VERSION;
  module.def("register", [](const nb::kwargs &given) {
    auto keep = [&](const char *name) {
      return nb::object(given[name]).release();
    };
    package = {
        keep("array"),        keep("numpy_array"), keep("numpy_scalar"),
        keep("numpy_bool"),   keep("numpy_dtype"), keep("deferred"),
        keep("wrap_operand"), keep("kind_of"),     keep("open_container"),
        keep("key_of"),       keep("translate"),   keep("folder")};
  });
  bindDevices(module);
  bindArrays(module);
  bindCuda(module);
  bindOpenCL(module);
  bindCompiler(module);
  bindLaunches(module);
  bindCalls(module);
  bindProfiles(module);
  bindPrograms(module);
  bindDispatcher(module);
  bindDeferral(module);
}
