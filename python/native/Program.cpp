#include "Program.h"

namespace ndopt::python {

/// Tells -0.0 from 0.0, and takes NaN for NaN. The types are equal.
static bool isSameNumber(nb::handle a, nb::handle b) {
  if (a.is(b))
    return true;
  return PyLong_Check(a.ptr()) ? a.equal(b) : nb::repr(a).equal(nb::repr(b));
}

static nb::object makeView(const Array &base, const Program::Output &output,
                           DeviceHandle device) {
  const Array &like =
      *output.like; // NOLINT(bugprone-unchecked-optional-access)
  Array view = base.strided(like.type(), {base.layout().offset + output.offset,
                                          like.sizes(), like.strides()});
  if (!view.device())
    return toPython(view.toDevice(device.open()));
  return toPython(like.isMutable() ? view : view.immutable());
}

Program::Program(const Call &call) : signature(call.signature) {
  for (const Leaf &leaf : call.leaves)
    layouts.push_back(leaf.array ? leaf.array->layout() : Layout<int64_t>());
}

bool Program::assumptionsHold(const Call &call) const {
  for (size_t i = 0; sizesArePinned && i < layouts.size(); ++i)
    if (const Array *array = call.leaves[i].array)
      if (array->sizes() != layouts[i].sizes ||
          (stridesArePinned && array->strides() != layouts[i].strides))
        return false;
  return std::ranges::all_of(pinnedNumbers, [&](const auto &pin) {
    return isSameNumber(call.leaves[pin.first].object, pin.second);
  });
}

nb::object Program::run(const Call &call, bool mustRun) const {
  if (!assumptionsHold(call))
    return {};
  // Another trace will broadcast otherwise, or raise what NumPy would.
  try {
    return launch(call);
  } catch (const Error &error) {
    if (mustRun || error.kind() != ErrorKind::Value)
      throw;
  } catch (const nb::python_error &error) {
    if (mustRun || !error.matches(PyExc_OverflowError))
      throw;
  }
  return {};
}

nb::object Program::launch(const Call &call) const {
  nb::object computed;
  if (compute.is_valid()) {
    nb::list objects;
    for (const Leaf &leaf : call.leaves)
      objects.append(leaf.object);
    computed = compute(objects);
    if (computed.is_none())
      return {};
  }
  auto getObject = [&](size_t index) {
    return index < call.leaves.size() ? call.leaves[index].object
                                      : nb::object(computed[index]);
  };

  llvm::SmallVector<Argument, 8> arguments;
  for (const auto &[leaf, type, fixed] : bindings) {
    if (!leaf && nb::isinstance<Array>(fixed))
      arguments.emplace_back(*nb::inst_ptr<Array>(fixed));
    else if (leaf && *leaf < call.leaves.size() && call.leaves[*leaf].array)
      arguments.emplace_back(*call.leaves[*leaf].array);
    else
      arguments.emplace_back(toScalar(leaf ? getObject(*leaf) : fixed, type));
  }
  llvm::SmallVector<nb::object, 4> results;
  if (function)
    for (Array &result : function->call(arguments))
      results.push_back(toPython(std::move(result)));

  return mapTree(outputs, [&](nb::handle item) -> nb::object {
    if (!nb::isinstance<Output>(item))
      return nb::borrow(item);
    const Output &output = *nb::inst_ptr<Output>(item);
    if (output.kind == Output::Kind::Result)
      return results[output.index];
    if (output.kind == Output::Kind::Leaf)
      return getObject(output.index);
    return makeView(*call.leaves[output.index].array, output, call.device);
  });
}

void bindPrograms(nb::module_ &module) {
  using Output = Program::Output;
  nb::class_<Output>(module, "Output")
      .def_static(
          "result",
          [](size_t index) { return Output{Output::Kind::Result, index}; })
      .def_static(
          "leaf",
          [](size_t index) { return Output{Output::Kind::Leaf, index}; })
      .def_static("view", [](size_t index, const Array &like, int64_t offset) {
        return Output{Output::Kind::ViewOfLeaf, index, like, offset};
      });

  nb::class_<Program>(module, "Program")
      .def(nb::init<const Call &>())
      .def_rw("sizes_are_pinned", &Program::sizesArePinned)
      .def_rw("strides_are_pinned", &Program::stridesArePinned)
      .def("pin_number",
           [](Program &self, size_t leaf, nb::object value) {
             self.pinnedNumbers.emplace_back(leaf, std::move(value));
           })
      .def("bind_leaf",
           [](Program &self, size_t leaf, std::string_view type) {
             self.bindings.push_back({leaf, findElementType(type)});
           })
      .def("bind_fixed",
           [](Program &self, nb::object value, std::string_view type) {
             self.bindings.push_back(
                 {std::nullopt, findElementType(type), std::move(value)});
           })
      .def(
          "finish",
          [](Program &self, std::optional<Function> function,
             nb::object outputs, nb::object compute) {
            self.function = std::move(function);
            self.outputs = std::move(outputs);
            if (!compute.is_none())
              self.compute = std::move(compute);
          },
          nb::arg().none(), nb::arg().none(), nb::arg().none());
}

} // namespace ndopt::python
