// What an array program is made of once its ops are grouped, and until memory is assigned.

#ifndef ND_GROUP_OPS_TD
#define ND_GROUP_OPS_TD

include "nd/Dialect/ND/IR/NDBase.td"

def ND_GroupOp : ND_Op<"group", [AttrSizedOperandSegments, IsolatedFromAbove, SingleBlock,
                                 RecursiveMemoryEffects]> {
  let summary = "Computes tensors in one loop nest";
  let description = [{
    An `nd.kernel` on values: it takes tensors where that takes views, and returns
    what that writes. So it may read what is overwritten before it runs, and its
    results may be stored anywhere.

    An input tensor is an `nd.load`, an `nd.reindex` of one, or an `nd.ramp`. The
    ops that follow the group store each result, once.

    ```mlir
    func.func @row_sums(%x: !nd.view<4x8xf32>, %sums: !nd.view<4xf32>) {
      %rows = arith.constant 4 : index
      %columns = arith.constant 8 : index
      %values = nd.load %x : !nd.view<4x8xf32>
      %result = nd.group [%rows, %columns] reduced 1 ins(%values : tensor<4x8xf32>) -> tensor<4xf32> {
      ^bb0(%element: f32):
        %sum = nd.combine add %element : f32
        nd.yield %sum : f32
      }
      nd.store %result, %sums : !nd.view<4xf32>
      return
    }
    ```
  }];
  let arguments = (ins
    Variadic<Index>:$sizes,
    Variadic<AnyType>:$inputs,
    DefaultValuedAttr<ConfinedAttr<I64Attr, [IntNonNegative]>, "0">:$reduced);
  let results = (outs Variadic<RankedTensorOf<[ND_Element]>>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    ` ` `[` $sizes `]` (`reduced` $reduced^)? (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `->` type($results) attr-dict-with-keyword $region
  }];
  let hasRegionVerifier = 1;
}

def ND_ReindexOp : ND_Op<"reindex", [Pure, AttrSizedOperandSegments]> {
  let summary = "Any chain of views of a loaded tensor, unchecked";
  let description = [{
    Element `i` of the result is at `offsets[a] + sum(i[k] * strides[a * rank + k])`
    along each axis `a` of the source. That may lie outside the axis: under a
    reshape, where the next row follows in memory, and for a guarded `nd.fetch`.

    ```mlir
    func.func @repeat_row(%x: tensor<?xf32>, %m: index, %n: index, %zero: index, %one: index) {
      %y = nd.reindex %x sizes [%m, %n] offsets [%zero] strides [%zero, %one]
          : tensor<?xf32> to tensor<?x?xf32>
      return
    }
    ```
  }];
  let arguments = (ins AnyRankedTensor:$source, Variadic<Index>:$sizes, Variadic<Index>:$offsets,
                       Variadic<Index>:$strides);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $source `sizes` `[` $sizes `]` `offsets` `[` $offsets `]` `strides` `[` $strides `]` attr-dict
    `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
}

def ND_DistanceOp : ND_Op<"distance", [Pure]> {
  let summary = "How far `steps` along each axis move in the memory that a loaded tensor is read from";
  let description = [{
    It counts elements. A gather needs it for `nd.fetch`, and it is not known until
    memory is assigned, since the tensor may be read from a copy.

    ```mlir
    func.func @row_pitch(%x: tensor<?x?xf32>, %zero: index, %one: index) {
      %pitch = nd.distance %x[%one, %zero] : tensor<?x?xf32>
      return
    }
    ```
  }];
  let arguments = (ins AnyRankedTensor:$source, Variadic<Index>:$steps);
  let results = (outs Index:$result);
  let assemblyFormat = "$source `[` $steps `]` attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def ND_TemporaryOp : ND_Op<"temporary"> {
  let summary = "Row-major memory for one tensor, should it need any";
  let description = [{
    Each element is written once, before it is read. `reason` says why the tensor
    is not computed where it is used; a function's result needs none.

    ```mlir
    func.func @example(%n: index) {
      %memory = nd.temporary [%n] "its parts are joined in memory" : !nd.view<?xf32>
      return
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$sizes, OptionalAttr<StrAttr>:$reason);
  let results = (outs Res<ND_ViewType, "", [MemAlloc]>:$result);
  let assemblyFormat = "` ` `[` $sizes `]` ($reason^)? attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def ND_StorePartOp : ND_Op<"store_part"> {
  let summary = "An `nd.store` of one part of a joined array";
  let description = [{
    Parts of the same `whole` share no memory, whatever their views suggest. Of
    those that are only copied, a kernel takes at most `batch`.

    ```mlir
    func.func @example(%part: tensor<?xf32>, %x: !nd.view<?xf32>) {
      nd.store_part %part, %x whole 1 batch 8 : tensor<?xf32>, !nd.view<?xf32>
      return
    }
    ```
  }];
  let arguments = (ins AnyRankedTensor:$value, Arg<ND_ViewType, "", [MemWrite]>:$view,
                       ConfinedAttr<I64Attr, [IntPositive]>:$whole,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$batch);
  let assemblyFormat = [{
    $value `,` $view `whole` $whole (`batch` $batch^)? attr-dict `:` type($value) `,` qualified(type($view))
  }];
  let hasVerifier = 1;
}

#endif // ND_GROUP_OPS_TD
