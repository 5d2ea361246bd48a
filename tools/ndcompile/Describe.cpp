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

void ndopt::describeModule(const schema::ModuleT &module,
                           llvm::raw_ostream &out) {
  std::set<std::string> features;
  for (const auto &kernel : module.kernels)
    features.insert(kernel->features.begin(), kernel->features.end());
  out << "target: " << module.target << "\n"
      << "required features: "
      << (features.empty() ? "none" : llvm::join(features, ", ")) << "\n";
  for (const auto &function : module.functions) {
    out << "function " << function->name << "\n";
    describeValues("argument", function->arguments, out);
    describeValues("result", function->results, out);
    if (function->fallback != 0)
      out << "  falls back on function " << function->fallback << "\n";
  }
  for (const auto &kernel : module.kernels)
    out << "kernel " << kernel->name << ": " << kernel->workgroup_size
        << " threads, " << kernel->workgroup_bytes << " bytes of local memory, "
        << 4 * kernel->spirv.size() << " bytes of SPIR-V\n";
  for (auto [number, constant] : llvm::enumerate(module.constants))
    out << "constant " << number << ": " << constant->bytes.size()
        << " bytes\n";
}
