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

// The tangent is first stored, and merges into the piece that reads it.
// CHECK-LABEL: func @each_part_reduces_its_own_rows
//   CHECK-NOT:   nd.{{fetch|tanh}}
//       CHECK:   nd.group {{.*}} reduced 1
//       CHECK:     nd.tanh
//   CHECK-NOT:   nd.fetch
//       CHECK:   nd.group {{.*}} reduced 1
//   CHECK-NOT:   nd.{{fetch|group}}
//       CHECK:   return
func.func @each_part_reduces_its_own_rows(%x: !m, %y: !m) -> (tensor<?xf32>, tensor<?xf32>) {
  %tanh = nd.tanh %x : !m
  %both = nd.concat %tanh, %y axis 0 : !m, !m
  %least = nd.reduce min %both [1] : !m
  %most = nd.reduce max %both [1] : !m
  return %least, %most : tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: func @interleaved_parts_stay_together
//       CHECK:   nd.prefix
//       CHECK:   nd.group
//       CHECK:     nd.yield %{{.+}}, %{{.+}} : f32, f32
//   CHECK-NOT:   nd.group
//       CHECK:   return
func.func @interleaved_parts_stay_together(%x: tensor<?x2xf32>, %y: tensor<?x2xf32>) -> tensor<?x4xf32> {
  %sums = nd.scan add %x axis 1 : tensor<?x2xf32>
  %both = nd.concat %sums, %y axis 1 : tensor<?x2xf32>, tensor<?x2xf32>
  return %both : tensor<?x4xf32>
}

// CHECK-LABEL: func @long_columns_are_gathered_first
//       CHECK:   nd.fetch
//       CHECK:   nd.group {{.*}} reduced 1
//   CHECK-NOT:   nd.{{fetch|group}}
//       CHECK:   return
func.func @long_columns_are_gathered_first(%x: tensor<9x20000xf32>, %at: tensor<9x20000xi32>) -> tensor<20000xf32> {
  %taken = nd.gather %x [%at] axes [1] : tensor<9x20000xf32>, tensor<9x20000xi32>
  %most = nd.reduce max %taken [0] : tensor<9x20000xf32>
  return %most : tensor<20000xf32>
}
