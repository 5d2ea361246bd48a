// Ops that order a tensor's elements, or search among ordered ones.

#ifndef ND_SORT_OPS_TD
#define ND_SORT_OPS_TD

include "nd/Dialect/ND/IR/Interfaces.td"
include "nd/Dialect/ND/IR/Root.td"

def ND_SortOp : ND_Op<"sort", [Pure, InferTypeOpAdaptor, DeclareOpInterfaceMethods<ND_RootOpInterface>]> {
  let summary = "Sorts along an axis, and tells where each element came from";
  let description = [{
    Along the axis, `values[i] = source[positions[i]]`, bit for bit. A result
    that has no use costs nothing. The sort is stable: equal elements keep their
    order, also when `descending`.

    The order is NumPy's. -0 equals +0. NaNs equal each other and go last, in
    either direction. Complex numbers go by their real and then their imaginary
    parts, in four runs: with no NaN, a NaN imaginary part, a NaN real part, both.

    Rules: the source has that axis.

    ```mlir
    func.func @ranking(%x: tensor<?x8xf32>) -> tensor<?x8xi64> {
      %values, %positions = nd.sort %x axis 1 descending : tensor<?x8xf32>
      return %positions : tensor<?x8xi64>
    }
    ```
  }];
  let arguments = (ins ND_ElementTensor:$source, I64Attr:$axis, UnitAttr:$descending);
  let results = (outs ND_ElementTensor:$values, RankedTensorOf<[I64]>:$positions);
  let assemblyFormat = "$source `axis` $axis (`descending` $descending^)? attr-dict `:` type($source)";
}

def ND_SearchOp : ND_TensorOp<"search", [DeclareOpInterfaceMethods<ND_RootOpInterface>]> {
  let summary = "Finds where each value would go in a sorted vector";
  let description = [{
    For each of `values`, how many elements of `sorted` come before it in the
    ascending order of `nd.sort`; with `right`, equal ones count too. Only about
    log2(n) of n elements are computed for each value. If they are out of order,
    the result is some number from 0 to n.

    Rules: `sorted` has one axis, and the element type of `values`.

    ```mlir
    func.func @bins(%edges: tensor<?xf32>, %x: tensor<?x8xf32>) -> tensor<?x8xi64> {
      %bins = nd.search %x in %edges right : tensor<?x8xf32>, tensor<?xf32>
      return %bins : tensor<?x8xi64>
    }
    ```
  }];
  let arguments = (ins ND_ElementTensor:$values, ND_ElementTensor:$sorted, UnitAttr:$right);
  let resultElement = "IntegerType::get(context, 64)";
  let assemblyFormat = "$values `in` $sorted (`right` $right^)? attr-dict `:` type($values) `,` type($sorted)";
}

#endif // ND_SORT_OPS_TD
