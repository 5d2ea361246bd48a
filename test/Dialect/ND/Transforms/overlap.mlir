// RUN: ndopt %s --nd-to-kernels=remarks --split-input-file --verify-diagnostics \
// RUN:   | ndopt --split-input-file | FileCheck %s --implicit-check-not=nd.kernel \
// RUN:     --implicit-check-not=nd.alloc --implicit-check-not=scf.if

// CHECK-LABEL: @same_index
// CHECK: nd.kernel
// CHECK: nd.floor
// CHECK-NEXT: nd.abs
func.func @same_index(%a: !nd.view<?xf32>) {
  %0 = nd.load %a : !nd.view<?xf32>
  %1 = nd.floor %0 : tensor<?xf32>
  nd.store %1, %a : !nd.view<?xf32>
  %2 = nd.load %a : !nd.view<?xf32>
  %3 = nd.abs %2 : tensor<?xf32>
  nd.store %3, %a : !nd.view<?xf32>
  return
}

// -----

// CHECK-LABEL: @known_to_be_disjoint
// CHECK: nd.kernel
func.func @known_to_be_disjoint(%a: !nd.view<8xf32>) {
  %even = nd.slice %a[0::2] : !nd.view<8xf32>
  %odd = nd.slice %a[1::2] : !nd.view<8xf32>
  nd.copy %odd, %even : !nd.view<4xf32, strides = [2]>, !nd.view<4xf32, strides = [2]>
  return
}

// -----

// CHECK-LABEL: @known_to_overlap
// CHECK: %[[TEMPORARY:.*]] = nd.alloc
// CHECK-COUNT-2: nd.kernel
// CHECK: nd.dealloc %[[TEMPORARY]]
func.func @known_to_overlap(%a: !nd.view<4x4xf32>) {
  %x = nd.load %a : !nd.view<4x4xf32>
  %turned = nd.transpose %x [1, 0] : tensor<4x4xf32>
  // expected-remark @below {{needs a temporary: the destination overlaps another operand}}
  nd.store %turned, %a : !nd.view<4x4xf32>
  return
}

// -----

// CHECK-LABEL: @decided_at_launch
// CHECK: nd.overlap
// CHECK: scf.if
// CHECK: nd.alloc
// CHECK-COUNT-2: nd.kernel
// CHECK: nd.dealloc
// CHECK-NEXT: } else {
// CHECK-NEXT: nd.kernel
func.func @decided_at_launch(%x: tensor<?xf32>, %out: !nd.view<?xf32>) {
  // expected-remark @below {{may need a temporary}}
  nd.store %x, %out : !nd.view<?xf32>
  return
}

// -----

// The reader runs first, so it needs no snapshot.
// CHECK-LABEL: @reader_moves_up
// CHECK: nd.alloc
// CHECK: nd.kernel {{.*}} reduced 1
// CHECK: nd.kernel
func.func @reader_moves_up(%a: !nd.view<8xf32>) -> tensor<f32> {
  %old = nd.load %a : !nd.view<8xf32>
  %ones = nd.constant dense<1.0> : tensor<2xf32>
  %head = nd.slice %a[:2] : !nd.view<8xf32>
  // expected-remark @below {{needs another dispatch}}
  nd.store %ones, %head : !nd.view<2xf32>
  %sum = nd.reduce add %old [0] : tensor<8xf32>
  return %sum : tensor<f32>
}

// -----

// CHECK-LABEL: @needs_old_and_new
// CHECK: %[[SNAPSHOT:.*]] = nd.alloc
// CHECK-COUNT-2: nd.kernel
// CHECK: nd.alloc
// CHECK: nd.kernel
// CHECK: nd.dealloc %[[SNAPSHOT]]
func.func @needs_old_and_new(%a: !nd.view<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{needs a temporary: its memory is overwritten before its last use}}
  %old = nd.load %a : !nd.view<8xf32>
  %ones = nd.constant dense<1.0> : tensor<2xf32>
  %head = nd.slice %a[:2] : !nd.view<8xf32>
  nd.store %ones, %head : !nd.view<2xf32>
  %new = nd.load %a : !nd.view<8xf32>
  // expected-remark @below {{needs another dispatch}}
  %change = nd.sub %new, %old : tensor<8xf32>
  return %change : tensor<8xf32>
}

// -----

// CHECK-LABEL: @may_overlap_itself
// CHECK: nd.overlaps_itself
// CHECK: nd.check %{{.*}}, "nd.store: cannot write a view that overlaps itself"
// CHECK: nd.kernel
func.func @may_overlap_itself(%a: !nd.view<4xf32, strides = [?]>) {
  %ones = nd.constant dense<1.0> : tensor<4xf32>
  nd.store %ones, %a : !nd.view<4xf32, strides = [?]>
  return
}

// -----

// CHECK-LABEL: @atomic_may_overlap_itself
// CHECK-NOT: nd.check
// CHECK: nd.kernel {{.*}} atomic add
func.func @atomic_may_overlap_itself(%a: !nd.view<4xi32, strides = [0], access = atomic>) {
  %ones = nd.constant dense<1> : tensor<4xi32>
  nd.atomic add %ones, %a : !nd.view<4xi32, strides = [0], access = atomic>
  return
}

// -----

!any = !nd.view<?xf32, strides = [?]>
func.func @overlaps_itself(%a: !nd.view<4xf32, strides = [0]>, %x: tensor<?xf32>) {
  %hidden = nd.view_cast %a : !nd.view<4xf32, strides = [0]> to !any
  // expected-error @below {{cannot write a view that overlaps itself}}
  nd.store %x, %hidden : !any
  return
}
