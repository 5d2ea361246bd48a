// Functions of one element, or of one element of each operand. They apply to
// tensors of compatible shapes and, as in a kernel's body, to scalars.

#ifndef ND_ELEMENTWISE_OPS_TD
#define ND_ELEMENTWISE_OPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "nd/Dialect/ND/IR/NDBase.td"
include "nd/Dialect/ND/IR/Traits.td"

// The element types that an op takes: bits of `ElementwiseSignature::Kind`.
class ND_Domain<int kinds, string text> {
  int mask = kinds;
  string summary = text;
}
def ND_Bools : ND_Domain<1, "booleans">;
def ND_Integers : ND_Domain<2, "integers">;
def ND_Bits : ND_Domain<3, "booleans or integers">;
def ND_Floats : ND_Domain<4, "real floats">;
def ND_Reals : ND_Domain<6, "integers or real floats">;
def ND_Ordered : ND_Domain<7, "booleans, integers or real floats">;
def ND_Complexes : ND_Domain<8, "complex numbers">;
def ND_Inexact : ND_Domain<12, "real or complex floats">;
def ND_Numbers : ND_Domain<14, "integers or real or complex floats">;
def ND_Anything : ND_Domain<15, "booleans, integers or real or complex floats">;

def ND_ElementwiseTrait : ND_Trait<"ElementwiseTrait">;

// `rule` is a case of `ElementwiseSignature::Result`.
class ND_ElementwiseOp<string mnemonic, list<string> names, ND_Domain domain, string rule, string text>
    : ND_Op<mnemonic, !listconcat([Pure, ND_ElementwiseTrait, Elementwise, ND_CostOpInterface],
                                  !if(!eq(rule, "Given"), []<Trait>, [InferTypeOpInterface]))> {
  // Roughly how many additions it is worth.
  int cost = 1;
  let summary = text;
  let description = "Takes scalars or tensors of " # domain.summary # ".";
  let arguments = !dag(ins, !listsplat(AnyType, !size(names)), names);
  let results = (outs AnyType:$result);
  let hasCustomAssemblyFormat = 1;
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<!dag(ins, !listsplat("::mlir::Value", !size(names)), names),
      "kSignature.build($_state, {" # !interleave(names, ", ") # "});">];
  let extraClassDeclaration = [{
    static constexpr ElementwiseSignature kSignature{}] # !size(names) # ", " # domain.mask # ", \""
        # domain.summary # "\", ElementwiseSignature::Result::" # rule # [{};
    static int64_t getCost() { return }] # cost # [{; }
    static ::llvm::LogicalResult inferReturnTypes(
        ::mlir::MLIRContext *, std::optional<::mlir::Location> loc, ::mlir::ValueRange operands,
        ::mlir::DictionaryAttr, ::mlir::OpaqueProperties, ::mlir::RegionRange,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      return kSignature.infer(loc, operands.getTypes(), types);
    }
    // The trait has checked the result.
    static bool isCompatibleReturnTypes(::mlir::TypeRange, ::mlir::TypeRange) { return true; }
  }];
  let extraClassDefinition = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser, ::mlir::OperationState &state) {
      return kSignature.parse(parser, state);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) { kSignature.print(printer, *this); }
  }];
}

class ND_Unary<string mnemonic, ND_Domain domain, string text, string rule = "Same">
    : ND_ElementwiseOp<mnemonic, ["input"], domain, rule, text>;
class ND_Binary<string mnemonic, ND_Domain domain, string text, string rule = "Same">
    : ND_ElementwiseOp<mnemonic, ["lhs", "rhs"], domain, rule, text>;
class ND_Conversion<string mnemonic, string text> : ND_Unary<mnemonic, ND_Anything, text, "Given"> {
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$input), [{
    $_state.addOperands(input);
    $_state.addTypes(type);
  }]>];
  let hasFolder = 1;
}

// Arithmetic. Integers wrap.
def ND_AddOp : ND_Binary<"add", ND_Anything, "Sum; for booleans, or">;
def ND_SubOp : ND_Binary<"sub", ND_Numbers, "Difference">;
def ND_MulOp : ND_Binary<"mul", ND_Anything, "Product; for booleans, and">;
def ND_MulHighOp : ND_Binary<"mul_high", ND_Integers, "The high half of the exact product"> { let cost = 4; }
def ND_DivOp : ND_Binary<"div", ND_Inexact, "Quotient"> { let cost = 4; }
def ND_FloorDivideOp : ND_Binary<"floor_divide", ND_Reals, "Quotient rounded down; an integer over zero is 0"> { let cost = 16; }
def ND_RemainderOp : ND_Binary<"remainder", ND_Reals, "Remainder with the divisor's sign"> { let cost = 16; }
def ND_FmodOp : ND_Binary<"fmod", ND_Reals, "Remainder with the dividend's sign"> { let cost = 16; }
def ND_PowOp : ND_Binary<"pow", ND_Numbers, "Power; a negative integer power is truncated towards zero"> { let cost = 16; }
def ND_NegativeOp : ND_Unary<"negative", ND_Numbers, "Negation">;
def ND_PositiveOp : ND_Unary<"positive", ND_Anything, "The operand itself"> { let hasFolder = 1; }
def ND_AbsOp : ND_Unary<"abs", ND_Anything, "Magnitude", "Real">;
def ND_SignOp : ND_Unary<"sign", ND_Numbers, "The operand over its magnitude, or 0">;
def ND_SquareOp : ND_Unary<"square", ND_Numbers, "The operand times itself">;
def ND_SqrtOp : ND_Unary<"sqrt", ND_Inexact, "Square root"> { let cost = 4; }
def ND_ReciprocalOp : ND_Unary<"reciprocal", ND_Inexact, "One over the operand"> { let cost = 4; }
def ND_HypotOp : ND_Binary<"hypot", ND_Floats, "Square root of the sum of squares"> { let cost = 16; }

// Rounding, and the parts of a float.
def ND_FloorOp : ND_Unary<"floor", ND_Ordered, "Rounds down">;
def ND_CeilOp : ND_Unary<"ceil", ND_Ordered, "Rounds up">;
def ND_TruncOp : ND_Unary<"trunc", ND_Ordered, "Rounds towards zero">;
def ND_RoundOp : ND_Unary<"round", ND_Anything, "Rounds to the nearest integer, ties to even">;
def ND_CopysignOp : ND_Binary<"copysign", ND_Floats, "The magnitude of `lhs` with the sign of `rhs`">;
def ND_NextafterOp : ND_Binary<"nextafter", ND_Floats, "The float next to `lhs` in the direction of `rhs`">;
def ND_SignbitOp : ND_Unary<"signbit", ND_Reals, "Whether the sign bit is set", "Bool">;
def ND_IsNanOp : ND_Unary<"isnan", ND_Anything, "Whether any part is NaN", "Bool">;
def ND_IsInfOp : ND_Unary<"isinf", ND_Anything, "Whether any part is infinite", "Bool">;
def ND_IsFiniteOp : ND_Unary<"isfinite", ND_Anything, "Whether every part is finite", "Bool">;

// Exponentials and logarithms.
let cost = 16 in {
  def ND_ExpOp : ND_Unary<"exp", ND_Inexact, "Power of e">;
  def ND_Exp2Op : ND_Unary<"exp2", ND_Inexact, "Power of 2">;
  def ND_Expm1Op : ND_Unary<"expm1", ND_Inexact, "`exp(x) - 1`, accurate near 0">;
  def ND_LogOp : ND_Unary<"log", ND_Inexact, "Natural logarithm">;
  def ND_Log2Op : ND_Unary<"log2", ND_Inexact, "Logarithm to base 2">;
  def ND_Log10Op : ND_Unary<"log10", ND_Inexact, "Logarithm to base 10">;
  def ND_Log1pOp : ND_Unary<"log1p", ND_Inexact, "`log(1 + x)`, accurate near 0">;
  def ND_LogAddExpOp : ND_Binary<"logaddexp", ND_Floats, "`log(exp(lhs) + exp(rhs))` without overflow">;
  def ND_ErfOp : ND_Unary<"erf", ND_Floats, "Error function">;
}

// Trigonometric and hyperbolic functions.
let cost = 16 in {
  def ND_SinOp : ND_Unary<"sin", ND_Inexact, "Sine">;
  def ND_CosOp : ND_Unary<"cos", ND_Inexact, "Cosine">;
  def ND_TanOp : ND_Unary<"tan", ND_Inexact, "Tangent">;
  def ND_AsinOp : ND_Unary<"asin", ND_Inexact, "Inverse sine">;
  def ND_AcosOp : ND_Unary<"acos", ND_Inexact, "Inverse cosine">;
  def ND_AtanOp : ND_Unary<"atan", ND_Inexact, "Inverse tangent">;
  def ND_Atan2Op : ND_Binary<"atan2", ND_Floats, "Angle of the point with y = `lhs` and x = `rhs`">;
  def ND_SinhOp : ND_Unary<"sinh", ND_Inexact, "Hyperbolic sine">;
  def ND_CoshOp : ND_Unary<"cosh", ND_Inexact, "Hyperbolic cosine">;
  def ND_TanhOp : ND_Unary<"tanh", ND_Inexact, "Hyperbolic tangent">;
  def ND_AsinhOp : ND_Unary<"asinh", ND_Inexact, "Inverse hyperbolic sine">;
  def ND_AcoshOp : ND_Unary<"acosh", ND_Inexact, "Inverse hyperbolic cosine">;
  def ND_AtanhOp : ND_Unary<"atanh", ND_Inexact, "Inverse hyperbolic tangent">;
}

// Comparing and choosing.
def ND_EqualOp : ND_Binary<"equal", ND_Anything, "`lhs == rhs`", "Bool">;
def ND_NotEqualOp : ND_Binary<"not_equal", ND_Anything, "`lhs != rhs`", "Bool">;
def ND_LessOp : ND_Binary<"less", ND_Ordered, "`lhs < rhs`", "Bool">;
def ND_LessEqualOp : ND_Binary<"less_equal", ND_Ordered, "`lhs <= rhs`", "Bool">;
def ND_GreaterOp : ND_Binary<"greater", ND_Ordered, "`lhs > rhs`", "Bool">;
def ND_GreaterEqualOp : ND_Binary<"greater_equal", ND_Ordered, "`lhs >= rhs`", "Bool">;
def ND_MinimumOp : ND_Binary<"minimum", ND_Ordered, "The lesser, or NaN if either is; -0 is below +0">;
def ND_MaximumOp : ND_Binary<"maximum", ND_Ordered, "The greater, or NaN if either is; -0 is below +0">;
def ND_ClipOp : ND_ElementwiseOp<"clip", ["input", "low", "high"], ND_Ordered, "Same",
    "`minimum(maximum(input, low), high)`">;
def ND_WhereOp : ND_ElementwiseOp<"where", ["condition", "lhs", "rhs"], ND_Anything, "Chosen",
    "`lhs` where the boolean `condition` holds, and `rhs` elsewhere">;

// Logic and bits.
def ND_LogicalAndOp : ND_Binary<"logical_and", ND_Bools, "Both">;
def ND_LogicalOrOp : ND_Binary<"logical_or", ND_Bools, "Either">;
def ND_LogicalXorOp : ND_Binary<"logical_xor", ND_Bools, "Exactly one">;
def ND_LogicalNotOp : ND_Unary<"logical_not", ND_Bools, "The opposite">;
def ND_BitwiseAndOp : ND_Binary<"bitwise_and", ND_Bits, "Bits set in both">;
def ND_BitwiseOrOp : ND_Binary<"bitwise_or", ND_Bits, "Bits set in either">;
def ND_BitwiseXorOp : ND_Binary<"bitwise_xor", ND_Bits, "Bits set in exactly one">;
def ND_BitwiseInvertOp : ND_Unary<"bitwise_invert", ND_Bits, "Flips every bit">;
def ND_BitwiseLeftShiftOp : ND_Binary<"bitwise_left_shift", ND_Integers,
    "Shifts left; a count outside the width gives 0">;
def ND_BitwiseRightShiftOp : ND_Binary<"bitwise_right_shift", ND_Integers,
    "Shifts right, keeping the sign; a count outside the width gives 0 or -1">;

// Complex numbers.
def ND_ComplexOp : ND_Binary<"complex", ND_Floats, "`lhs + rhs j`, from f32 or f64 parts", "Complex">;
def ND_RealPartOp : ND_Unary<"real_part", ND_Complexes, "Real part of a value", "Real">;
def ND_ImagPartOp : ND_Unary<"imag_part", ND_Complexes, "Imaginary part of a value", "Real">;
def ND_ConjOp : ND_Unary<"conj", ND_Anything, "Complex conjugate">;
def ND_AngleOp : ND_Unary<"angle", ND_Inexact, "Argument, in [-pi, pi]", "Real"> { let cost = 16; }

def ND_CastOp : ND_Conversion<"cast", "Converts to another element type"> {
  let description = [{
    NumPy's `astype`, with one rounding. A float becomes an integer by
    truncation and saturates, NaN giving 0; a complex number loses its imaginary
    part, except that it is true if either part is. This is the one op that
    gives meaning to the bits of a [storage type](constants.md#storage-types),
    as its operand or its result.

        %y = nd.cast %x : tensor<4xi3> to tensor<4xf32>
  }];
}

def ND_ReinterpretOp : ND_Conversion<"reinterpret", "The same bytes as another type of the same size"> {
  let hasVerifier = 1;
}

#endif // ND_ELEMENTWISE_OPS_TD
