// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @f1_missing_axis(%x: tensor<4xcomplex<f32>>) {
  // expected-error @below {{axis}}
  %y = nd.fft %x axis 1 length 4 : tensor<4xcomplex<f32>>
  return
}

// -----

func.func @f2_no_points(%x: tensor<0xcomplex<f32>>) {
  // expected-error @below {{expects a length from 1 to 536870912, but found 0}}
  %y = nd.fft %x axis 0 length 0 : tensor<0xcomplex<f32>>
  return
}

// -----

func.func @f2_too_long(%x: tensor<?xcomplex<f32>>) {
  // expected-error @below {{expects a length from 1 to 536870912, but found 536870913}}
  %y = nd.fft %x axis 0 length 536870913 : tensor<?xcomplex<f32>>
  return
}

// -----

func.func @f3_real_source(%x: tensor<4xf32>) {
  // expected-error @below {{expects complex elements, but found 'f32'}}
  %y = nd.fft %x axis 0 length 4 : tensor<4xf32>
  return
}

// -----

func.func @f3_signal_of_halves(%x: tensor<4xf16>) {
  // expected-error @below {{expects a real signal of f32 or f64, but found 'f16'}}
  %y = nd.fft %x axis 0 length 4 real : tensor<4xf16>
  return
}

// -----

func.func @f4_whole_spectrum(%x: tensor<2x9xcomplex<f64>>) {
  // expected-error @below {{expects 5 elements along axis 1, but found 9}}
  %y = nd.fft %x axis 1 length 9 inverse real : tensor<2x9xcomplex<f64>>
  return
}

// -----

func.func @dft_of_integers(%x: i32) {
  // expected-error @below {{expects complex elements, but found 'i32'}}
  %y = nd.dft %x length 4 : i32
  return
}

// -----

gpu.module @two_lengths_in_one_row {
  // expected-error @below {{expects nd.dft to be alone in working along one reduced axis}}
  nd.scheduled fft {held = 32} kept 1 reduced 1 operands [memory, memory] {
  ^bb0(%x: complex<f32>):
    %y = nd.dft %x length 4 : complex<f32>
    %z = nd.dft %y length 8 : complex<f32>
    nd.yield %z : complex<f32>
  }
}
