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

// -----

// CHECK-LABEL: func @scan_of_a_transpose
//       CHECK:   scf.if
//       CHECK:     %[[RESULTS:.+]] = nd.alloc
// CHECK-COUNT-2:   nd.call_launcher
//       CHECK:     nd.dealloc %[[RESULTS]]
//  CHECK-NEXT:   } else {
//       CHECK:     nd.call_launcher
//   CHECK-NOT:     nd.call_launcher
//       CHECK:   return
func.func @scan_of_a_transpose(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %t = nd.transpose %x [1, 0] : tensor<?x?xf32>
  %sums = nd.scan add %t axis 1 : tensor<?x?xf32>
  return %sums : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: func @window_of_a_transpose
//   CHECK-NOT:   scf.if
// CHECK-COUNT-2: nd.call_launcher
//   CHECK-NOT:   nd.call_launcher
//       CHECK:   nd.scheduled short
//       CHECK:   nd.scheduled tile
func.func @window_of_a_transpose(%x: tensor<1000x1002xf32>) -> tensor<1000x1000xf32> {
  %t = nd.transpose %x [1, 0] : tensor<1000x1002xf32>
  %windows = nd.window %t axis 0 size 3 : tensor<1002x1000xf32>
  %sums = nd.reduce add %windows [2] : tensor<1000x1000x3xf32>
  return %sums : tensor<1000x1000xf32>
}

// -----

// Axes that are known to be in order leave nothing to choose at launch.
// CHECK-LABEL: func @axes_in_order
//   CHECK-NOT:   @stream
func.func @axes_in_order(%x: tensor<?x?x?xf32>) -> tensor<?x?xf32> {
  %sums = nd.scan add %x axis 1 : tensor<?x?x?xf32>
  %greatest = nd.reduce max %sums [2] : tensor<?x?x?xf32>
  return %greatest : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: func @few_results
//   CHECK-NOT:   @stream
func.func @few_results(%x: tensor<500x500xf32>) -> tensor<500x500xf32> {
  %t = nd.transpose %x [1, 0] : tensor<500x500xf32>
  %sums = nd.scan add %t axis 1 : tensor<500x500xf32>
  return %sums : tensor<500x500xf32>
}

// -----

// CHECK-LABEL: func @much_read_for_each_result
//   CHECK-NOT:   @stream
func.func @much_read_for_each_result(%x: tensor<1000x1000x32xf32>) -> tensor<1000x1000xf32> {
  %t = nd.transpose %x [1, 0, 2] : tensor<1000x1000x32xf32>
  %sums = nd.reduce add %t [2] : tensor<1000x1000x32xf32>
  return %sums : tensor<1000x1000xf32>
}

// -----

// CHECK-LABEL: func @same_fastest_axis
//   CHECK-NOT:   @stream
func.func @same_fastest_axis(%x: tensor<100x100x100xf32>) -> tensor<100x100x100xf32> {
  %t = nd.transpose %x [1, 0, 2] : tensor<100x100x100xf32>
  %sums = nd.scan add %t axis 1 : tensor<100x100x100xf32>
  return %sums : tensor<100x100x100xf32>
}
