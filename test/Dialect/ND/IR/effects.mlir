// RUN: ndopt %s --cse | FileCheck %s

// CHECK-LABEL: func @snapshots
// CHECK-NOT: nd.alloc
// CHECK: %[[BEFORE:.*]] = nd.load
// CHECK-NEXT: nd.store
// CHECK-NEXT: %[[AFTER:.*]] = nd.load
// CHECK-NEXT: return %[[BEFORE]], %[[BEFORE]], %[[AFTER]]
func.func @snapshots(%x: !nd.view<4xi32>) -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) {
  %zeros = nd.constant dense<0> : tensor<4xi32>
  %unused = nd.alloc [4] : !nd.view<4xi32>
  %before = nd.load %x : !nd.view<4xi32>
  %again = nd.load %x : !nd.view<4xi32>
  nd.store %zeros, %x : !nd.view<4xi32>
  %after = nd.load %x : !nd.view<4xi32>
  return %before, %again, %after : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>
}
