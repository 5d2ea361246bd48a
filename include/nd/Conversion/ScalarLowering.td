#ifndef ND_CONVERSION_SCALAR_LOWERING_TD
#define ND_CONVERSION_SCALAR_LOWERING_TD

include "mlir/Pass/PassBase.td"

defvar ND_MathsDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
                           "::mlir::math::MathDialect", "::mlir::scf::SCFDialect"];

def LowerElementwise : Pass<"nd-lower-elementwise"> {
  let summary = "Lowers elementwise ops on scalars to `arith`, `math` and `complex`";
  let description = [{
    Also lowers `nd.immediate`, `nd.from_words` and `nd.to_words`. Types
    narrower than 32 bits are held in an i32 and computed in i32 or f32, with
    one wrap or rounding for each op; f16 uses the device's own conversions,
    sums and products where the target makes them IEEE's. Results change only
    under `fastmath` and `range(basic)`, which become upstream's flags.
  }];
  let options = [Option<"fastmath", "fastmath", "bool", "false", "Treat every op as `fastmath`">];
  let dependentDialects = ND_MathsDialects # ["::mlir::complex::ComplexDialect",
                                              "::mlir::vector::VectorDialect"];
}

def ExpandComplex : Pass<"nd-expand-complex"> {
  let summary = "Expands `complex` arithmetic and functions into `arith` and `math`, by C's Annex G";
  let description = [{
    With the flags `nnan` and `ninf`, products and quotients take the textbook
    formulas; with `contract` as well, a product and a sum become four
    multiply-adds. Longer functions become private functions of the nearest
    symbol table. Parts must be f32 or f64.
  }];
  let dependentDialects = ND_MathsDialects;
}

def ExpandMath : Pass<"nd-expand-math"> {
  let summary = "Expands `math` functions, division and remainder into what Vulkan computes accurately";
  let description = [{
    On scalars, `arith.divf`, `arith.remf`, `math.sqrt` and rounding become
    exact, and the exponential, logarithmic, trigonometric and hyperbolic
    functions, `powf` and `erf` good to 4 ULP, in f64 too. Each is a private
    function of the nearest symbol table. An op with the flag `afn` stands for
    the device's own approximation, below f64 and division aside. Unsigned
    division of `i64`, unless by a constant power of two, and conversions from
    `f32` to 64 bits become other arithmetic too, since they upset NVIDIA's
    compiler. The result must run without contraction or reassociation: SPIR-V's
    `NoContraction`.

    Where the target's f64 or f32 is missing or not IEEE's, arithmetic,
    comparisons and conversions of that type become functions of integers, and
    its values become their bits, in the signatures of `func.func` too.
  }];
  let dependentDialects = ND_MathsDialects;
}

#endif // ND_CONVERSION_SCALAR_LOWERING_TD
