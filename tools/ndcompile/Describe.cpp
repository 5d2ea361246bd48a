#include "Describe.h"

#include "nd/Support/Access.h"
#include "nd/Support/ElementType.h"
#include "nd/Support/Error.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace ndopt;

static void
describeValues(llvm::StringRef label,
               const std::vector<std::unique_ptr<schema::ValueT>> &values,
               llvm::raw_ostream &out) {
  for (auto [number, value] : llvm::enumerate(values)) {
    out << "  " << label << " " << number << ": "
        << info(static_cast<ElementType>(value->element)).numpyName << " "
        << llvm::StringRef(schema::EnumNameValueKind(value->kind)).lower();
    if (value->kind != schema::ValueKind::Scalar)
      out << ", shape " << formatTuple(value->sizes) << ", "
          << (value->strides.empty()
                  ? "row-major"
                  : "strides " + formatTuple(value->strides));
    if (value->kind == schema::ValueKind::View)
      out << ", " << name(static_cast<Access>(value->access)) << ", "
          << name(static_cast<AddressSpace>(value->space));
    if (value->only >= 0)
      out << (value->only != 0 ? ", only true" : ", only false");
    out << "\n";
  }
}

static std::string listed(const auto &features) {
  return features.empty() ? "none" : llvm::join(features, ", ");
}

static void describeKernel(const schema::KernelT &kernel,
                           llvm::raw_ostream &out) {
  auto code = [](const schema::KernelT &form) {
    return std::to_string(4 * form.spirv.size()) + " bytes of SPIR-V" +
           (form.emulates_float64 ? ", emulates float64" : "") +
           "; features: " + listed(form.features) + "\n";
  };
  out << "kernel " << kernel.name << ": " << kernel.workgroup_size
      << " threads, " << kernel.workgroup_bytes << " bytes of local memory, "
      << code(kernel);
  for (auto [number, form] : llvm::enumerate(formsOf(kernel)))
    if (number > 0)
      out << "  fallback " << number << ": " << code(form);
}

void ndopt::describeModule(const schema::ModuleT &module,
                           llvm::raw_ostream &out) {
  std::set<std::string> features;
  for (const auto &kernel : module.kernels) {
    schema::KernelT least = chooseForm(*kernel, Target());
    features.insert(least.features.begin(), least.features.end());
  }
  out << "target: " << module.target << "\n"
      << "required features: " << listed(features) << "\n";
  for (const auto &function : module.functions) {
    out << "function " << function->name << "\n";
    describeValues("argument", function->arguments, out);
    describeValues("result", function->results, out);
    if (function->fallback != 0)
      out << "  falls back on function " << function->fallback << "\n";
  }
  for (const auto &kernel : module.kernels)
    describeKernel(*kernel, out);
  for (auto [number, constant] : llvm::enumerate(module.constants))
    out << "constant " << number << ": " << constant->bytes.size()
        << " bytes\n";
}
