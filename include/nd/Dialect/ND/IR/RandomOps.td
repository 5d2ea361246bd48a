// Ops on the stream of NumPy's default generator.

#ifndef ND_RANDOM_OPS_TD
#define ND_RANDOM_OPS_TD

include "nd/Dialect/ND/IR/Interfaces.td"

def ND_RandomOp : ND_TensorOp<"random"> {
  let summary = "Random words, at any positions of a generator's stream";
  let description = [{
    The stream is NumPy's `PCG64.random_raw`. `state` holds the low and the high
    half of that generator's state, and then of its increment. The words depend
    on nothing else, and fuse with their consumers.

    Every position must be less than `count`: time and memory grow with a
    thousandth of that. A greater one gives its word, or an error.

    Rules: `state` is a `tensor<4xui64>`; positions are `ui64`.

    ```mlir
    func.func @words(%state: tensor<4xui64>, %n: index) -> tensor<?xui64> {
      %positions = nd.iota [%n] axis 0 : ui64
      %words = nd.random %state [%positions] of %n : tensor<4xui64>, tensor<?xui64>
      return %words : tensor<?xui64>
    }
    ```
  }];
  let arguments = (ins ND_ElementTensor:$state, ND_ElementTensor:$positions, Index:$count);
  let assemblyFormat = "$state ` ` `[` $positions `]` `of` $count attr-dict `:` type($state) `,` type($positions)";
}

def ND_AdvanceOp : ND_TensorOp<"advance"> {
  let summary = "A generator's state after it has given some words";
  let description = [{
    NumPy's `PCG64.advance`, for the state of `nd.random`. Only the low 50 bits
    of `steps` count.

    Rules: `state` is a `tensor<4xui64>`; `steps` is a `tensor<ui64>`.

    ```mlir
    func.func @skip(%state: tensor<4xui64>, %steps: tensor<ui64>) -> tensor<4xui64> {
      %next = nd.advance %state by %steps : tensor<4xui64>, tensor<ui64>
      return %next : tensor<4xui64>
    }
    ```
  }];
  let arguments = (ins ND_ElementTensor:$state, ND_ElementTensor:$steps);
  let assemblyFormat = "$state `by` $steps attr-dict `:` type($state) `,` type($steps)";
}

#endif // ND_RANDOM_OPS_TD
