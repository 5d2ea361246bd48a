// RUN: ndopt %s --nd-check-shapes --nd-form-groups | FileCheck %s

!v = tensor<?xf32>
!m = tensor<?x?xf32>

// CHECK-LABEL: func @positions_choose_a_part
//   CHECK-NOT:   joined in memory
//       CHECK:   nd.group
//       CHECK:     %[[LATE:.+]] = nd.greater_equal
//       CHECK:     %[[Y:.+]] = nd.fetch %{{.+}} if %[[LATE]]
//       CHECK:     %[[EARLY:.+]] = nd.less
//       CHECK:     %[[X:.+]] = nd.fetch %{{.+}} if %[[EARLY]]
//       CHECK:     nd.where %[[LATE]], %[[Y]], %[[X]]
//   CHECK-NOT:   nd.group
func.func @positions_choose_a_part(%x: !v, %y: !v) -> !v {
  %both = nd.concat %x, %y axis 0 : !v, !v
  %backwards = nd.slice %both[::-1] : !v
  %result = nd.floor %backwards : !v
  return %result : !v
}

// CHECK-LABEL: func @a_roll_computes_its_source_once
//       CHECK:   nd.group
//       CHECK:     nd.fetch
//  CHECK-NEXT:     nd.exp
//   CHECK-NOT:     nd.{{fetch|exp|group}}
func.func @a_roll_computes_its_source_once(%x: !m) -> !m {
  %exp = nd.exp %x : !m
  %tail = nd.slice %exp[:, -1:] : !m
  %head = nd.slice %exp[:, :-1] : !m
  %rolled = nd.concat %tail, %head axis 1 : !m, !m
  return %rolled : !m
}

// Each part alone would write a few bytes of every row.
// CHECK-LABEL: func @unlike_parts_share_rows
//       CHECK:   nd.group
//       CHECK:     nd.where
//   CHECK-NOT:   nd.group
func.func @unlike_parts_share_rows(%x: tensor<?x3xf32>, %y: tensor<?x1xf32>) -> tensor<?x4xf32> {
  %both = nd.concat %x, %y axis 1 : tensor<?x3xf32>, tensor<?x1xf32>
  return %both : tensor<?x4xf32>
}

// CHECK-LABEL: func @a_scan_is_stored_before_it_shares_short_rows
//       CHECK:   nd.prefix
//       CHECK:   nd.where
//   CHECK-NOT:   nd.group
func.func @a_scan_is_stored_before_it_shares_short_rows(%x: tensor<?x3xf32>, %y: tensor<?x1xf32>) -> tensor<?x4xf32> {
  %sums = nd.scan add %x axis 0 : tensor<?x3xf32>
  %both = nd.concat %sums, %y axis 1 : tensor<?x3xf32>, tensor<?x1xf32>
  return %both : tensor<?x4xf32>
}

// CHECK-LABEL: func @turned_after
//       CHECK:   joined in memory
//   CHECK-NOT:   nd.fetch
func.func @turned_after(%x: !m, %y: !m) -> !m {
  %both = nd.concat %x, %y axis 0 : !m, !m
  %turned = nd.transpose %both [1, 0] : !m
  %result = nd.floor %turned : !m
  return %result : !m
}

// CHECK-LABEL: func @turned_before
//       CHECK:   joined in memory
//   CHECK-NOT:   nd.fetch
func.func @turned_before(%x: !m, %y: !m) -> !m {
  %turned = nd.transpose %x [1, 0] : !m
  %both = nd.concat %turned, %y axis 0 : !m, !m
  %some = nd.slice %both[::2] : !m
  %result = nd.floor %some : !m
  return %result : !m
}

// CHECK-LABEL: func @a_roll_by_one_of_known_sizes
//       CHECK:   nd.fetch
//   CHECK-NOT:   nd.{{fetch|group}}
func.func @a_roll_by_one_of_known_sizes(%x: tensor<5x8xf32>) -> tensor<5x8xf32> {
  %tail = nd.slice %x[:, -1:] : tensor<5x8xf32>
  %head = nd.slice %x[:, :-1] : tensor<5x8xf32>
  %rolled = nd.concat %tail, %head axis 1 : tensor<5x1xf32>, tensor<5x7xf32>
  return %rolled : tensor<5x8xf32>
}

// The first group has rows only if they have at most 16 elements, and the
// others only if they have more.
// CHECK-LABEL: func @the_launch_finds_whether_rows_are_tiny
//       CHECK:   arith.select
//       CHECK:   nd.where
// CHECK-COUNT-2: nd.group
//   CHECK-NOT:   nd.{{fetch|group}}
func.func @the_launch_finds_whether_rows_are_tiny(%x: !m, %y: !m) -> !m {
  %turned = nd.transpose %x [1, 0] : !m
  %both = nd.concat %turned, %y axis 1 : !m, !m
  return %both : !m
}

// CHECK-LABEL: func @tiny_rows_of_a_known_length
//       CHECK:   nd.group
//       CHECK:     nd.where
//   CHECK-NOT:   nd.group
func.func @tiny_rows_of_a_known_length(%x: tensor<3x?xf32>, %y: tensor<?x2xf32>) -> tensor<?x5xf32> {
  %turned = nd.transpose %x [1, 0] : tensor<3x?xf32>
  %both = nd.concat %turned, %y axis 1 : tensor<?x3xf32>, tensor<?x2xf32>
  return %both : tensor<?x5xf32>
}

// CHECK-LABEL: func @long_rows_of_a_known_length
//   CHECK-NOT:   nd.fetch
//       CHECK:   return
func.func @long_rows_of_a_known_length(%x: tensor<30x?xf32>, %y: tensor<?x2xf32>) -> tensor<?x32xf32> {
  %turned = nd.transpose %x [1, 0] : tensor<30x?xf32>
  %both = nd.concat %turned, %y axis 1 : tensor<?x30xf32>, tensor<?x2xf32>
  return %both : tensor<?x32xf32>
}
