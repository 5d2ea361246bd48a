// RUN: ndopt %s --split-input-file --nd-lower-elementwise | FileCheck %s

// CHECK-LABEL: @bytes_wrap_in_a_word
// CHECK: %[[SUM:.*]] = arith.addi %arg0, %arg1 : i32
// CHECK-NEXT: %[[BYTE:.*]] = arith.andi %[[SUM]], %c255_i32
// CHECK-NEXT: return %[[BYTE]]
func.func @bytes_wrap_in_a_word(%v: i32, %w: i32) -> i32 {
  %a = nd.from_words %v : ui8
  %b = nd.from_words %w : ui8
  %sum = nd.add %a, %b : ui8
  %word = nd.to_words %sum : ui8
  return %word : i32
}

// A driver could turn a pair of shifts into 16-bit arithmetic that does not wrap.
// CHECK-LABEL: @shorts_extend_by_subtraction
// CHECK-NOT: arith.shrsi
// CHECK: %[[SIGN:.*]] = arith.andi %arg0, %c32768_i32
// CHECK: %[[TWICE:.*]] = arith.shli %[[SIGN]], %c1_i32
// CHECK: arith.subi %arg0, %[[TWICE]]
func.func @shorts_extend_by_subtraction(%v: i32) -> f32 {
  %a = nd.from_words %v : i16
  %wide = nd.cast %a : i16 to f32
  return %wide : f32
}

// A driver could turn a comparison of floats into a minimum that flushes subnormals.
// CHECK-LABEL: @a_bound_that_lets_subnormals_through
// CHECK-NOT: arith.cmpf
// CHECK: arith.cmpi ult
// CHECK: arith.select
func.func @a_bound_that_lets_subnormals_through(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %least = nd.minimum %x, %one : f32
  return %least : f32
}

// A driver that saw the extension could multiply by -2^31 instead.
// CHECK-LABEL: @factors_are_concealed
// CHECK: vector.bitcast %{{.*}} : vector<2xi32> to vector<1xi64>
// CHECK: %[[FACTOR:.*]] = vector.extract
// CHECK: arith.muli %[[FACTOR]], %c2147483648_i64
// CHECK: vector.bitcast %{{.*}} : vector<2xi32> to vector<1xi64>
// CHECK: %[[SHIFTED:.*]] = vector.extract
// CHECK: arith.shli %[[SHIFTED]], %c31_i64
func.func @factors_are_concealed(%a: i32) -> (i64, i64) {
  %wide = nd.cast %a : i32 to i64
  %factor = arith.constant 2147483648 : i64
  %count = arith.constant 31 : i64
  %product = nd.mul %wide, %factor : i64
  %shifted = nd.bitwise_left_shift %wide, %count : i64
  return %product, %shifted : i64, i64
}

// A driver could confuse these two if they were logic on its predicates.
// CHECK-LABEL: @booleans_combine_in_concealed_words
// CHECK-COUNT-2: vector.bitcast %{{.*}} : vector<1xi64> to vector<2xi32>
// CHECK: arith.andi %{{.*}} : i32
// CHECK: arith.addi %{{.*}} : i32
// CHECK-NOT: arith.select
func.func @booleans_combine_in_concealed_words(%a: i1, %b: i1) -> i1 {
  %both = nd.logical_and %a, %b : i1
  %either = nd.logical_or %a, %b : i1
  %chosen = nd.where %a, %both, %either : i1
  return %chosen : i1
}

// CHECK-LABEL: @halves_stay_native_between_ops
// CHECK-DAG: %[[HALF:.*]] = arith.constant 5.000000e-01 : f16
// CHECK: %[[PRODUCT:.*]] = arith.mulf %{{.*}}, %[[HALF]] : f16
// CHECK-NEXT: %[[WIDE:.*]] = arith.extf %[[PRODUCT]] : f16 to f32
// CHECK-NEXT: math.tanh %[[WIDE]] {half_result} : f32
func.func @halves_stay_native_between_ops(%v: i32) -> i32 {
  %a = nd.from_words %v : f16
  %half = nd.immediate dense<0.5> : tensor<f16>
  %product = nd.mul %a, %half : f16
  %tanh = nd.tanh %product : f16
  %word = nd.to_words %tanh : f16
  return %word : i32
}

// CHECK-LABEL: @flags
// CHECK: complex.mul %arg0, %arg0 fastmath<nnan,ninf> : complex<f32>
// CHECK: math.exp %arg1 fastmath<contract,afn> : f32
func.func @flags(%z: complex<f32>, %x: f32) -> (complex<f32>, f32) {
  %square = nd.mul %z, %z range(basic) : complex<f32>
  %power = nd.exp %x fastmath : f32
  return %square, %power : complex<f32>, f32
}

// CHECK-LABEL: @tensors_are_left_alone
// CHECK: nd.floor
func.func @tensors_are_left_alone(%x: tensor<4xf32>) -> tensor<4xf32> {
  %floor = nd.floor %x : tensor<4xf32>
  return %floor : tensor<4xf32>
}

// -----

module attributes {nd.target = "portable"} {
  // CHECK-LABEL: @halves_are_emulated
  // CHECK-NOT: f16
  // CHECK: arith.addf %{{.*}} : f32
  // CHECK-NOT: f16
  func.func @halves_are_emulated(%v: i32) -> i32 {
    %a = nd.from_words %v : f16
    %sum = nd.add %a, %a : f16
    %other = nd.cast %sum : f16 to bf16
    %word = nd.to_words %other : bf16
    return %word : i32
  }
}

// -----

// CHECK-LABEL: @not_yet_a_function
// CHECK: nd.exp
gpu.module @not_yet_a_function {
  nd.scheduled stream kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    %y = nd.exp %x : f32
    nd.yield %y : f32
  }
}

// -----

module attributes {nd.target = "desktop+fusedMultiplyAdd"} {
// CHECK-LABEL: @bfloats_round_without_a_test_for_nan
// CHECK: %[[SUM:.*]] = arith.addf
// CHECK: math.fma %{{.*}}, %{{.*}}, %[[SUM]]
// CHECK-NOT: arith.select
func.func @bfloats_round_without_a_test_for_nan(%v: i32, %w: i32) -> i32 {
  %a = nd.from_words %v : bf16
  %b = nd.from_words %w : bf16
  %sum = nd.add %a, %b : bf16
  %word = nd.to_words %sum : bf16
  return %word : i32
}
}
