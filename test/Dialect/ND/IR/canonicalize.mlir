// RUN: ndopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func @identities
// CHECK-NEXT: return %arg0, %arg1
func.func @identities(%d: tensor<?x?xf32>, %s: tensor<4x1xf32>, %zero: f32)
    -> (tensor<?x?xf32>, tensor<4x1xf32>) {
  %0 = nd.slice %d[:, ::1] : tensor<?x?xf32>
  %1 = nd.transpose %0 [0, 1] : tensor<?x?xf32>
  %2 = nd.expand_dims %1 [] : tensor<?x?xf32>
  %3 = nd.bitcast %2 : tensor<?x?xf32> to f32
  %4 = nd.view_cast %3 : tensor<?x?xf32> to tensor<?x?xf32>
  %5 = nd.concat %4 axis 0 : tensor<?x?xf32>
  %6 = nd.pad %5 with %zero low [0, 0] high [0, 0] : tensor<?x?xf32>
  %7 = nd.slice %s[-9:9, ::-1] : tensor<4x1xf32>
  %8 = nd.broadcast %7 to [4, 1] : tensor<4x1xf32>
  %9 = nd.reshape %8 to [-1, 1] : tensor<4x1xf32>
  return %6, %9 : tensor<?x?xf32>, tensor<4x1xf32>
}

// CHECK-LABEL: func @same_type_but_moved
// CHECK-NEXT: nd.slice %arg0[::-1]
// CHECK-NEXT: nd.transpose
func.func @same_type_but_moved(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = nd.slice %x[::-1] : tensor<4x4xf32>
  %1 = nd.transpose %0 [1, 0] : tensor<4x4xf32>
  return %1 : tensor<4x4xf32>
}

// CHECK-LABEL: func @slice_of_slice
// CHECK-NEXT: nd.slice %arg0[10::-4, 2, 5] : tensor<12x3x9xf32>
// CHECK-NEXT: return
func.func @slice_of_slice(%x: tensor<12x3x9xf32>) -> tensor<3xf32> {
  %0 = nd.slice %x[::2, 2, 1:-1] : tensor<12x3x9xf32>
  %1 = nd.slice %0[::-2, -3] : tensor<6x7xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: func @slices_of_dynamic_axes
// CHECK-NEXT: nd.slice %arg0[:, %arg1:] : tensor<?x?xf32>
// CHECK-NEXT: return
func.func @slices_of_dynamic_axes(%x: tensor<?x?xf32>, %n: index) -> tensor<?x?xf32> {
  %0 = nd.slice %x[::-1, %n:] : tensor<?x?xf32>
  %1 = nd.slice %0[::-1] : tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// CHECK-LABEL: func @longest_step
// CHECK-NEXT: nd.slice %arg0[::-9223372036854775806]
func.func @longest_step(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nd.slice %x[::-1] : tensor<?xf32>
  %1 = nd.slice %0[::9223372036854775807] : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: func @clamped_at_launch
// CHECK-COUNT-2: nd.slice
func.func @clamped_at_launch(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nd.slice %x[:5] : tensor<?xf32>
  %1 = nd.slice %0[-2:] : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: func @transpose_of_transpose
// CHECK-NEXT: nd.transpose %arg0 [2, 1, 0]
// CHECK-NEXT: return
func.func @transpose_of_transpose(%x: tensor<2x3x4xf32>) -> tensor<4x3x2xf32> {
  %0 = nd.transpose %x [1, 2, 0] : tensor<2x3x4xf32>
  %1 = nd.transpose %0 [1, 0, 2] : tensor<3x4x2xf32>
  return %1 : tensor<4x3x2xf32>
}

// CHECK-LABEL: func @types_stay
// CHECK-NEXT: nd.view_cast %arg0 : !nd.view<?x?xf32> to !nd.view<?x?xf32, strides = [?, 1]>
// CHECK-NEXT: return
func.func @types_stay(%x: !nd.view<?x?xf32>) -> !nd.view<?x?xf32, strides = [?, 1]> {
  %0 = nd.transpose %x [1, 0] : !nd.view<?x?xf32>
  %1 = nd.transpose %0 [1, 0] : !nd.view<?x?xf32, strides = [1, ?]>
  return %1 : !nd.view<?x?xf32, strides = [?, 1]>
}

// CHECK-LABEL: func @reshape_of_reshape
// CHECK-NEXT: nd.reshape %arg0 to [3, 8]
// CHECK-NEXT: return
func.func @reshape_of_reshape(%x: tensor<4x6xf32>) -> tensor<3x8xf32> {
  %0 = nd.reshape %x to [2, -1] : tensor<4x6xf32>
  %1 = nd.reshape %0 to [3, 8] : tensor<2x12xf32>
  return %1 : tensor<3x8xf32>
}

// CHECK-LABEL: func @reshape_that_may_fail
// CHECK-COUNT-2: nd.reshape
func.func @reshape_that_may_fail(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nd.reshape %x to [-1, 2] : tensor<?xf32>
  %1 = nd.reshape %0 to [-1] : tensor<?x2xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: func @dims
// CHECK-NEXT: %[[FOUR:.*]] = arith.constant 4 : index
// CHECK-NEXT: %[[ROWS:.*]] = nd.dim %arg0 [0]
// CHECK-NEXT: return %[[FOUR]], %[[ROWS]]
func.func @dims(%x: !nd.view<?x4xf32>) -> (index, index) {
  %values = nd.load %x : !nd.view<?x4xf32>
  %turned = nd.transpose %values [1, 0] : tensor<?x4xf32>
  %0 = nd.dim %turned [0] : tensor<4x?xf32>
  %1 = nd.dim %turned [1] : tensor<4x?xf32>
  return %0, %1 : index, index
}
