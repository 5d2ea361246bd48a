// Programs that look at their own data, and the stages that they are cut into.

#ifndef ND_CONTROL_OPS_TD
#define ND_CONTROL_OPS_TD

include "nd/Dialect/ND/IR/Interfaces.td"

def ND_ReadBackOp : ND_Op<"read_back", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Brings one integer from the device to the host";
  let description = [{
    Waits for all work before it, and fails the launch if a kernel has reported
    an error by then. The result can be a size, a position or a loop's bound,
    and `arith.cmpi` makes a condition of it. A boolean gives 0 or 1. See
    [loops and branches](control-flow.md).

    Rules: the source has no axes, and holds a boolean or an integer; an
    unsigned one is below 2^63; a view's access mode is as for `nd.load`.

    ```mlir
    func.func @first(%x: tensor<?xf32>, %count: tensor<i64>) -> tensor<?xf32> {
      %n = nd.read_back %count : tensor<i64>
      %y = nd.slice %x [0:%n] : tensor<?xf32>
      return %y : tensor<?xf32>
    }
    ```
  }];
  let arguments = (ins ND_Array:$source);
  let results = (outs Index:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def ND_CallStageOp : ND_Op<"call_stage", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Runs one straight part of a program that loops, branches or reads back (internal)";
  let description = [{
    A stage is a private function, so that fusion can treat it as any other. An
    argument of it that is marked `nd.distinct` shares no memory with the rest.
    One that is also marked `nd.donated` is freed after the call, so a result
    may take its memory.

    ```mlir
    func.func @example(%x: tensor<?xf32>) {
      %y = nd.call_stage @stage(%x) : (tensor<?xf32>) -> tensor<?xf32>
      return
    }
    func.func private @stage(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = nd.floor %x : tensor<?xf32>
      return %y : tensor<?xf32>
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$stage, Variadic<AnyType>:$arguments);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = "$stage `(` $arguments `)` attr-dict `:` functional-type($arguments, $results)";
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kDistinctAttrName = "nd.distinct";
    static constexpr ::llvm::StringLiteral kDonatedAttrName = "nd.donated";
    /// Whether `value` is an argument of a stage, and has the attribute `name`.
    static bool isMarked(::mlir::Value value, ::llvm::StringRef name);
  }];
}

def ND_AssumeEqualOp : ND_Op<"assume_equal"> {
  let summary = "Tells fusion, unchecked, that two integers are equal (internal)";
  let description = [{
    It hands a stage what earlier stages have made certain about sizes.

    ```mlir
    func.func @example(%x: tensor<?xf32>, %n: index) {
      %size = nd.dim %x [0] : tensor<?xf32>
      nd.assume_equal %size, %n
      return
    }
    ```
  }];
  let arguments = (ins Index:$first, Index:$second);
  let assemblyFormat = "$first `,` $second attr-dict";
}

#endif // ND_CONTROL_OPS_TD
