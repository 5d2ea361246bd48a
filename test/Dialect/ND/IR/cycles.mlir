// In a module's body and in unreachable blocks, an op may be its own operand.
// RUN: ndopt %s --nd-inline-calls --nd-sink-views --nd-lower-elementwise --nd-expand-math --canonicalize \
// RUN:   | FileCheck %s

// CHECK: %[[T:.*]] = nd.transpose %[[T]]
// CHECK: nd.slice
// CHECK: nd.reshape
// CHECK: nd.concat
// CHECK: nd.positive
%t = "nd.transpose"(%t) <{axes = array<i64: 1, 0>}> : (tensor<?x?xf32>) -> tensor<?x?xf32>
%n = nd.dim %t [0] : tensor<?x?xf32>
%s = nd.slice %s[::-1] : tensor<?xf32>
%r = nd.reshape %r to [-1] : tensor<?xf32>
%c = nd.concat %c axis 0 : tensor<?xf32>
%p = nd.positive %p : f32
%padded = nd.pad %padded with %p low [0] high [0] : tensor<?xf32>
%all = nd.concat %s, %r, %c, %padded axis 0 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
%memory = nd.alloc [%n] : !nd.view<?xf32>
nd.store %all, %memory : !nd.view<?xf32>

func.func @same(%x: f32) -> f32 {
  return %x : f32
}

// CHECK-LABEL: @unreachable
// CHECK-NEXT: return
func.func @unreachable(%x: f32) -> f32 {
  return %x : f32
^dead:
  %a = call @same(%a) : (f32) -> f32
  %b = nd.positive %b : f32
  return %b : f32
}
