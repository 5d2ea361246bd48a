// The base of jitted functions and of eager operations. A call that finds its
// program here runs no Python code.

#include "Program.h"
#include "StableAbi.h"

#include <structmember.h>

namespace ndopt::python {

thread_local constinit PyObject *currentTrace = nullptr;

namespace {

/// What an eager operation takes a parameter for; the values are the package's.
enum class Role : char {
  Operand = 'o',
  Operands = 'l',
  Array = 'a',
  Setting = 's'
};

/// Whether an argument can be traced as it is, or must be converted first.
bool suits(Role role, nb::handle argument) {
  if (role == Role::Array)
    return true;
  Kind kind = getKind(argument);
  if (role == Role::Operand)
    return kind <= Kind::Number || argument.is_none() ||
           PyBool_Check(argument.ptr());
  if (kind != Kind::Tuple && kind != Kind::List)
    return role == Role::Operands ? kind <= Kind::HostArray
                                  : kind > Kind::HostArray;
  // Anything nested more deeply takes the slow way.
  for (Py_ssize_t i = 0; i < countItems(argument); ++i) {
    Kind item = getKind(getItem(argument, i));
    if (role == Role::Operands ? item > Kind::Number
                               : item != Kind::Number && item != Kind::Static)
      return false;
  }
  return true;
}

nb::object toTuple(Positional items) {
  nb::list list;
  for (nb::handle item : items)
    list.append(item);
  return nb::tuple(list);
}

/// Its Python subclass has `_trace(call, args, kwargs)`, which gives a
/// `Program` and the call as that left it, and for an eager operation
/// `_convert(args, kwargs)`.
class Dispatcher {
public:
  /// For a jitted function, which is bound to `owners`.
  explicit Dispatcher(nb::tuple owners)
      : walk(Walk::Arguments), owners(std::move(owners)) {}
  /// For an eager operation: a `Role` for each position, the last of which
  /// repeats, and for each name.
  Dispatcher(std::string roles, nb::dict namedRoles)
      : walk(Walk::Operands), roles(std::move(roles)),
        namedRoles(std::move(namedRoles)) {}

  nb::object call(nb::handle self, Positional positional, nb::handle keywords) {
    if (walk != Walk::Operands || areReady(positional, keywords))
      return dispatch(self, positional, keywords);
    nb::object converted = self.attr("_convert")(
        toTuple(positional), keywords.is_valid() ? keywords : nb::dict());
    nb::object items = converted[0];
    return dispatch(self, borrowItems(items), nb::dict(converted[1]));
  }

  nb::list listPrograms() const {
    nb::list programs;
    for (const Entry &entry : entries)
      programs.append(entry.program);
    return programs;
  }

  void forget(nb::handle program) {
    std::erase_if(
        entries, [&](const Entry &entry) { return entry.program.is(program); });
  }

  template <class Visit>
  void visitObjects(const Visit &visit) {
    visit(owners);
    for (Entry &entry : entries)
      visit(entry.program);
  }

private:
  static constexpr size_t kMaxPrograms = 256;

  bool areReady(Positional positional, nb::handle keywords) const {
    for (size_t i = 0; nb::handle argument : positional)
      if (!suits(static_cast<Role>(roles[std::min(i++, roles.size() - 1)]),
                 argument))
        return false;
    if (keywords.is_valid())
      for (auto [name, argument] : nb::borrow<nb::dict>(keywords))
        if (nb::handle role = PyDict_GetItem(namedRoles.ptr(), name.ptr());
            role &&
            !suits(static_cast<Role>(*nb::borrow<nb::str>(role).c_str()),
                   argument))
          return false;
    return true;
  }

  nb::object dispatch(nb::handle self, Positional positional,
                      nb::handle keywords) {
    Call call(walk, owners, positional, keywords);
    // The latest program is usually the one, and is found without a hash.
    std::optional<uint64_t> hash;
    auto getHash = [&] {
      return *(hash = hash ? hash : call.signature.hash());
    };
    // Other threads may reorder the entries whenever a program runs.
    for (size_t i = 0; i < entries.size(); ++i) {
      if (i > 0 && entries[i].hash != getHash())
        continue;
      nb::object held = entries[i].program;
      const Program &program = *nb::inst_ptr<Program>(held);
      if (program.getSignature() != call.signature)
        continue;
      if (nb::object result = program.tryRun(call)) {
        if (i > 0 && i < entries.size())
          moveToFront(i);
        return result;
      }
    }

    uint64_t newHash = getHash();
    nb::object traced =
        self.attr("_trace")(std::move(call), toTuple(positional),
                            keywords.is_valid() ? keywords : nb::dict());
    nb::object program = traced[0];
    nb::object result =
        nb::cast<Program &>(program).run(nb::cast<const Call &>(traced[1]));
    if (!result)
      fail(ErrorKind::Runtime, "the arguments changed while they were traced");
    remember({newHash, std::move(program)});
    return result;
  }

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

  Walk walk;
  nb::object owners;
  std::string roles;
  nb::object namedRoles;
  /// The most recently used first.
  std::vector<Entry> entries;
};

nb::object callDispatcher(nb::handle self, Positional positional,
                          nb::handle keywords) {
  if (nb::handle trace = currentTrace)
    return trace.attr("attempt")(nb::getattr(self, "__wrapped__"),
                                 toTuple(positional),
                                 keywords ? nb::borrow(keywords) : nb::dict());
  if (!nb::inst_ready(self))
    fail(ErrorKind::Type, "the function was never initialised");
  return nb::inst_ptr<Dispatcher>(self)->call(self, positional, keywords);
}

/// The result of `call`, or its exception, as a slot gives it to Python.
template <class Callable>
PyObject *asSlot(const Callable &call) {
  try {
    return call().release().ptr();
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

PyObject *callSlot(PyObject *self, PyObject *positional, PyObject *keywords) {
  return asSlot(
      [&] { return callDispatcher(self, borrowItems(positional), keywords); });
}

/// Binds to an instance, as a Python function does.
PyObject *getSlot(PyObject *self, PyObject *instance, PyObject *) {
  if (!instance || instance == Py_None)
    return Py_NewRef(self);
  return PyObject_CallFunctionObjArgs(methodType.ptr(), self, instance,
                                      nullptr);
}

/// Stands for a dispatcher in a class, and gives that to whoever looks. Python
/// calls it without making a bound method or a tuple, as it will not do for an
/// instance of a class written in Python.
struct Method {
  PyObject header;
  vectorcallfunc vectorcall;
  /// Like the class, it is never freed.
  PyObject *dispatcher;

  static PyObject *getDispatcher(PyObject *self) {
    return reinterpret_cast<Method *>(self)->dispatcher;
  }

  static PyObject *call(PyObject *self, PyObject *const *arguments,
                        size_t countAndFlag, PyObject *names) {
    Positional positional(arguments, PyVectorcall_NARGS(countAndFlag));
    return asSlot([&] {
      nb::object keywords = names ? nb::dict() : nb::object();
      for (Py_ssize_t i = 0; names && i < countItems(names); ++i)
        keywords[getItem(names, i)] = nb::handle(positional.end()[i]);
      return callDispatcher(getDispatcher(self), positional, keywords);
    });
  }

  static PyObject *bind(PyObject *self, PyObject *instance, PyObject *owner) {
    return getSlot(getDispatcher(self), instance, owner);
  }

  static nb::object makeType() {
    static PyMemberDef members[] = {{"__vectorcalloffset__", T_PYSSIZET,
                                     offsetof(Method, vectorcall), READONLY},
                                    {}};
    PyType_Slot slots[] = {
        {Py_tp_call, reinterpret_cast<void *>(PyVectorcall_Call)},
        {Py_tp_descr_get, reinterpret_cast<void *>(bind)},
        {Py_tp_members, members},
        {0, nullptr}};
    PyType_Spec spec{"ndopt._native.Method", sizeof(Method), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE |
                         Py_TPFLAGS_DISALLOW_INSTANTIATION |
                         Py_TPFLAGS_HAVE_VECTORCALL |
                         Py_TPFLAGS_METHOD_DESCRIPTOR,
                     slots};
    return checked(PyType_FromSpec(&spec));
  }

  static nb::object make(nb::pointer_and_handle<Dispatcher> dispatcher) {
    static nb::handle type = makeType().release();
    nb::object object = checked(
        PyType_GenericAlloc(reinterpret_cast<PyTypeObject *>(type.ptr()), 0));
    auto *method = reinterpret_cast<Method *>(object.ptr());
    method->vectorcall = call;
    method->dispatcher = Py_NewRef(dispatcher.h.ptr());
    return object;
  }
};

} // namespace

void bindDispatcher(nb::module_ &module) {
  static PyType_Slot slots[] = {
      {Py_tp_call, reinterpret_cast<void *>(callSlot)},
      {Py_tp_descr_get, reinterpret_cast<void *>(getSlot)},
      {Py_tp_traverse, reinterpret_cast<void *>(traverseSlot<Dispatcher>)},
      {Py_tp_clear, reinterpret_cast<void *>(clearSlot<Dispatcher>)},
      {0, nullptr}};
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(slots))
      .def(nb::init<nb::tuple>())
      .def(nb::init<std::string, nb::dict>())
      .def("_programs", &Dispatcher::listPrograms)
      .def("_forget", &Dispatcher::forget);
  module.def("as_method", Method::make);
  module.def("current_trace", [] {
    return currentTrace ? nb::borrow(currentTrace) : nb::none();
  });
  module.def(
      "set_current_trace",
      [](nb::handle trace) {
        currentTrace = trace.is_none() ? nullptr : trace.ptr();
      },
      nb::arg().none());
}

} // namespace ndopt::python
