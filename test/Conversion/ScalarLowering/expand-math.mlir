// RUN: ndopt %s --split-input-file --nd-expand-math | FileCheck %s
// RUN: ndopt %s --split-input-file --nd-expand-math --nd-expand-math | FileCheck %s

// CHECK-LABEL: @each_function_is_emitted_once
// CHECK-COUNT-2: call @nd_log_f64
// CHECK: func.func private @nd_log_f64
// CHECK-NOT: math.log
// CHECK-NOT: func.func private
// CHECK: -----
func.func @each_function_is_emitted_once(%x: f64) -> f64 {
  %once = math.log %x : f64
  %twice = math.log %once : f64
  return %twice : f64
}

// -----

// CHECK-LABEL: @only_f32_has_device_functions
// CHECK: math.sin %arg0 fastmath<afn> : f32
// CHECK: call @nd_sin_f64
func.func @only_f32_has_device_functions(%x: f32, %y: f64) -> (f32, f64) {
  %single = math.sin %x fastmath<afn> : f32
  %double = math.sin %y fastmath<afn> : f64
  return %single, %double : f32, f64
}

// -----

// CHECK-LABEL: @a_product_with_zero_is_spelled_out
// CHECK-NOT: arith.mulf
// CHECK: arith.select
func.func @a_product_with_zero_is_spelled_out(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %product = arith.mulf %x, %zero : f32
  return %product : f32
}

// -----

// CHECK-LABEL: @names_do_not_collide
// CHECK: call @nd_exp_f32_0
func.func @names_do_not_collide(%x: f32) -> f32 {
  %power = math.exp %x : f32
  return %power : f32
}
func.func private @nd_exp_f32()

// -----

module attributes {nd.target = "desktop+fusedMultiplyAdd"} {
  // CHECK-LABEL: func.func private @nd_divf_f64
  // CHECK: math.fma
  // CHECK: scf.if
  // CHECK-NEXT: call @nd_divide_anything_f64
  func.func @rare_quotients_are_cold(%a: f64, %b: f64) -> f64 {
    %quotient = arith.divf %a, %b : f64
    return %quotient : f64
  }
}

// -----

module attributes {nd.target = "desktop+fusedMultiplyAdd"} {
  // CHECK-LABEL: func.func private @nd_divf_f32
  // CHECK-NOT: scf.if
  func.func @single_quotients_have_no_branch(%a: f32, %b: f32) -> f32 {
    %quotient = arith.divf %a, %b : f32
    return %quotient : f32
  }
}

// -----

module attributes {nd.target = "desktop+fusedMultiplyAdd"} {
  // CHECK-LABEL: func.func private @nd_divide_once_f32
  // CHECK: scf.if
  func.func @unless_the_divisor_is_their_own(%a: f32, %b: f32) -> f32 {
    %sum = arith.addf %a, %b : f32
    %quotient = arith.divf %a, %sum : f32
    return %quotient : f32
  }
}

// -----

// Each of these would be a subroutine of NVIDIA's driver.
// CHECK-LABEL: @subroutines_are_replaced
// CHECK-NOT: arith.{{divui|remui|fptosi|extf|divf}}
// CHECK: arith.divui %arg0, %c8_i64
// CHECK: func.func private @nd_quotient_i64
// CHECK-NOT: arith.{{divui|remui|fptosi|extf|divf}}
func.func @subroutines_are_replaced(%a: i64, %b: i64, %x: f32) -> (i64, i64, i64, f64, f32, i64) {
  %quotient = arith.divui %a, %b : i64
  %remainder = arith.remui %a, %b : i64
  %long = arith.fptosi %x : f32 to i64
  %double = arith.extf %x : f32 to f64
  %ratio = arith.divf %x, %x fastmath<afn> : f32
  %eight = arith.constant 8 : i64
  %shift = arith.divui %a, %eight : i64
  return %quotient, %remainder, %long, %double, %ratio, %shift : i64, i64, i64, f64, f32, i64
}
