#include "Call.h"

namespace ndopt::python {
namespace {

enum class Kind : uint8_t { Array, HostArray, Number, Sequence, Dict, Static };

Kind getKind(nb::handle object) {
  PyTypeObject *type = Py_TYPE(object.ptr());
  auto isA = [&](nb::handle base) {
    return PyType_IsSubtype(type,
                            reinterpret_cast<PyTypeObject *>(base.ptr())) != 0;
  };
  if (type == &PyFloat_Type || type == &PyLong_Type || type == &PyBool_Type ||
      type == &PyComplex_Type)
    return Kind::Number;
  if (type == &PyTuple_Type || type == &PyList_Type)
    return Kind::Sequence;
  if (isA(package.array))
    return Kind::Array;
  if (type == &PyDict_Type)
    return Kind::Dict;
  if (PyTuple_Check(object.ptr()) && nb::hasattr(object, "_make"))
    return Kind::Sequence;
  if (isA(package.numpyScalar) && !PyUnicode_Check(object.ptr()))
    return Kind::Number;
  return isA(package.numpyArray) ? Kind::HostArray : Kind::Static;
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

/// Kernels cannot address what `view(dtype)` has left misaligned.
bool isAligned(const Array &array) {
  const ElementInfo &element = info(array.type());
  int64_t excess = array.address() & (element.alignment() - 1);
  for (size_t axis = 0; axis < array.rank(); ++axis)
    if (array.sizes()[axis] > 1)
      excess |= array.strides()[axis] & (element.bytes - 1);
  return excess == 0;
}

} // namespace

bool Signature::operator==(const Signature &other) const {
  return words == other.words &&
         std::ranges::equal(
             statics, other.statics,
             [](nb::handle a, nb::handle b) { return a.is(b) || a.equal(b); });
}

Call::Call(nb::handle positional, nb::handle keywords) {
  add(positional);
  if (keywords.is_valid() && PyDict_Size(keywords.ptr()) != 0)
    add(keywords);
  if (device.index < 0)
    device = DeviceHandle::getDefault();
  signature.words.push_back(device.index);
  constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  for (int64_t word : signature.words)
    signature.hash = (std::rotl(signature.hash, 5) ^ word) * kMultiplier;
}

void Call::add(nb::handle object) {
  Kind kind = getKind(object);
  signature.words.push_back(static_cast<int64_t>(kind));
  switch (kind) {
  case Kind::Array:
    return addArray(object, {});
  case Kind::HostArray:
    return addArray(object, package.wrapHost(object));
  case Kind::Number:
    leaves.push_back({nb::borrow(object)});
    return addType(object);
  case Kind::Sequence: {
    Descent descent;
    addType(object);
    signature.words.push_back(PySequence_Fast_GET_SIZE(object.ptr()));
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(object.ptr()); ++i)
      add(nb::borrow(PySequence_Fast_GET_ITEM(object.ptr(), i)));
    return;
  }
  case Kind::Dict: {
    Descent descent;
    signature.words.push_back(PyDict_Size(object.ptr()));
    for (auto [key, value] : nb::borrow<nb::dict>(object)) {
      addStatic(key);
      add(value);
    }
    return;
  }
  case Kind::Static:
    return addStatic(object);
  }
}

void Call::addArray(nb::handle object, nb::object standIn) {
  nb::handle holder = standIn.is_valid() ? standIn : object;
  if (!nb::inst_ready(holder))
    fail(ErrorKind::Type, "an array was never initialised");
  const Array *array = nb::inst_ptr<Array>(holder);
  if (const Device *owner = array->device()) {
    if (device.index < 0)
      device.index = owner->info().index;
    if (!isAligned(*array)) {
      standIn = toPython(array->toDevice(*owner).immutable());
      array = nb::inst_ptr<Array>(standIn);
    }
  } else if (!standIn.is_valid()) {
    fail(ErrorKind::Type, "a traced array was used after its function "
                          "returned; return it instead of keeping it");
  }

  bool isRowMajor = array->isRowMajor();
  signature.words.append({static_cast<int64_t>(array->type()),
                          static_cast<int64_t>(array->rank()),
                          (isRowMajor ? 1 : 0) + (array->isMutable() ? 2 : 0)});
  for (size_t axis = 0; axis < array->rank(); ++axis) {
    auto [size, stride] = classify(*array, axis);
    signature.words.append({size, isRowMajor ? 0 : stride});
  }
  leaves.push_back({nb::borrow(object), array, std::move(standIn)});
}

void Call::addStatic(nb::handle object) {
  PyTypeObject *type = Py_TYPE(object.ptr());
  if (type->tp_hash == PyObject_HashNotImplemented)
    fail(ErrorKind::Type, "an argument of type ", type->tp_name,
         " is not an array, a number, a tuple, a list or a dict, so it must "
         "be hashable");
  Py_hash_t hash = PyObject_Hash(object.ptr());
  if (hash == -1)
    throw nb::python_error();
  if (nb::isinstance<DeviceHandle>(object))
    device = nb::cast<DeviceHandle>(object);
  signature.words.push_back(hash);
  signature.statics.push_back(nb::borrow(object));
  addType(object);
}

void Call::addType(nb::handle object) {
  signature.words.push_back(reinterpret_cast<intptr_t>(object.type().ptr()));
  // A class that was freed could leave its address to another.
  if (PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE))
    signature.statics.push_back(nb::borrow(object.type()));
}

nb::object mapTree(nb::handle tree,
                   llvm::function_ref<nb::object(nb::handle)> replace) {
  Kind kind = getKind(tree);
  if (kind != Kind::Sequence && kind != Kind::Dict)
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
  if (PyList_Check(tree.ptr()))
    return items;
  if (PyTuple_CheckExact(tree.ptr()))
    return nb::tuple(items);
  return tree.attr("_make")(items);
}

void bindCalls(nb::module_ &module) {
  nb::class_<Call>(module, "Call")
      .def(nb::init<nb::tuple, nb::dict>())
      .def_ro("device", &Call::device)
      .def_prop_ro("leaves", [](const Call &self) {
        nb::list leaves;
        for (const Leaf &leaf : self.leaves)
          leaves.append(leaf.standIn.is_valid() ? leaf.standIn : leaf.object);
        return leaves;
      });
  module.def(
      "is_leaf",
      [](nb::handle object) { return getKind(object) <= Kind::Number; },
      nb::arg().none());
  module.def(
      "map_tree",
      [](nb::handle tree, const nb::callable &replace) {
        return mapTree(tree, [&](nb::handle item) { return replace(item); });
      },
      nb::arg().none(), nb::arg());
}

} // namespace ndopt::python
