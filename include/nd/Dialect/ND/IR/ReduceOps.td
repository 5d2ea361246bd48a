// Ops that combine a tensor's elements along axes.

#ifndef ND_REDUCE_OPS_TD
#define ND_REDUCE_OPS_TD

include "nd/Dialect/ND/IR/Interfaces.td"
include "nd/Dialect/ND/IR/Root.td"

def ND_ReduceOp : ND_TensorOp<"reduce", [DeclareOpInterfaceMethods<ND_RootOpInterface>]> {
  let summary = "Combines the elements along some axes, which are dropped";
  let description = [{
    `add`, `mul`, `min`, `max`, `and` and `or` keep the element type. `argmin`
    and `argmax` give, as `i64`, the first extreme position in row-major order
    over the reduced axes, however `axes` is ordered. A NaN is more extreme than
    any number.

    Rules: `axes` names distinct axes; `and` and `or` take integers and booleans;
    `min`, `max`, `argmin` and `argmax` take no complex numbers and no empty axis.
    With `allow_empty`, `min` and `max` of nothing are the type's greatest and
    least values.

    ```mlir
    func.func @row_sums(%x: tensor<?x8xf32>) -> tensor<?xf32> {
      %y = nd.reduce add %x [1] : tensor<?x8xf32>
      return %y : tensor<?xf32>
    }
    ```
  }];
  let arguments = (ins ND_Combiner:$kind, ND_ElementTensor:$source, DenseI64ArrayAttr:$axes,
                       UnitAttr:$allow_empty);
  let resultElement = "getCombinedType(op.getKind(), getElementTypeOrSelf(op.getSource()))";
  let assemblyFormat = "$kind $source $axes (`allow_empty` $allow_empty^)? attr-dict `:` type($source)";
}

def ND_ScanOp : ND_TensorOp<"scan", [DeclareOpInterfaceMethods<ND_RootOpInterface>]> {
  let summary = "Combines each element with those before it along an axis";
  let description = [{
    Rules: the source has that axis; the combiner is not `argmin` or `argmax`,
    and suits the element type as for `nd.reduce`.

    ```mlir
    func.func @cumulative_sum(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
      %y = nd.scan add %x axis 1 : tensor<?x8xf32>
      return %y : tensor<?x8xf32>
    }
    ```
  }];
  let arguments = (ins ND_Combiner:$kind, ND_ElementTensor:$source, I64Attr:$axis);
  let assemblyFormat = "$kind $source `axis` $axis attr-dict `:` type($source)";
}

#endif // ND_REDUCE_OPS_TD
