#include "Deferral/Deferral.h"
#include "Launches.h"

#include "nd/Format/Module.h"

#include "llvm/ADT/STLExtras.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

namespace ndopt::python {

static nb::bytes toBytes(std::span<const std::byte> bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

static nb::dict getSpirv(const Compilation &compilation) {
  nb::dict binaries;
  schema::ModuleT module = compilation.compile();
  for (const auto &kernel : module.kernels)
    binaries[kernel->name.c_str()] =
        toBytes(std::as_bytes(std::span(kernel->spirv)));
  return binaries;
}

/// For each parameter: its element type, whether it is a scalar, whether the
/// function may write it, and whether it wants a row-major copy of an argument
/// in another layout.
static nb::list describeParameters(const Module &module,
                                   const Function &function) {
  nb::list parameters;
  for (auto [position, first] : llvm::enumerate(function.schema().arguments)) {
    bool isWritten = false;
    bool wantsCopy = first->kind != schema::ValueKind::Scalar;
    for (const schema::FunctionT *variant = &function.schema(); variant;
         variant = variant->fallback != 0
                       ? module.schema().functions[variant->fallback].get()
                       : nullptr) {
      const schema::ValueT &value = *variant->arguments[position];
      isWritten |= value.kind == schema::ValueKind::View &&
                   static_cast<Access>(value.access) != Access::Read;
      wantsCopy &= value.strides.empty();
    }
    parameters.append(nb::make_tuple(kElementTypes[first->element].numpyName,
                                     first->kind == schema::ValueKind::Scalar,
                                     isWritten, wantsCopy && !isWritten));
  }
  return parameters;
}

/// One function of a saved module: its compilation, the booleans that it is for
/// by position, and whether it needs its arguments' exact strides.
using Variant = std::tuple<Compilation, std::map<size_t, bool>, bool>;

static void save(const std::vector<Variant> &variants, const nb::bytes &path) {
  schema::ModuleT module;
  for (const auto &[compilation, booleans, needsExactStrides] : variants) {
    try {
      addFallback(module, compilation.compile());
    } catch (const Error &) {
      // A module can do without any fallback that is beyond a limit.
      if (module.functions.empty())
        throw;
      continue;
    }
    schema::FunctionT &function = *module.functions.back();
    function.needs_exact_strides = needsExactStrides;
    for (auto [position, value] : booleans)
      function.arguments.at(position)->only = value ? 1 : 0;
  }
  writeFile(toString(path), serializeModule(module).data);
}

std::vector<Argument> toArguments(const schema::FunctionT &function,
                                  const nb::list &objects) {
  const auto &parameters = function.arguments;
  std::vector<Argument> arguments;
  for (nb::handle object : objects) {
    if (nb::isinstance<Array>(object))
      arguments.emplace_back(nb::cast<const Array &>(object));
    else
      arguments.emplace_back(toScalar(
          object,
          static_cast<ElementType>(parameters.at(arguments.size())->element)));
  }
  return arguments;
}

static std::vector<Argument> prepareCall(const Function &function,
                                         const nb::list &objects) {
  std::vector<Argument> arguments = toArguments(function.schema(), objects);
  // A fallback may write what the function itself only reads.
  for (const Argument &argument : arguments)
    if (argument.array)
      deferral::catchUp(*argument.array, Access::ReadWrite);
  deferral::makeRoom();
  return arguments;
}

void bindCompiler(nb::module_ &module) {
  nb::class_<Builder>(module, "Builder")
      .def(nb::init<>())
      .def("locate", [](Builder &self, const nb::bytes &file,
                        unsigned line) { self.locate(toString(file), line); })
      .def("add_array", &Builder::addArray)
      .def("add_scalar", &Builder::addScalar)
      .def("allow_writes", &Builder::allowWrites)
      .def("fix_layout", &Builder::fixLayout)
      .def("create", &Builder::create, nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none())
      .def("create_index", &Builder::createIndex)
      .def("create_immediate",
           [](Builder &self, nb::handle number, std::string_view element) {
             return self.createImmediate(
                 toScalar(number, findElementType(element)));
           })
      .def("create_constant",
           [](Builder &self, const Array &array) {
             deferral::catchUp(array, Access::Read);
             return self.createConstant(array);
           })
      .def("create_memory", &Builder::createMemory, nb::arg(), nb::arg() = true)
      .def("check", &Builder::check)
      .def("find_sources", &Builder::findSources)
      .def("find_axes", &Builder::findAxes)
      .def("varies_in_call", &Builder::variesInCall)
      .def("create_block", &Builder::createBlock)
      .def("append_to", &Builder::appendTo, nb::arg().none())
      .def("create_for", &Builder::createFor)
      .def("create_while", &Builder::createWhile)
      .def("create_if", &Builder::createIf)
      .def("take_census",
           [](const Builder &self) {
             auto [exact, roots, others] = self.takeCensus();
             return nb::make_tuple(exact, roots, others);
           })
      .def("count_arguments", &Builder::countArguments)
      .def("finish", &Builder::finish)
      .def("shape", &Builder::getShape);

  nb::class_<Function>(module, "Function")
      .def("count_dispatches",
           [](const Function &self, const nb::list &arguments) {
             return self.countDispatches(prepareCall(self, arguments));
           })
      .def("call", [](const Function &self, const nb::list &arguments) {
        nb::list results;
        for (Array &result : self.call(prepareCall(self, arguments)))
          results.append(toPython(std::move(result)));
        return results;
      });

  nb::class_<Compilation>(module, "Compilation")
      .def("__init__",
           [](Compilation *self, const Builder &builder, DeviceHandle device,
              const std::string &target, const std::string &leftover,
              bool fastmath) {
             new (self) Compilation(builder, device.open(), target, leftover,
                                    fastmath);
           })
      .def("load",
           [](const Compilation &self, const nb::bytes &name) {
             return self.load(toString(name));
           })
      .def("print", &Compilation::print)
      .def("remarks", &Compilation::getRemarks)
      .def("spirv", getSpirv);

  module.def("save", save);
  module.def(
      "write_file", [](const nb::bytes &path, const nb::bytes &contents) {
        writeFile(toString(path),
                  std::as_bytes(std::span(contents.c_str(), contents.size())));
      });
  module.def("load", [](const nb::bytes &contents, DeviceHandle device,
                        std::string_view entry) {
    std::span bytes(contents.c_str(), contents.size());
    Module loaded(device.open(), std::as_bytes(bytes));
    Function function = loaded.function(entry);
    return nb::make_tuple(function, describeParameters(loaded, function),
                          LoadedFunction(loaded, function));
  });
}

} // namespace ndopt::python
