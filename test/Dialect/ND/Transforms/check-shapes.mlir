// RUN: ndopt %s --nd-check-shapes --split-input-file --verify-diagnostics | FileCheck %s

// Sizes that were checked once are the same afterwards.
// CHECK-LABEL: @equal_sizes
// CHECK: %[[N:.*]] = nd.dim %arg0 [0]
// CHECK: %[[M:.*]] = nd.dim %arg1 [0]
// CHECK: %[[EQUAL:.*]] = arith.cmpi eq, %[[N]], %[[M]]
// CHECK: nd.check %[[EQUAL]], "nd.add: expects equal sizes
// CHECK-NEXT: nd.add
// CHECK-NOT: nd.check
// CHECK: return
func.func @equal_sizes(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = nd.add %a, %b : tensor<?xf32>
  %even = nd.slice %sum[::2] : tensor<?xf32>
  %other = nd.slice %b[::2] : tensor<?xf32>
  %result = nd.mul %even, %other : tensor<?xf32>
  return %result : tensor<?xf32>
}

// -----

// CHECK-LABEL: @unused_op_keeps_its_rule
// CHECK: nd.check %{{.*}}, "nd.slice: index {} is out of range
func.func @unused_op_keeps_its_rule(%a: tensor<?xf32>, %i: index) {
  %unused = nd.slice %a[%i] : tensor<?xf32>
  return
}

// -----

// CHECK-LABEL: @dim_of_a_computed_value
// CHECK: %[[N:.*]] = nd.dim %arg0 [1]
// CHECK: nd.iota [%[[N]]]
func.func @dim_of_a_computed_value(%a: tensor<?x?xf32>) -> tensor<?xi32> {
  %floor = nd.floor %a : tensor<?x?xf32>
  %turned = nd.transpose %floor [1, 0] : tensor<?x?xf32>
  %n = nd.dim %turned [0] : tensor<?x?xf32>
  %result = nd.iota [%n] axis 0 : i32
  return %result : tensor<?xi32>
}

// -----

func.func @never_holds(%a: tensor<?xf32>, %three: tensor<3xf32>, %four: tensor<4xf32>) {
  %0 = nd.add %a, %three : tensor<?xf32>, tensor<3xf32>
  // expected-error @below {{expects equal sizes along axis 0, but found 3 and 4}}
  %1 = nd.add %a, %four : tensor<?xf32>, tensor<4xf32>
  return
}

// -----

func.func @before_outlining(%count: tensor<i64>) {
  // expected-error @below {{expects nd-outline-stages to have run}}
  %n = nd.read_back %count : tensor<i64>
  return
}
