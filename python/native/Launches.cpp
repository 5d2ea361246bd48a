#include "Launches.h"
#include "Bindings.h"

#include "nd/Format/Module.h"

#include <nanobind/stl/pair.h>

namespace ndopt::python {

static LoadedFunction::Outcome foresee(const LoadedFunction &function,
                                       const nb::list &objects) {
  return function.foresee(toArguments(function.schema(), objects));
}

void bindLaunches(nb::module_ &module) {
  nb::class_<Kernel::Parameter>(module, "KernelParameter")
      .def_ro("type", &Kernel::Parameter::type)
      .def_ro("sizes", &Kernel::Parameter::sizes)
      .def_ro("access", &Kernel::Parameter::access)
      .def_ro("is_row_major", &Kernel::Parameter::isRowMajor);

  nb::class_<Kernel>(module, "Kernel")
      .def("__init__",
           [](Kernel *self, const nb::bytes &text, const nb::bytes &file,
              const std::string &name) {
             new (self) Kernel(toString(text), toString(file), name);
           })
      .def_ro("name", &Kernel::name)
      .def_ro("parameters", &Kernel::parameters, nb::rv_policy::copy)
      .def("launch", &Kernel::launch);

  nb::class_<LoadedFunction::Outcome>(module, "Outcome")
      .def_ro("results", &LoadedFunction::Outcome::results)
      .def_ro("sizing_scalars", &LoadedFunction::Outcome::sizingScalars);

  nb::class_<LoadedFunction>(module, "LoadedFunction")
      .def("foresee", foresee)
      .def("call", &LoadedFunction::call);
}

} // namespace ndopt::python
