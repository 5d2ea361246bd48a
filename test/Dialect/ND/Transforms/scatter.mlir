// What shares the kernel of a scatter or a compression.
// RUN: ndopt %s --verify-roundtrip --nd-to-kernels | ndopt --verify-roundtrip \
// RUN:   | FileCheck %s --implicit-check-not=nd.kernel

!v = tensor<?xf32>
!i = tensor<?xi32>
!memory = !nd.view<8xf32>

// CHECK-LABEL: @producers_join_it_and_consumers_do_not
// CHECK: nd.kernel
// CHECK: nd.kernel
// CHECK-DAG: %[[VALUE:.*]] = nd.exp
// CHECK-DAG: nd.cast {{.*}} f32 to i32
// CHECK: %[[AIMED:.*]] = nd.aim add %[[VALUE]] into
// CHECK: nd.fault if {{.*}} "index out of bounds: {} for an axis with size {}"
// CHECK: nd.yield %[[AIMED]]
// CHECK: nd.kernel
// CHECK: nd.floor
func.func @producers_join_it_and_consumers_do_not(%x: !v, %start: tensor<8xf32>) -> tensor<8xf32> {
  %sums = nd.alloc [8] : !memory
  nd.store %start, %sums : !memory
  %values = nd.exp %x : !v
  %bins = nd.cast %x : !v to !i
  nd.scatter add %values, %sums[%bins] axes [0] : !v, !memory, !i
  %loaded = nd.load %sums : !memory
  %floor = nd.floor %loaded : tensor<8xf32>
  return %floor : tensor<8xf32>
}

// CHECK-LABEL: @dropping_reports_nothing_and_the_result_is_not_copied
// CHECK: %[[MEMORY:.*]] = nd.alloc [8]
// CHECK: nd.kernel
// CHECK: nd.aim {{.*}} unordered
// CHECK-NOT: nd.fault
// CHECK: nd.result %[[MEMORY]]
func.func @dropping_reports_nothing_and_the_result_is_not_copied(%x: !v, %i: !i) -> tensor<8xf32> {
  %y = nd.alloc [8] : !memory
  nd.scatter %x, %y[%i] axes [0] unordered drop : !v, !memory, !i
  %loaded = nd.load %y : !memory
  return %loaded : tensor<8xf32>
}

// Even at equal indices, one update could overwrite another's source.
// CHECK-LABEL: @a_source_in_the_destination_is_staged
// CHECK-NOT: scf.if
// CHECK: nd.kernel
// CHECK: nd.yield {{.*}} : f32, i1, i64
// CHECK: nd.kernel
// CHECK: nd.aim
func.func @a_source_in_the_destination_is_staged(%y: !memory) {
  %x = nd.load %y : !memory
  %i = nd.cast %x : tensor<8xf32> to tensor<8xi32>
  nd.scatter %x, %y[%i] axes [0] : tensor<8xf32>, !memory, tensor<8xi32>
  return
}

// CHECK-LABEL: @a_compression_computes_its_mask
// CHECK: nd.kernel
// CHECK: %[[MASK:.*]] = nd.isfinite
// CHECK: nd.aim %{{[^ ]*}} into %{{[^ ]*}} if %[[MASK]]
func.func @a_compression_computes_its_mask(%x: tensor<?x?xf32>) -> tensor<8xf32> {
  %y = nd.alloc [8] : !memory
  %mask = nd.isfinite %x : tensor<?x?xf32>
  nd.compress %x, %y if %mask : tensor<?x?xf32>, !memory, tensor<?x?xi1>
  %loaded = nd.load %y : !memory
  return %loaded : tensor<8xf32>
}
