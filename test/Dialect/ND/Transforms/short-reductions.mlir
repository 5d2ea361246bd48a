// A reduction of a few terms is unrolled into the reduction that uses it.
// RUN: ndopt %s --nd-check-shapes --nd-form-groups | FileCheck %s --implicit-check-not=nd.combine

!v = tensor<?xf32>
!m = tensor<?x?xf32>

// CHECK-LABEL: @three_terms
// CHECK-COUNT-2: nd.maximum
// CHECK-NEXT: nd.combine add
func.func @three_terms(%x: tensor<?x3xf32>) -> tensor<f32> {
  %first = nd.reduce max %x [1] : tensor<?x3xf32>
  %second = nd.reduce add %first [0] : !v
  return %second : tensor<f32>
}

// CHECK-LABEL: @halves_are_added_in_f32
// CHECK-COUNT-2: nd.add {{.*}} : f32
// CHECK: nd.combine max {{.*}} : f16
func.func @halves_are_added_in_f32(%x: tensor<?x2xf16>) -> tensor<f16> {
  %first = nd.reduce add %x [1] : tensor<?x2xf16>
  %second = nd.reduce max %first [0] : tensor<?xf16>
  return %second : tensor<f16>
}

// CHECK-LABEL: @too_many_terms
// CHECK: nd.combine max
// CHECK: nd.combine add
func.func @too_many_terms(%x: tensor<?x7xf32>) -> tensor<f32> {
  %first = nd.reduce max %x [1] : tensor<?x7xf32>
  %second = nd.reduce add %first [0] : !v
  return %second : tensor<f32>
}

// CHECK-LABEL: @unknown_terms
// CHECK: nd.combine max
// CHECK: nd.combine add
func.func @unknown_terms(%x: !m) -> tensor<f32> {
  %first = nd.reduce max %x [1] : !m
  %second = nd.reduce add %first [0] : !v
  return %second : tensor<f32>
}

// CHECK-LABEL: @also_returned
// CHECK: nd.combine max
// CHECK: nd.combine add
func.func @also_returned(%x: tensor<?x3xf32>) -> (!v, tensor<f32>) {
  %first = nd.reduce max %x [1] : tensor<?x3xf32>
  %second = nd.reduce add %first [0] : !v
  return %first, %second : !v, tensor<f32>
}

// CHECK-LABEL: @pool_too_large_for_a_thread
// CHECK: nd.combine max
// CHECK: nd.combine add
func.func @pool_too_large_for_a_thread(%x: tensor<?x9x2xf32>) -> !v {
  %first = nd.reduce max %x [2] : tensor<?x9x2xf32>
  %second = nd.reduce add %first [1] : tensor<?x9xf32>
  return %second : !v
}

// CHECK-LABEL: @costly_operand_of_a_window
// CHECK: nd.tanh
// CHECK-NEXT: nd.combine max
// CHECK: nd.combine add
func.func @costly_operand_of_a_window(%x: !v) -> tensor<f32> {
  %tanh = nd.tanh %x : !v
  %windows = nd.window %tanh axis 0 size 5 : !v
  %first = nd.reduce max %windows [1] : tensor<?x5xf32>
  %second = nd.reduce add %first [0] : !v
  return %second : tensor<f32>
}

// CHECK-LABEL: @too_many_reads_of_a_join
// CHECK: nd.combine max
// CHECK: nd.combine add
func.func @too_many_reads_of_a_join(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>) -> tensor<f32> {
  %both = nd.concat %x, %y axis 0 : tensor<?x4xf32>, tensor<?x4xf32>
  %first = nd.reduce max %both [1] : tensor<?x4xf32>
  %second = nd.reduce add %first [0] : !v
  return %second : tensor<f32>
}
