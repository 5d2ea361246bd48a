// RUN: ndopt %s --nd-expand-complex | FileCheck %s

module attributes {nd.target = "desktop+fusedMultiplyAdd"} {
  // CHECK-LABEL: @recovery_is_cold
  // CHECK-COUNT-4: arith.mulf
  // CHECK: scf.if
  // CHECK-NEXT: call @nd_complex_recover_product_f32
  func.func @recovery_is_cold(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
    %product = complex.mul %z, %w : complex<f32>
    return %product : complex<f32>
  }

  // CHECK-LABEL: @basic_range_has_no_branch
  // CHECK-NOT: scf.if
  // CHECK: return
  func.func @basic_range_has_no_branch(%z: complex<f64>, %w: complex<f64>) -> complex<f64> {
    %product = complex.mul %z, %w fastmath<nnan,ninf> : complex<f64>
    return %product : complex<f64>
  }

  // CHECK-LABEL: @multiply_add
  // CHECK-NOT: arith.mulf
  // CHECK-COUNT-4: math.fma
  // CHECK-NEXT: complex.create
  func.func @multiply_add(%z: complex<f32>, %w: complex<f32>, %sum: complex<f32>) -> complex<f32> {
    %product = complex.mul %z, %w fastmath<nnan,ninf,contract> : complex<f32>
    %next = complex.add %sum, %product fastmath<contract> : complex<f32>
    return %next : complex<f32>
  }

  // CHECK-LABEL: @other_part_types_are_left_alone
  // CHECK: complex.exp
  func.func @other_part_types_are_left_alone(%z: complex<f16>) -> complex<f16> {
    %power = complex.exp %z : complex<f16>
    return %power : complex<f16>
  }
}
