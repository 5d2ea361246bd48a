// Elementwise ops on complex numbers: upstream's op where there is one, and
// otherwise a formula on the parts.

#include "Elements.h"
#include "Maths/Complex.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nd::scalar {

static const llvm::StringMap<StringRef> &upstreamNames() {
  static const llvm::StringMap<StringRef> names = [] {
    llvm::StringMap<StringRef> result = {{"negative", "neg"}};
    for (StringRef name :
         {"add", "sub", "mul", "div", "pow", "abs", "angle", "conj", "sign",
          "sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tan", "tanh"})
      result[name] = name;
    return result;
  }();
  return names;
}

static Complex logOver(double logOfBase, Complex z) {
  Complex natural = partsOf(apply<complex::LogOp>(join(z)));
  return {natural.re * (1 / logOfBase), natural.im * (1 / logOfBase)};
}

static auto formula(StringRef name) {
  static const llvm::StringMap<Complex (*)(Complex)> formulas = {
      {"exp2", cx::exp2},
      {"log2", [](Complex z) { return logOver(std::numbers::ln2, z); }},
      {"log10", [](Complex z) { return logOver(std::numbers::ln10, z); }},
      {"sinh", cx::sinh},
      {"cosh", cx::cosh},
      {"asin", cx::asin},
      {"acos", cx::acos},
      {"atan", cx::atan},
      {"asinh", cx::asinh},
      {"acosh", cx::acosh},
      {"atanh", cx::atanh},
  };
  return formulas.lookup(name);
}

/// Applies the real function of the same name to each part.
static Complex byParts(const Function &function, ArrayRef<Element> operands) {
  Type part = cast<ComplexType>(operands.front().type).getElementType();
  SmallVector<Element, 2> re;
  SmallVector<Element, 2> im;
  for (Element operand : operands) {
    Complex z = partsOf(operand.carrier);
    re.push_back({z.re, part});
    im.push_back({z.im, part});
  }
  Function real{function.name,
                function.resultType.isInteger(1) ? function.resultType : part,
                {}};
  return {lowerFloatOp(real, re), lowerFloatOp(real, im)};
}

Scalar lowerComplexOp(const Function &function, ArrayRef<Element> operands) {
  StringRef name = function.name;
  Scalar z = operands.front().carrier;
  Emitter &e = *z.emitter;
  if (StringRef upstream = upstreamNames().lookup(name); !upstream.empty()) {
    OperationState state(e.loc, ("complex." + upstream).str());
    for (Element operand : operands)
      state.addOperands(operand.carrier.value);
    state.addTypes(function.resultType);
    return withFlags(e.wrap(e.builder.create(state)->getResult(0)),
                     function.flags);
  }
  Complex parts = partsOf(z);
  if (auto rule = formula(name))
    return join(outline(name, rule, parts));
  if (name == "real_part" || name == "imag_part")
    return name == "real_part" ? parts.re : parts.im;
  if (name == "reciprocal") {
    Element one{join({parts.re.like(1), parts.re.like(0)}), z.type()};
    return lowerComplexOp({"div", z.type(), function.flags},
                          {one, operands.front()});
  }
  parts = byParts(function, operands);
  if (name == "round")
    return join(parts);
  return name == "isnan" || name == "isinf" ? parts.re | parts.im
                                            : parts.re & parts.im;
}

} // namespace mlir::nd::scalar
