// Each way that groups merge, or move.
// RUN: ndopt %s --nd-check-shapes --nd-form-groups --mlir-print-debuginfo -o %t
// RUN: ndopt %t --nd-merge-groups | ndopt --verify-roundtrip | FileCheck %s --implicit-check-not=nd.group
// RUN: ndopt %t --cse --nd-merge-groups --nd-merge-groups | FileCheck %s --implicit-check-not=nd.group

!v = tensor<?xf32>
!m = tensor<?x?xf32>

// CHECK-LABEL: @results_of_one_shape
// CHECK: %[[BOTH:.*]]:2 = nd.group
// CHECK: nd.store %[[BOTH]]#0
// CHECK-NEXT: nd.store %[[BOTH]]#1
func.func @results_of_one_shape(%x: !v) -> (!v, !v) {
  %floor = nd.floor %x : !v
  %ceil = nd.ceil %x : !v
  return %floor, %ceil : !v, !v
}

// CHECK-LABEL: @axes_are_matched_by_strides
// CHECK: nd.group
func.func @axes_are_matched_by_strides(%x: !m) -> (!m, !m) {
  %floor = nd.floor %x : !m
  %turned = nd.transpose %x [1, 0] : !m
  return %floor, %turned : !m, !m
}

// CHECK-LABEL: @sibling_reductions
// CHECK: nd.group {{.*}} reduced 1
// CHECK: nd.combine add
// CHECK: nd.combine mul
func.func @sibling_reductions(%x: !m) -> (!v, !v) {
  %sums = nd.reduce add %x [1] : !m
  %products = nd.reduce mul %x [1] : !m
  return %sums, %products : !v, !v
}

// CHECK-LABEL: @an_epilogue_drops_the_temporary
// CHECK-NOT: its users cannot share
// CHECK: nd.group {{.*}} reduced 1 {{.*}} -> tensor<?xf32> {
// CHECK: %[[SUM:.*]] = nd.combine add
// CHECK-NEXT: nd.sqrt %[[SUM]]
func.func @an_epilogue_drops_the_temporary(%x: !m) -> !v {
  %sums = nd.reduce add %x [1] : !m
  %result = nd.sqrt %sums : !v
  return %result : !v
}

// CHECK-LABEL: @reduce_then_broadcast
// CHECK: nd.group {{.*}} reduced 1 {{.*}} -> tensor<?x?xf32> {
// CHECK: %[[SUM:.*]] = nd.combine add
// CHECK-NEXT: nd.div %{{.*}}, %[[SUM]]
func.func @reduce_then_broadcast(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %sums = nd.reduce add %x [0] : tensor<4x8xf32>
  %spread = nd.broadcast %sums to [4, 8] : tensor<8xf32>
  %result = nd.div %x, %spread : tensor<4x8xf32>
  return %result : tensor<4x8xf32>
}

// CHECK-LABEL: @a_scan_takes_its_consumer
// CHECK: nd.group {{.*}} reduced 1
// CHECK: %[[RUNNING:.*]] = nd.prefix add
// CHECK-NEXT: nd.floor %[[RUNNING]]
func.func @a_scan_takes_its_consumer(%x: !m) -> !m {
  %running = nd.scan add %x axis 0 : !m
  %result = nd.floor %running : !m
  return %result : !m
}

// CHECK-LABEL: @a_store_is_forwarded_and_then_overwritten
// CHECK: nd.load
// CHECK-NOT: nd.load
// CHECK: nd.group
// CHECK: nd.floor
// CHECK-NEXT: nd.abs
// CHECK: nd.store
// CHECK-NEXT: return
func.func @a_store_is_forwarded_and_then_overwritten(%a: !nd.view<?xf32>) {
  %0 = nd.load %a : !nd.view<?xf32>
  %1 = nd.floor %0 : !v
  nd.store %1, %a : !nd.view<?xf32>
  %2 = nd.load %a : !nd.view<?xf32>
  %3 = nd.abs %2 : !v
  nd.store %3, %a : !nd.view<?xf32>
  return
}

// CHECK-LABEL: @past_an_independent_group
// CHECK: nd.group
// CHECK: nd.floor
// CHECK: nd.ceil
// CHECK: nd.group
// CHECK: nd.abs
func.func @past_an_independent_group(%x: !v, %y: !m) -> (!v, !m, !v) {
  %floor = nd.floor %x : !v
  %abs = nd.abs %y : !m
  %ceil = nd.ceil %x : !v
  return %floor, %abs, %ceil : !v, !m, !v
}

// CHECK-LABEL: @a_reader_moves_before_the_store
// CHECK: nd.group {{.*}} reduced 1
// CHECK: nd.group
// CHECK: nd.immediate
func.func @a_reader_moves_before_the_store(%a: !nd.view<8xf32>) -> tensor<f32> {
  %old = nd.load %a : !nd.view<8xf32>
  %ones = nd.constant dense<1.0> : tensor<2xf32>
  %head = nd.slice %a[:2] : !nd.view<8xf32>
  nd.store %ones, %head : !nd.view<2xf32>
  %sum = nd.reduce add %old [0] : tensor<8xf32>
  return %sum : tensor<f32>
}

// CHECK-LABEL: @a_store_that_nothing_loads
// CHECK-NEXT: return
func.func @a_store_that_nothing_loads(%x: tensor<8xf32>) {
  %memory = nd.alloc [8] : !nd.view<8xf32>
  nd.store %x, %memory : !nd.view<8xf32>
  return
}
