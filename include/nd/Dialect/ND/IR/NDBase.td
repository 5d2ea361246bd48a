#ifndef ND_BASE_TD
#define ND_BASE_TD

include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def ND_Dialect : Dialect {
  let name = "nd";
  let cppNamespace = "::mlir::nd";
  let summary = "Array programs over strided views, with NumPy's semantics";
  let description = [{
    Values are builtin tensors and memory is `!nd.view`. `nd.load` takes a
    snapshot of a view and `nd.store` writes one, so results are always as if
    the inputs had been copied first.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
  private:
    void addViewType();
    void addDialectInterfaces();
    /// Each family's source file specializes this, to keep its ops to itself.
    template <class Family>
    void addFamily();
  }];
}

class ND_Op<string mnemonic, list<Trait> traits = []> : Op<ND_Dialect, mnemonic, traits>;

class ND_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i], i, !tolower(cases[i])>)> {
  let cppNamespace = "::mlir::nd";
}

def ND_Combiner : ND_Enum<"Combiner", "way to combine values",
    ["Add", "Mul", "Min", "Max", "And", "Or", "ArgMin", "ArgMax"]>;

def ND_Fence : ND_Enum<"Fence", "memory that a barrier orders", ["Local", "Global", "Both"]>;

def ND_MatrixUse : ND_Enum<"MatrixUse", "place of a matrix in a product", ["Left", "Right", "Sums"]>;

def ND_Element : Type<CPred<"::mlir::nd::toElementType($_self).has_value()">,
    "boolean, 8- to 64-bit integer, f16, bf16, f32, f64, or complex of f32 or f64">;
def ND_StorageElement : Type<CPred<"::mlir::nd::getDeviceType($_self) != nullptr">,
    "element type, integer of at most 64 bits, or float of at most 8">;

def ND_ViewType : TypeDef<ND_Dialect, "View", [ShapedTypeInterface]> {
  let mnemonic = "view";
  let summary = "strided view of memory";
  let description = [{
    Element `i` of a view lies `sum(i[k] * strides[k])` elements from the view's
    address. Sizes and strides may be dynamic, and strides zero or negative.
    The defaults are row-major strides, `read_write` and `global`. The stride
    of an axis of size 1 does not matter, and is printed as 0.

    ```mlir
    !rows = !nd.view<?x4xf32, strides = [?, 1], access = read, space = global>
    ```
  }];
  let parameters = (ins
    ArrayRefParameter<"int64_t">:$shape,
    "::mlir::Type":$elementType,
    ArrayRefParameter<"int64_t", "empty for a row-major view">:$explicitStrides,
    "::ndopt::Access":$access,
    "::ndopt::AddressSpace":$space);
  // Each layout has one spelling; see `canonicalizeStrides`.
  let skipDefaultBuilders = 1;
  let builders = [TypeBuilder<(ins "::llvm::ArrayRef<int64_t>":$shape, "::mlir::Type":$elementType,
      CArg<"::llvm::ArrayRef<int64_t>", "{}">:$strides,
      CArg<"::ndopt::Access", "::ndopt::Access::ReadWrite">:$access,
      CArg<"::ndopt::AddressSpace", "::ndopt::AddressSpace::Global">:$space), [{
    return $_get($_ctxt, shape, elementType, canonicalizeStrides(shape, strides), access, space);
  }]>];
  let genVerifyDecl = 1;
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    using ShapedType::Trait<ViewType>::getDimSize;
    using ShapedType::Trait<ViewType>::getNumDynamicDims;
    using ShapedType::Trait<ViewType>::getNumElements;
    using ShapedType::Trait<ViewType>::getRank;
    using ShapedType::Trait<ViewType>::hasStaticShape;
    using ShapedType::Trait<ViewType>::isDynamicDim;

    bool hasRank() const { return true; }
    bool isRowMajor() const { return getExplicitStrides().empty(); }
    /// A stride for each axis, `ShapedType::kDynamic` where it is not known.
    /// That of an axis of size 1 says nothing about memory.
    ::llvm::SmallVector<int64_t> getStaticStrides() const;
    /// A row-major view with this one's access mode and address space.
    ViewType cloneWith(std::optional<::llvm::ArrayRef<int64_t>> shape,
                       ::mlir::Type elementType) const {
      return get(getContext(), shape.value_or(getShape()), elementType, {}, getAccess(), getSpace());
    }
  }];
}

#endif // ND_BASE_TD
