// What all elementwise ops share. Prefer this header to ElementwiseOps.h, whose
// many classes are slow to compile.

#ifndef ND_DIALECT_ND_IR_ELEMENTWISE_H
#define ND_DIALECT_ND_IR_ELEMENTWISE_H

#include "nd/Dialect/ND/IR/NDDialect.h"

namespace mlir::nd {

/// The operands that an elementwise op takes and the result that it gives.
struct ElementwiseSignature {
  enum Kind : uint8_t { Bools = 1, Integers = 2, Floats = 4, Complexes = 8 };
  /// How the result's element type follows from the operands'. `Chosen` is
  /// `Same`, after a first operand that is a condition.
  enum class Result : uint8_t { Same, Chosen, Bool, Real, Complex, Given };

  unsigned arity;
  unsigned kinds;
  const char *kindsText;
  Result result;

  /// The result has every static size that an operand has.
  LogicalResult infer(std::optional<Location> loc, TypeRange operands,
                      SmallVectorImpl<Type> &results) const;
  void build(OperationState &state, ValueRange operands) const;
  LogicalResult verify(Operation *op) const;
  ParseResult parse(OpAsmParser &parser, OperationState &state) const;
  void print(OpAsmPrinter &printer, Operation *op) const;
};

template <class ConcreteOp>
struct ElementwiseTrait : OpTrait::TraitBase<ConcreteOp, ElementwiseTrait> {
  static LogicalResult verifyTrait(Operation *op) {
    return ConcreteOp::kSignature.verify(op);
  }
};

inline bool isElementwise(Operation *op) {
  return op->hasTrait<ElementwiseTrait>();
}

/// Unit attributes, spelled `fastmath` and `range(basic)`. Both only permit a
/// looser result, so they are discardable.
inline constexpr llvm::StringLiteral kFastMathAttrName = "fastmath";
inline constexpr llvm::StringLiteral kBasicRangeAttrName = "basic_range";

/// Creates `nd.<mnemonic>`, such as "add". Only "cast" and "reinterpret" need
/// `resultType`. The operands must suit the op.
Value createElementwise(OpBuilder &builder, Location loc, StringRef mnemonic,
                        ValueRange operands, Type resultType = {});

/// The function that `op` computes, applied to operands of any other shape or
/// to scalars.
Value cloneElementwise(OpBuilder &builder, Operation *op, ValueRange operands);

} // namespace mlir::nd

#endif // ND_DIALECT_ND_IR_ELEMENTWISE_H
