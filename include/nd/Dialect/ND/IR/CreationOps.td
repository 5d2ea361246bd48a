// Ops that make a tensor from constants, scalars or pieces of other tensors.

#ifndef ND_CREATION_OPS_TD
#define ND_CREATION_OPS_TD

include "nd/Dialect/ND/IR/Interfaces.td"
include "nd/Dialect/ND/IR/Traits.td"

def ND_ConstantOp : ND_Op<"constant", [Pure, ConstantLike, AllTypesMatch<["value", "result"]>,
                                       DeclareOpInterfaceMethods<ND_SizedOpInterface>]> {
  let summary = "A tensor known at compile time";
  let description = [{
    Besides the element types, it takes the
    [storage types](constants.md#storage-types), which are only moved and cast.

    Rules: the value is `dense` or `dense_resource`; a resource holds exactly
    the bytes that its type needs.

    ```mlir
    func.func @table() -> tensor<3xi32> {
      %packed = nd.constant dense<[1, -2, 3]> : tensor<3xi3>
      %wide = nd.cast %packed : tensor<3xi3> to tensor<3xi32>
      return %wide : tensor<3xi32>
    }
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs ND_StorageTensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def ND_FillOp : ND_TensorOp<"fill", [ND_CostOpInterface]> {
  let declarations = "static int64_t getCost() { return 0; }";
  let summary = "A tensor with one scalar everywhere";
  let description = [{
    Rule: no size is negative.

    ```mlir
    func.func @full(%value: f32, %n: index) -> tensor<?x4xf32> {
      %y = nd.fill %value [%n, 4] : f32
      return %y : tensor<?x4xf32>
    }
    ```
  }];
  let arguments = !con((ins ND_StorageElement:$value), ND_Integers);
  let results = (outs ND_StorageTensor:$result);
  let builders = [OpBuilder<(ins "Value":$value, "ArrayRef<OpFoldResult>":$sizes), [{
    auto [dynamic, integers] = splitIntegers(sizes);
    build($_builder, $_state, value, dynamic, integers);
  }]>];
  let assemblyFormat = "$value custom<Integers>($dynamic, $integers) attr-dict `:` type($value)";
}

def ND_IotaOp : ND_TensorOp<"iota", [ND_Positional]> {
  let summary = "A tensor whose elements are their own positions along an axis";
  let description = [{
    Positions are `i64`, converted to the element type as by `nd.cast`.

    Rules: no size is negative; the result has that axis.

    ```mlir
    func.func @columns(%n: index) -> tensor<?x4xi64> {
      %y = nd.iota [%n, 4] axis 1 : i64
      return %y : tensor<?x4xi64>
    }
    ```
  }];
  let arguments = !con(ND_Integers, (ins I64Attr:$axis, TypeAttr:$element_type));
  let builders = [OpBuilder<(ins "ArrayRef<OpFoldResult>":$sizes, "int64_t":$axis, "Type":$elementType), [{
    auto [dynamic, integers] = splitIntegers(sizes);
    build($_builder, $_state, dynamic, integers, axis, elementType);
  }]>];
  let resultElement = "op.getElementType()";
  let assemblyFormat = "custom<Integers>($dynamic, $integers) `axis` $axis attr-dict `:` $element_type";
}

def ND_ConcatOp : ND_TensorOp<"concat"> {
  let summary = "Joins tensors along an axis";
  let description = [{
    Rules: there is at least one input; all have the same element type and rank,
    and equal sizes along every other axis.

    ```mlir
    func.func @join(%a: tensor<2x3xf32>, %b: tensor<4x3xf32>) -> tensor<6x3xf32> {
      %y = nd.concat %a, %b axis 0 : tensor<2x3xf32>, tensor<4x3xf32>
      return %y : tensor<6x3xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<ND_StorageTensor>:$inputs, I64Attr:$axis);
  let results = (outs ND_StorageTensor:$result);
  let assemblyFormat = "$inputs `axis` $axis attr-dict `:` type($inputs)";
  let hasFolder = 1;
}

def ND_PadOp : ND_TensorOp<"pad", [ND_CostOpInterface, ND_Positional,
    TypesMatchWith<"the padding is an element of the source",
    "source", "value", "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "Surrounds a tensor with a scalar";
  let description = [{
    Rules: `low` and `high` have a width for each axis; no width is negative.

    ```mlir
    func.func @border(%x: tensor<4x4xf32>, %zero: f32) -> tensor<6x7xf32> {
      %y = nd.pad %x with %zero low [1, 0] high [1, 3] : tensor<4x4xf32>
      return %y : tensor<6x7xf32>
    }
    ```
  }];
  // `integers` holds the low widths, then the high ones.
  let arguments = !con((ins ND_StorageTensor:$source, ND_StorageElement:$value), ND_Integers);
  let results = (outs ND_StorageTensor:$result);
  let builders = [OpBuilder<(ins "Value":$source, "Value":$value, "ArrayRef<OpFoldResult>":$low,
                                 "ArrayRef<OpFoldResult>":$high)>];
  let declarations = [{
    static int64_t getCost() { return 4; }
    SmallVector<OpFoldResult> getLow();
    SmallVector<OpFoldResult> getHigh();
  }];
  let assemblyFormat = "$source `with` $value custom<Widths>($dynamic, $integers) attr-dict `:` type($source)";
  let hasFolder = 1;
}

def ND_GatherOp : ND_TensorOp<"gather", [ND_CostOpInterface, ND_Positional]> {
  let summary = "Reads a tensor at positions held in other tensors";
  let description = [{
    NumPy's `take_along_axis`, along any number of axes. The index tensors have
    the result's shape, and `indices[k]` gives the position along source axis
    `axes[k]`; a negative one counts from the end. With the two shapes aligned
    at their ends, each other source axis is broadcast to the result's axis.
    A position out of range reads nothing and is reported as an error, which
    gives the position and the size, or else the string attribute `nd.message`.

    Rules: `axes` names a distinct axis for each of one or more integer tensors
    of equal shapes; each other source axis has size 1 or its counterpart's.

    ```mlir
    func.func @pick(%x: tensor<3x5xf32>, %columns: tensor<3x2xi32>) -> tensor<3x2xf32> {
      %y = nd.gather %x [%columns] axes [1] : tensor<3x5xf32>, tensor<3x2xi32>
      return %y : tensor<3x2xf32>
    }
    ```
  }];
  let arguments = (ins ND_StorageTensor:$source, Variadic<ND_ElementTensor>:$indices, DenseI64ArrayAttr:$axes);
  let results = (outs ND_StorageTensor:$result);
  let assemblyFormat = "$source ` ` `[` $indices `]` `axes` $axes attr-dict `:` type($source) `,` type($indices)";
  let declarations = [{
    static int64_t getCost() { return 8; }
    static constexpr ::llvm::StringLiteral kMessageAttrName = "nd.message";
  }];
}

#endif // ND_CREATION_OPS_TD
