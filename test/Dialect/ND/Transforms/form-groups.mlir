// Where each tensor is computed: in its users' groups, or in one of its own.
// RUN: ndopt %s --nd-check-shapes --nd-form-groups | ndopt --verify-roundtrip \
// RUN:   | FileCheck %s --implicit-check-not=nd.group --implicit-check-not=nd.temporary

!v = tensor<?xf32>
!m = tensor<?x?xf32>

// CHECK-LABEL: @views_of_memory_are_strides
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1 : index
// CHECK-DAG: %[[SIX:.*]] = arith.constant 6 : index
// CHECK: %[[X:.*]] = nd.buffer %arg0
// CHECK: %[[VIEW:.*]] = nd.strided %[[X]] {{.*}} strides[%[[ONE]], %[[SIX]]]
// CHECK: %[[LOADED:.*]] = nd.load %[[VIEW]]
// CHECK-NEXT: %[[Y:.*]] = nd.group {{.*}} ins(%[[LOADED]] :
// CHECK: nd.store %[[Y]]
func.func @views_of_memory_are_strides(%x: tensor<4x6xf32>, %y: !nd.view<6x4xf32>) {
  %turned = nd.transpose %x [1, 0] : tensor<4x6xf32>
  nd.store %turned, %y : !nd.view<6x4xf32>
  return
}

// CHECK-LABEL: @views_of_a_computed_tensor_compose
// CHECK: nd.temporary
// CHECK: %[[LOADED:.*]] = nd.load
// CHECK-NEXT: %[[SEEN:.*]] = nd.reindex %[[LOADED]]
// CHECK-NEXT: nd.group {{.*}} ins(%[[SEEN]] :
// CHECK-NEXT: ^bb0
// CHECK-NEXT: nd.floor
func.func @views_of_a_computed_tensor_compose(%x: !m) -> !m {
  %floor = nd.floor %x : !m
  %cut = nd.slice %floor[1:, ::-1] : !m
  %turned = nd.transpose %cut [1, 0] : !m
  return %turned : !m
}

// CHECK-LABEL: @cheap_is_recomputed
// CHECK: nd.temporary
// CHECK: nd.group
// CHECK-COUNT-2: nd.exp
func.func @cheap_is_recomputed(%x: !v) -> !v {
  %exp = nd.exp %x : !v
  %head = nd.slice %exp[:-1] : !v
  %tail = nd.slice %exp[1:] : !v
  %result = nd.sub %tail, %head : !v
  return %result : !v
}

// CHECK-LABEL: @costly_is_kept
// CHECK: nd.temporary
// CHECK: nd.temporary {{.*}} "it costs too much to recompute for each of its uses"
// CHECK: nd.group
// CHECK: nd.tan
// CHECK: nd.group
// CHECK-NOT: nd.tan
func.func @costly_is_kept(%x: !v) -> !v {
  %exp = nd.exp %x : !v
  %sin = nd.sin %exp : !v
  %tan = nd.tan %sin : !v
  %head = nd.slice %tan[:-1] : !v
  %tail = nd.slice %tan[1:] : !v
  %result = nd.sub %tail, %head : !v
  return %result : !v
}

// CHECK-LABEL: @repeated_by_a_window
// CHECK: nd.temporary
// CHECK: nd.temporary {{.*}} "a view repeats its elements, which cost too much to recompute"
// CHECK-COUNT-2: nd.group
func.func @repeated_by_a_window(%x: tensor<9xf32>) -> tensor<7x3xf32> {
  %exp = nd.exp %x : tensor<9xf32>
  %windows = nd.window %exp axis 0 size 3 : tensor<9xf32>
  return %windows : tensor<7x3xf32>
}

// CHECK-LABEL: @a_reduced_window_is_staged_instead
// CHECK: nd.temporary
// CHECK: nd.group {{.*}} reduced 1
// CHECK: nd.exp
// CHECK-NEXT: nd.combine add
func.func @a_reduced_window_is_staged_instead(%x: tensor<9xf32>) -> tensor<7xf32> {
  %exp = nd.exp %x : tensor<9xf32>
  %windows = nd.window %exp axis 0 size 3 : tensor<9xf32>
  %sums = nd.reduce add %windows [1] : tensor<7x3xf32>
  return %sums : tensor<7xf32>
}

// CHECK-LABEL: @a_root_has_its_own_group
// CHECK: nd.temporary
// CHECK: nd.temporary {{.*}} "its users cannot share the kernel that combines it"
// CHECK: nd.group {{.*}} reduced 1
// CHECK: nd.abs
// CHECK-NEXT: nd.prefix max
// CHECK: nd.group
// CHECK: nd.sqrt
func.func @a_root_has_its_own_group(%x: !m) -> !m {
  %abs = nd.abs %x : !m
  %running = nd.scan max %abs axis 0 : !m
  %result = nd.sqrt %running : !m
  return %result : !m
}

// CHECK-LABEL: @only_the_rows_asked_for_are_reduced
// CHECK-DAG: %[[THREE:.*]] = arith.constant 3 : index
// CHECK-COUNT-2: nd.temporary
// CHECK: nd.group [%[[THREE]], %{{.*}}] reduced 1
// CHECK: nd.group [%[[THREE]]]
func.func @only_the_rows_asked_for_are_reduced(%x: tensor<9x5xf32>) -> tensor<3xf32> {
  %sums = nd.reduce add %x [1] : tensor<9x5xf32>
  %some = nd.slice %sums[::3] : tensor<9xf32>
  return %some : tensor<3xf32>
}

// CHECK-LABEL: @a_root_loops_over_what_was_reshaped
// CHECK: nd.temporary
// CHECK: nd.ramp
// CHECK: nd.group {{.*}} reduced 2
// CHECK: nd.combine argmax
func.func @a_root_loops_over_what_was_reshaped(%x: !m) -> tensor<i64> {
  %turned = nd.transpose %x [1, 0] : !m
  %flat = nd.reshape %turned to [-1] : !m
  %best = nd.reduce argmax %flat [0] : !v
  return %best : tensor<i64>
}

// CHECK-LABEL: @a_reshape_that_cannot_sink
// CHECK: nd.temporary
// CHECK: nd.temporary {{.*}} "strides are not known to express this reshape"
// CHECK-COUNT-2: nd.group
func.func @a_reshape_that_cannot_sink(%x: !m) -> !v {
  %turned = nd.transpose %x [1, 0] : !m
  %flat = nd.reshape %turned to [-1] : !m
  %result = nd.floor %flat : !v
  return %result : !v
}

// CHECK-LABEL: @a_change_of_element_size
// CHECK: nd.temporary
// CHECK: nd.temporary {{.*}} "strides cannot express this change of element size"
// CHECK-COUNT-2: nd.group
func.func @a_change_of_element_size(%x: tensor<4xf32>) -> tensor<8xi16> {
  %floor = nd.floor %x : tensor<4xf32>
  %halves = nd.bitcast %floor : tensor<4xf32> to i16
  %result = nd.abs %halves : tensor<8xi16>
  return %result : tensor<8xi16>
}

// CHECK-LABEL: @parts_go_straight_to_the_destination
// CHECK: nd.group
// CHECK: nd.store_part {{.*}} whole 1 :
// CHECK: nd.group
// CHECK: nd.store_part {{.*}} whole 1 :
func.func @parts_go_straight_to_the_destination(%x: !v, %y: !v, %out: !nd.view<?xf32>) {
  %joined = nd.concat %x, %y axis 0 : !v, !v
  nd.store %joined, %out : !nd.view<?xf32>
  return
}

// CHECK-LABEL: @parts_that_are_used_again
// CHECK: nd.temporary
// CHECK: nd.temporary {{.*}} "its parts are joined in memory"
// CHECK-COUNT-6: nd.group
func.func @parts_that_are_used_again(%x: !v, %y: !v) -> !v {
  %joined = nd.concat %x, %y, %x, %y, %x axis 0 : !v, !v, !v, !v, !v
  %backwards = nd.slice %joined[::-1] : !v
  %result = nd.floor %backwards : !v
  return %result : !v
}

// The part is not row-major, so the reshape cannot read it there.
// CHECK-LABEL: @a_part_is_not_read_across_seams
// CHECK-COUNT-2: nd.temporary
// CHECK: nd.group
// CHECK: nd.floor
// CHECK: nd.group
// CHECK: nd.group
// CHECK: nd.floor
// CHECK-NEXT: nd.abs
func.func @a_part_is_not_read_across_seams(%x: tensor<3x4xf32>) -> (tensor<3x8xf32>, tensor<12xf32>) {
  %floor = nd.floor %x : tensor<3x4xf32>
  %joined = nd.concat %floor, %x axis 1 : tensor<3x4xf32>, tensor<3x4xf32>
  %flat = nd.reshape %floor to [12] : tensor<3x4xf32>
  %abs = nd.abs %flat : tensor<12xf32>
  return %joined, %abs : tensor<3x8xf32>, tensor<12xf32>
}

// CHECK-LABEL: @a_gather_fetches
// CHECK: nd.temporary
// CHECK: nd.distance
// CHECK: nd.group
// CHECK: nd.fetch
// CHECK: nd.fault
func.func @a_gather_fetches(%x: !v, %indices: tensor<?xi32>) -> !v {
  %result = nd.gather %x[%indices] axes [0] : !v, tensor<?xi32>
  return %result : !v
}

// CHECK-LABEL: @a_gather_reads_plainly_what_its_index_does_not_move
// CHECK: nd.temporary
// CHECK: nd.group
// CHECK: nd.fetch
// CHECK-NOT: nd.fetch
// CHECK: nd.yield
func.func @a_gather_reads_plainly_what_its_index_does_not_move(
    %x: tensor<4x6xf32>, %scales: tensor<1x6xf32>, %indices: tensor<9x6xi32>) -> tensor<9x6xf32> {
  %rows = nd.broadcast %scales to [4, 6] : tensor<1x6xf32>
  %scaled = nd.mul %x, %rows : tensor<4x6xf32>
  %result = nd.gather %scaled[%indices] axes [0] : tensor<4x6xf32>, tensor<9x6xi32>
  return %result : tensor<9x6xf32>
}

// CHECK-LABEL: @a_gather_of_a_constant_still_needs_its_check
// CHECK: nd.temporary
// CHECK: nd.group
// CHECK: %[[TIED:.*]] = nd.where %{{.*}}, %[[SAME:.*]], %[[SAME]] : f32
// CHECK: nd.yield %[[TIED]]
func.func @a_gather_of_a_constant_still_needs_its_check(%value: f32, %indices: tensor<?xi32>) -> !v {
  %same = nd.fill %value [5] : f32
  %result = nd.gather %same[%indices] axes [0] : tensor<5xf32>, tensor<?xi32>
  return %result : !v
}

// CHECK-LABEL: @a_load_stays_before_a_later_store
// CHECK: nd.temporary
// CHECK: %[[OLD:.*]] = nd.load
// CHECK: nd.group
// CHECK: nd.store
// CHECK: %[[NEW:.*]] = nd.load
// CHECK: nd.group {{.*}} ins(%[[NEW]], %[[OLD]] :
func.func @a_load_stays_before_a_later_store(%a: !nd.view<8xf32>) -> tensor<8xf32> {
  %old = nd.load %a : !nd.view<8xf32>
  %ones = nd.constant dense<1.0> : tensor<8xf32>
  nd.store %ones, %a : !nd.view<8xf32>
  %new = nd.load %a : !nd.view<8xf32>
  %change = nd.sub %new, %old : tensor<8xf32>
  return %change : tensor<8xf32>
}

// CHECK-LABEL: @a_returned_allocation_is_the_result
// CHECK: %[[MEMORY:.*]] = nd.alloc
// CHECK: nd.group
// CHECK: nd.result %[[MEMORY]]
func.func @a_returned_allocation_is_the_result(%x: tensor<8xf32>) -> tensor<8xf32> {
  %memory = nd.alloc [8] : !nd.view<8xf32>
  nd.store %x, %memory : !nd.view<8xf32>
  %result = nd.load %memory : !nd.view<8xf32>
  return %result : tensor<8xf32>
}

// CHECK-LABEL: @a_window_reads_one_array
// CHECK: nd.temporary [%c7]
// CHECK: nd.temporary {{.*}} "it is stored in place of the join that it is computed from"
// CHECK-COUNT-3: nd.group
func.func @a_window_reads_one_array(%x: tensor<4xf32>, %y: tensor<5xf32>, %z: tensor<9xf32>) -> tensor<7xf32> {
  %joined = nd.concat %x, %y axis 0 : tensor<4xf32>, tensor<5xf32>
  %samples = nd.add %joined, %z : tensor<9xf32>
  %windows = nd.window %samples axis 0 size 3 : tensor<9xf32>
  %sums = nd.reduce add %windows [1] : tensor<7x3xf32>
  return %sums : tensor<7xf32>
}
