// RUN: ndopt %s --split-input-file --nd-to-kernels --nd-schedule | FileCheck %s --implicit-check-not=nd.kernel

// Sizes choose at launch; small products are plain reductions.
// CHECK-LABEL: func @product
//       CHECK: nd.scheduled contraction {ignores_columns = array<i1: true, false, false>, ignores_rows = array<i1: false, true, false>
//   CHECK-NOT: matrix_units = true
//       CHECK: nd.scheduled reduce
func.func @product(%a: tensor<?x1x64xf32>, %b: tensor<1x?x64xf32>) -> tensor<?x?xf32> {
  return
}
