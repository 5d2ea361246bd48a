// RUN: ndopt %s --nd-to-kernels --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @each_axis_has_its_own_fault
// CHECK: nd.fault if {{.*}} size {}"({{.*}} : i64, i64)
// CHECK: nd.fault if {{.*}} size {}"({{.*}} : ui64, i64)
func.func @each_axis_has_its_own_fault(%x: tensor<?x?xf32>, %i: tensor<?xi32>, %j: tensor<?xui8>) -> tensor<?xf32> {
  %y = nd.gather %x [%i, %j] axes [0, 1] : tensor<?x?xf32>, tensor<?xi32>, tensor<?xui8>
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @own_message
// CHECK: nd.fault if %{{.*}}, "no such token"{{$}}
func.func @own_message(%x: tensor<?xf32>, %i: tensor<?xi32>) -> tensor<?xf32> {
  %y = nd.gather %x [%i] axes [0] {nd.message = "no such token"} : tensor<?xf32>, tensor<?xi32>
  return %y : tensor<?xf32>
}

// -----

func.func @message_elsewhere(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @below {{expects "nd.message" to be a string on an nd.gather}}
  %y = nd.floor %x {nd.message = "text"} : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @too_many_values(%fails: i1, %n: i64) {
  // expected-error @below {{expects at most 3 values, but found 4}}
  nd.fault if %fails, "{} {} {} {}"(%n, %n, %n, %n : i64, i64, i64, i64)
  return
}

// -----

func.func @later_value_unsigned(%fails: i1, %n: i64, %u: ui64) {
  // expected-error @below {{expects only the first value to be unsigned, but value 1 is}}
  nd.fault if %fails, "{} {}"(%n, %u : i64, ui64)
  return
}
