// RUN: ndopt %s --nd-expand-random | FileCheck %s --implicit-check-not=nd.random --implicit-check-not=nd.advance
// RUN: ndopt %s --nd-to-kernels | FileCheck %s --check-prefix=KERNELS
// RUN: not ndopt %s --nd-check-shapes 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: expects nd-expand-random to have run

// One kernel finds every 1024th state, and the words are never stored.
// CHECK-LABEL: func @fused
// CHECK: nd.gather
// KERNELS-LABEL: func @fused
// KERNELS: nd.kernel
// KERNELS-NOT: nd.combine
// KERNELS: nd.kernel
// KERNELS-NOT: nd.kernel
// KERNELS: nd.combine
func.func @fused(%state: tensor<4xui64>, %n: index) -> tensor<ui64> {
  %positions = nd.iota [%n] axis 0 : ui64
  %words = nd.random %state [%positions] of %n : tensor<4xui64>, tensor<?xui64>
  %total = nd.reduce add %words [0] : tensor<?xui64>
  return %total : tensor<ui64>
}

// CHECK-LABEL: func @one_step_needs_no_table
// CHECK-NOT: nd.gather
// CHECK: return
func.func @one_step_needs_no_table(%state: tensor<4xui64>) -> tensor<4xui64> {
  %one = nd.constant dense<1> : tensor<ui64>
  %next = nd.advance %state by %one : tensor<4xui64>, tensor<ui64>
  return %next : tensor<4xui64>
}
