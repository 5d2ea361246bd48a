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

/// For the types that ops compute on; signless integers are signed.
std::optional<ndopt::ElementType> toElementType(Type type);
/// Also for the storage types that views, arguments and results can hold.
std::optional<ndopt::ElementType> toArrayElementType(Type type);
Type fromElementType(MLIRContext *context, ndopt::ElementType type);
/// Assumes that `toArrayElementType` knows `type`.
const ndopt::ElementInfo &elementInfo(Type type);

/// A storage type is only moved and cast: an integer of any other width up to
/// 64 bits, or a float of at most 8.
bool isStorageType(Type type);
/// The type that holds `type` in device memory: itself for an element type, and
/// an integer for a storage type (i3 gives i8, ui12 gives ui16, and a float
/// ui8). Null for any other type.
Type getDeviceType(Type type);
/// On an argument or a result that `nd-lower-storage-types` gave its device
/// type: the storage type that callers see.
inline constexpr llvm::StringLiteral kStorageTypeAttrName = "nd.storage_type";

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
