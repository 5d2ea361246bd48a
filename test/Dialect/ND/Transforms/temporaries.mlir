// RUN: ndopt %s --nd-to-kernels=remarks --verify-diagnostics | FileCheck %s --implicit-check-not=nd.kernel

!v = tensor<?xf32>
!m = tensor<?x?xf32>

// CHECK-LABEL: @expensive_under_a_broadcast
// CHECK: %[[TEMPORARY:.*]] = nd.alloc
// CHECK: nd.kernel
// CHECK: nd.exp
// CHECK: nd.kernel
// CHECK: nd.add
// CHECK: nd.dealloc %[[TEMPORARY]]
// CHECK-NEXT: nd.result
func.func @expensive_under_a_broadcast(%x: !m, %bias: !v) -> !m {
  %n = nd.dim %x [0] : !m
  %k = nd.dim %x [1] : !m
  // expected-remark @below {{needs a temporary: a view repeats its elements}}
  %exp = nd.exp %bias : !v
  %rows = nd.broadcast %exp to [%n, %k] : !v
  // expected-remark @below {{needs another dispatch}}
  %result = nd.add %x, %rows : !m
  return %result : !m
}

// CHECK-LABEL: @cheap_through_two_views
// CHECK: nd.kernel
// CHECK-COUNT-2: nd.floor
func.func @cheap_through_two_views(%x: !v) -> !v {
  %floor = nd.floor %x : !v
  %head = nd.slice %floor[:-1] : !v
  %tail = nd.slice %floor[1:] : !v
  %result = nd.sub %tail, %head : !v
  return %result : !v
}

// CHECK-LABEL: @reshape_that_strides_cannot_express
// CHECK-COUNT-2: nd.kernel
func.func @reshape_that_strides_cannot_express(%x: !m, %y: !v) -> !v {
  %turned = nd.transpose %x [1, 0] : !m
  // expected-remark @below {{needs a temporary: strides are not known to express this reshape}}
  %flat = nd.reshape %turned to [-1] : !m
  // expected-remark @below {{needs another dispatch}}
  %result = nd.add %flat, %y : !v
  return %result : !v
}

// Equal constants are stored once, widened; splats are not stored.
// CHECK-LABEL: @constants
// CHECK: nd.constant dense<[1, -2, 3]> : tensor<3xi8>
// CHECK-NOT: nd.constant
// CHECK: nd.kernel
// CHECK: nd.immediate dense<5> : tensor<i32>
func.func @constants() -> tensor<3xi32> {
  %a = nd.constant dense<[1, -2, 3]> : tensor<3xi3>
  %b = nd.constant dense<[1, -2, 3]> : tensor<3xi3>
  %five = nd.constant dense<5> : tensor<3xi32>
  %wide_a = nd.cast %a : tensor<3xi3> to tensor<3xi32>
  %wide_b = nd.cast %b : tensor<3xi3> to tensor<3xi32>
  %sum = nd.add %wide_a, %wide_b : tensor<3xi32>
  %result = nd.mul %sum, %five : tensor<3xi32>
  return %result : tensor<3xi32>
}

// A static size reaches the body as an input, so another size gives the same body.
// CHECK-LABEL: @body_is_free_of_sizes
// CHECK: nd.kernel
// CHECK-NEXT: ^bb0
// CHECK-NOT: 77
// CHECK: nd.yield
func.func @body_is_free_of_sizes(%x: tensor<77xf32>, %fill: f32) -> tensor<80xf32> {
  %result = nd.pad %x with %fill low [1] high [2] : tensor<77xf32>
  return %result : tensor<80xf32>
}
