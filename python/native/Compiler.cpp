#include "Bindings.h"

#include "nd/Format/Module.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

namespace ndopt::python {

static nb::bytes toBytes(std::span<const std::byte> bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

static std::string toPath(const nb::bytes &path) {
  return {path.c_str(), path.size()};
}

static nb::dict getSpirv(const Compilation &compilation) {
  nb::dict binaries;
  schema::ModuleT module = compilation.compile();
  for (const auto &kernel : module.kernels)
    binaries[kernel->name.c_str()] =
        toBytes(std::as_bytes(std::span(kernel->spirv)));
  return binaries;
}

/// For each parameter: its element type, whether it is a scalar, and whether a
/// row-major copy could stand in for its argument.
static nb::list describeParameters(const Function &function) {
  nb::list parameters;
  for (const auto &value : function.schema().arguments) {
    bool isRead = value->kind == schema::ValueKind::Tensor ||
                  static_cast<Access>(value->access) == Access::Read;
    parameters.append(nb::make_tuple(kElementTypes[value->element].numpyName,
                                     value->kind == schema::ValueKind::Scalar,
                                     isRead && value->strides.empty()));
  }
  return parameters;
}

static std::vector<Argument> toArguments(const Function &function,
                                         const nb::list &objects) {
  const auto &parameters = function.schema().arguments;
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

void bindCompiler(nb::module_ &module) {
  nb::class_<Builder>(module, "Builder")
      .def(nb::init<>())
      .def("locate", [](Builder &self, const nb::bytes &file,
                        unsigned line) { self.locate(toPath(file), line); })
      .def("add_array", &Builder::addArray)
      .def("add_scalar", &Builder::addScalar)
      .def("allow_writes", &Builder::allowWrites)
      .def("fix_sizes", &Builder::fixSizes)
      .def("create", &Builder::create, nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none())
      .def("create_index", &Builder::createIndex)
      .def("create_immediate",
           [](Builder &self, nb::handle number, std::string_view element) {
             return self.createImmediate(
                 toScalar(number, findElementType(element)));
           })
      .def("create_constant", &Builder::createConstant)
      .def("create_memory", &Builder::createMemory)
      .def("check_equal", &Builder::checkEqual)
      .def("finish", &Builder::finish)
      .def("shape", &Builder::getShape);

  nb::class_<Function>(module, "Function")
      .def_prop_ro("parameters", describeParameters)
      .def("count_dispatches",
           [](const Function &self, const nb::list &arguments) {
             return self.countDispatches(toArguments(self, arguments));
           })
      .def("call", [](const Function &self, const nb::list &arguments) {
        nb::list results;
        for (Array &result : self.call(toArguments(self, arguments)))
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
      .def("load", &Compilation::load)
      .def("print", &Compilation::print)
      .def("remarks", &Compilation::getRemarks)
      .def("spirv", getSpirv)
      .def("save", [](const Compilation &self, const nb::bytes &path) {
        writeFile(toPath(path), serializeModule(self.compile()).data);
      });

  module.def("load", [](const nb::bytes &contents, DeviceHandle device,
                        std::string_view entry) {
    std::span bytes(contents.c_str(), contents.size());
    return Module(device.open(), std::as_bytes(bytes)).function(entry);
  });
}

} // namespace ndopt::python
