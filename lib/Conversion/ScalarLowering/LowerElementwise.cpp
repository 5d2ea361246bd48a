#include "Elements.h"
#include "Maths/Complex.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nd/Conversion/ScalarLowering.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/GroupOps.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {
#define GEN_PASS_DEF_LOWERELEMENTWISE
#include "nd/Conversion/ScalarLowering.h.inc"
} // namespace mlir::nd

using namespace mlir;
using namespace mlir::nd;
using namespace mlir::nd::scalar;

/// Bridges an element's type and its carrier's. Once every op is lowered, no
/// bridge is left.
static Scalar bridge(Scalar x, Type type) {
  Emitter &e = *x.emitter;
  if (x.type() == type)
    return x;
  if (auto cast = x.value.getDefiningOp<UnrealizedConversionCastOp>();
      cast && cast.getInputs().getTypes() == TypeRange(type))
    return e.wrap(cast.getInputs().front());
  return e.wrap(
      UnrealizedConversionCastOp::create(e.builder, e.loc, type, x.value)
          .getResult(0));
}

static Scalar constantCarrier(Emitter &e, Attribute value, Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    auto parts = cast<ArrayAttr>(value);
    return join({constantCarrier(e, parts[0], complex.getElementType()),
                 constantCarrier(e, parts[1], complex.getElementType())});
  }
  if (carrierType(type) == type)
    return e.constant(cast<TypedAttr>(value));
  APInt bits = isHalf(type) ? cast<FloatAttr>(value).getValue().bitcastToAPInt()
                            : cast<IntegerAttr>(value).getValue();
  return e.constant(carrierType(type), bits.getZExtValue());
}

static Element elementOf(Emitter &e, Value value) {
  Type type = value.getType();
  if (Attribute known = e.wrap(value).constant();
      isa_and_present<IntegerAttr, FloatAttr>(known))
    return {constantCarrier(e, known, type), type};
  return {bridge(e.wrap(value), carrierType(type)), type};
}

static Scalar lower(Function function, ArrayRef<Element> x) {
  StringRef name = function.name;
  Type type = x.back().type;
  auto other = [&](StringRef otherName, ArrayRef<Element> operands) {
    return lower({otherName, function.resultType, function.flags}, operands);
  };
  if (name == "positive")
    return x[0].carrier;
  if (name == "cast")
    return convert(x[0], function.resultType);
  if (name == "reinterpret")
    return fromWords(toWords(x[0]), function.resultType);
  if (name == "where" && isa<ComplexType>(type))
    return join(
        select(x[0].carrier, partsOf(x[1].carrier), partsOf(x[2].carrier)));
  // A select would be logic on predicates, which `widen` keeps from drivers.
  if (name == "where" && type.isInteger(1))
    return narrow(widen(x[2]) ^ (widen(x[0]) & (widen(x[1]) ^ widen(x[2]))),
                  type);
  if (name == "where")
    return select(x[0].carrier, x[1].carrier, x[2].carrier);
  if (name == "square")
    return other("mul", {x[0], x[0]});
  if (name == "not_equal")
    return ~other("equal", x);
  if (name == "greater")
    return other("less", {x[1], x[0]});
  if (name == "greater_equal")
    return other("less_equal", {x[1], x[0]});
  if (name == "clip")
    return other("minimum", {{other("maximum", {x[0], x[1]}), type}, x[2]});
  if (isa<ComplexType>(type))
    return lowerComplexOp(function, x);
  return isa<FloatType>(type) ? lowerFloatOp(function, x)
                              : lowerIntegerOp(function, x);
}

static arith::FastMathFlags flagsOf(Operation *op, bool fastmath) {
  using enum arith::FastMathFlags;
  arith::FastMathFlags flags = none;
  if (fastmath || op->hasAttr(kFastMathAttrName))
    flags = contract | afn;
  if (op->hasAttr(kBasicRangeAttrName) &&
      isa<ComplexType>(op->getResult(0).getType()))
    flags = flags | nnan | ninf;
  return flags;
}

static Scalars lowerOp(Emitter &e, Operation *op, bool fastmath) {
  // Those bodies hold nd's own ops until they are put in a `gpu.func`.
  if (isa<GroupOp, KernelOp, ScheduledOp>(op->getParentOp()))
    return {};
  Type type = op->getResult(0).getType();
  // These are for `nd-lower-storage-types`.
  if (isStorageType(type) || llvm::any_of(op->getOperandTypes(), isStorageType))
    return {};
  if (auto immediate = dyn_cast<ImmediateOp>(op)) {
    auto values = immediate.getValue().tryGetValues<Attribute>();
    return values ? Scalars{bridge(constantCarrier(e, *values->begin(), type),
                                   type)}
                  : Scalars();
  }
  if (!isa<FromWordsOp, ToWordsOp>(op) &&
      (!isElementwise(op) || isa<TensorType>(type)))
    return {};
  auto operands = llvm::map_to_vector<4>(
      op->getOperands(), [&](Value x) { return elementOf(e, x); });
  if (isa<ToWordsOp>(op))
    return toWords(operands.front());
  if (isa<FromWordsOp>(op))
    return {bridge(fromWords(llvm::map_to_vector<4>(
                                 operands, [](Element x) { return x.carrier; }),
                             type),
                   type)};
  return {
      bridge(lower({op->getName().stripDialect(), type, flagsOf(op, fastmath)},
                   operands),
             type)};
}

void nd::lowerElementwise(Operation *root, bool fastmath) {
  rewriteScalars(root, [&](Emitter &e, Operation *op) {
    return lowerOp(e, op, fastmath);
  });
}

namespace {
struct LowerElementwisePass
    : nd::impl::LowerElementwiseBase<LowerElementwisePass> {
  using Base::Base;
  void runOnOperation() override { lowerElementwise(getOperation(), fastmath); }
};
} // namespace
