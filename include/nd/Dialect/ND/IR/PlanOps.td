// What the host does at launch, beside `arith` on `index` and `scf.if`.

#ifndef ND_PLAN_OPS_TD
#define ND_PLAN_OPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "nd/Dialect/ND/IR/NDBase.td"

def ND_CheckOp : ND_Op<"check", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the launch, before any kernel runs, unless `condition` holds";
  let description = [{
    The error gives this op's location, then `message` with each `{}` replaced
    by the next of `values`.

    ```mlir
    func.func @example(%fits: i1, %n: index) {
      nd.check %fits, "a size of {} is too large"(%n)
      return
    }
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<Index>:$values);
  let assemblyFormat = "$condition `,` $message (`(` $values^ `)`)? attr-dict";
  let hasCanonicalizeMethod = 1;
}

def ND_AddressOp : ND_Op<"address", [Pure]> {
  let summary = "The device address of a view's first element";
  let description = [{
    ```mlir
    func.func @example(%x: !nd.view<?xf32>) {
      %address = nd.address %x : !nd.view<?xf32>
      return
    }
    ```
  }];
  let arguments = (ins ND_ViewType:$view);
  let results = (outs Index:$result);
  let assemblyFormat = "$view attr-dict `:` qualified(type($view))";
}

def ND_StrideOp : ND_Op<"stride", [Pure]> {
  let summary = "A view's stride along an axis, in elements";
  let description = [{
    ```mlir
    func.func @example(%x: !nd.view<?xf32>) {
      %stride = nd.stride %x[0] : !nd.view<?xf32>
      return
    }
    ```
  }];
  let arguments = (ins ND_ViewType:$view, ConfinedAttr<I64Attr, [IntNonNegative]>:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$view `[` $axis `]` attr-dict `:` qualified(type($view))";
  let hasVerifier = 1;
}

def ND_StridedOp : ND_Op<"strided", [Pure, SameVariadicOperandSize]> {
  let summary = "Any view of the memory of `base`, unchecked";
  let description = [{
    Every chain of view ops resolves to one of these, on an argument, an
    allocation or an `nd.buffer`. `offset` counts bytes from the address of
    `base`; `strides` count the result's elements.

    ```mlir
    func.func @example(%x: !nd.view<?xf32>, %offset: index, %n: index, %step: index) {
      %y = nd.strided %x offset %offset sizes [%n] strides [%step]
          : !nd.view<?xf32> to !nd.view<?xf32, strides = [?]>
      return
    }
    ```
  }];
  let arguments = (ins ND_ViewType:$base, Index:$offset, Variadic<Index>:$sizes, Variadic<Index>:$strides);
  let results = (outs ND_ViewType:$result);
  let assemblyFormat = [{
    $base `offset` $offset `sizes` `[` $sizes `]` `strides` `[` $strides `]` attr-dict
    `:` qualified(type($base)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def ND_RampOp : ND_Op<"ramp", [Pure, SameVariadicOperandSize]> {
  let summary = "The tensor whose element `i` is `offset + sum(i[k] * strides[k])`";
  let description = [{
    ```mlir
    func.func @example(%start: index, %n: index, %step: index) {
      %y = nd.ramp offset %start sizes [%n] strides [%step] : tensor<?xi64>
      return
    }
    ```
  }];
  let arguments = (ins Index:$offset, Variadic<Index>:$sizes, Variadic<Index>:$strides);
  let results = (outs RankedTensorOf<[I64]>:$result);
  let assemblyFormat = [{
    `offset` $offset `sizes` `[` $sizes `]` `strides` `[` $strides `]` attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def ND_BufferOp : ND_Op<"buffer", [Pure]> {
  let summary = "The row-major memory that holds a tensor argument or an `nd.constant`";
  let description = [{
    ```mlir
    func.func @example(%x: tensor<?xf32>) {
      %memory = nd.buffer %x : tensor<?xf32> to !nd.view<?xf32, access = read>
      return
    }
    ```
  }];
  let arguments = (ins AnyRankedTensor:$tensor);
  let results = (outs ND_ViewType:$result);
  let assemblyFormat = "$tensor attr-dict `:` type($tensor) `to` qualified(type($result))";
  let hasVerifier = 1;
}

def ND_ResultOp : ND_Op<"result", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Hands an `nd.alloc` to the caller, as a tensor for the function to return once";
  let description = [{
    ```mlir
    func.func @example(%n: index) {
      %memory = nd.alloc [%n] : !nd.view<?xf32>
      %y = nd.result %memory : !nd.view<?xf32> to tensor<?xf32>
      return
    }
    ```
  }];
  let arguments = (ins ND_ViewType:$view);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$view attr-dict `:` qualified(type($view)) `to` type($result)";
  let hasVerifier = 1;
}

def ND_OverlapOp : ND_Op<"overlap", [Pure]> {
  let summary = "How two views share memory";
  let description = [{
    0 if they share no byte; 1 if their shapes are equal and they share bytes
    only at equal indices; 2 if neither can be shown.

    ```mlir
    func.func @example(%a: !nd.view<?xf32>, %b: !nd.view<?xf32>) {
      %how = nd.overlap %a, %b : !nd.view<?xf32>, !nd.view<?xf32>
      return
    }
    ```
  }];
  let arguments = (ins ND_ViewType:$first, ND_ViewType:$second);
  let results = (outs Index:$result);
  let assemblyFormat = [{
    $first `,` $second attr-dict `:` qualified(type($first)) `,` qualified(type($second))
  }];
}

def ND_OverlapsItselfOp : ND_Op<"overlaps_itself", [Pure]> {
  let summary = "Whether two elements of a view may share a byte";
  let description = [{
    ```mlir
    func.func @example(%x: !nd.view<?xf32, strides = [?]>) {
      %may = nd.overlaps_itself %x : !nd.view<?xf32, strides = [?]>
      return
    }
    ```
  }];
  let arguments = (ins ND_ViewType:$view);
  let results = (outs I1:$result);
  let assemblyFormat = "$view attr-dict `:` qualified(type($view))";
}

def ND_CoalesceOp : ND_Op<"coalesce", [Pure]> {
  let summary = "Orders a loop nest's axes fastest first, and merges those that it can";
  let description = [{
    `nest` is `rank` sizes, then each array's offset and `rank` strides. The
    results are the same, with unused axes last, of size 1.

    ```mlir
    func.func @example(%n: index, %offset: index, %stride: index) {
      %nest:3 = nd.coalesce rank 1 [%n, %offset, %stride]
      return
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$rank, Variadic<Index>:$nest);
  let results = (outs Variadic<Index>:$coalesced);
  let assemblyFormat = "`rank` $rank `[` $nest `]` attr-dict custom<IndexResults>(type($coalesced))";
  let hasVerifier = 1;
}

def ND_BoxOp : ND_Op<"box", [Pure]> {
  let summary = "Chooses the part of a loop nest that one workgroup covers";
  let description = [{
    Gives the geometry of the box schedule for a nest of `rank` axes; the first
    result is 0 if there is none. `nd/Support/Box.h` lists the operands and the
    results.

    ```mlir
    func.func @example(%s: index, %n: index, %to: index, %from: index, %bytes: index) {
      %box:25 = nd.box rank 1 [%s, %s, %s, %s, %s, %s, %n, %to, %bytes, %bytes, %from, %bytes, %bytes]
      return
    }
    ```
  }];
  let arguments = (ins I64Attr:$rank,  Variadic<Index>:$problem);
  let results = (outs Variadic<Index>:$geometry);
  let assemblyFormat = "`rank` $rank  `[` $problem `]` attr-dict custom<IndexResults>(type($geometry))";
  let hasVerifier = 1;
}

def ND_SubgroupSizeOp : ND_Op<"subgroup_size", [Pure]> {
  let summary = "The device's subgroup size, or 1 if shuffles cannot rely on it";
  let description = [{
    ```mlir
    func.func @example() {
      %size = nd.subgroup_size
      return
    }
    ```
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def ND_ThreadRegistersOp : ND_Op<"thread_registers", [Pure]> {
  let summary = "About how many 32-bit words a thread can hold before the driver spills";
  let description = [{
    ```mlir
    func.func @example() {
      %words = nd.thread_registers
      return
    }
    ```
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def ND_FaultAddressOp : ND_Op<"fault_address"> {
  let summary = "The address at which a kernel reports `message`";
  let description = [{
    Each has an address of its own, and its location begins the report.

    ```mlir
    func.func @example() {
      %address = nd.fault_address "index out of range"
      return
    }
    ```
  }];
  let arguments = (ins StrAttr:$message);
  let results = (outs Res<Index, "", [MemAlloc]>:$result);
  let assemblyFormat = "$message attr-dict";
}

def ND_DispatchOp : ND_Op<"dispatch", [AttrSizedOperandSegments, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Runs the kernel in a `gpu.module`";
  let description = [{
    `reads`, `writes` and `updates` (atomic ones) are pairs of begin and end
    addresses, from which the runtime places barriers. A profile reports `bytes`
    as the elements moved, and the op's location, or in a launcher that of the
    call, as the source lines. `work`, counted in additions, lets the runtime cut
    up a dispatch that would run long.

    ```mlir
    func.func @example(%count: index, %begin: index, %end: index) {
      nd.dispatch @fill workgroups %count specializations [] parameters [%begin]
          reads [] writes [%begin, %end]
      return
    }
    ```
  }];
  let arguments = (ins
    FlatSymbolRefAttr:$kernel,
    Index:$workgroups,
    Variadic<Index>:$specializations,
    Variadic<Index>:$parameters,
    Variadic<Index>:$reads,
    Variadic<Index>:$writes,
    Variadic<Index>:$updates,
    Optional<Index>:$bytes,
    Optional<Index>:$work);
  let assemblyFormat = [{
    $kernel `workgroups` $workgroups `specializations` `[` $specializations `]`
    `parameters` `[` $parameters `]` `reads` `[` $reads `]` `writes` `[` $writes `]`
    (`updates` `[` $updates^ `]`)? (`bytes` $bytes^)? (`work` $work^)? attr-dict
  }];
}

def ND_CallLauncherOp : ND_Op<"call_launcher", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Runs the host function that dispatches a kernel";
  let description = [{
    A launcher is a `func.func` of `index` arguments that returns nothing and
    calls no other. Unlike a `func.call`, this op is never inlined, so the plan
    holds a kernel's launch arithmetic once, however often the kernel runs.

    ```mlir
    func.func @example(%count: index) {
      nd.call_launcher @launch(%count)
      nd.call_launcher @launch(%count)
      return
    }
    func.func private @launch(%count: index) {
      nd.dispatch @kernel workgroups %count specializations [] parameters [] reads [] writes []
      return
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$launcher, Variadic<Index>:$arguments);
  let assemblyFormat = "$launcher `(` $arguments `)` attr-dict";
}

def ND_ScalarBitsOp : ND_Op<"scalar_bits", [Pure]> {
  let summary = "The low (0) or high (1) 64 bits of a scalar argument or constant, zero-extended";
  let description = [{
    ```mlir
    func.func @example(%x: f32) {
      %bits = nd.scalar_bits %x[0] : f32
      return
    }
    ```
  }];
  let arguments = (ins ND_Element:$scalar, ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<1>]>:$half);
  let results = (outs Index:$result);
  let assemblyFormat = "$scalar `[` $half `]` attr-dict `:` type($scalar)";
}

#endif // ND_PLAN_OPS_TD
