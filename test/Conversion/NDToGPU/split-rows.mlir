// RUN: ndopt %s --split-input-file --nd-to-plan | FileCheck %s

// CHECK-LABEL: func @chosen_at_launch
//       CHECK:   scf.if
//       CHECK:     %[[TOTALS:.+]] = nd.alloc
// CHECK-COUNT-2:   nd.call_launcher
//       CHECK:     nd.dealloc %[[TOTALS]]
//  CHECK-NEXT:   } else {
//       CHECK:     nd.call_launcher
//   CHECK-NOT:     nd.call_launcher
//       CHECK:   return
func.func @chosen_at_launch(%x: tensor<?x7xf32>) -> tensor<?x7xf32> {
  %n = nd.dim %x [0] : tensor<?x7xf32>
  %sum = nd.reduce add %x [0] : tensor<?x7xf32>
  %sums = nd.broadcast %sum to [%n, 7] : tensor<7xf32>
  %shares = nd.div %x, %sums : tensor<?x7xf32>
  return %shares : tensor<?x7xf32>
}

// -----

// CHECK-LABEL: func @along_rows
//   CHECK-NOT:   @stream
func.func @along_rows(%x: tensor<?xf32>) -> tensor<?xf32> {
  %n = nd.dim %x [0] : tensor<?xf32>
  %sum = nd.reduce add %x [0] : tensor<?xf32>
  %sums = nd.broadcast %sum to [%n] : tensor<f32>
  %shares = nd.div %x, %sums : tensor<?xf32>
  return %shares : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @known_to_be_long
//   CHECK-NOT:   scf.if
// CHECK-COUNT-2: nd.call_launcher
//   CHECK-NOT:   nd.call_launcher
//       CHECK:   nd.scheduled reduce {by_columns = true}
//       CHECK:   nd.scheduled stream
func.func @known_to_be_long(%x: tensor<100000x7xf16>) -> tensor<100000x7xf16> {
  %sum = nd.reduce add %x [0] : tensor<100000x7xf16>
  %sums = nd.broadcast %sum to [100000, 7] : tensor<7xf16>
  %shares = nd.div %x, %sums : tensor<100000x7xf16>
  return %shares : tensor<100000x7xf16>
}

// -----

// Up to four channels fill their vectors, so they need no second kernel.
// CHECK-LABEL: func @few_channels
//   CHECK-NOT:   @stream
//       CHECK:   nd.scheduled reduce {by_columns = false, folded}
//   CHECK-NOT:   @stream
func.func @few_channels(%x: tensor<100000x3xf16>) -> tensor<100000x3xf16> {
  %sum = nd.reduce add %x [0] : tensor<100000x3xf16>
  %sums = nd.broadcast %sum to [100000, 3] : tensor<3xf16>
  %shares = nd.div %x, %sums : tensor<100000x3xf16>
  return %shares : tensor<100000x3xf16>
}
