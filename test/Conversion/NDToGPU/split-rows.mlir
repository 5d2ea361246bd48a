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
func.func @chosen_at_launch(%x: tensor<?xf32>) -> tensor<?xf32> {
  %n = nd.dim %x [0] : tensor<?xf32>
  %sum = nd.reduce add %x [0] : tensor<?xf32>
  %sums = nd.broadcast %sum to [%n] : tensor<f32>
  %shares = nd.div %x, %sums : tensor<?xf32>
  return %shares : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @known_to_be_short
//   CHECK-NOT:   @stream
func.func @known_to_be_short(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %sum = nd.reduce add %x [0] : tensor<4096xf32>
  %sums = nd.broadcast %sum to [4096] : tensor<f32>
  %shares = nd.div %x, %sums : tensor<4096xf32>
  return %shares : tensor<4096xf32>
}

// -----

// CHECK-LABEL: func @known_to_be_long
//   CHECK-NOT:   scf.if
// CHECK-COUNT-2: nd.call_launcher
//   CHECK-NOT:   nd.call_launcher
//       CHECK:   nd.dispatch @stream
func.func @known_to_be_long(%x: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %sum = nd.reduce add %x [0] : tensor<1000000xf32>
  %sums = nd.broadcast %sum to [1000000] : tensor<f32>
  %shares = nd.div %x, %sums : tensor<1000000xf32>
  return %shares : tensor<1000000xf32>
}
