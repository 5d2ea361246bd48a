// RUN: ndopt %s --split-input-file --nd-to-kernels --nd-schedule | FileCheck %s --implicit-check-not=nd.kernel
// RUN: ndopt %s --split-input-file --nd-to-kernels --nd-schedule=target=desktop+matrixFloat16:16x16x16/32 \
// RUN:   | FileCheck %s --check-prefix=UNITS

// Sizes choose at launch: small products are plain reductions.
// CHECK-LABEL: func @halves
//       CHECK:   nd.scheduled contraction {{.*}} narrow}
//       CHECK:   nd.scheduled contraction {ignores_columns = array<i1: true, false, false>, ignores_rows = array<i1: false, true, false>, matrix_units = false}
//       CHECK:   nd.scheduled reduce
// UNITS-LABEL: func @halves
//       UNITS:   nd.scheduled contraction {{.*}} matrix_units = true}
//       UNITS:   nd.scheduled contraction {{.*}} matrix_units = false}
func.func @halves(%a: tensor<512x1x64xf16>, %b: tensor<1x?x64xf16>) -> tensor<512x?xf32> {
  %n = nd.dim %b [1] : tensor<1x?x64xf16>
  %wide_a = nd.cast %a : tensor<512x1x64xf16> to tensor<512x1x64xf32>
  %wide_b = nd.cast %b : tensor<1x?x64xf16> to tensor<1x?x64xf32>
  %rows = nd.broadcast %wide_a to [512, %n, 64] : tensor<512x1x64xf32>
  %columns = nd.broadcast %wide_b to [512, %n, 64] : tensor<1x?x64xf32>
  %terms = nd.mul %rows, %columns : tensor<512x?x64xf32>
  %c = nd.reduce add %terms [2] : tensor<512x?x64xf32>
  return %c : tensor<512x?xf32>
}

// -----

// Neither operand ignores an axis of the result.
// CHECK-LABEL: func @row_by_row
//   CHECK-NOT:   nd.scheduled contraction
func.func @row_by_row(%a: tensor<512x512x64xf32>, %b: tensor<512x512x64xf32>) -> tensor<512x512xf32> {
  %terms = nd.mul %a, %b : tensor<512x512x64xf32>
  %c = nd.reduce add %terms [2] : tensor<512x512x64xf32>
  return %c : tensor<512x512xf32>
}

// -----

// The launch chooses, and only the separate kernels allocate the scores.
// CHECK-LABEL: func @best_match
//       CHECK:   scf.if
//   CHECK-NOT:     nd.alloc
//       CHECK:     nd.call_launcher
//  CHECK-NEXT:   else
//  CHECK-NEXT:     %[[SCORES:.+]] = nd.alloc
// CHECK-COUNT-2:   nd.call_launcher
//  CHECK-NEXT:     nd.dealloc %[[SCORES]]
//       CHECK:   nd.scheduled chain {matrix_width = 0 : i64, {{.*}} kept 1 reduced 3
//       CHECK:     nd.combine add %{{.+}} {axis = 1 : i64}
//       CHECK:     nd.combine max %{{.+}} {axis = 0 : i64}
// UNITS-LABEL: func @best_match
//   UNITS-NOT:   matrix_units = true
func.func @best_match(%a: tensor<4096x1x64xf32>, %b: tensor<1x?x64xf32>) -> tensor<4096xf32> {
  %n = nd.dim %b [1] : tensor<1x?x64xf32>
  %rows = nd.broadcast %a to [4096, %n, 64] : tensor<4096x1x64xf32>
  %columns = nd.broadcast %b to [4096, %n, 64] : tensor<1x?x64xf32>
  %terms = nd.mul %rows, %columns : tensor<4096x?x64xf32>
  %scores = nd.reduce add %terms [2] : tensor<4096x?x64xf32>
  %best = nd.reduce max %scores [1] : tensor<4096x?xf32>
  return %best : tensor<4096xf32>
}

// -----

// CHECK-LABEL: func @too_many_terms
//   CHECK-NOT:   nd.scheduled chain
func.func @too_many_terms(%a: tensor<4096x1x129xf32>, %b: tensor<1x256x129xf32>) -> tensor<4096xf32> {
  %rows = nd.broadcast %a to [4096, 256, 129] : tensor<4096x1x129xf32>
  %columns = nd.broadcast %b to [4096, 256, 129] : tensor<1x256x129xf32>
  %terms = nd.mul %rows, %columns : tensor<4096x256x129xf32>
  %scores = nd.reduce add %terms [2] : tensor<4096x256x129xf32>
  %best = nd.reduce max %scores [1] : tensor<4096x256xf32>
  return %best : tensor<4096xf32>
}

// -----

// CHECK-LABEL: func @scores_are_returned
//   CHECK-NOT:   nd.scheduled chain
func.func @scores_are_returned(%a: tensor<4096x1x64xf32>, %b: tensor<1x256x64xf32>)
    -> (tensor<4096xf32>, tensor<4096x256xf32>) {
  %rows = nd.broadcast %a to [4096, 256, 64] : tensor<4096x1x64xf32>
  %columns = nd.broadcast %b to [4096, 256, 64] : tensor<1x256x64xf32>
  %terms = nd.mul %rows, %columns : tensor<4096x256x64xf32>
  %scores = nd.reduce add %terms [2] : tensor<4096x256x64xf32>
  %best = nd.reduce max %scores [1] : tensor<4096x256xf32>
  return %best, %scores : tensor<4096xf32>, tensor<4096x256xf32>
}
