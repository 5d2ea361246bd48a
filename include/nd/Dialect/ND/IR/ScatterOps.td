// Ops that write where their data says.

#ifndef ND_SCATTER_OPS_TD
#define ND_SCATTER_OPS_TD

include "nd/Dialect/ND/IR/Interfaces.td"

def ND_ScatterOp : ND_Op<"scatter", [DeclareOpInterfaceMethods<ND_SizedOpInterface>]> {
  let summary = "Writes a tensor to a view, at positions held in other tensors";
  let description = [{
    The converse of `nd.gather`: each value goes to the element that a gather with
    the same indices would read, and no other element changes. A position out of
    range writes nothing and is reported as an error, unless the op may `drop` it.

    Of the values for one element, the last in row-major order stays. `unordered`
    is quicker, and promises that such values are equal. With `add`, `min` or `max`,
    all of them are combined with the element, to the same bits on every run;
    [sums of floats](numerics.md#scattered-sums) are rounded once.

    Rules: those of `nd.gather`, with the values for its result, and those of
    `nd.store`; a combiner suits the element type as for `nd.reduce`, and needs a
    view that may be loaded too; at most 2^36 floats are added.

    ```mlir
    func.func @add_at(%sums: !nd.view<?xf32>, %bins: tensor<?xi32>, %x: tensor<?xf32>) {
      nd.scatter add %x, %sums[%bins] axes [0] : tensor<?xf32>, !nd.view<?xf32>, tensor<?xi32>
      return
    }
    ```
  }];
  let arguments = (ins OptionalAttr<ND_Combiner>:$kind, ND_StorageTensor:$values,
                       Arg<ND_ViewType, "", [MemRead, MemWrite]>:$view, Variadic<ND_ElementTensor>:$indices,
                       DenseI64ArrayAttr:$axes, UnitAttr:$unordered, UnitAttr:$drop);
  let assemblyFormat = [{
    ($kind^)? $values `,` $view `[` $indices `]` `axes` $axes (`unordered` $unordered^)? (`drop` $drop^)?
    attr-dict `:` type($values) `,` qualified(type($view)) `,` type($indices)
  }];
  let extraClassDeclaration = [{
    static constexpr int kMostAddedFloatBits = 36;
  }];
  let hasVerifier = 1;
}

def ND_CompressOp : ND_Op<"compress", [DeclareOpInterfaceMethods<ND_SizedOpInterface>]> {
  let summary = "Writes the elements that a mask selects to the start of a view";
  let description = [{
    They keep their row-major order. Those that do not fit are dropped, and the
    rest of a longer view does not change. To make room for exactly all of them,
    size the view by `nd.read_back` of the mask's sum.

    Rules: the mask has the shape of the values; the view is row-major, with one
    axis and the values' element type; the access mode is as for `nd.store`.

    ```mlir
    func.func @first_eight(%x: tensor<?x?xf32>, %mask: tensor<?x?xi1>, %y: !nd.view<8xf32>) {
      nd.compress %x, %y if %mask : tensor<?x?xf32>, !nd.view<8xf32>, tensor<?x?xi1>
      return
    }
    ```
  }];
  let arguments = (ins ND_StorageTensor:$values, Arg<ND_ViewType, "", [MemWrite]>:$view,
                       RankedTensorOf<[I1]>:$mask);
  let assemblyFormat = [{
    $values `,` $view `if` $mask attr-dict `:` type($values) `,` qualified(type($view)) `,` type($mask)
  }];
  let hasVerifier = 1;
}

def ND_AimOp : ND_Op<"aim", [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "Says where in a kernel's output a value goes (internal)";
  let description = [{
    What `nd.scatter` and `nd.compress` leave in the body of a group or a kernel.
    That then reduces nothing and yields only this result. Its output is a vector of
    `size` adjacent elements, which a scalar input gives, and only those that are
    aimed at change.

    Where `condition` holds, the value goes to element `offset`, which must exist,
    as in `nd.scatter`. Without an offset it goes to the next element, as in
    `nd.compress`.

    ```mlir
    func.func @example(%x: f32, %size: i64, %offset: i64, %inside: i1) {
      %aimed = nd.aim add %x into %size at %offset if %inside : f32
      return
    }
    ```
  }];
  let arguments = (ins OptionalAttr<ND_Combiner>:$kind, ND_Element:$value, I64:$size, I1:$condition,
                       Optional<I64>:$offset, UnitAttr:$unordered);
  let results = (outs ND_Element:$result);
  let assemblyFormat = [{
    ($kind^)? $value `into` $size (`at` $offset^)? `if` $condition (`unordered` $unordered^)? attr-dict
    `:` type($value)
  }];
  let hasVerifier = 1;
}

#endif // ND_SCATTER_OPS_TD
