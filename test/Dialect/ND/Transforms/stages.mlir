// RUN: ndopt %s --split-input-file --nd-inline-calls --nd-outline-stages | FileCheck %s --check-prefix=STAGES
// RUN: ndopt %s --split-input-file --nd-to-kernels | FileCheck %s
// RUN: ndopt %s --split-input-file --nd-inline-calls --nd-outline-stages | ndopt --split-input-file --nd-to-kernels | FileCheck %s

// What is cheap is computed again after a read-back, and the rest is kept.

// STAGES-LABEL: func @across(
// STAGES:         %[[FIRST:.*]]:2 = nd.call_stage @across_stage0(%arg0)
// STAGES:         %[[KEPT:.*]] = nd.buffer %[[FIRST]]#0
// STAGES:         %[[N:.*]] = nd.read_back
// STAGES:         nd.call_stage @across_stage1({{.*}}%[[KEPT]])
// STAGES-NEXT:    nd.buffer
// STAGES:         nd.dealloc %[[KEPT]]
// STAGES:       func private @across_stage1({{.*}} {nd.distinct, nd.donated})
// STAGES:         nd.assume_equal
// STAGES:         nd.abs
// STAGES-NOT:     nd.scan
// CHECK-LABEL:  func @across(
// CHECK:          nd.read_back
// CHECK:          nd.kernel
// CHECK-NOT:      nd.kernel
func.func @across(%x: tensor<?xi64>) -> tensor<?xi64> {
  %cheap = nd.abs %x : tensor<?xi64>
  %dear = nd.scan add %cheap axis 0 : tensor<?xi64>
  %total = nd.reduce add %cheap [0] : tensor<?xi64>
  %n = nd.read_back %total : tensor<i64>
  %sum = nd.add %cheap, %dear : tensor<?xi64>
  %first = nd.slice %sum[:%n] : tensor<?xi64>
  return %first : tensor<?xi64>
}

// -----

// A loop does not repeat arithmetic from before it, and overwrites what it carries.

// CHECK-LABEL: func @in_place(
// CHECK:         nd.abs
// CHECK:         scf.for {{.*}} iter_args(%[[Y:.*]] = %{{.*}})
// CHECK-NOT:       nd.alloc
// CHECK:           %[[NEXT:.*]] = nd.strided %[[Y]] {{.*}} to !nd.view<?xf32>
// CHECK-NOT:       nd.abs
// CHECK-NOT:       nd.dealloc
// CHECK:           scf.yield %[[NEXT]]
// CHECK-NOT:     nd.kernel
func.func @in_place(%x: tensor<?xf32>, %n: index, %one: index) -> tensor<?xf32> {
  %size = nd.abs %x : tensor<?xf32>
  %r = scf.for %i = %one to %n step %one iter_args(%y = %x) -> tensor<?xf32> {
    %sum = nd.add %y, %size : tensor<?xf32>
    scf.yield %sum : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// -----

// A turn that reads other elements than it writes fills new memory, and copies nothing.

// CHECK-LABEL: func @reversed(
// CHECK:         scf.for {{.*}} iter_args(%[[Y:.*]] = %{{.*}})
// CHECK:           %[[NEXT:.*]] = nd.alloc
// CHECK:           nd.kernel
// CHECK-NOT:       nd.kernel
// CHECK:           nd.dealloc %[[Y]]
// CHECK-NEXT:      scf.yield %[[NEXT]]
func.func @reversed(%x: tensor<8xf32>, %n: index, %one: index) -> tensor<8xf32> {
  %r = scf.for %i = %one to %n step %one iter_args(%y = %x) -> tensor<8xf32> {
    %turned = nd.slice %y[::-1] : tensor<8xf32>
    scf.yield %turned : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// -----

// Storing a carried tensor to a new allocation, to change a part, copies nothing.

// CHECK-LABEL: func @one_row(
// CHECK:         scf.for {{.*}} iter_args(%[[Y:.*]] = %{{.*}})
// CHECK-NOT:       nd.alloc
// CHECK:           nd.kernel
// CHECK-NOT:       nd.kernel
// CHECK:           scf.yield %[[Y]]
func.func @one_row(%x: tensor<8x4xf32>, %row: tensor<4xf32>, %n: index, %one: index) -> tensor<8x4xf32> {
  %r = scf.for %i = %one to %n step %one iter_args(%y = %x) -> tensor<8x4xf32> {
    %memory = nd.alloc [8, 4] : !nd.view<8x4xf32>
    nd.store %y, %memory : !nd.view<8x4xf32>
    %part = nd.slice %memory[%i] : !nd.view<8x4xf32>
    nd.store %row, %part : !nd.view<4xf32>
    %next = nd.load %memory : !nd.view<8x4xf32>
    scf.yield %next : tensor<8x4xf32>
  }
  return %r : tensor<8x4xf32>
}

// -----

// A load is repeated in a loop only if the loop cannot write its memory.

// STAGES-LABEL: func @snapshot(
// STAGES:         nd.call_stage @snapshot_stage0(%arg0) {{.*}} -> tensor<4xf32>
// STAGES-LABEL: func @no_snapshot(
// STAGES:         scf.for
// STAGES-NEXT:      nd.call_stage @no_snapshot_stage1(%arg0, %{{.*}})
func.func @snapshot(%x: !nd.view<4xf32>, %y: !nd.view<4xf32>, %n: index) {
  %old = nd.load %x : !nd.view<4xf32>
  scf.for %i = %n to %n step %n {
    nd.store %old, %y : !nd.view<4xf32>
  }
  return
}

func.func @no_snapshot(%x: !nd.view<4xf32>, %n: index) {
  %y = nd.alloc [4] : !nd.view<4xf32>
  %old = nd.load %x : !nd.view<4xf32>
  scf.for %i = %n to %n step %n {
    nd.store %old, %y : !nd.view<4xf32>
  }
  return
}

// -----

// A check that does not depend on a read-back precedes it. Calls in branches are inlined.

// CHECK-LABEL: func @checks(
// CHECK:         nd.check {{.*}}nd.add
// CHECK:         nd.read_back
// CHECK:         scf.if
// CHECK:           nd.check {{.*}}nd.mul
// CHECK-NOT:     func.func
func.func @checks(%x: tensor<?xf32>, %y: tensor<?xf32>, %flag: !nd.view<i1>, %zero: index)
    -> (tensor<?xf32>, tensor<?xf32>) {
  %n = nd.read_back %flag : !nd.view<i1>
  %sum = nd.add %x, %y : tensor<?xf32>
  %taken = arith.cmpi ne, %n, %zero : index
  %r = scf.if %taken -> tensor<?xf32> {
    %product = func.call @multiply(%x, %y) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %product : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  return %sum, %r : tensor<?xf32>, tensor<?xf32>
}

func.func private @multiply(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %product = nd.mul %x, %y : tensor<?xf32>
  return %product : tensor<?xf32>
}
