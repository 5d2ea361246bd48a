// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @fill_negative_size(%x: f32) {
  // expected-error @below {{axis 1 has size -3}}
  %y = nd.fill %x [2, -3] : f32
  return
}

// -----

func.func @fill_index(%x: index) {
  // expected-error @below {{but found 'index'}}
  %y = nd.fill %x [2] : index
  return
}

// -----

func.func @iota_missing_axis() {
  // expected-error @below {{expects an axis that rank 1 has, but found 1}}
  %y = nd.iota [4] axis 1 : i64
  return
}

// -----

func.func @concat_other_element(%x: tensor<4x6xf32>, %z: tensor<4x6xi32>) {
  // expected-error @below {{expects equal ranks and element types}}
  %y = nd.concat %x, %z axis 0 : tensor<4x6xf32>, tensor<4x6xi32>
  return
}

// -----

func.func @concat_other_size(%x: tensor<4x6xf32>, %z: tensor<4x5xf32>) {
  // expected-error @below {{expects equal sizes along axis 1, but found 6 and 5}}
  %y = nd.concat %x, %z axis 0 : tensor<4x6xf32>, tensor<4x5xf32>
  return
}

// -----

func.func @concat_missing_axis(%x: tensor<4x6xf32>, %z: tensor<4x6xf32>) {
  // expected-error @below {{expects an axis that rank 2 has, but found 2}}
  %y = nd.concat %x, %z axis 2 : tensor<4x6xf32>, tensor<4x6xf32>
  return
}

// -----

func.func @pad_unequal_lists(%x: tensor<4x6xf32>, %v: f32) {
  // expected-error @below {{expects as many high widths as the 2 low ones, but found 1}}
  %y = nd.pad %x with %v low [1, 1] high [1] : tensor<4x6xf32>
  return
}

// -----

func.func @pad_width_count(%x: tensor<4x6xf32>, %v: f32) {
  // expected-error @below {{expects a low and a high width for each of 2 axes, but found 2 widths}}
  %y = nd.pad %x with %v low [1] high [1] : tensor<4x6xf32>
  return
}

// -----

func.func @pad_negative_width(%x: tensor<4x6xf32>, %v: f32) {
  // expected-error @below {{expects widths from 0 to 2^48, but axis 1 has -1}}
  %y = nd.pad %x with %v low [0, 0] high [0, -1] : tensor<4x6xf32>
  return
}

// -----

func.func @gather_axis_count(%x: tensor<4x6xf32>, %i: tensor<2xi32>) {
  // expected-error @below {{expects an axis for each of one or more index tensors, but found 2 for 1}}
  %y = nd.gather %x [%i] axes [0, 1] : tensor<4x6xf32>, tensor<2xi32>
  return
}

// -----

func.func @gather_float_indices(%x: tensor<4x6xf32>, %i: tensor<4x2xf32>) {
  // expected-error @below {{expects integer indices, but found 'f32'}}
  %y = nd.gather %x [%i] axes [1] : tensor<4x6xf32>, tensor<4x2xf32>
  return
}

// -----

func.func @gather_axis_left_over(%x: tensor<4x6xf32>, %i: tensor<2xi32>) {
  // expected-error @below {{expects source axis 0 to be indexed, since the result of rank 1 has no axis for it}}
  %y = nd.gather %x [%i] axes [1] : tensor<4x6xf32>, tensor<2xi32>
  return
}

// -----

func.func @gather_other_size(%x: tensor<4x6xf32>, %i: tensor<3x2xi32>) {
  // expected-error @below {{cannot broadcast axis 0 of size 4 to size 3}}
  %y = nd.gather %x [%i] axes [1] : tensor<4x6xf32>, tensor<3x2xi32>
  return
}

// -----

func.func @gather_from_nothing(%x: tensor<0xf32>, %i: tensor<2xi32>) {
  // expected-error @below {{cannot take 2 elements from the empty axis 0}}
  %y = nd.gather %x [%i] axes [0] : tensor<0xf32>, tensor<2xi32>
  return
}

// -----

func.func @reduce_view(%x: !nd.view<4xf32>) {
  // expected-error @below {{expected builtin.tensor, but found '!nd.view<4xf32>'}}
  %y = nd.reduce add %x [0] : !nd.view<4xf32>
  return
}

// -----

func.func @reduce_storage_type(%x: tensor<4xui12>) {
  // expected-error @below {{'ui12' is a storage type; nd.cast it, for example to 'ui16'}}
  %y = nd.reduce add %x [0] : tensor<4xui12>
  return
}

// -----

func.func @reduce_repeated_axis(%x: tensor<4x6xf32>) {
  // expected-error @below {{axes[1] repeats axis 1}}
  %y = nd.reduce add %x [1, 1] : tensor<4x6xf32>
  return
}

// -----

func.func @reduce_bits_of_floats(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects booleans or integers for and, but found 'f32'}}
  %y = nd.reduce and %x [0] : tensor<4x6xf32>
  return
}

// -----

func.func @reduce_unordered(%x: tensor<4xcomplex<f32>>) {
  // expected-error @below {{expects ordered elements for argmax, but found 'complex<f32>'}}
  %y = nd.reduce argmax %x [0] : tensor<4xcomplex<f32>>
  return
}

// -----

func.func @reduce_empty_axis(%x: tensor<3x0xf32>) {
  // expected-error @below {{cannot find a minimum or maximum along the empty axis 1}}
  %y = nd.reduce min %x [1] : tensor<3x0xf32>
  return
}

// -----

func.func @scan_position(%x: tensor<4x6xf32>) {
  // expected-error @below {{but found argmin}}
  %y = nd.scan argmin %x axis 0 : tensor<4x6xf32>
  return
}

// -----

func.func @scan_missing_axis(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects an axis that rank 2 has, but found 2}}
  %y = nd.scan add %x axis 2 : tensor<4x6xf32>
  return
}

// -----

func.func @constant_sparse() {
  // expected-error @below {{expects dense numbers or a dense_resource}}
  %y = nd.constant sparse<[[0]], [1]> : tensor<4xi32>
  return
}

// -----

func.func @constant_elided() {
  // expected-error @below {{expects data for resource 'gone', but there is none}}
  %y = nd.constant dense_resource<gone> : tensor<4xi32>
  return
}

// -----

func.func @constant_short_resource() {
  // expected-error @below {{expects 6 bytes for 'tensor<2xi24>', but resource 'short' holds 4}}
  %y = nd.constant dense_resource<short> : tensor<2xi24>
  return
}

{-# dialect_resources: { builtin: { short: "0x0100000001020304" } } #-}
