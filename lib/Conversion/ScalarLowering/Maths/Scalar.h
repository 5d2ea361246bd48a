// Scalar IR written as C++ expressions. Each operator emits one `arith` op,
// chosen by its operands' type, so a formula rounds exactly where it appears
// to.

#ifndef ND_LIB_CONVERSION_SCALARLOWERING_MATHS_SCALAR_H
#define ND_LIB_CONVERSION_SCALARLOWERING_MATHS_SCALAR_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"
#include "nd/Support/Target.h"

#include <map>

namespace mlir::nd::scalar {

class Emitter;
class Operand;

/// A value, with the emitter that adds ops on it.
struct Scalar {
  Emitter *emitter = nullptr;
  Value value;

  Type type() const { return value.getType(); }
  unsigned width() const { return type().getIntOrFloatBitWidth(); }
  bool isFloat() const { return isa<FloatType>(type()); }
  /// Null unless the value is a constant.
  Attribute constant() const;
  /// `operand`, as this value's type if it is a C++ number.
  Scalar like(Operand operand) const;
};
using Scalars = SmallVector<Scalar, 4>;

/// A scalar, or a C++ number that takes the type of the scalar beside it.
class Operand {
public:
  Operand(Scalar scalar) : scalar(scalar) {}
  Operand(double number) : real(number) {}
  Operand(std::integral auto number)
      : real(static_cast<double>(number)),
        integer(static_cast<uint64_t>(number)) {}

  Scalar scalar;
  double real = 0;
  uint64_t integer = 0;
};

/// Adds ops to the functions of one symbol table.
class Emitter {
public:
  using Body = function_ref<Scalars(ArrayRef<Scalar>)>;

  /// Without `symbolTable`, library functions are emitted inline.
  Emitter(MLIRContext *context, Operation *symbolTable, ndopt::Target target);

  /// New ops go before `op` and take its location.
  void moveTo(Operation *op);
  Scalar wrap(Value value) { return {this, value}; }
  Scalar constant(TypedAttr value);
  Scalar constant(Type type, Operand number);

  /// Creates an op with one result, or its value if all operands are constant.
  template <class Op>
  Scalar create(Type type, ArrayRef<Scalar> operands) {
    return fold(Op::create(builder, loc, TypeRange(type), values(operands)));
  }
  /// The result of a new op; or, erasing the op, the constant that it gives.
  Scalar fold(Operation *op);
  /// The value of an op on constants, if its folder is exact.
  std::optional<Scalar> evaluate(Operation *op);

  Scalars branch(Scalar condition, function_ref<Scalars()> whenTrue,
                 function_ref<Scalars()> whenFalse);
  Scalars loop(ArrayRef<Scalar> initial,
               function_ref<Scalar(ArrayRef<Scalar>)> continues, Body step);
  /// Calls the private function that `body` builds, once for each name and type
  /// of first argument.
  Scalars call(StringRef name, ArrayRef<Scalar> arguments, Body body);
  /// Like `call`, but inline if an argument is constant, so that it folds.
  Scalars specialize(StringRef name, ArrayRef<Scalar> arguments, Body body);

  OpBuilder builder;
  Location loc;
  const ndopt::Target target;

private:
  static SmallVector<Value, 4> values(ArrayRef<Scalar> scalars);
  Scalars wrap(ValueRange range);

  Operation *symbolTable;
  SymbolTableCollection symbols;
  std::map<std::string, Operation *> functions;
  DenseMap<std::pair<Block *, Attribute>, Value> constants;
};

/// Offers each op under `root`, in order, to `rule`, and replaces those for
/// which it gives results. Then drops dead ops. Upstream's drivers would also
/// fold, which can change a float's value.
void rewriteScalars(Operation *root,
                    function_ref<Scalars(Emitter &, Operation *)> rule);

/// Applies an op whose result has its first operand's type.
template <class Op, class... Rest>
Scalar apply(Scalar first, Rest... rest) {
  return first.emitter->create<Op>(first.type(), {first, first.like(rest)...});
}

/// Sets the flags of the op that has just made `result`.
Scalar withFlags(Scalar result, arith::FastMathFlags flags);

Scalar operator+(Operand a, Operand b);
Scalar operator-(Operand a, Operand b);
Scalar operator*(Operand a, Operand b);
/// `arith.divf`, or `arith.divui`.
Scalar operator/(Operand a, Operand b);
Scalar operator-(Scalar a);

Scalar operator&(Operand a, Operand b);
Scalar operator|(Operand a, Operand b);
Scalar operator^(Operand a, Operand b);
Scalar operator~(Scalar a);
Scalar operator<<(Operand a, Operand count);
/// Fills with zeros.
Scalar operator>>(Operand a, Operand count);
Scalar shiftRightSigned(Operand a, Operand count);

/// Integers compare as signed. With a NaN, only `notEqual` holds.
Scalar operator<(Operand a, Operand b);
Scalar operator<=(Operand a, Operand b);
Scalar operator>(Operand a, Operand b);
Scalar operator>=(Operand a, Operand b);
Scalar equal(Operand a, Operand b);
Scalar notEqual(Operand a, Operand b);
Scalar lessUnsigned(Operand a, Operand b);

Scalar select(Scalar condition, Operand whenTrue, Operand whenFalse);
/// Both keep a NaN in `x`.
Scalar atMost(Scalar x, Operand limit);
Scalar atLeast(Scalar x, Operand limit);
/// `usual`, unless `rare` holds: then what `repair` computes, in a branch.
Scalar unless(Scalar rare, Scalar usual, function_ref<Scalar()> repair);

/// Truncates or extends an integer.
Scalar resize(Scalar x, unsigned width, bool isSigned = false);
Scalar bitsOf(Scalar x);
/// The f32 or f64 that has these bits.
Scalar fromBits(Scalar bits);
/// Converts a signed integer, or a float of another width, to a float.
Scalar toFloat(Scalar x, Type type);

} // namespace mlir::nd::scalar

#endif // ND_LIB_CONVERSION_SCALARLOWERING_MATHS_SCALAR_H
