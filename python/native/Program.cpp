#include "Program.h"

#include "StableAbi.h"
#include "nd/Runtime/LateError.h"

namespace ndopt::python {
namespace {

/// Tells -0.0 from 0.0, and takes NaN for NaN. The types are equal.
bool isSameNumber(nb::handle a, nb::handle b) {
  if (a.is(b))
    return true;
  return PyLong_Check(a.ptr()) ? a.equal(b) : nb::repr(a).equal(nb::repr(b));
}

/// What the slots, nodes and results of a program stand for in one call.
class Objects {
public:
  Objects(const Call &call, nb::object computed)
      : call(call), computed(std::move(computed)) {}

  nb::object getSlot(int64_t slot) const {
    return slot >= 0 ? call.leaves[slot].object : nb::object(computed[~slot]);
  }

  /// Fills in a tree of outputs.
  nb::object build(nb::handle tree) {
    return mapTree(tree, [&](nb::handle item) { return buildItem(item); });
  }

  llvm::SmallVector<nb::object, 4> results;

private:
  nb::object buildItem(nb::handle item) {
    using Output = Program::Output;
    if (nb::isinstance<Output>(item)) {
      auto [kind, index] = *nb::inst_ptr<Output>(item);
      if (kind == Output::Kind::Slot)
        return getSlot(index);
      return (kind == Output::Kind::Result ? results : call.nodes)[index];
    }
    if (!item.type().is(package.deferred))
      return nb::borrow(item);
    if (auto found = made.find(item.ptr()); found != made.end())
      return found->second;
    nb::object object = item.attr("function")(*build(item.attr("arguments")));
    return made[item.ptr()] = object;
  }

  const Call &call;
  nb::object computed;
  /// Each deferred call is made once, however often its result is wanted.
  llvm::SmallDenseMap<PyObject *, nb::object, 4> made;
};

} // namespace

bool Program::reachAll(Call &call) const {
  try {
    return std::ranges::all_of(reaches, [&](const Reach &reach) {
      return call.reach(reach.node, reach.name, reach.walk) == reach.signature;
    });
  } catch (const nb::python_error &error) {
    // The attribute is no longer something that this walk can take.
    if (!error.matches(PyExc_TypeError))
      throw;
  }
  return false;
}

bool Program::assumptionsHold(const Call &call) const {
  for (size_t i = 0; sizesArePinned && i < layouts.size(); ++i)
    if (const Array *array = call.leaves[i].array)
      if (array->sizes() != layouts[i].sizes ||
          (stridesArePinned && array->strides() != layouts[i].strides))
        return false;
  for (auto [leaf, axis] : pinnedAxes)
    if (call.leaves[leaf].array->sizes()[axis] != layouts[leaf].sizes[axis])
      return false;
  for (const auto &[node, reference] : pinnedNodes)
    if (!reference().is(call.nodes[node]))
      return false;
  return std::ranges::all_of(pinnedNumbers, [&](const auto &pin) {
    return isSameNumber(call.leaves[pin.first].object, pin.second);
  });
}

void Program::noticeRebinding() const {
  for (size_t i = 0; i < watches.size(); ++i) {
    Watch &watch = watches[i];
    if (!watch.holder.is_valid())
      continue;
    PyObject *holder = watch.holder.ptr();
    nb::object value =
        nb::steal(watch.holder.type().is(cellType)
                      ? PyObject_GetAttr(holder, cellContents.ptr())
                      : PyObject_GetItem(holder, watch.name.ptr()));
    if (!value.is_valid())
      PyErr_Clear();
    if (value.is(watch.value))
      continue;
    Watch old = std::exchange(watch, {});
    // Deleting a variable changes no answer, and an equal value is still true.
    if (value.is_valid() &&
        !nb::cast<bool>(notes.attr("report_rebinding")(i, old.value, value)))
      watch = {old.holder, old.name, value};
  }
}

nb::object Program::tryRun(const Call &given) const {
  std::optional<Call> reached;
  if (!reaches.empty() && !reachAll(reached.emplace(given)))
    return {};
  const Call &call = reached ? *reached : given;
  if (!assumptionsHold(call))
    return {};
  // Another trace will broadcast otherwise, or raise what NumPy would.
  try {
    return run(call);
  } catch (const LateError &) {
    throw;
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::Value)
      throw;
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_OverflowError))
      throw;
  }
  return {};
}

void Program::launch(const Call &call, std::span<const Argument> arguments,
                     llvm::SmallVectorImpl<nb::object> &results) const {
  if (deferrable && deferral::tryRecord(deferrable, call, arguments, results))
    return;
  if (!isBatch)
    deferral::catchUp(*function, arguments);
  for (Array &result : function->call(arguments))
    results.push_back(toPython(std::move(result)));
}

nb::object Program::run(const Call &call) const {
  nb::object computed;
  if (compute.is_valid()) {
    nb::list leaves;
    for (const Leaf &leaf : call.leaves)
      leaves.append(leaf.object);
    computed = compute(leaves);
    if (computed.is_none())
      return {};
  }
  noticeRebinding();
  Objects objects(call, std::move(computed));

  llvm::SmallVector<Argument, 8> arguments;
  for (const auto &[slot, type, fixed] : bindings) {
    if (slot && *slot >= 0) {
      const Leaf &leaf = call.leaves[*slot];
      if (leaf.array)
        arguments.emplace_back(*leaf.array);
      else
        arguments.emplace_back(toScalar(leaf.object, type));
      continue;
    }
    nb::object object = slot ? objects.getSlot(*slot) : fixed;
    if (nb::isinstance<Array>(object))
      arguments.emplace_back(*nb::inst_ptr<Array>(object));
    else
      arguments.emplace_back(toScalar(object, type));
  }
  if (function)
    launch(call, arguments, objects.results);
  return soleResult ? std::move(objects.results[*soleResult])
                    : objects.build(outputs);
}

void bindPrograms(nb::module_ &module) {
  using Output = Program::Output;
  auto making = [](Output::Kind kind) {
    return [kind](int64_t index) { return Output{kind, index}; };
  };
  nb::class_<Output>(module, "Output")
      .def_static("result", making(Output::Kind::Result))
      .def_static("slot", making(Output::Kind::Slot))
      .def_static("node", making(Output::Kind::Node));

  static PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(traverseSlot<Program>)},
      {Py_tp_clear, reinterpret_cast<void *>(clearSlot<Program>)},
      {0, nullptr}};
  nb::class_<Program>(module, "Program", nb::type_slots(slots))
      .def(nb::init<const Call &>())
      .def_rw("sizes_are_pinned", &Program::sizesArePinned)
      .def_rw("strides_are_pinned", &Program::stridesArePinned)
      .def_rw("notes", &Program::notes)
      .def_rw("is_batch", &Program::isBatch)
      .def("allow_deferral",
           [](Program &self, DeviceHandle device, nb::object recipe,
              bool hasRoot) {
             self.deferrable = llvm::makeIntrusiveRefCnt<deferral::Deferrable>(
                 self.function.value(), device.open(), std::move(recipe),
                 hasRoot);
           })
      .def("reach",
           [](Program &self, Call &call, size_t node, const nb::str &name,
              Walk walk) {
             Signature signature = call.reach(node, name, walk);
             self.reaches.push_back({node, name, walk, std::move(signature)});
           })
      .def("pin_node",
           [](Program &self, size_t node, nb::object reference) {
             self.pinnedNodes.emplace_back(node, std::move(reference));
           })
      .def("pin_axis",
           [](Program &self, size_t argument, size_t axis) {
             // Any other argument has the same shape in every call.
             if (int64_t slot = self.bindings.at(argument).slot.value_or(-1);
                 slot >= 0)
               self.pinnedAxes.emplace_back(slot, axis);
           })
      .def("pin_number",
           [](Program &self, size_t leaf, nb::object value) {
             self.pinnedNumbers.emplace_back(leaf, std::move(value));
           })
      .def(
          "watch",
          [](Program &self, nb::object holder, nb::object name,
             nb::object value) {
            self.watches.push_back(
                {std::move(holder), std::move(name), std::move(value)});
          },
          nb::arg(), nb::arg().none(), nb::arg().none())
      .def("bind_slot",
           [](Program &self, int64_t slot, std::string_view type) {
             self.bindings.push_back({slot, findElementType(type)});
           })
      .def("bind_fixed",
           [](Program &self, nb::object value, std::string_view type) {
             self.bindings.push_back(
                 {std::nullopt, findElementType(type), std::move(value)});
           })
      .def(
          "finish",
          [](Program &self, const Call &call, std::optional<Function> function,
             nb::object outputs, nb::object compute) {
            for (const Leaf &leaf : call.leaves)
              self.layouts.push_back(leaf.array ? leaf.array->layout()
                                                : Layout<int64_t>());
            self.function = std::move(function);
            if (Output only{}; nb::try_cast(outputs, only, false) &&
                               only.kind == Output::Kind::Result)
              self.soleResult = only.index;
            self.outputs = std::move(outputs);
            if (!compute.is_none())
              self.compute = std::move(compute);
          },
          nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none());
}

} // namespace ndopt::python
