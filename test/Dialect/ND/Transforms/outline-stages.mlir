// RUN: ndopt %s --nd-outline-stages=remarks --verify-diagnostics | ndopt --verify-roundtrip | FileCheck %s

// CHECK-LABEL: func @straight(
// CHECK-NEXT:    nd.abs
// CHECK-NEXT:    return
func.func @straight(%x: tensor<4xf32>) -> tensor<4xf32> {
  %size = nd.abs %x : tensor<4xf32>
  return %size : tensor<4xf32>
}

// A branch repeats a little arithmetic on one array, but not arithmetic on two.
// CHECK-LABEL: func @branch(
// CHECK:         %[[SUM:.*]] = nd.call_stage @branch_stage0(
// CHECK-NEXT:    %[[KEPT:.*]] = nd.buffer %[[SUM]]
// CHECK-NEXT:    scf.if
// CHECK-NEXT:      nd.call_stage @branch_stage1({{.*}}%[[KEPT]])
// CHECK:         nd.dealloc %[[KEPT]]
func.func @branch(%x: tensor<4xf32>, %y: tensor<4xf32>, %out: !nd.view<4xf32>, %taken: i1) {
  %size = nd.abs %x : tensor<4xf32>
  // expected-remark @below {{needs a temporary: it is used in or after a loop, a branch or a read-back}}
  %sum = nd.add %x, %y : tensor<4xf32>
  scf.if %taken {
    %product = nd.mul %size, %sum : tensor<4xf32>
    nd.store %product, %out : !nd.view<4xf32>
  }
  return
}

// A loop repeats only views.
// CHECK-LABEL: func @loop(
// CHECK:         %[[SIZE:.*]] = nd.call_stage @loop_stage0(
// CHECK-NEXT:    %[[KEPT:.*]] = nd.buffer %[[SIZE]]
// CHECK-NEXT:    scf.for
// CHECK-NEXT:      nd.call_stage @loop_stage1({{.*}}%[[KEPT]])
// CHECK-NEXT:    }
// CHECK-NEXT:    nd.dealloc %[[KEPT]]
func.func @loop(%x: tensor<4xf32>, %n: index) {
  // expected-remark @below {{needs a temporary}}
  %size = nd.abs %x : tensor<4xf32>
  %turned = nd.slice %x[::-1] : tensor<4xf32>
  scf.for %i = %n to %n step %n {
    %out = nd.alloc [4] : !nd.view<4xf32>
    %product = nd.mul %size, %turned : tensor<4xf32>
    nd.store %product, %out : !nd.view<4xf32>
  }
  return
}

// What a loop carries is memory, which is no temporary.
// CHECK-LABEL: func @carried(
// CHECK:         %[[LAST:.*]] = scf.for {{.*}} -> (!nd.view<4xf32>)
// CHECK:         %[[RESULT:.*]] = nd.result %[[LAST]]
// CHECK-NEXT:    return %[[RESULT]]
func.func @carried(%x: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %last = scf.for %i = %n to %n step %n iter_args(%y = %x) -> tensor<4xf32> {
    %next = nd.floor %y : tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  return %last : tensor<4xf32>
}

// CHECK-LABEL: func private @branch_stage1(
// CHECK-SAME:    {nd.distinct})
// CHECK-NOT:     nd.add
// CHECK:         nd.abs
// CHECK-NEXT:    nd.mul

// CHECK-LABEL: func private @loop_stage1(
// CHECK-NOT:     nd.abs
// CHECK:         nd.slice
// CHECK:         nd.mul

// CHECK-LABEL: func private @carried_stage1(
// CHECK-SAME:    {nd.distinct, nd.donated})
