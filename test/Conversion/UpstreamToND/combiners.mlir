// RUN: ndopt %s --convert-to-nd | FileCheck %s

// A tree is an scf.while, and a loop over the terms an scf.for.

// CHECK-LABEL: @parity(
// CHECK: scf.while
func.func @parity(%terms: tensor<?xi32>, %start: tensor<i32>) -> tensor<i32> {
  %r = linalg.reduce ins(%terms : tensor<?xi32>) outs(%start : tensor<i32>) dimensions = [0]
    (%x: i32, %partial: i32) {
      %y = arith.xori %partial, %x : i32
      linalg.yield %y : i32
    }
  return %r : tensor<i32>
}

// CHECK-LABEL: @logarithm_of_a_sum(
// CHECK: scf.while
func.func @logarithm_of_a_sum(%terms: tensor<?xf16>, %start: tensor<f16>) -> tensor<f16> {
  %r = linalg.reduce ins(%terms : tensor<?xf16>) outs(%start : tensor<f16>) dimensions = [0]
    (%x: f16, %partial: f16) {
      %a = math.exp %partial : f16
      %b = math.exp %x : f16
      %sum = arith.addf %a, %b : f16
      %y = math.log %sum : f16
      linalg.yield %y : f16
    }
  return %r : tensor<f16>
}

// CHECK-LABEL: @slow_decay(
// CHECK: scf.for
func.func @slow_decay(%terms: tensor<?xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%terms : tensor<?xf32>) outs(%start : tensor<f32>) dimensions = [0]
    (%x: f32, %partial: f32) {
      %rate = arith.constant 0.9999999 : f32
      %kept = arith.mulf %partial, %rate : f32
      %y = arith.addf %kept, %x : f32
      linalg.yield %y : f32
    }
  return %r : tensor<f32>
}

// CHECK-LABEL: @saturating_sum(
// CHECK: scf.for
func.func @saturating_sum(%terms: tensor<?xi32>, %start: tensor<i32>) -> tensor<i32> {
  %r = linalg.reduce ins(%terms : tensor<?xi32>) outs(%start : tensor<i32>) dimensions = [0]
    (%x: i32, %partial: i32) {
      %most = arith.constant 1000000 : i32
      %sum = arith.addi %partial, %x : i32
      %y = arith.minsi %sum, %most : i32
      linalg.yield %y : i32
    }
  return %r : tensor<i32>
}

// CHECK-LABEL: @parity_of_squares(
// CHECK: scf.for
func.func @parity_of_squares(%terms: tensor<?xi32>, %start: tensor<i32>) -> tensor<i32> {
  %r = linalg.reduce ins(%terms : tensor<?xi32>) outs(%start : tensor<i32>) dimensions = [0]
    (%x: i32, %partial: i32) {
      %square = arith.muli %x, %x : i32
      %y = arith.xori %partial, %square : i32
      linalg.yield %y : i32
    }
  return %r : tensor<i32>
}

// CHECK-LABEL: @as_stablehlo_lowers_it(
// CHECK: nd.reduce add
func.func @as_stablehlo_lowers_it(%terms: tensor<?xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%terms : tensor<?xf32>) outs(%start : tensor<f32>) dimensions = [0]
    (%x: f32, %partial: f32) {
      %wrapped = tensor.from_elements %partial : tensor<f32>
      %unwrapped = tensor.extract %wrapped[] : tensor<f32>
      %y = arith.addf %unwrapped, %x : f32
      linalg.yield %y : f32
    }
  return %r : tensor<f32>
}
