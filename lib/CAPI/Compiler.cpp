#include "nd-c/Compiler.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Support.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/InitAll.h"
#include "nd/Pipelines/Compile.h"
#include "nd/Support/Error.h"

using namespace mlir;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(ND, nd, nd::NDDialect)

void ndRegisterAllDialects(MlirDialectRegistry registry) {
  nd::registerAllDialects(*unwrap(registry));
}

void ndRegisterAllPasses() { nd::registerAllPasses(); }

MlirLogicalResult ndCompile(MlirModule module, MlirStringRef options,
                            MlirStringCallback callback, void *userData) {
  OwningOpRef<ModuleOp> copy = unwrap(module).clone();
  std::optional<nd::CompileOptions> parsed =
      nd::parseCompileOptions(unwrap(options));
  if (!parsed)
    return wrap(LogicalResult(emitError(copy->getLoc())
                              << "invalid options '" << unwrap(options)
                              << "'"));
  std::optional<ndopt::schema::ModuleT> compiled = nd::compile(*copy, *parsed);
  if (!compiled)
    return mlirLogicalResultFailure();
  ndopt::Bytes file;
  try {
    file = ndopt::serializeModule(*compiled);
  } catch (const ndopt::Error &error) {
    return wrap(LogicalResult(emitError(copy->getLoc(), error.what())));
  }
  callback({reinterpret_cast<const char *>(file.data.data()), file.data.size()},
           userData);
  return mlirLogicalResultSuccess();
}
