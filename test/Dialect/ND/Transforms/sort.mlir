// What shares the kernel of a sort or a search.
// RUN: ndopt %s --verify-roundtrip --nd-to-kernels | ndopt --verify-roundtrip \
// RUN:   | FileCheck %s --implicit-check-not=nd.kernel

!v = tensor<?xf32>
!m = tensor<?x?xf32>
!positions = tensor<?x?xi64>

// CHECK-LABEL: @producer_and_consumers
// CHECK: nd.kernel
// CHECK: %[[KEY:.*]] = nd.abs
// CHECK-NEXT: %[[VALUE:.*]], %[[POSITION:.*]] = nd.order %[[KEY]] descending
// CHECK-DAG: nd.floor %[[VALUE]]
// CHECK-DAG: nd.negative %[[POSITION]]
func.func @producer_and_consumers(%x: !m) -> (!m, !positions) {
  %abs = nd.abs %x : !m
  %values, %positions = nd.sort %abs axis 0 descending : !m
  %floor = nd.floor %values : !m
  %negative = nd.negative %positions : !positions
  return %floor, %negative : !m, !positions
}

// CHECK-LABEL: @an_unused_result_takes_no_memory
// CHECK-NOT: nd.alloc {{.*}}xf32
// CHECK: nd.kernel
// CHECK: %{{.*}}, %[[POSITION:.*]] = nd.order
// CHECK-NEXT: nd.yield %[[POSITION]] : i64
func.func @an_unused_result_takes_no_memory(%x: !m) -> !positions {
  %values, %positions = nd.sort %x axis 1 : !m
  return %positions : !positions
}

// CHECK-LABEL: @a_sort_owns_its_row
// CHECK: nd.kernel
// CHECK: nd.order
// CHECK: nd.kernel
// CHECK: nd.combine add
func.func @a_sort_owns_its_row(%x: !m) -> !v {
  %values, %positions = nd.sort %x axis 1 : !m
  %sums = nd.reduce add %values [1] : !m
  return %sums : !v
}

// CHECK-LABEL: @a_search_computes_both_sides
// CHECK: nd.kernel
// CHECK-DAG: %[[VALUE:.*]] = nd.abs
// CHECK-DAG: %[[ELEMENT:.*]] = nd.floor
// CHECK: %[[BIN:.*]] = nd.bisect %[[VALUE]] in %[[ELEMENT]] right
// CHECK-NEXT: nd.negative %[[BIN]]
func.func @a_search_computes_both_sides(%x: !m, %edges: !v) -> !positions {
  %abs = nd.abs %x : !m
  %floor = nd.floor %edges : !v
  %bins = nd.search %abs in %floor right : !m, !v
  %negative = nd.negative %bins : !positions
  return %negative : !positions
}
