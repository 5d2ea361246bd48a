// A fused loop nest, and the ops that stand only in its scalar body.

#ifndef ND_KERNEL_OPS_TD
#define ND_KERNEL_OPS_TD

include "nd/Dialect/ND/IR/NDBase.td"
include "nd/Dialect/ND/IR/Traits.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"

def ND_KernelOp : ND_Op<"kernel", [AttrSizedOperandSegments, IsolatedFromAbove, SingleBlock,
                                   DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Runs a scalar body at every index of a shape";
  let description = [{
    The body takes one argument for each input and yields one value for each
    output. The last `reduced` axes form a row, which `nd.combine`,
    `nd.prefix`, `nd.order` and `nd.bisect` work along.

    An array operand has either the kernel's shape, or that shape without the
    reduced axes; an output of the second kind takes a value that is the same
    along the row. An input is one of:

    - a view, whose argument is the element, or else a rank-0 view of the
      element for `nd.fetch`, in which case it may extend outside its memory;
    - an `i64` tensor made by `nd.ramp` or `nd.iota` and views of them, which
      is computed and takes no memory;
    - a scalar known at launch; an `index` arrives as `i64`.

    With `atomic`, each yielded value is combined into its output instead.

    Indices run in any order, so an output may share memory with another
    operand only at equal indices, and with itself only under `atomic`.

    ```mlir
    func.func @row_sums(%x: !nd.view<4x8xf32>, %sums: !nd.view<4xf32>) {
      %rows = arith.constant 4 : index
      %columns = arith.constant 8 : index
      nd.kernel [%rows, %columns] reduced 1 ins(%x : !nd.view<4x8xf32>) outs(%sums : !nd.view<4xf32>) {
      ^bb0(%element: f32):
        %sum = nd.combine add %element : f32
        nd.yield %sum : f32
      }
      return
    }
    ```
  }];
  let arguments = (ins
    Variadic<Index>:$sizes,
    Variadic<AnyType>:$inputs,
    Variadic<ND_ViewType>:$outputs,
    DefaultValuedAttr<ConfinedAttr<I64Attr, [IntNonNegative]>, "0">:$reduced,
    OptionalAttr<ND_Combiner>:$atomic);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    ` ` `[` $sizes `]` (`reduced` $reduced^)? (`atomic` $atomic^)?
    (`ins` `(` $inputs^ `:` type($inputs) `)`)? `outs` `(` $outputs `:` type($outputs) `)`
    attr-dict-with-keyword $region
  }];
  let hasRegionVerifier = 1;
}

def ND_YieldOp : ND_Op<"yield", [Pure, Terminator, ReturnLike]> {
  let summary = "Gives a kernel's value for each output";
  let description = [{
    ```mlir
    func.func @example(%n: index, %x: f32, %y: !nd.view<?xf32>) {
      nd.kernel [%n] ins(%x : f32) outs(%y : !nd.view<?xf32>) {
      ^bb0(%value: f32):
        nd.yield %value : f32
      }
      return
    }
    ```
  }];
  let arguments = (ins Variadic<ND_Element>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def ND_ImmediateOp : ND_Op<"immediate", [Pure,
    TypesMatchWith<"the result is the value's element", "value", "result",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "A scalar constant of any element or storage type, written as a rank-0 tensor";
  let description = [{
    ```mlir
    func.func @example() {
      %one = nd.immediate dense<1> : tensor<ui8>
      return
    }
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs ND_StorageElement:$result);
  let assemblyFormat = "attr-dict $value";
  let hasVerifier = 1;
}

def ND_CombineOp : ND_Op<"combine", [Pure]> {
  let summary = "Reduces a value along a kernel's row";
  let description = [{
    The result is the same all along the row, and may be used together with
    the row's elements again. `argmin` and `argmax` give the least `position`
    among the extreme values, where a NaN is more extreme than any number.
    An empty row gives the combiner's identity.

    The kernels that `nd-schedule` chains nest their reductions: there each has
    an `axis` attribute, and works along only that one of the reduced axes.

    ```mlir
    func.func @example(%x: f32, %position: i64) {
      %best = nd.combine argmax %x at %position : f32
      return
    }
    ```
  }];
  let arguments = (ins ND_Combiner:$kind, ND_Element:$value, Optional<I64>:$position);
  let results = (outs ND_Element:$result);
  let builders = [OpBuilder<(ins "Combiner":$kind, "Value":$value, CArg<"Value", "{}">:$position), [{
    build($_builder, $_state, position ? position.getType() : value.getType(), kind, value, position);
  }]>];
  let extraClassDeclaration = [{
    /// Discardable, since a new property would change the op's bytecode.
    static constexpr ::llvm::StringLiteral kAxisAttrName = "axis";
    std::optional<int64_t> getAxis();
    void setAxis(int64_t axis);
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def ND_PrefixOp : ND_Op<"prefix", [Pure, ND_OwnsRow, AllTypesMatch<["value", "result"]>]> {
  let summary = "Combines a value with those before it in a kernel's row";
  let description = [{
    A kernel holds at most one, then has exactly one reduced axis, only outputs
    of its full shape, and no `nd.combine`.

    ```mlir
    func.func @example(%x: f32) {
      %running = nd.prefix add %x : f32
      return
    }
    ```
  }];
  let arguments = (ins ND_Combiner:$kind, ND_Element:$value);
  let results = (outs ND_Element:$result);
  let assemblyFormat = "$kind $value attr-dict `:` type($value)";
}

def ND_OrderOp : ND_Op<"order", [Pure, ND_OwnsRow, AllTypesMatch<["element", "value"]>]> {
  let summary = "The element that `nd.sort` puts at this place of a kernel's row, and its old place";
  let description = [{
    It has the row to itself, as `nd.prefix` does.

    ```mlir
    func.func @example(%x: f32) {
      %value, %position = nd.order %x descending : f32
      return
    }
    ```
  }];
  let arguments = (ins ND_Element:$element, UnitAttr:$descending);
  let results = (outs ND_Element:$value, I64:$position);
  let assemblyFormat = "$element (`descending` $descending^)? attr-dict `:` type($element)";
}

def ND_BisectOp : ND_Op<"bisect", [Pure, ND_OwnsRow, ND_SamplesRow, AllTypesMatch<["value", "element"]>]> {
  let summary = "Where `nd.search` puts a value among the elements of a kernel's row";
  let description = [{
    It has the row to itself. `value` must be the same all along the row, and
    no output may have the row's axis.

    ```mlir
    func.func @example(%x: f32, %edge: f32) {
      %bin = nd.bisect %x in %edge right : f32
      return
    }
    ```
  }];
  let arguments = (ins ND_Element:$value, ND_Element:$element, UnitAttr:$right);
  let results = (outs I64:$result);
  let assemblyFormat = "$value `in` $element (`right` $right^)? attr-dict `:` type($value)";
}

def ND_FetchOp : ND_Op<"fetch", [Pure,
    TypesMatchWith<"the result is the view's element", "place", "result",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "Reads the element `offset` elements past `place`, if `condition` holds";
  let description = [{
    Otherwise memory is untouched and every bit of the result is zero. Padding
    and gathers are made of this.

    ```mlir
    func.func @example(%place: !nd.view<f32>, %offset: i64, %inside: i1) {
      %x = nd.fetch %place[%offset] if %inside : !nd.view<f32>
      return
    }
    ```
  }];
  let arguments = (ins ND_ViewType:$place, I64:$offset, I1:$condition);
  let results = (outs ND_Element:$result);
  let assemblyFormat = "$place `[` $offset `]` `if` $condition attr-dict `:` qualified(type($place))";
}

def ND_FaultOp : ND_Op<"fault", [MemoryEffects<[MemWrite]>]> {
  let summary = "Reports an error to whoever reads what the call wrote, if `condition` holds";
  let description = [{
    The kernel carries on, so it must stay in bounds regardless. Each `{}` of
    `message` stands for the next of at most three `values`, as one of the
    threads that report sees them. Only the first may be unsigned.

    ```mlir
    func.func @example(%outside: i1, %index: i64) {
      nd.fault if %outside, "index {} is out of range"(%index : i64)
      return
    }
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<AnyTypeOf<[I64, UI64]>>:$values);
  let assemblyFormat = "`if` $condition `,` $message (`(` $values^ `:` type($values) `)`)? attr-dict";
  let hasVerifier = 1;
}

#endif // ND_KERNEL_OPS_TD
