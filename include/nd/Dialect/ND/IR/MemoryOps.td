// The only ops on whole arrays that touch memory.

#ifndef ND_MEMORY_OPS_TD
#define ND_MEMORY_OPS_TD

include "nd/Dialect/ND/IR/Interfaces.td"

class ND_MemoryOp<string mnemonic, list<Trait> traits = []>
    : ND_Op<mnemonic, traits # [DeclareOpInterfaceMethods<ND_SizedOpInterface>]> {
  let hasVerifier = 1;
}

def ND_LoadOp : ND_MemoryOp<"load", [InferTypeOpAdaptor]> {
  let summary = "Takes a snapshot of a view";
  let description = [{
    Later stores do not change the result. No copy is made unless one needs it.

    Rule: the access mode is `read`, `read_write` or `discard_read_write`.

    ```mlir
    func.func @snapshot(%x: !nd.view<?xf32, access = read>) -> tensor<?xf32> {
      %values = nd.load %x : !nd.view<?xf32, access = read>
      return %values : tensor<?xf32>
    }
    ```
  }];
  let arguments = (ins Arg<ND_ViewType, "", [MemRead]>:$view);
  let results = (outs ND_StorageTensor:$result);
  let assemblyFormat = "$view attr-dict `:` qualified(type($view))";
}

def ND_StoreOp : ND_MemoryOp<"store"> {
  let summary = "Writes a tensor to a view";
  let description = [{
    If the two types differ in which sizes are static, the tensor's is written
    too, first.

    Rules: shapes and element types are equal; the access mode is not `read` or
    `atomic`; the view does not overlap itself.

    ```mlir
    func.func @assign(%a: tensor<?xf32>, %b: tensor<4xf32>, %x: !nd.view<?xf32>) {
      nd.store %a, %x : !nd.view<?xf32>
      nd.store %b, %x : tensor<4xf32>, !nd.view<?xf32>
      return
    }
    ```
  }];
  let arguments = (ins ND_StorageTensor:$value, Arg<ND_ViewType, "", [MemWrite]>:$view);
  let assemblyFormat = "$value `,` $view attr-dict `:` custom<StoredTypes>(type($value), type($view))";
}

def ND_AtomicOp : ND_MemoryOp<"atomic"> {
  let summary = "Combines each element of a tensor into a view, atomically";
  let description = [{
    The view may overlap itself, and then receives every update, in any order.
    Types are written as for `nd.store`.

    Rules: shapes and element types are equal; the access mode is `atomic`; the
    combiner is `add`, `min` or `max`; elements are integers or `f32`.

    ```mlir
    func.func @count(%ones: tensor<8xi32>, %total: !nd.view<i32, access = atomic>) {
      %each = nd.broadcast %total to [8] : !nd.view<i32, access = atomic>
      nd.atomic add %ones, %each : !nd.view<8xi32, strides = [0], access = atomic>
      return
    }
    ```
  }];
  let arguments = (ins ND_Combiner:$kind, ND_ElementTensor:$value,
                       Arg<ND_ViewType, "", [MemRead, MemWrite]>:$view);
  let assemblyFormat = "$kind $value `,` $view attr-dict `:` custom<StoredTypes>(type($value), type($view))";
}

def ND_CopyOp : ND_MemoryOp<"copy"> {
  let summary = "Copies between two views of any layouts";
  let description = [{
    The same as `nd.load` followed by `nd.store`, with the rules of both.

    ```mlir
    func.func @pack(%from: !nd.view<4xf32, strides = [-3]>, %to: !nd.view<4xf32>) {
      nd.copy %from, %to : !nd.view<4xf32, strides = [-3]>, !nd.view<4xf32>
      return
    }
    ```
  }];
  let arguments = (ins Arg<ND_ViewType, "", [MemRead]>:$from, Arg<ND_ViewType, "", [MemWrite]>:$to);
  let assemblyFormat = "$from `,` $to attr-dict `:` qualified(type($from)) `,` qualified(type($to))";
}

def ND_AllocOp : ND_MemoryOp<"alloc"> {
  let summary = "Allocates row-major memory, with undefined contents";
  let description = [{
    The memory lives until `nd.dealloc` or the end of the function.

    Rules: the sizes are not negative and agree with the type; the type is
    row-major, in `global`, `global_device` or `global_host`.

    ```mlir
    func.func @scratch(%n: index) {
      %memory = nd.alloc [%n, 4] : !nd.view<?x4xf32>
      return
    }
    ```
  }];
  let arguments = ND_Integers;
  let results = (outs Res<ND_ViewType, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins "ViewType":$type, "ArrayRef<OpFoldResult>":$sizes), [{
    auto [dynamic, integers] = splitIntegers(sizes);
    build($_builder, $_state, type, dynamic, integers);
  }]>];
  let assemblyFormat = "custom<Integers>($dynamic, $integers) attr-dict `:` qualified(type($result))";
}

def ND_DeallocOp : ND_Op<"dealloc"> {
  let summary = "Ends the life of an allocation";
  let description = [{
    Snapshots taken from it stay valid.

    Rules: the operand is the result of `nd.alloc`; no later op of the block
    touches its memory.

    ```mlir
    func.func @scratch() {
      %memory = nd.alloc [4] : !nd.view<4xf32>
      nd.dealloc %memory : !nd.view<4xf32>
      return
    }
    ```
  }];
  let arguments = (ins Arg<ND_ViewType, "", [MemFree]>:$view);
  let assemblyFormat = "$view attr-dict `:` qualified(type($view))";
  let hasVerifier = 1;
}

#endif // ND_MEMORY_OPS_TD
