// RUN: ndopt %s --nd-inline-calls --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-NOT: @twice
// CHECK-LABEL: @main
// CHECK-NEXT: %[[TWO:.*]] = nd.add %arg0, %arg0
// CHECK-NEXT: %[[FOUR:.*]] = nd.add %[[TWO]], %[[TWO]]
// CHECK-NEXT: return %[[FOUR]]
func.func private @twice(%x: tensor<4xf32>) -> tensor<4xf32> {
  %sum = nd.add %x, %x : tensor<4xf32>
  return %sum : tensor<4xf32>
}
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %two = call @twice(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %four = call @twice(%two) : (tensor<4xf32>) -> tensor<4xf32>
  return %four : tensor<4xf32>
}

// -----

// CHECK-LABEL: @folds_constants
// CHECK: %[[PART:.*]] = nd.constant dense<[3, 1]>
// CHECK: return %[[PART]]
func.func @folds_constants() -> tensor<2xi32> {
  %table = nd.constant dense<[1, 2, 3]> : tensor<3xi32>
  %part = nd.slice %table[::-2] : tensor<3xi32>
  return %part : tensor<2xi32>
}

// -----

func.func @recursive() {
  // expected-error @below {{cannot inline @recursive, which is recursive}}
  call @recursive() : () -> ()
  return
}

// -----

func.func private @elsewhere()
func.func @calls_a_declaration() {
  // expected-error @below {{cannot inline @elsewhere, which needs a body of one block}}
  call @elsewhere() : () -> ()
  return
}
