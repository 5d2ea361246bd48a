// What a `gpu.func` needs beside upstream's dialects. Schedules move data as
// 32-bit words, so only a kernel's scalar body knows element types.

#ifndef ND_DEVICE_OPS_TD
#define ND_DEVICE_OPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "nd/Dialect/ND/IR/NDBase.td"

def ND_ScheduledOp : ND_Op<"scheduled", [IsolatedFromAbove, SingleBlock]> {
  let summary = "A kernel's body with its schedule, alone in the `gpu.module` that it becomes";
  let description = [{
    No size, stride or address is left in it: `nd.dispatch` passes those, so
    kernels that compute the same thing are equal. The schedule comes with its
    named options, which `convert-nd-to-gpu` checks. `kept` and `reduced` count
    the axes. `operands` has the role of each input and then each output:
    `memory`, a `reference` to fetch from, a `ramp` or a `scalar`. An array that
    lacks the reduced axes is a `row_memory`, `row_reference` or `row_ramp`.

    ```mlir
    gpu.module @copy {
      nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory] {
      ^bb0(%x: f32):
        nd.yield %x : f32
      }
    }
    ```
  }];
  let arguments = (ins StrAttr:$schedule, DictionaryAttr:$options, I64Attr:$kept, I64Attr:$reduced,
                       StrArrayAttr:$roles, OptionalAttr<ND_Combiner>:$atomic);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    custom<Schedule>($schedule, $options) `kept` $kept `reduced` $reduced
    `operands` custom<Keywords>($roles) (`atomic` $atomic^)? attr-dict-with-keyword $region
  }];
  let hasRegionVerifier = 1;
}

def ND_FromWordsOp : ND_Op<"from_words", [Pure]> {
  let summary = "The element whose bits are in `words`, least significant first";
  let description = [{
    An element narrower than a word is zero-extended in it.

    ```mlir
    func.func @example(%low: i32, %high: i32) {
      %x = nd.from_words %low, %high : f64
      return
    }
    ```
  }];
  let arguments = (ins Variadic<I32>:$words);
  let results = (outs ND_Element:$result);
  let assemblyFormat = "$words attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def ND_ToWordsOp : ND_Op<"to_words", [Pure]> {
  let summary = "The inverse of `nd.from_words`";
  let description = [{
    ```mlir
    func.func @example(%x: f64) {
      %words:2 = nd.to_words %x : f64
      return
    }
    ```
  }];
  let arguments = (ins ND_Element:$value);
  let results = (outs Variadic<I32>:$words);
  let builders = [OpBuilder<(ins "Value":$value)>];
  let assemblyFormat = "$value attr-dict `:` type($value) custom<Words>(ref(type($value)), type($words))";
  let hasVerifier = 1;
}

def ND_ParameterOp : ND_Op<"parameter", [Pure]> {
  let summary = "One of the `parameters` of `nd.dispatch`";
  let description = [{
    ```mlir
    func.func @example() {
      %address = nd.parameter 0
      return
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$slot);
  let results = (outs I64:$result);
  let assemblyFormat = "$slot attr-dict";
}

def ND_SpecializationOp : ND_Op<"specialization", [Pure]> {
  let summary = "One of the `specializations` of `nd.dispatch`, a constant to the driver";
  let description = [{
    ```mlir
    func.func @example() {
      %layout = nd.specialization 0
      return
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$slot);
  let results = (outs I32:$result);
  let assemblyFormat = "$slot attr-dict";
}

def ND_Words : AnyTypeOf<[I32, FixedVectorOfLengthAndType<[2, 4], [I32]>]>;
def ND_Width : ConfinedAttr<I64Attr, [IntPositive, IntPowerOf2, IntMaxValue<16>]>;

def ND_ReadOp : ND_Op<"read", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads `bytes` bytes at a device address; fewer than a word are zero-extended";
  let description = [{
    ```mlir
    func.func @example(%address: i64) {
      %words = nd.read %address bytes 16 align 16 : vector<4xi32>
      return
    }
    ```
  }];
  let arguments = (ins I64:$address, ND_Width:$bytes, ND_Width:$alignment);
  let results = (outs ND_Words:$result);
  let assemblyFormat = "$address `bytes` $bytes `align` $alignment attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def ND_WriteOp : ND_Op<"write", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes the low `bytes` bytes of `value` at a device address, and no others";
  let description = [{
    ```mlir
    func.func @example(%word: i32, %address: i64) {
      nd.write %word, %address bytes 2 align 2 : i32
      return
    }
    ```
  }];
  let arguments = (ins ND_Words:$value, I64:$address, ND_Width:$bytes, ND_Width:$alignment);
  let assemblyFormat = "$value `,` $address `bytes` $bytes `align` $alignment attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def ND_UpdateOp : ND_Op<"update", [MemoryEffects<[MemRead, MemWrite]>, AllTypesMatch<["value", "result"]>]> {
  let summary = "Atomically combines `value` into a device address, and gives the old value";
  let description = [{
    ```mlir
    func.func @example(%x: i32, %address: i64) {
      %old = nd.update max unsigned %x, %address : i32
      return
    }
    ```
  }];
  let arguments = (ins ND_Combiner:$kind, AnyTypeOf<[I32, I64, F32]>:$value, I64:$address, UnitAttr:$isUnsigned);
  let results = (outs AnyTypeOf<[I32, I64, F32]>:$result);
  let assemblyFormat = "$kind (`unsigned` $isUnsigned^)? $value `,` $address attr-dict `:` type($value)";
}

def ND_ExchangeOp : ND_Op<"exchange", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Atomically replaces the word at a device address if it is `expected`, and gives the old one";
  let description = [{
    ```mlir
    func.func @example(%expected: i32, %desired: i32, %address: i64) {
      %old = nd.exchange %expected to %desired, %address
      return
    }
    ```
  }];
  let arguments = (ins I32:$expected, I32:$desired, I64:$address);
  let results = (outs I32:$result);
  let assemblyFormat = "$expected `to` $desired `,` $address attr-dict";
}

def ND_Staging : Type<And<[ND_ViewType.predicate, CPred<"::mlir::nd::isStaging($_self)">]>,
    "static rank-1 view of i32 in local or private memory", "::mlir::nd::ViewType">;

def ND_StagingOp : ND_Op<"staging"> {
  let summary = "Words in a workgroup's `local` memory or a thread's `private` memory";
  let description = [{
    ```mlir
    func.func @example() {
      %tile = nd.staging : !nd.view<64xi32, space = local>
      return
    }
    ```
  }];
  let results = (outs Res<ND_Staging, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def ND_GetOp : ND_Op<"get"> {
  let summary = "Reads a word of `nd.staging`";
  let description = [{
    ```mlir
    func.func @example(%tile: !nd.view<64xi32, space = local>, %i: i32) {
      %word = nd.get %tile[%i] : !nd.view<64xi32, space = local>
      return
    }
    ```
  }];
  let arguments = (ins Arg<ND_Staging, "", [MemRead]>:$memory, I32:$position);
  let results = (outs I32:$result);
  let assemblyFormat = "$memory `[` $position `]` attr-dict `:` qualified(type($memory))";
}

def ND_SetOp : ND_Op<"set"> {
  let summary = "Writes a word of `nd.staging`";
  let description = [{
    ```mlir
    func.func @example(%word: i32, %tile: !nd.view<64xi32, space = local>, %i: i32) {
      nd.set %word, %tile[%i] : !nd.view<64xi32, space = local>
      return
    }
    ```
  }];
  let arguments = (ins I32:$value, Arg<ND_Staging, "", [MemWrite]>:$memory, I32:$position);
  let assemblyFormat = "$value `,` $memory `[` $position `]` attr-dict `:` qualified(type($memory))";
}

def ND_TallyOp : ND_Op<"tally"> {
  let summary = "Atomically adds to a word of `nd.staging` in local memory";
  let description = [{
    ```mlir
    func.func @example(%one: i32, %counts: !nd.view<64xi32, space = local>, %i: i32) {
      nd.tally %one, %counts[%i] : !nd.view<64xi32, space = local>
      return
    }
    ```
  }];
  let arguments = (ins I32:$value, Arg<ND_Staging, "", [MemRead, MemWrite]>:$memory, I32:$position);
  let assemblyFormat = "$value `,` $memory `[` $position `]` attr-dict `:` qualified(type($memory))";
  let hasVerifier = 1;
}

def ND_FourWords : FixedVectorOfLengthAndType<[4], [I32]>,
    BuildableType<"::mlir::VectorType::get(4, $_builder.getI32Type())">;

def ND_GetVectorOp : ND_Op<"get_vector"> {
  let summary = "Reads one of the vectors of four words that `nd.staging` consists of";
  let description = [{
    Its position counts vectors, since drivers lose sight of constant offsets in
    one that is divided.

    ```mlir
    func.func @example(%tile: !nd.view<64xi32, space = local>, %i: i32) {
      %words = nd.get_vector %tile[%i] : !nd.view<64xi32, space = local>
      return
    }
    ```
  }];
  let arguments = (ins Arg<ND_Staging, "", [MemRead]>:$memory, I32:$position);
  let results = (outs ND_FourWords:$result);
  let assemblyFormat = "$memory `[` $position `]` attr-dict `:` qualified(type($memory))";
}

def ND_SetVectorOp : ND_Op<"set_vector"> {
  let summary = "The inverse of `nd.get_vector`";
  let description = [{
    ```mlir
    func.func @example(%words: vector<4xi32>, %tile: !nd.view<64xi32, space = local>, %i: i32) {
      nd.set_vector %words, %tile[%i] : !nd.view<64xi32, space = local>
      return
    }
    ```
  }];
  let arguments = (ins ND_FourWords:$value, Arg<ND_Staging, "", [MemWrite]>:$memory, I32:$position);
  let assemblyFormat = "$value `,` $memory `[` $position `]` attr-dict `:` qualified(type($memory))";
}

def ND_SetLaneOp : ND_Op<"set_lane"> {
  let summary = "Writes one word of such a vector";
  let description = [{
    ```mlir
    func.func @example(%word: i32, %tile: !nd.view<64xi32, space = local>, %i: i32, %lane: i32) {
      nd.set_lane %word, %tile[%i, %lane] : !nd.view<64xi32, space = local>
      return
    }
    ```
  }];
  let arguments = (ins I32:$value, Arg<ND_Staging, "", [MemWrite]>:$memory, I32:$position, I32:$lane);
  let assemblyFormat = "$value `,` $memory `[` $position `,` $lane `]` attr-dict `:` qualified(type($memory))";
}

def ND_BarrierOp : ND_Op<"barrier", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for the workgroup, and orders its accesses to `local`, `global` or `both` memories";
  let description = [{
    ```mlir
    func.func @example() {
      nd.barrier local
      return
    }
    ```
  }];
  let arguments = (ins ND_Fence:$fence);
  let assemblyFormat = "$fence attr-dict";
}

def ND_ShuffleOp : ND_Op<"shuffle", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "`value` in the thread whose number in the subgroup is this one's xor `mask`";
  let description = [{
    Unlike `gpu.shuffle`, it needs no subgroup size at compile time.

    ```mlir
    func.func @example(%word: i32, %mask: i32) {
      %other = nd.shuffle %word xor %mask
      return
    }
    ```
  }];
  let arguments = (ins I32:$value, I32:$mask);
  let results = (outs I32:$result);
  let assemblyFormat = "$value `xor` $mask attr-dict";
}

def ND_Matrices : Type<And<[ND_ViewType.predicate, CPred<"::mlir::nd::isMatrices($_self)">]>,
    "static rank-3 view in private memory", "::mlir::nd::ViewType">;

def ND_MatricesOp : ND_Op<"matrices"> {
  let summary = "Cooperative matrices, each spread over the threads of a subgroup";
  let description = [{
    The first axis counts them. They are the `left` or `right` factors of one of
    the target's matrix units, or its `sums`, which start as zeros. All of a
    subgroup's threads must run an op on them together, with the same indices.

    ```mlir
    func.func @example() {
      %sums = nd.matrices sums : !nd.view<4x16x16xf32, space = private>
      return
    }
    ```
  }];
  let arguments = (ins ND_MatrixUse:$use);
  let results = (outs Res<ND_Matrices, "", [MemAlloc]>:$result);
  let assemblyFormat = "$use attr-dict `:` qualified(type($result))";
}

class ND_MatrixMoveOp<string mnemonic> : ND_Op<mnemonic, [MemoryEffects<[MemRead, MemWrite]>]> {
  let arguments = (ins ND_Matrices:$matrices, I32:$index, ND_Staging:$memory, I32:$position, I32:$lane,
                       I32:$pitch, UnitAttr:$byColumns);
  let assemblyFormat = [{
    $matrices `[` $index `]` `,` $memory `[` $position `,` $lane `]` `pitch` $pitch (`by_columns` $byColumns^)?
    attr-dict `:` qualified(type($matrices)) `,` qualified(type($memory))
  }];
}

def ND_LoadMatrixOp : ND_MatrixMoveOp<"load_matrix"> {
  let summary = "Reads one of `nd.matrices` from local memory";
  let description = [{
    It begins where `nd.set_lane` would write, and its rows, or its columns, lie
    `pitch` vectors apart. `lane` must be 0 unless those are shorter than a vector.

    ```mlir
    func.func @example(%a: !nd.view<1x16x16xf16, space = private>, %tile: !nd.view<128xi32, space = local>,
                       %zero: i32, %two: i32) {
      nd.load_matrix %a[%zero], %tile[%zero, %zero] pitch %two by_columns
          : !nd.view<1x16x16xf16, space = private>, !nd.view<128xi32, space = local>
      return
    }
    ```
  }];
}

def ND_StoreMatrixOp : ND_MatrixMoveOp<"store_matrix"> {
  let summary = "The inverse of `nd.load_matrix`";
  let description = [{
    ```mlir
    func.func @example(%sums: !nd.view<1x8x8xf32, space = private>, %tile: !nd.view<64xi32, space = local>,
                       %zero: i32, %two: i32) {
      nd.store_matrix %sums[%zero], %tile[%zero, %zero] pitch %two
          : !nd.view<1x8x8xf32, space = private>, !nd.view<64xi32, space = local>
      return
    }
    ```
  }];
}

def ND_MultiplyMatricesOp : ND_Op<"multiply_matrices", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Adds the product of a left and a right matrix to one of sums";
  let description = [{
    ```mlir
    func.func @example(%sums: !nd.view<1x8x8xf32, space = private>, %a: !nd.view<1x8x8xf16, space = private>,
                       %b: !nd.view<1x8x8xf16, space = private>, %zero: i32) {
      nd.multiply_matrices %a[%zero], %b[%zero] into %sums[%zero] : !nd.view<1x8x8xf16, space = private>,
          !nd.view<1x8x8xf16, space = private>, !nd.view<1x8x8xf32, space = private>
      return
    }
    ```
  }];
  let arguments = (ins ND_Matrices:$left, I32:$leftIndex, ND_Matrices:$right, I32:$rightIndex,
                       ND_Matrices:$sums, I32:$sumsIndex);
  let assemblyFormat = [{
    $left `[` $leftIndex `]` `,` $right `[` $rightIndex `]` `into` $sums `[` $sumsIndex `]` attr-dict
    `:` qualified(type($left)) `,` qualified(type($right)) `,` qualified(type($sums))
  }];
}

def ND_ShareBytesOp : ND_Op<"share_bytes", [Pure]> {
  let summary = "How many bytes of each of `nd.matrices` a thread holds, a constant to the driver";
  let description = [{
    ```mlir
    func.func @example(%a: !nd.view<1x16x16xf16, space = private>) {
      %bytes = nd.share_bytes %a : !nd.view<1x16x16xf16, space = private>
      return
    }
    ```
  }];
  let arguments = (ins ND_Matrices:$matrices);
  let results = (outs I32:$result);
  let assemblyFormat = "$matrices attr-dict `:` qualified(type($matrices))";
}

def ND_GetShareOp : ND_Op<"get_share"> {
  let summary = "The 16 bytes of a factor that this thread holds";
  let description = [{
    It may run only if `nd.share_bytes` is 16. Which elements they are is up to
    the driver.

    ```mlir
    func.func @example(%a: !nd.view<1x16x16xf16, space = private>, %zero: i32) {
      %words = nd.get_share %a[%zero] : !nd.view<1x16x16xf16, space = private>
      return
    }
    ```
  }];
  let arguments = (ins Arg<ND_Matrices, "", [MemRead]>:$matrices, I32:$index);
  let results = (outs ND_FourWords:$result);
  let assemblyFormat = "$matrices `[` $index `]` attr-dict `:` qualified(type($matrices))";
}

def ND_SetShareOp : ND_Op<"set_share"> {
  let summary = "The inverse of `nd.get_share`";
  let description = [{
    ```mlir
    func.func @example(%words: vector<4xi32>, %a: !nd.view<1x16x16xf16, space = private>, %zero: i32) {
      nd.set_share %words, %a[%zero] : !nd.view<1x16x16xf16, space = private>
      return
    }
    ```
  }];
  let arguments = (ins ND_FourWords:$value, Arg<ND_Matrices, "", [MemWrite]>:$matrices, I32:$index);
  let assemblyFormat = "$value `,` $matrices `[` $index `]` attr-dict `:` qualified(type($matrices))";
}

def ND_GetCellOp : ND_Op<"get_cell"> {
  let summary = "The bits of one of the 16- or 32-bit elements of a matrix that this thread holds";
  let description = [{
    Which row and column a cell has is up to the driver.

    ```mlir
    func.func @example(%a: !nd.view<1x16x16xf16, space = private>, %zero: i32) {
      %word = nd.get_cell %a[%zero, %zero] : !nd.view<1x16x16xf16, space = private>
      return
    }
    ```
  }];
  let arguments = (ins Arg<ND_Matrices, "", [MemRead]>:$matrices, I32:$index, I32:$cell);
  let results = (outs I32:$result);
  let assemblyFormat = "$matrices `[` $index `,` $cell `]` attr-dict `:` qualified(type($matrices))";
}

def ND_SetCellOp : ND_Op<"set_cell"> {
  let summary = "The inverse of `nd.get_cell`";
  let description = [{
    ```mlir
    func.func @example(%word: i32, %a: !nd.view<1x16x16xf16, space = private>, %zero: i32) {
      nd.set_cell %word, %a[%zero, %zero] : !nd.view<1x16x16xf16, space = private>
      return
    }
    ```
  }];
  let arguments = (ins I32:$value, Arg<ND_Matrices, "", [MemWrite]>:$matrices, I32:$index, I32:$cell);
  let assemblyFormat = "$value `,` $matrices `[` $index `,` $cell `]` attr-dict `:` qualified(type($matrices))";
}

#endif // ND_DEVICE_OPS_TD
