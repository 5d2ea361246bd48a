// RUN: ndopt %s --split-input-file --nd-to-plan --mlir-elide-elementsattrs-if-larger=8 | FileCheck %s
// RUN: ndopt %s --split-input-file --nd-to-spirv=target=portable --mlir-elide-elementsattrs-if-larger=8 \
// RUN:   | FileCheck %s --check-prefix=PORTABLE

// PORTABLE: spirv.ControlBarrier

// A short row takes one pass in any layout, even if its length is prime.
// CHECK-LABEL: func @short
//       CHECK: nd.constant {{.*}}xcomplex<f32>>
//   CHECK-NOT: nd.dispatch @fft_passes
//       CHECK: nd.dispatch @fft_
//       CHECK: nd.scheduled fft {held = 32 : i64}
func.func @short(%x: tensor<101x?xcomplex<f32>>) -> tensor<101x?xcomplex<f32>> {
  %y = nd.fft %x axis 0 length 101 : tensor<101x?xcomplex<f32>>
  return %y : tensor<101x?xcomplex<f32>>
}

// -----

// A longer one takes two if the launch finds rows side by side.
//   CHECK-LABEL: func @columns
//         CHECK: scf.if
// CHECK-COUNT-2: nd.dispatch @fft_passes_
//         CHECK: } else {
//     CHECK-NOT: nd.dispatch @fft_passes_
//         CHECK: nd.dispatch @fft_
func.func @columns(%x: tensor<2048x?xcomplex<f32>>) -> tensor<2048x?xcomplex<f32>> {
  %y = nd.fft %x axis 0 length 2048 : tensor<2048x?xcomplex<f32>>
  return %y : tensor<2048x?xcomplex<f32>>
}

// -----

// A long prime takes three transforms, here of two passes each.
//   CHECK-LABEL: func @long_prime
//     CHECK-NOT: scf.if
// CHECK-COUNT-6: nd.dispatch @fft_passes_
//     CHECK-NOT: nd.dispatch
func.func @long_prime(%x: tensor<?x8191xf32>) -> tensor<?x4096xcomplex<f32>> {
  %y = nd.fft %x axis 1 length 8191 real : tensor<?x8191xf32>
  return %y : tensor<?x4096xcomplex<f32>>
}

// -----

// Emulated floats take small radices.
// CHECK-LABEL: func @emulated
//       CHECK: nd.scheduled fft {held = 4 : i64}
module attributes {nd.target = "desktop-shaderFloat64"} {
  func.func @emulated(%x: tensor<16xcomplex<f64>>) -> tensor<16xcomplex<f64>> {
    %y = nd.fft %x axis 0 length 16 inverse : tensor<16xcomplex<f64>>
    return %y : tensor<16xcomplex<f64>>
  }
}
