// Running code that was not fused from an array program, and the ops with which
// a hand-written kernel reaches its views.

#ifndef ND_LAUNCH_OPS_TD
#define ND_LAUNCH_OPS_TD

include "mlir/IR/SymbolInterfaces.td"
include "nd/Dialect/ND/IR/NDBase.td"
include "nd/Dialect/ND/IR/Opaque.td"

class ND_OpaqueOp<string mnemonic, list<Trait> traits = []>
    : ND_Op<mnemonic, traits # [ND_Opaque, AttrSizedOperandSegments,
                                DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let hasVerifier = 1;
}

def ND_LaunchOperand : AnyTypeOf<[ND_ViewType, Index, ND_StorageElement]>;

def ND_LaunchOp : ND_OpaqueOp<"launch", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a hand-written `gpu.func` on a grid of workgroups";
  let description = [{
    `grid` counts workgroups along x, y and z, and the kernel's
    `known_block_size` the threads of each. The access mode of a view says
    whether the kernel reads or writes it. An index that is out of range touches
    no memory and is reported, unless the launch is `unchecked`. See
    [your own kernels](kernels.md).

    Rules: the grid has one to three axes, none negative, and fewer than 2^31
    workgroups; each argument has the type of the kernel's, except that a
    rank-0 view with `access = read` may stand for its element; scalars are
    known at launch; views are in memory that outlives a kernel.

    ```mlir
    gpu.module @kernels {
      gpu.func @set(%x: !nd.view<?xf32>, %value: f32) kernel
          attributes {known_block_size = array<i32: 1, 1, 1>} {
        %i = gpu.block_id x
        nd.store_element %value, %x[%i] : !nd.view<?xf32>
        gpu.return
      }
    }
    func.func @fill(%x: !nd.view<?xf32>, %value: f32) {
      %n = nd.dim %x [0] : !nd.view<?xf32>
      nd.launch @kernels::@set grid [%n] (%x, %value) : !nd.view<?xf32>, f32
      return
    }
    ```
  }];
  let arguments = (ins SymbolRefAttr:$kernel, Variadic<Index>:$grid,
                       Variadic<ND_LaunchOperand>:$arguments, UnitAttr:$unchecked);
  let assemblyFormat = [{
    $kernel `grid` ` ` `[` $grid `]` ` ` `(` $arguments `)` (`unchecked` $unchecked^)? attr-dict
    (`:` type($arguments)^)?
  }];
}

class ND_ElementOp<string mnemonic, string element> : ND_Op<mnemonic, [
    TypesMatchWith<"the value is the view's element", "view", element,
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let hasVerifier = 1;
}

def ND_LoadElementOp : ND_ElementOp<"load_element", "result"> {
  let summary = "Reads one element of a view, in a launched kernel";
  let description = [{
    A negative index does not count from the end.

    Rules: there is an index for each axis; the access mode is as for `nd.load`.

    ```mlir
    func.func @example(%x: !nd.view<?x?xf32>, %i: index, %j: index) {
      %element = nd.load_element %x[%i, %j] : !nd.view<?x?xf32>
      return
    }
    ```
  }];
  let arguments = (ins Arg<ND_ViewType, "", [MemRead]>:$view, Variadic<Index>:$indices);
  let results = (outs ND_Element:$result);
  let assemblyFormat = "$view `[` $indices `]` attr-dict `:` qualified(type($view))";
}

def ND_StoreElementOp : ND_ElementOp<"store_element", "value"> {
  let summary = "Writes one element of a view, in a launched kernel";
  let description = [{
    Rules: there is an index for each axis; the access mode is as for `nd.store`.

    ```mlir
    func.func @example(%value: f32, %x: !nd.view<?xf32>, %i: index) {
      nd.store_element %value, %x[%i] : !nd.view<?xf32>
      return
    }
    ```
  }];
  let arguments = (ins ND_Element:$value, Arg<ND_ViewType, "", [MemWrite]>:$view,
                       Variadic<Index>:$indices);
  let assemblyFormat = "$value `,` $view `[` $indices `]` attr-dict `:` qualified(type($view))";
}

def ND_AtomicElementOp : ND_ElementOp<"atomic_element", "value"> {
  let summary = "Combines a value into one element of a view, atomically, in a launched kernel";
  let description = [{
    Rules: there is an index for each axis; the rest are those of `nd.atomic`.

    ```mlir
    func.func @example(%one: i32, %counts: !nd.view<?xi32, access = atomic>, %i: index) {
      nd.atomic_element add %one, %counts[%i] : !nd.view<?xi32, access = atomic>
      return
    }
    ```
  }];
  let arguments = (ins ND_Combiner:$kind, ND_Element:$value,
                       Arg<ND_ViewType, "", [MemRead, MemWrite]>:$view, Variadic<Index>:$indices);
  let assemblyFormat = [{
    $kind $value `,` $view `[` $indices `]` attr-dict `:` qualified(type($view))
  }];
}

def ND_CallCompiledOp : ND_OpaqueOp<"call_compiled"> {
  let summary = "Runs a function of a compiled module (internal)";
  let description = [{
    `contents` are those of a `.ndm` file, and `function` is a position in it;
    its fallbacks are not tried. Its plan, kernels and constants become part of
    the caller's. Each argument has the type that the function declares, with a
    read-only view for a tensor. The results are written to `outputs`, which
    must have their shapes and share no memory with an argument.

    Rule: the outputs are row-major, with `access = discard_write`.

    ```mlir
    func.func @example(%x: !nd.view<?xf32, access = read>, %y: !nd.view<f32, access = discard_write>) {
      nd.call_compiled 0 (%x : !nd.view<?xf32, access = read>)
          outs(%y : !nd.view<f32, access = discard_write>) from "..."
      return
    }
    ```
  }];
  let arguments = (ins StrAttr:$contents, ConfinedAttr<I64Attr, [IntNonNegative]>:$function,
                       Variadic<ND_LaunchOperand>:$arguments, Variadic<ND_ViewType>:$outputs);
  let assemblyFormat = [{
    $function ` ` `(` ($arguments^ `:` type($arguments))? `)`
    (`outs` `(` $outputs^ `:` type($outputs) `)`)? `from` $contents attr-dict
  }];
}

#endif // ND_LAUNCH_OPS_TD
