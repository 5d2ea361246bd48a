// RUN: ndopt %s --nd-to-kernels | FileCheck %s --implicit-check-not=nd.kernel

!m = tensor<?x?xf32>

// CHECK-LABEL: @sixteen_parts_share_a_dispatch
// CHECK: nd.kernel
func.func @sixteen_parts_share_a_dispatch(%x: !m) -> !m {
  %y = nd.concat %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x
      axis 0 : !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m
  return %y : !m
}

// CHECK-LABEL: @more_have_one_each
// CHECK-COUNT-17: nd.kernel
func.func @more_have_one_each(%x: !m) -> !m {
  %y = nd.concat %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x
      axis 0 : !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m
  return %y : !m
}

// CHECK-LABEL: @parts_side_by_side_go_in_eights
// CHECK-COUNT-3: nd.kernel
func.func @parts_side_by_side_go_in_eights(%x: !m) -> !m {
  %y = nd.concat %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x
      axis 1 : !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m
  return %y : !m
}
