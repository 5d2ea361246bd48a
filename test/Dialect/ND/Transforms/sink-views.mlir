// RUN: ndopt %s --nd-sink-views | FileCheck %s

// CHECK-LABEL: @chain
// CHECK-NEXT: %[[S:.*]] = nd.slice %arg0[1:, ::-1] : tensor<4x6xi8>
// CHECK-NEXT: %[[T:.*]] = nd.transpose %[[S]] [1, 0]
// CHECK-NEXT: %[[C:.*]] = nd.cast %[[T]] : tensor<6x3xi8> to tensor<6x3xf32>
// CHECK-NEXT: %[[M:.*]] = nd.mul %[[C]], %[[C]] fastmath
// CHECK-NEXT: return %[[M]]
func.func @chain(%x: tensor<4x6xi8>) -> tensor<6x3xf32> {
  %c = nd.cast %x : tensor<4x6xi8> to tensor<4x6xf32>
  %m = nd.mul %c, %c fastmath : tensor<4x6xf32>
  %s = nd.slice %m[1:, ::-1] : tensor<4x6xf32>
  %t = nd.transpose %s [1, 0] : tensor<3x6xf32>
  return %t : tensor<6x3xf32>
}

// CHECK-LABEL: @static_meets_dynamic
// CHECK-NEXT: %[[A:.*]] = nd.slice %arg0[::2]
// CHECK-NEXT: %[[C:.*]] = nd.view_cast %arg1 : tensor<?xf32> to tensor<4xf32>
// CHECK-NEXT: %[[B:.*]] = nd.slice %[[C]][::2]
// CHECK-NEXT: nd.add %[[A]], %[[B]] : tensor<2xf32>
func.func @static_meets_dynamic(%x: tensor<4xf32>, %y: tensor<?xf32>) -> tensor<2xf32> {
  %sum = nd.add %x, %y : tensor<4xf32>, tensor<?xf32>
  %s = nd.slice %sum[::2] : tensor<4xf32>
  return %s : tensor<2xf32>
}

// CHECK-LABEL: @shared_results_and_bitcasts_stay
// CHECK-NEXT: nd.floor %arg0
// CHECK-NEXT: nd.slice
// CHECK-NEXT: nd.ceil %arg0
// CHECK-NEXT: nd.bitcast
func.func @shared_results_and_bitcasts_stay(%x: tensor<4xf32>)
    -> (tensor<4xf32>, tensor<2xf32>, tensor<4xi32>) {
  %f = nd.floor %x : tensor<4xf32>
  %s = nd.slice %f[::2] : tensor<4xf32>
  %c = nd.ceil %x : tensor<4xf32>
  %b = nd.bitcast %c : tensor<4xf32> to i32
  return %f, %s, %b : tensor<4xf32>, tensor<2xf32>, tensor<4xi32>
}

// CHECK-LABEL: @unreachable_cycle
func.func @unreachable_cycle() {
  return
^unreachable:
  %f = nd.floor %s : tensor<4xf32>
  %s = nd.slice %f[::-1] : tensor<4xf32>
  return
}
