// What shares the kernel of a Fourier transform.
// RUN: ndopt %s --verify-roundtrip --nd-to-kernels | ndopt --verify-roundtrip \
// RUN:   | FileCheck %s --implicit-check-not=nd.kernel

!rows = tensor<?x64xcomplex<f32>>
!half = tensor<?x33xcomplex<f32>>

// CHECK-LABEL: @a_convolution_is_one_kernel
// CHECK: nd.kernel
// CHECK-DAG: %[[A:.*]] = nd.dft %arg{{.*}} length 64 :
// CHECK-DAG: %[[B:.*]] = nd.dft %arg{{.*}} length 64 :
// CHECK: %[[PRODUCT:.*]] = nd.mul %[[A]], %[[B]]
// CHECK-NEXT: nd.dft %[[PRODUCT]] length 64 inverse :
func.func @a_convolution_is_one_kernel(%x: !rows, %y: !rows) -> !rows {
  %a = nd.fft %x axis 1 length 64 : !rows
  %b = nd.fft %y axis 1 length 64 : !rows
  %product = nd.mul %a, %b : !rows
  %z = nd.fft %product axis 1 length 64 inverse : !rows
  return %z : !rows
}

// CHECK-LABEL: @a_fourth_transform_does_not_join
// CHECK: nd.kernel
// CHECK-COUNT-3: nd.dft
// CHECK: nd.kernel
// CHECK: nd.dft
func.func @a_fourth_transform_does_not_join(%x: !rows) -> !rows {
  %a = nd.fft %x axis 1 length 64 : !rows
  %b = nd.fft %a axis 1 length 64 : !rows
  %c = nd.fft %b axis 1 length 64 : !rows
  %d = nd.fft %c axis 1 length 64 : !rows
  return %d : !rows
}

// The signal is longer than the row, so it is fetched. Its length is checked at launch.
// CHECK-LABEL: @a_real_signal
// CHECK: nd.check {{.*}} "nd.fft: expects {} elements along axis {}, but found {}"
// CHECK: nd.kernel [%{{.*}}, %c33] reduced 1
// CHECK: %[[SAMPLE:.*]] = nd.fetch
// CHECK-NEXT: %[[SQUARE:.*]] = nd.square %[[SAMPLE]]
// CHECK-NEXT: %[[SPECTRUM:.*]] = nd.dft %[[SQUARE]] length 64 real :
// CHECK-NEXT: nd.abs %[[SPECTRUM]]
func.func @a_real_signal(%x: tensor<?x?xf32>) -> tensor<?x33xf32> {
  %square = nd.square %x : tensor<?x?xf32>
  %spectrum = nd.fft %square axis 1 length 64 real : tensor<?x?xf32>
  %abs = nd.abs %spectrum : !half
  return %abs : tensor<?x33xf32>
}

// CHECK-LABEL: @a_real_transform_is_alone
// CHECK: nd.kernel
// CHECK: nd.dft {{.*}} length 64 real
// CHECK: nd.kernel
// CHECK: nd.dft {{.*}} length 33
func.func @a_real_transform_is_alone(%x: tensor<?x64xf32>) -> !half {
  %a = nd.fft %x axis 1 length 64 real : tensor<?x64xf32>
  %b = nd.fft %a axis 1 length 33 : !half
  return %b : !half
}

// CHECK-LABEL: @two_axes_of_one_length
// CHECK: nd.kernel
// CHECK: nd.kernel
func.func @two_axes_of_one_length(%x: tensor<8x8xcomplex<f64>>) -> tensor<8x8xcomplex<f64>> {
  %a = nd.fft %x axis 1 length 8 : tensor<8x8xcomplex<f64>>
  %b = nd.fft %a axis 0 length 8 : tensor<8x8xcomplex<f64>>
  return %b : tensor<8x8xcomplex<f64>>
}
