// RUN: ndopt %s --nd-check-shapes --nd-form-groups --nd-merge-groups | FileCheck %s

!column = tensor<?x1xf32>
!m = tensor<?x?xf32>

// The logarithm is first stored, and merges once its reader is unrolled.
// CHECK-LABEL: func @a_sum_of_a_stack_is_elementwise
//       CHECK:   nd.group
//   CHECK-NOT:   nd.{{fetch|combine|group}}
//       CHECK:   return
func.func @a_sum_of_a_stack_is_elementwise(%x: !column, %y: !column) -> tensor<?xf32> {
  %log = nd.log %x : !column
  %sine = nd.sin %log : !column
  %both = nd.concat %sine, %y axis 1 : !column, !column
  %sum = nd.reduce add %both [1] : tensor<?x2xf32>
  return %sum : tensor<?xf32>
}

// CHECK-LABEL: func @a_long_axis_stays
//       CHECK:   nd.fetch
//       CHECK:   nd.combine
func.func @a_long_axis_stays(%x: tensor<?x4xf32>, %y: !column) -> tensor<?xf32> {
  %both = nd.concat %x, %y axis 1 : tensor<?x4xf32>, !column
  %sum = nd.reduce add %both [1] : tensor<?x5xf32>
  return %sum : tensor<?xf32>
}

// CHECK-LABEL: func @transposed_padding_is_cut
//   CHECK-NOT:   nd.fetch
// CHECK-COUNT-2: nd.store_part
//   CHECK-NOT:   nd.fetch
//       CHECK:   return
func.func @transposed_padding_is_cut(%x: !m, %value: f32) -> !m {
  %padded = nd.pad %x with %value low [2, 0] high [0, 0] : !m
  %turned = nd.transpose %padded [1, 0] : !m
  return %turned : !m
}
