// What no plan can hold. An nd.strided marks a function as past fusion, which would refuse it first.
// RUN: split-file %s %t
// RUN: not ndcompile %t/private.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix=PRIVATE
// RUN: not ndcompile %t/argument.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix=ARGUMENT
// RUN: not ndcompile %t/result.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix=RESULT
// RUN: not ndcompile %t/carried.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix=CARRIED
// RUN: not ndcompile %t/ramp.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix=RAMP
// RUN: not ndcompile %t/splat.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix=SPLAT

//--- private.mlir
// PRIVATE: expected a public function, but found none
func.func private @main() {
  return
}

//--- argument.mlir
// ARGUMENT: a compiled function cannot take or return 'vector<4xf32>'
func.func @main(%x: !nd.view<?xf32>, %n: index, %lanes: vector<4xf32>) {
  %all = nd.strided %x offset %n sizes [%n] strides [%n] : !nd.view<?xf32> to !nd.view<?xf32>
  return
}

//--- result.mlir
// RESULT: can return only tensors, but found '!nd.view<?xf32>'
func.func @main(%x: !nd.view<?xf32>, %n: index) -> !nd.view<?xf32> {
  %all = nd.strided %x offset %n sizes [%n] strides [%n] : !nd.view<?xf32> to !nd.view<?xf32>
  return %all : !nd.view<?xf32>
}

//--- carried.mlir
// CARRIED: can carry only views, index and i1 in a plan, but found 'f32'
func.func @main(%x: !nd.view<?xf32>, %n: index, %first: f32) {
  %all = nd.strided %x offset %n sizes [%n] strides [%n] : !nd.view<?xf32> to !nd.view<?xf32>
  %last = scf.for %i = %n to %n step %n iter_args(%y = %first) -> f32 {
    nd.copy %all, %x : !nd.view<?xf32>, !nd.view<?xf32>
    scf.yield %y : f32
  }
  return
}

//--- ramp.mlir
// RAMP: cannot take an nd.ramp, which has no memory
func.func @main(%n: index) -> tensor<?xi64> {
  %ramp = nd.ramp offset %n sizes [%n] strides [%n] : tensor<?xi64>
  %memory = nd.buffer %ramp : tensor<?xi64> to !nd.view<?xi64, access = read>
  %result = nd.result %memory : !nd.view<?xi64, access = read> to tensor<?xi64>
  return %result : tensor<?xi64>
}

//--- splat.mlir
// SPLAT: cannot put a splat of more than 1048576 elements in memory; use nd.immediate
func.func @main() -> tensor<1048577xi8> {
  %ones = nd.constant dense<1> : tensor<1048577xi8>
  %memory = nd.buffer %ones : tensor<1048577xi8> to !nd.view<1048577xi8, access = read>
  %result = nd.result %memory : !nd.view<1048577xi8, access = read> to tensor<1048577xi8>
  return %result : tensor<1048577xi8>
}
