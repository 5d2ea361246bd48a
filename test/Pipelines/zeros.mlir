// RUN: ndopt %s --split-input-file --nd-to-gpu | FileCheck %s

// A driver may drop the +0 that a sum starts from, so it is added again at the end.
// CHECK-LABEL: gpu.module @reduce_
//       CHECK:   func.func private @add_zero_float32(
//       CHECK:     %[[BITS:.+]] = arith.constant 0 : i32
//       CHECK:     %[[ZERO:.+]] = nd.from_words %[[BITS]]
//       CHECK:     nd.add %{{.+}}, %[[ZERO]]
func.func @sum(%x: tensor<?xf32>) -> tensor<f32> {
  %y = nd.reduce add %x [0] : tensor<?xf32>
  return %y : tensor<f32>
}

// -----

// Constant terms would let a driver work out the whole reduction.
// CHECK-LABEL: gpu.module @reduce_
//       CHECK:   %[[TERM:.+]] = nd.immediate
//       CHECK:   %[[WORD:.+]] = nd.to_words %[[TERM]]
//       CHECK:   arith.xori %[[WORD]]
func.func @constant_terms() -> tensor<f32> {
  %x = nd.constant dense<-0.0> : tensor<3xf32>
  %y = nd.reduce mul %x [0] : tensor<3xf32>
  return %y : tensor<f32>
}
