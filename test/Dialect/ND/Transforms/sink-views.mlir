// RUN: ndopt %s --nd-sink-views | FileCheck %s
// RUN: ndopt %s --nd-inline-calls --nd-sink-views | ndopt --nd-to-kernels | FileCheck %s --check-prefix=LATER

// The views are on the memory, and the arithmetic runs over what they leave.
// CHECK-LABEL: @chain
// CHECK-NOT: nd.slice
// CHECK: nd.strided {{.*}} to !nd.view<?x?xi8
// CHECK: nd.group
// CHECK: nd.cast
// CHECK-NEXT: nd.mul {{.*}} fastmath
// LATER-LABEL: @chain
// LATER: nd.kernel
func.func @chain(%x: tensor<4x6xi8>) -> tensor<6x3xf32> {
  %c = nd.cast %x : tensor<4x6xi8> to tensor<4x6xf32>
  %m = nd.mul %c, %c fastmath : tensor<4x6xf32>
  %s = nd.slice %m[1:, ::-1] : tensor<4x6xf32>
  %t = nd.transpose %s [1, 0] : tensor<3x6xf32>
  return %t : tensor<6x3xf32>
}

// CHECK-LABEL: @rules_become_checks
// CHECK: nd.check
// CHECK: nd.group
// LATER-LABEL: @rules_become_checks
// LATER: nd.check
func.func @rules_become_checks(%x: tensor<4xf32>, %y: tensor<?xf32>) -> tensor<2xf32> {
  %sum = nd.add %x, %y : tensor<4xf32>, tensor<?xf32>
  %s = nd.slice %sum[::2] : tensor<4xf32>
  return %s : tensor<2xf32>
}

// CHECK-LABEL: @a_caller_stays
// CHECK-NEXT: call @chain
// CHECK-NEXT: nd.floor
// CHECK-NEXT: nd.slice
// LATER-LABEL: @a_caller_stays
func.func @a_caller_stays(%x: tensor<4x6xi8>) -> tensor<3x3xf32> {
  %y = call @chain(%x) : (tensor<4x6xi8>) -> tensor<6x3xf32>
  %f = nd.floor %y : tensor<6x3xf32>
  %s = nd.slice %f[::2, :] : tensor<6x3xf32>
  return %s : tensor<3x3xf32>
}
