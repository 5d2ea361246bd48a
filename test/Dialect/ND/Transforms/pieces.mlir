// RUN: ndopt %s --split-input-file --nd-check-shapes --nd-form-groups | FileCheck %s

// Each part has a group, and only the result has memory.
// CHECK-LABEL: func @split
//   CHECK-NOT:   joined in memory
// CHECK-COUNT-2: nd.floor
//   CHECK-NOT:   nd.group
func.func @split(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %both = nd.concat %x, %y axis 0 : tensor<?xf32>, tensor<?xf32>
  %whole = nd.floor %both : tensor<?xf32>
  return %whole : tensor<?xf32>
}
