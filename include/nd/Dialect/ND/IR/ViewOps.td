// Ops that rearrange a tensor or a view without computing anything.

#ifndef ND_VIEW_OPS_TD
#define ND_VIEW_OPS_TD

include "nd/Dialect/ND/IR/Interfaces.td"
include "nd/Dialect/ND/IR/Traits.td"

class ND_ViewOp<string mnemonic, bit indexMap = 1, list<Trait> traits = []>
    : ND_InferredOp<mnemonic, [ND_ViewOpInterface] # traits> {
  let results = (outs ND_Array:$result);
  let hasFolder = 1;
  code declarations = "";
  let extraClassDeclaration = commonDeclarations # declarations # [{
    static ByteLayout mapLayout(Adaptor op, ByteLayout layout, Evaluator &evaluator);
    ByteLayout mapLayout(ByteLayout layout, Evaluator &evaluator);
    static constexpr bool isIndexMap() { return }] # !if(indexMap, "true", "false") # "; }";
  // An expression over the adaptor `op`.
  code resultElement = "getElementTypeOrSelf(op.getSource())";
  let extraClassDefinition = [{
    ByteLayout $cppClass::mapLayout(ByteLayout layout, Evaluator &evaluator) {
      return mapLayout(Adaptor(*this), std::move(layout), evaluator);
    }
    Sizes $cppClass::computeSizes(Evaluator &evaluator) { return computeViewSizes(*this, evaluator); }
    LogicalResult $cppClass::inferReturnTypes(MLIRContext *context, std::optional<Location> location,
                                              Adaptor op, SmallVectorImpl<Type> &types) {
      return inferView<$cppClass>(context, location, op, [&]() -> Type { return }] # resultElement # [{; }, types);
    }
  }];
}

def ND_SliceOp : ND_ViewOp<"slice"> {
  let summary = "Selects a range or one position along each axis, as in Python";
  let description = [{
    `start:stop:step` counts negative bounds from the end and clamps them to the
    axis. A bare index drops its axis. Axes left out at the end are kept whole.
    Any integer may be an `index` value.

    Rules: there are no more subscripts than axes; no step is 0; a bare index is
    at least `-size` and less than `size`.

    ```mlir
    func.func @crop(%x: tensor<8x8x3xf32>, %n: index) -> tensor<5x?xf32> {
      %y = nd.slice %x[1:-2, %n::-1, 0] : tensor<8x8x3xf32>
      return %y : tensor<5x?xf32>
    }
    ```
  }];
  let arguments = !con((ins ND_Array:$source), ND_Integers);
  let builders = [OpBuilder<(ins "Value":$source, "ArrayRef<Subscript>":$subscripts)>];
  let declarations = [{
    /// `integers` holds a start, a stop and a step for each subscript. This
    /// marks a missing bound; a bare index is a start with no stop and no step.
    static constexpr int64_t kOmitted = ShapedType::kDynamic + 1;
    SmallVector<Subscript> getSubscripts();
  }];
  let assemblyFormat = "$source `` custom<Subscripts>($dynamic, $integers) attr-dict `:` type($source)";
  let hasCanonicalizeMethod = 1;
}

def ND_TransposeOp : ND_ViewOp<"transpose"> {
  let summary = "Reorders the axes";
  let description = [{
    Result axis `k` is source axis `axes[k]`.

    Rule: `axes` names every source axis once.

    ```mlir
    func.func @channels_first(%x: tensor<4x5x3xf32>) -> tensor<3x4x5xf32> {
      %y = nd.transpose %x [2, 0, 1] : tensor<4x5x3xf32>
      return %y : tensor<3x4x5xf32>
    }
    ```
  }];
  let arguments = (ins ND_Array:$source, DenseI64ArrayAttr:$axes);
  let assemblyFormat = "$source $axes attr-dict `:` type($source)";
  let hasCanonicalizeMethod = 1;
}

def ND_ExpandDimsOp : ND_ViewOp<"expand_dims"> {
  let summary = "Inserts axes of size 1";
  let description = [{
    Rule: `axes` names distinct axes of the result.

    ```mlir
    func.func @column(%x: tensor<4xf32>) -> tensor<1x4x1xf32> {
      %y = nd.expand_dims %x [0, 2] : tensor<4xf32>
      return %y : tensor<1x4x1xf32>
    }
    ```
  }];
  let arguments = (ins ND_Array:$source, DenseI64ArrayAttr:$axes);
  let assemblyFormat = "$source $axes attr-dict `:` type($source)";
}

class ND_ResizeOp<string mnemonic, list<Trait> traits = []> : ND_ViewOp<mnemonic, 1, traits> {
  let arguments = !con((ins ND_Array:$source), ND_Integers);
  let builders = [OpBuilder<(ins "Value":$source, "ArrayRef<OpFoldResult>":$sizes), [{
    auto [dynamic, integers] = splitIntegers(sizes);
    build($_builder, $_state, source, dynamic, integers);
  }]>];
  let assemblyFormat = "$source `to` custom<Integers>($dynamic, $integers) attr-dict `:` type($source)";
}

def ND_BroadcastOp : ND_ResizeOp<"broadcast", [ND_Repeats]> {
  let summary = "Repeats the source along new leading axes and axes of size 1";
  let description = [{
    Shapes align at their ends, as in NumPy. Repeated axes have stride 0.

    Rules: the result has at least the source's rank; no size is negative; each
    source size is 1 or equals its counterpart.

    ```mlir
    func.func @rows(%x: tensor<3xf32>, %n: index) -> tensor<?x3xf32> {
      %y = nd.broadcast %x to [%n, 3] : tensor<3xf32>
      return %y : tensor<?x3xf32>
    }
    ```
  }];
}

def ND_ReshapeOp : ND_ResizeOp<"reshape"> {
  let summary = "Gives the elements, in row-major order, another shape";
  let description = [{
    One size may be the literal -1, which stands for whatever is left. Where
    strides cannot express the new shape, a tensor is copied.

    Rules: no other size is negative; the element count is unchanged; on a view,
    strides can express the new shape.

    ```mlir
    func.func @pairs(%x: tensor<4x6xf32>) -> tensor<12x2xf32> {
      %y = nd.reshape %x to [-1, 2] : tensor<4x6xf32>
      return %y : tensor<12x2xf32>
    }
    ```
  }];
  let hasCanonicalizeMethod = 1;
}

def ND_DiagonalOp : ND_ViewOp<"diagonal"> {
  let summary = "Replaces two axes by their diagonal, which goes last";
  let description = [{
    Position `i` of the diagonal is `i` along the first of `axes` and
    `i + offset` along the second; for a negative offset, `i - offset` and `i`.

    Rule: `axes` names two distinct axes.

    ```mlir
    func.func @above(%x: tensor<4x4xf32>) -> tensor<3xf32> {
      %y = nd.diagonal %x [0, 1] offset 1 : tensor<4x4xf32>
      return %y : tensor<3xf32>
    }
    ```
  }];
  let arguments = !con((ins ND_Array:$source, DenseI64ArrayAttr:$axes), ND_Integers);
  let builders = [OpBuilder<(ins "Value":$source, "ArrayRef<int64_t>":$axes, "OpFoldResult":$offset), [{
    auto [dynamic, integers] = splitIntegers(offset);
    build($_builder, $_state, source, axes, dynamic, integers);
  }]>];
  let assemblyFormat = "$source $axes `offset` custom<OneInteger>($dynamic, $integers) attr-dict `:` type($source)";
}

def ND_WindowOp : ND_ViewOp<"window", 1, [ND_Repeats, ND_Slides]> {
  let summary = "Slides a window along an axis; the window's own axis goes last";
  let description = [{
    Position `i` along `axis` and `j` along the new axis is the source's
    position `i + j`, as in NumPy's `sliding_window_view`.

    Rule: the window's size is from 0 to the size of `axis`.

    ```mlir
    func.func @triples(%x: tensor<8xf32>) -> tensor<6x3xf32> {
      %y = nd.window %x axis 0 size 3 : tensor<8xf32>
      return %y : tensor<6x3xf32>
    }
    ```
  }];
  let arguments = !con((ins ND_Array:$source, I64Attr:$axis), ND_Integers);
  let builders = [OpBuilder<(ins "Value":$source, "int64_t":$axis, "OpFoldResult":$size), [{
    auto [dynamic, integers] = splitIntegers(size);
    build($_builder, $_state, source, axis, dynamic, integers);
  }]>];
  let assemblyFormat = "$source `axis` $axis `size` custom<OneInteger>($dynamic, $integers) attr-dict `:` type($source)";
}

class ND_PartOp<string mnemonic, string part> : ND_ViewOp<mnemonic, /*indexMap=*/0> {
  let summary = "The " # part # " parts of complex elements";
  let description = [{
    On a view, the result can be written through.

    Rule: the elements are complex.

    ```mlir
    func.func @parts(%z: !nd.view<4xcomplex<f32>>) -> tensor<4xf32> {
      %parts = nd.}] # mnemonic # [{ %z : !nd.view<4xcomplex<f32>>
      %values = nd.load %parts : !nd.view<4xf32, strides = [2]>
      return %values : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins ND_Array:$source);
  let resultElement = "cast<ComplexType>(getElementTypeOrSelf(op.getSource())).getElementType()";
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

def ND_RealOp : ND_PartOp<"real", "real">;
def ND_ImagOp : ND_PartOp<"imag", "imaginary">;

def ND_BitcastOp : ND_ViewOp<"bitcast", /*indexMap=*/0> {
  let summary = "Reads the same bytes as another element type";
  let description = [{
    As with NumPy's `view(dtype)`, the last axis grows or shrinks if the element
    sizes differ. Where strides cannot express the result, a tensor is copied.

    Rules: a view could hold either type; if the element sizes differ, there is
    a last axis and it holds a whole number of new elements. On a view, that
    axis is then contiguous, the other strides are whole numbers of new
    elements, and the address is aligned for them.

    ```mlir
    func.func @bytes(%x: tensor<3x2xf32>) -> tensor<3x8xui8> {
      %y = nd.bitcast %x : tensor<3x2xf32> to ui8
      return %y : tensor<3x8xui8>
    }
    ```
  }];
  let arguments = (ins ND_Array:$source, TypeAttr:$element_type);
  let resultElement = "op.getElementType()";
  let assemblyFormat = "$source attr-dict `:` type($source) `to` $element_type";
}

def ND_ViewCastOp : ND_Op<"view_cast", [Pure, ND_SizedOpInterface, ND_ViewOpInterface]> {
  let summary = "Changes what the type of a view or tensor says about it";
  let description = [{
    Sizes and strides can be forgotten or asserted; assertions are checked at
    launch.

    Rules: rank and element type stay; static sizes and strides agree; the
    access mode only narrows; the address space changes only to or from
    `generic` (never for `constant`), or between `global` and its device or
    host form.

    ```mlir
    func.func @first_four(%x: !nd.view<?xf32, strides = [?]>) -> tensor<4xf32> {
      %y = nd.view_cast %x : !nd.view<?xf32, strides = [?]> to !nd.view<4xf32, access = read>
      %values = nd.load %y : !nd.view<4xf32, access = read>
      return %values : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins ND_Array:$source);
  let results = (outs ND_Array:$result);
  let extraClassDeclaration = [{
    Sizes computeSizes(Evaluator &evaluator);
    ByteLayout mapLayout(ByteLayout layout, Evaluator &evaluator);
    static constexpr bool isIndexMap() { return true; }
  }];
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def ND_DimOp : ND_Op<"dim", [Pure]> {
  let summary = "The size of an axis";
  let description = [{
    Rule: the source has that axis.

    ```mlir
    func.func @indices(%x: tensor<?x3xf32>) -> tensor<?xi64> {
      %rows = nd.dim %x [0] : tensor<?x3xf32>
      %y = nd.iota [%rows] axis 0 : i64
      return %y : tensor<?xi64>
    }
    ```
  }];
  let arguments = (ins ND_Array:$source, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$source ` ` `[` $axis `]` attr-dict `:` type($source)";
  let hasCanonicalizeMethod = 1;
  let hasFolder = 1;
  let hasVerifier = 1;
}

#endif // ND_VIEW_OPS_TD
