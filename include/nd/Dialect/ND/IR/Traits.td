// What an op tells fusion about itself, beside being a view, elementwise or a root.

#ifndef ND_TRAITS_TD
#define ND_TRAITS_TD

include "mlir/IR/OpBase.td"

class ND_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::mlir::nd";
}

// Traits.h explains these.
def ND_Positional : ND_Trait<"PositionalTrait">;
def ND_Repeats : ND_Trait<"RepeatsTrait">;
def ND_Slides : ND_Trait<"SlidesTrait">;
def ND_OwnsRow : ND_Trait<"OwnsRowTrait">;
def ND_SamplesRow : ND_Trait<"SamplesRowTrait">;

def ND_CostOpInterface : OpInterface<"CostOpInterface"> {
  let cppNamespace = "::mlir::nd";
  let description = [{ An op that a kernel can compute an element at a time, wherever it is used. }];
  let methods = [
    InterfaceMethod<"Roughly how many additions one element is worth.", "int64_t", "getCost">];
}

#endif // ND_TRAITS_TD
