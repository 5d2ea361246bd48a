#ifndef ND_DIALECT_ND_IR_NDDIALECT_H
#define ND_DIALECT_ND_IR_NDDIALECT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "nd/Support/Access.h"
#include "nd/Support/ArraySize.h"
#include "nd/Support/ElementType.h"
#include "nd/Support/Target.h"

#include "nd/Dialect/ND/IR/NDDialect.h.inc"
#include "nd/Dialect/ND/IR/NDEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "nd/Dialect/ND/IR/NDTypes.h.inc"

namespace mlir::nd {

/// Signless integers are signed. Odd widths, being storage types, have none.
std::optional<ndopt::ElementType> toElementType(Type type);
Type fromElementType(MLIRContext *context, ndopt::ElementType type);
/// Assumes that `toElementType` knows `type`.
const ndopt::ElementInfo &elementInfo(Type type);

/// The type that holds `type` in device memory: itself for an element type, and
/// the next wider one for a storage type (i3 gives i8, ui12 gives ui16). Null
/// for any other type.
Type getDeviceType(Type type);

using ndopt::kMaxArrayRank;
using ndopt::kMaxElements;

using EmitError = function_ref<InFlightDiagnostic()>;
/// Checks a static shape against those limits.
LogicalResult verifyShape(ArrayRef<int64_t> shape, EmitError error);

/// The module attribute that holds `ndopt::Target::str()`.
inline constexpr llvm::StringLiteral kTargetAttrName = "nd.target";
/// The target of the nearest enclosing op that names one, or else the default.
ndopt::Target lookupTarget(Operation *op);

} // namespace mlir::nd

#endif // ND_DIALECT_ND_IR_NDDIALECT_H
