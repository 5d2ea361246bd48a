// RUN: ndopt %s --split-input-file --nd-expand-math | FileCheck %s
// RUN: ndopt %s --split-input-file --nd-expand-math --nd-expand-math | FileCheck %s

// CHECK-LABEL: func.func @values_become_their_bits(%arg0: i64, %arg1: f32, %arg2: i1) -> (i64, f32)
//   CHECK-DAG:   %[[ONE:.+]] = arith.constant 4607182418800017408 : i64
//       CHECK:   scf.if %arg2 -> (i64)
//       CHECK:     call @nd_soft_add_i64(%arg0, %[[ONE]])
//       CHECK:     call @nd_soft_add_i64(%arg0,
//       CHECK:   arith.mulf %arg1, %arg1 : f32
//       CHECK: func.func private @nd_soft_add_i64
//   CHECK-NOT: {{func.func private|scf.if|: f64}}
//       CHECK: -----
module attributes {nd.target = "desktop-shaderFloat64"} {
  func.func @values_become_their_bits(%x: f64, %y: f32, %which: i1) -> (f64, f32) {
    %one = arith.constant 1.0 : f64
    %result = scf.if %which -> f64 {
      %sum = arith.addf %x, %one : f64
      scf.yield %sum : f64
    } else {
      %difference = arith.subf %x, %one : f64
      scf.yield %difference : f64
    }
    %square = arith.mulf %y, %y : f32
    return %result, %square : f64, f32
  }
}

// -----

// The device has f64, but may flush its subnormals.
// CHECK-LABEL: func.func @flushing
//  CHECK-NEXT:   call @nd_soft_mul_i64
module attributes {nd.target = "desktop-shaderDenormPreserveFloat64-keepsSubnormalFloat64"} {
  func.func @flushing(%x: f64) -> f64 {
    %square = arith.mulf %x, %x : f64
    return %square : f64
  }
}

// -----

// CHECK-LABEL: func.func @known_not_to_flush
//  CHECK-NEXT:   arith.mulf
module attributes {nd.target = "desktop-shaderDenormPreserveFloat64"} {
  func.func @known_not_to_flush(%x: f64) -> f64 {
    %square = arith.mulf %x, %x : f64
    return %square : f64
  }
}

// -----

// CHECK-LABEL: func.func @the_driver_may_assume_no_nan
//       CHECK:   call @nd_soft_add_i32
//  CHECK-NEXT:   call @nd_soft_olt_i32
module attributes {nd.target = "desktop-shaderSignedZeroInfNanPreserveFloat32"} {
  func.func @the_driver_may_assume_no_nan(%x: f32) -> i1 {
    %difference = arith.subf %x, %x : f32
    %less = arith.cmpf olt, %difference, %x : f32
    return %less : i1
  }
}

// -----

// CHECK-LABEL: func.func @the_driver_may_round_either_way
//  CHECK-NEXT:   call @nd_soft_mul_i32
module attributes {nd.target = "desktop-shaderRoundingModeRTEFloat32"} {
  func.func @the_driver_may_round_either_way(%x: f32) -> f32 {
    %square = arith.mulf %x, %x : f32
    return %square : f32
  }
}

// -----

// Each is one subroutine, not an iteration of emulated products.
// CHECK-LABEL: func.func @quotients_roots_and_conversions
//  CHECK-NEXT:   call @nd_soft_div_i64
//  CHECK-NEXT:   call @nd_soft_sqrt_i64
//  CHECK-NEXT:   call @nd_soft_f64_to_f32_i64
//  CHECK-NEXT:   arith.bitcast {{.*}} : i32 to f32
//   CHECK-NOT:   call @
//       CHECK: -----
module attributes {nd.target = "desktop-shaderFloat64"} {
  func.func @quotients_roots_and_conversions(%a: f64, %b: f64) -> f32 {
    %quotient = arith.divf %a, %b : f64
    %root = math.sqrt %quotient : f64
    %single = arith.truncf %root : f64 to f32
    return %single : f32
  }
}

// -----

// CHECK-LABEL: func.func @other_ops_keep_their_types(%arg0: i32) -> i32
//  CHECK-NEXT:   %[[IN:.+]] = arith.bitcast %arg0 : i32 to f32
//  CHECK-NEXT:   %[[OUT:.+]] = math.cbrt %[[IN]] : f32
//  CHECK-NEXT:   arith.bitcast %[[OUT]] : f32 to i32
module attributes {nd.target = "baseline"} {
  func.func @other_ops_keep_their_types(%x: f32) -> f32 {
    %root = math.cbrt %x : f32
    return %root : f32
  }
}
