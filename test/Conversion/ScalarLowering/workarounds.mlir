// Every target has all workarounds, until its description drops them.
// DEFINE: %{lower} = ndopt --nd-lower-elementwise --nd-expand-math
// RUN: sed s/TARGET/desktop/ %s | %{lower} | FileCheck %s --check-prefixes=CHECK,KEPT
// RUN: sed s/TARGET/desktop-concealBooleans+concealBooleans/ %s | %{lower} \
// RUN:   | FileCheck %s --check-prefixes=CHECK,KEPT
// DEFINE: %{nvidia} = spellOutLongOps-concealLongFactors-concealBooleans-concealHalfRounding-extendShortsBySubtraction
// DEFINE: %{mesa} = spellOutZeroArithmetic-spellOutRoundEven-extendSignsByShifts
// RUN: sed s/TARGET/desktop-%{nvidia}-%{mesa}/ %s | %{lower} | FileCheck %s --check-prefixes=CHECK,DROPPED

module attributes {nd.target = "TARGET"} {
  // CHECK-LABEL: @long_ops
  // KEPT: call @nd_quotient
  // DROPPED: arith.divui %arg0, %arg1
  func.func @long_ops(%a: i64, %b: i64) -> i64 {
    %quotient = arith.divui %a, %b : i64
    return %quotient : i64
  }

  // CHECK-LABEL: @long_factors
  // KEPT: vector.bitcast
  // DROPPED: arith.muli %arg0, %arg1
  func.func @long_factors(%a: i64, %b: i64) -> i64 {
    %product = nd.mul %a, %b : i64
    return %product : i64
  }

  // CHECK-LABEL: @booleans
  // KEPT: vector.bitcast
  // DROPPED-NOT: vector.bitcast
  func.func @booleans(%a: i1) -> i32 {
    %word = nd.cast %a : i1 to i32
    return %word : i32
  }

  // CHECK-LABEL: @either
  // KEPT-NOT: arith.ori
  // KEPT: arith.addi
  // DROPPED: arith.ori
  func.func @either(%a: i1, %b: i1) -> i1 {
    %either = nd.logical_or %a, %b : i1
    return %either : i1
  }

  // CHECK-LABEL: @half_rounding
  // CHECK: arith.truncf
  // KEPT: arith.ori
  // DROPPED-NOT: arith.ori
  func.func @half_rounding(%x: f32) -> i32 {
    %half = nd.cast %x : f32 to f16
    %word = nd.to_words %half : f16
    return %word : i32
  }

  // CHECK-LABEL: @shorts
  // KEPT: arith.subi
  // DROPPED: arith.shrsi
  func.func @shorts(%word: i32) -> i32 {
    %short = nd.from_words %word : i16
    %wide = nd.cast %short : i16 to i32
    return %wide : i32
  }

  // CHECK-LABEL: @zero_arithmetic
  // KEPT-NOT: arith.mulf
  // DROPPED: arith.mulf
  func.func @zero_arithmetic(%x: f32) -> f32 {
    %zero = arith.constant 0.0 : f32
    %product = arith.mulf %x, %zero : f32
    return %product : f32
  }

  // CHECK-LABEL: @round_even
  // KEPT-NOT: math.roundeven
  // DROPPED: math.roundeven
  func.func @round_even(%x: f64) -> f64 {
    %whole = math.roundeven %x : f64
    return %whole : f64
  }

  // CHECK-LABEL: @signs
  // KEPT: arith.shrsi
  // DROPPED: arith.extsi
  func.func @signs(%a: i32) -> i64 {
    %long = nd.cast %a : i32 to i64
    return %long : i64
  }
}
