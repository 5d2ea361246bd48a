#include "Call.h"

#include "StableAbi.h"

namespace ndopt::python {
namespace {

bool isA(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(),
                            reinterpret_cast<PyTypeObject *>(type.ptr())) != 0;
}

/// Whether equality and type tell all about it.
bool isPlainKey(nb::handle object) {
  PyObject *pointer = object.ptr();
  return object.is_none() || PyBool_Check(pointer) ||
         PyUnicode_CheckExact(pointer) || PyLong_CheckExact(pointer) ||
         PyType_Check(pointer) || isA(object, package.numpyDtype) ||
         nb::isinstance<DeviceHandle>(object);
}

/// Nothing for a class that only the package can judge.
std::optional<Kind> getBuiltInKind(nb::handle object) {
  PyTypeObject *type = Py_TYPE(object.ptr());
  if (object.type().is(package.array))
    return Kind::Array;
  if (type == &PyFloat_Type || type == &PyLong_Type || type == &PyComplex_Type)
    return Kind::Number;
  if (type == &PyTuple_Type)
    return Kind::Tuple;
  if (isA(object, package.array))
    return Kind::Array;
  if (type == &PyList_Type)
    return Kind::List;
  if (type == &PyDict_Type)
    return Kind::Dict;
  if (isPlainKey(object) || isA(object, package.numpyBool))
    return Kind::Static;
  if (PyTuple_Check(object.ptr()) && nb::hasattr(object, "_make"))
    return Kind::Tuple;
  if (isA(object, package.numpyScalar) && !PyUnicode_Check(object.ptr()))
    return Kind::Number;
  if (isA(object, package.numpyArray))
    return Kind::HostArray;
  return std::nullopt;
}

/// Turns a container that holds itself into a `RecursionError`.
struct Descent {
  Descent() {
    if (Py_EnterRecursiveCall(" in a nested argument or result") != 0)
      throw nb::python_error();
  }
  Descent(const Descent &) = delete;
  Descent &operator=(const Descent &) = delete;
  ~Descent() { Py_LeaveRecursiveCall(); }
};

} // namespace

Kind getKind(nb::handle object, Walk walk) {
  std::optional<Kind> kind = getBuiltInKind(object);
  if (PySet_CheckExact(object.ptr()) && walk > Walk::Arguments)
    return Kind::Container;
  if (!kind)
    return walk == Walk::Operands ? Kind::Static
                                  : nb::cast<Kind>(package.kindOf(object));
  bool isStatic = (kind == Kind::Number && walk >= Walk::Setting) ||
                  (kind == Kind::HostArray && walk >= Walk::Constant) ||
                  (kind == Kind::Array && walk >= Walk::Identity);
  return isStatic ? Kind::Static : *kind;
}

uint64_t Signature::hash() const {
  constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  uint64_t hash = 0;
  for (int64_t word : words)
    hash = (std::rotl(hash, 5) ^ word) * kMultiplier;
  return hash;
}

bool Signature::operator==(const Signature &other) const {
  return words == other.words &&
         std::ranges::equal(
             statics, other.statics,
             [](nb::handle a, nb::handle b) { return a.is(b) || a.equal(b); });
}

llvm::SmallVector<PyObject *, 8> borrowItems(nb::handle sequence) {
  llvm::SmallVector<PyObject *, 8> items;
  for (Py_ssize_t i = 0; i < countItems(sequence); ++i)
    items.push_back(getItem(sequence, i).ptr());
  return items;
}

Call::Call(Walk walk, nb::handle owners, Positional positional,
           nb::handle keywords)
    : walk(walk) {
  if (owners.is_valid())
    for (nb::handle owner : nb::borrow<nb::tuple>(owners))
      addNode(owner);
  signature.words.push_back(std::ssize(positional));
  for (PyObject *argument : positional)
    add(argument);
  if (keywords.is_valid() && PyDict_Size(keywords.ptr()) != 0)
    addEntries(keywords);
  if (device.index < 0)
    device = DeviceHandle::getDefault();
  signature.words.push_back(device.index);
}

Signature Call::reach(size_t node, nb::handle name, Walk kind) {
  if (kind == Walk::Shadow) {
    nb::object members =
        checked(PyObject_GenericGetDict(nodes[node].ptr(), nullptr));
    return {{PyDict_Contains(members.ptr(), name.ptr())}};
  }
  nb::object value =
      nb::steal(PyObject_GenericGetAttr(nodes[node].ptr(), name.ptr()));
  if (!value.is_valid()) {
    if (PyErr_ExceptionMatches(PyExc_AttributeError) == 0)
      throw nb::python_error();
    PyErr_Clear();
    return {};
  }
  walk = kind;
  Signature whole = std::exchange(signature, {});
  add(value);
  return std::exchange(signature, std::move(whole));
}

void Call::add(nb::handle object, Kind kind) {
  signature.words.push_back(static_cast<int64_t>(kind));
  if (kind >= Kind::List && kind < Kind::Static && !addNode(object))
    return;
  switch (kind) {
  case Kind::Array:
    return addArray(object, {});
  case Kind::HostArray:
    return addArray(object, package.wrapOperand(object));
  case Kind::Number:
    leaves.push_back({nb::borrow(object)});
    return addType(object);
  case Kind::Tuple:
    addType(object);
    return addItems(object);
  case Kind::List:
    return addItems(object);
  case Kind::Dict:
    return addEntries(object);
  case Kind::Container: {
    addType(object);
    nb::object parts = package.openContainer(object);
    addStatic(nb::object(parts[0]));
    nb::object contents = parts[1];
    return PyDict_Check(contents.ptr()) ? addEntries(contents)
                                        : addItems(contents);
  }
  case Kind::Record:
    if (Py_hash_t hash = PyObject_Hash(object.ptr()); hash != -1) {
      signature.words.push_back(hash);
      signature.statics.push_back(nb::borrow(object));
    } else if (PyErr_ExceptionMatches(PyExc_TypeError) != 0) {
      PyErr_Clear();
    } else {
      throw nb::python_error();
    }
    return addType(object);
  case Kind::Entity:
    addType(object);
    return addIdentity(object);
  case Kind::Static:
    return addStatic(object);
  }
}

bool Call::addNode(nb::handle object) {
  auto [entry, isNew] = nodeNumbers.try_emplace(object.ptr(), nodes.size());
  if (isNew)
    nodes.push_back(nb::borrow(object));
  signature.words.push_back(static_cast<int64_t>(entry->second));
  return isNew;
}

void Call::addItems(nb::handle sequence) {
  Descent descent;
  signature.words.push_back(countItems(sequence));
  for (Py_ssize_t i = 0; i < countItems(sequence); ++i)
    add(nb::borrow(getItem(sequence, i)));
}

void Call::addEntries(nb::handle dict) {
  Descent descent;
  signature.words.push_back(PyDict_Size(dict.ptr()));
  for (auto [key, value] : nb::borrow<nb::dict>(dict)) {
    addStatic(key);
    add(value);
  }
}

void Call::addArray(nb::handle object, nb::object wrapper) {
  nb::handle holder = wrapper.is_valid() ? wrapper : object;
  if (!nb::inst_ready(holder))
    fail(ErrorKind::Type, "an array was never initialised");
  const Array *array = nb::inst_ptr<Array>(holder);
  if (const Device *owner = array->device()) {
    if (device.index < 0)
      device.index = owner->info().index;
  } else if (!wrapper.is_valid()) {
    fail(ErrorKind::Type, "a traced array was used after its function "
                          "returned; return it instead of keeping it");
  }

  if (walk > Walk::Arguments)
    signature.words.push_back(static_cast<int64_t>(
        leafNumbers.try_emplace(object.ptr(), leaves.size()).first->second));
  bool isRowMajor = array->isRowMajor();
  signature.words.push_back(static_cast<int64_t>(array->type()));
  signature.words.push_back(4 * static_cast<int64_t>(array->rank()) +
                            (isRowMajor ? 1 : 0) +
                            (array->isMutable() ? 2 : 0));
  for (size_t axis = 0; axis < array->rank(); ++axis) {
    auto [size, stride] = classify(*array, axis);
    signature.words.push_back(size);
    if (!isRowMajor)
      signature.words.push_back(stride);
  }
  leaves.push_back({nb::borrow(object), array, std::move(wrapper)});
}

void Call::addStatic(nb::handle object) {
  if (PyFloat_CheckExact(object.ptr())) {
    signature.words.push_back(
        std::bit_cast<int64_t>(PyFloat_AsDouble(object.ptr())));
    return addType(object);
  }
  nb::object key =
      isPlainKey(object) ? nb::borrow(object) : package.keyOf(object, walk);
  Py_hash_t hash = PyObject_Hash(key.ptr());
  if (hash == -1)
    throw nb::python_error();
  if (walk <= Walk::Arguments && nb::isinstance<DeviceHandle>(object))
    device = nb::cast<DeviceHandle>(object);
  signature.words.push_back(hash);
  signature.statics.push_back(std::move(key));
  addType(object);
}

void Call::addIdentity(nb::handle object) {
  // A dead reference equals no other, so an address that is reused is no match.
  signature.words.push_back(reinterpret_cast<intptr_t>(object.ptr()));
  PyObject *reference = PyWeakref_NewRef(object.ptr(), nullptr);
  if (!reference && PyErr_ExceptionMatches(PyExc_TypeError) != 0) {
    PyErr_Clear();
    reference = Py_NewRef(object.ptr());
  }
  signature.statics.push_back(checked(reference));
}

void Call::addType(nb::handle object) {
  signature.words.push_back(reinterpret_cast<intptr_t>(object.type().ptr()));
  // A class that was freed could leave its address to another.
  if (PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE))
    signature.statics.push_back(nb::borrow(object.type()));
}

nb::object mapTree(nb::handle tree,
                   llvm::function_ref<nb::object(nb::handle)> replace) {
  std::optional<Kind> kind = getBuiltInKind(tree);
  if (kind != Kind::Tuple && kind != Kind::List && kind != Kind::Dict)
    return replace(tree);
  Descent descent;
  if (kind == Kind::Dict) {
    nb::dict result;
    for (auto [key, value] : nb::borrow<nb::dict>(tree))
      result[key] = mapTree(value, replace);
    return result;
  }
  nb::list items;
  for (nb::handle item : tree)
    items.append(mapTree(item, replace));
  if (kind == Kind::List)
    return items;
  if (PyTuple_CheckExact(tree.ptr()))
    return nb::tuple(items);
  return tree.attr("_make")(items);
}

void bindCalls(nb::module_ &module) {
  nb::enum_<Kind>(module, "Kind")
      .value("ARRAY", Kind::Array)
      .value("HOST_ARRAY", Kind::HostArray)
      .value("NUMBER", Kind::Number)
      .value("TUPLE", Kind::Tuple)
      .value("LIST", Kind::List)
      .value("DICT", Kind::Dict)
      .value("CONTAINER", Kind::Container)
      .value("RECORD", Kind::Record)
      .value("ENTITY", Kind::Entity)
      .value("STATIC", Kind::Static);
  nb::enum_<Walk>(module, "Walk")
      .value("OPERANDS", Walk::Operands)
      .value("ARGUMENTS", Walk::Arguments)
      .value("ATTRIBUTE", Walk::Attribute)
      .value("SETTING", Walk::Setting)
      .value("CONSTANT", Walk::Constant)
      .value("IDENTITY", Walk::Identity)
      .value("SHADOW", Walk::Shadow);
  nb::class_<Call>(module, "Call")
      .def("__init__",
           [](Call *self, Walk walk, const nb::tuple &owners,
              const nb::tuple &positional, const nb::dict &keywords) {
             new (self) Call(walk, owners, borrowItems(positional), keywords);
           })
      .def("copy", [](const Call &self) { return self; })
      .def_ro("device", &Call::device);
  module.def("kind_of", getKind, nb::arg().none(), nb::arg() = Walk::Arguments);
  module.def(
      "map_tree",
      [](nb::handle tree, const nb::callable &replace) {
        return mapTree(tree, [&](nb::handle item) { return replace(item); });
      },
      nb::arg().none(), nb::arg());
  module.def("is_written_in_python", [](const nb::type_object &type) {
    auto destructorOf = [](nb::handle type) {
      return PyType_GetSlot(reinterpret_cast<PyTypeObject *>(type.ptr()),
                            Py_tp_dealloc);
    };
    return destructorOf(type) == destructorOf(package.deferred) &&
           !PyType_HasFeature(reinterpret_cast<PyTypeObject *>(type.ptr()),
                              Py_TPFLAGS_IMMUTABLETYPE);
  });
  module.def("keep_for_ever", [](nb::handle object) { object.inc_ref(); });
}

} // namespace ndopt::python
