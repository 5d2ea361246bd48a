#ifndef ND_ROOT_TD
#define ND_ROOT_TD

include "mlir/IR/OpBase.td"

def ND_RootOpInterface : OpInterface<"RootOpInterface"> {
  let cppNamespace = "::mlir::nd";
  let description = [{
    A pure op on tensors that owns the loops of a kernel, as a reduction does.
    Its last loops form a *row*, along which its body may combine values.

    Fusion computes each operand inside those loops, and lets the users of the
    results share them where they can. It also checks that axes which run along
    the same loop have the same size.
  }];
  let methods = [
    InterfaceMethod<[{
      For each operand and then each result, the loop that each of its axes runs
      along: a projected permutation. Each loop must appear in an operand. A
      result takes every loop, or all but those of the row.
    }], "::llvm::SmallVector<::mlir::AffineMap>", "getIndexingMaps">,
    InterfaceMethod<"How many of the loops, from the last, form the row.", "unsigned", "getRowRank">,
    InterfaceMethod<[{
      Given an element of each operand, returns one of each result. It may use
      the builder's own methods, and make elementwise ops and constants.
    }], "::llvm::SmallVector<::mlir::Value>", "buildBody",
        (ins "::mlir::nd::RowBuilder &":$builder, "::mlir::ValueRange":$elements)>];
}

#endif // ND_ROOT_TD
