#ifndef ND_DIALECT_ND_IR_DEVICEOPS_H
#define ND_DIALECT_ND_IR_DEVICEOPS_H

#include "nd/Dialect/ND/IR/NDDialect.h"

namespace mlir::nd {
/// Marks an `scf.for` that the driver should unroll once it is specialized.
inline constexpr llvm::StringLiteral kUnrollAttrName = "unroll";

/// On a `gpu.func`: how many parameters it is passed, used or not.
inline constexpr llvm::StringLiteral kParameterCountAttrName = "parameters";
/// On a `gpu.module`: what each of those is, and each specialization constant.
inline constexpr llvm::StringLiteral kParameterNamesAttrName =
    "parameter_names";
inline constexpr llvm::StringLiteral kSpecializationNamesAttrName =
    "specialization_names";

/// How an operand reaches a kernel's body.
enum class Role : uint8_t {
  /// Its element is loaded, or stored.
  Memory,
  /// The body gets the element's place, and fetches from there itself.
  Reference,
  /// Its element is computed from the index.
  Ramp,
  Scalar
};

/// An entry of the `operands` of `nd.scheduled`.
struct OperandRole {
  static std::optional<OperandRole> parse(StringRef name);
  StringRef getName() const;

  Role role = Role::Memory;
  /// Whether it is an array that lacks the reduced axes.
  bool perRow = false;
};

bool isStaging(Type type);
bool isMatrices(Type type);
/// How many 32-bit words hold an element of `type`.
int wordCount(Type type);
} // namespace mlir::nd

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/DeviceOps.h.inc"

#endif // ND_DIALECT_ND_IR_DEVICEOPS_H
