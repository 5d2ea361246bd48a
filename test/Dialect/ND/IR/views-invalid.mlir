// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @not_an_array(%x: memref<4xf32>) {
  // expected-error @below {{expects a ranked tensor with no encoding, or a view, but found 'memref<4xf32>'}}
  %y = nd.slice %x[1:] : memref<4xf32>
  return
}

// -----

func.func @too_wide_an_element(%x: tensor<4xi65>) {
  // expected-error @below {{but found 'i65'}}
  %y = nd.slice %x[1:] : tensor<4xi65>
  return
}

// -----

func.func @slice_too_many_subscripts(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects at most 2 subscripts, but found 3}}
  %y = nd.slice %x[:, :, :] : tensor<4x6xf32>
  return
}

// -----

func.func @slice_empty_subscript(%x: tensor<4x6xf32>) {
  // expected-error @below {{expected an integer or an index value}}
  %y = nd.slice %x[, 1] : tensor<4x6xf32>
  return
}

// -----

func.func @slice_step_zero(%x: tensor<?x?xf32>) {
  // expected-error @below {{expects a step other than 0, but axis 1 has step 0}}
  %y = nd.slice %x[0, ::0] : tensor<?x?xf32>
  return
}

// -----

func.func @slice_index_too_high(%x: tensor<4x6xf32>) {
  // expected-error @below {{index 6 is out of range for axis 1 of size 6}}
  %y = nd.slice %x[0, 6] : tensor<4x6xf32>
  return
}

// -----

func.func @slice_index_too_low(%x: tensor<4x6xf32>) {
  // expected-error @below {{index -5 is out of range for axis 0 of size 4}}
  %y = nd.slice %x[-5] : tensor<4x6xf32>
  return
}

// -----

func.func @transpose_axis_count(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects 2 axes, but found 1}}
  %y = nd.transpose %x [0] : tensor<4x6xf32>
  return
}

// -----

func.func @transpose_repeated_axis(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects each axis once, but axes[1] repeats axis 0}}
  %y = nd.transpose %x [0, 0] : tensor<4x6xf32>
  return
}

// -----

func.func @transpose_missing_axis(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects an axis that rank 2 has, but found -1}}
  %y = nd.transpose %x [-1, 0] : tensor<4x6xf32>
  return
}

// -----

func.func @expand_dims_missing_axis(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects an axis that rank 3 has, but found 3}}
  %y = nd.expand_dims %x [3] : tensor<4x6xf32>
  return
}

// -----

func.func @expand_dims_too_many_axes(%x: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @below {{expects at most 64 axes, but found 65}}
  %y = nd.expand_dims %x [0] : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @broadcast_lower_rank(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects at least 2 sizes, but found 1}}
  %y = nd.broadcast %x to [6] : tensor<4x6xf32>
  return
}

// -----

func.func @broadcast_negative_size(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects no negative size, but axis 0 has size -1}}
  %y = nd.broadcast %x to [-1, 4, 6] : tensor<4x6xf32>
  return
}

// -----

func.func @broadcast_unequal_size(%x: tensor<4x6xf32>) {
  // expected-error @below {{cannot broadcast axis 0 of size 4 to size 8}}
  %y = nd.broadcast %x to [2, 8, 6] : tensor<4x6xf32>
  return
}

// -----

func.func @broadcast_overflow(%x: tensor<f32>) {
  // expected-error @below {{expects at most 2^48 elements, but axis 1 has size 4294967296 and those before it hold 4294967296}}
  %y = nd.broadcast %x to [4294967296, 4294967296] : tensor<f32>
  return
}

// -----

func.func @reshape_two_open_sizes(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects at most one size of -1, but found 2}}
  %y = nd.reshape %x to [-1, -1] : tensor<4x6xf32>
  return
}

// -----

func.func @reshape_other_count(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects a shape of 24 elements, but found one of 25}}
  %y = nd.reshape %x to [5, 5] : tensor<4x6xf32>
  return
}

// -----

func.func @reshape_indivisible(%x: tensor<4x6xf32>) {
  // expected-error @below {{cannot divide 24 elements into groups of 5}}
  %y = nd.reshape %x to [5, -1] : tensor<4x6xf32>
  return
}

// -----

func.func @reshape_ambiguous(%x: tensor<?xf32>) {
  // expected-error @below {{cannot divide ? elements into groups of 0}}
  %y = nd.reshape %x to [0, -1] : tensor<?xf32>
  return
}

// -----

func.func @reshape_needs_a_copy(%x: !nd.view<4x6xf32, strides = [1, 4]>) {
  // expected-error @below {{cannot express this shape of 24 elements by strides}}
  %y = nd.reshape %x to [24] : !nd.view<4x6xf32, strides = [1, 4]>
  return
}

// -----

func.func @diagonal_axis_count(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects 2 axes, but found 1}}
  %y = nd.diagonal %x [0] offset 0 : tensor<4x6xf32>
  return
}

// -----

func.func @diagonal_repeated_axis(%x: tensor<4x6xf32>) {
  // expected-error @below {{axes[1] repeats axis 1}}
  %y = nd.diagonal %x [1, 1] offset 0 : tensor<4x6xf32>
  return
}

// -----

func.func @window_missing_axis(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects an axis that rank 2 has, but found 2}}
  %y = nd.window %x axis 2 size 1 : tensor<4x6xf32>
  return
}

// -----

func.func @window_too_long(%x: tensor<4x6xf32>) {
  // expected-error @below {{a window of size 5 does not fit axis 0 of size 4}}
  %y = nd.window %x axis 0 size 5 : tensor<4x6xf32>
  return
}

// -----

func.func @real_of_reals(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects complex elements, but found 'f32'}}
  %y = nd.real %x : tensor<4x6xf32>
  return
}

// -----

func.func @imag_of_reals(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects complex elements, but found 'f32'}}
  %y = nd.imag %x : tensor<4x6xf32>
  return
}

// -----

func.func @bitcast_storage_type(%x: tensor<4xi3>) {
  // expected-error @below {{'i3' is a storage type}}
  %y = nd.bitcast %x : tensor<4xi3> to i8
  return
}

// -----

func.func @bitcast_rank_zero(%x: tensor<f32>) {
  // expected-error @below {{expects elements of one size at rank 0, but found 'f32' and 'i8'}}
  %y = nd.bitcast %x : tensor<f32> to i8
  return
}

// -----

func.func @bitcast_indivisible(%x: tensor<3xf32>) {
  // expected-error @below {{cannot divide a last axis of 12 bytes into elements of 8}}
  %y = nd.bitcast %x : tensor<3xf32> to f64
  return
}

// -----

func.func @bitcast_gaps(%x: !nd.view<4xf32, strides = [2]>) {
  // expected-error @below {{expects a contiguous last axis, but its stride is 2}}
  %y = nd.bitcast %x : !nd.view<4xf32, strides = [2]> to i8
  return
}

// -----

func.func @bitcast_odd_stride(%x: !nd.view<4x2xf32, strides = [3, 1]>) {
  // expected-error @below {{expects strides that are multiples of 8 bytes, but axis 0 has 12}}
  %y = nd.bitcast %x : !nd.view<4x2xf32, strides = [3, 1]> to f64
  return
}

// -----

func.func @dim_missing_axis(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects an axis that rank 2 has, but found 2}}
  %y = nd.dim %x [2] : tensor<4x6xf32>
  return
}

// -----

func.func @cast_tensor_to_view(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects two views or two tensors of one rank and element type}}
  %y = nd.view_cast %x : tensor<4x6xf32> to !nd.view<4x6xf32>
  return
}

// -----

func.func @cast_other_size(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects size 5 along axis 1, but found 6}}
  %y = nd.view_cast %x : tensor<4x6xf32> to tensor<?x5xf32>
  return
}

// -----

func.func @cast_other_stride(%x: !nd.view<4xf32, strides = [2]>) {
  // expected-error @below {{expects stride 1 along axis 0, but found 2}}
  %y = nd.view_cast %x : !nd.view<4xf32, strides = [2]> to !nd.view<4xf32>
  return
}

// -----

func.func @cast_read_to_discard_write(%x: !nd.view<f32, access = read>) {
  // expected-error @below {{can only narrow the access mode, but found read to discard_write}}
  %y = nd.view_cast %x : !nd.view<f32, access = read> to !nd.view<f32, access = discard_write>
  return
}

// -----

func.func @cast_write_to_read(%x: !nd.view<f32, access = write>) {
  // expected-error @below {{can only narrow the access mode, but found write to read}}
  %y = nd.view_cast %x : !nd.view<f32, access = write> to !nd.view<f32, access = read>
  return
}

// -----

func.func @cast_discard_write_to_write(%x: !nd.view<f32, access = discard_write>) {
  // expected-error @below {{can only narrow the access mode, but found discard_write to write}}
  %y = nd.view_cast %x : !nd.view<f32, access = discard_write> to !nd.view<f32, access = write>
  return
}

// -----

func.func @cast_write_to_atomic(%x: !nd.view<f32, access = write>) {
  // expected-error @below {{can only narrow the access mode, but found write to atomic}}
  %y = nd.view_cast %x : !nd.view<f32, access = write> to !nd.view<f32, access = atomic>
  return
}

// -----

func.func @cast_atomic_to_read(%x: !nd.view<f32, access = atomic>) {
  // expected-error @below {{can only narrow the access mode, but found atomic to read}}
  %y = nd.view_cast %x : !nd.view<f32, access = atomic> to !nd.view<f32, access = read>
  return
}

// -----

func.func @cast_constant_to_generic(%x: !nd.view<f32, access = read, space = constant>) {
  // expected-error @below {{cannot cast address space constant to generic}}
  %y = nd.view_cast %x : !nd.view<f32, access = read, space = constant> to !nd.view<f32, access = read, space = generic>
  return
}

// -----

func.func @cast_generic_to_constant(%x: !nd.view<f32, access = read, space = generic>) {
  // expected-error @below {{cannot cast address space generic to constant}}
  %y = nd.view_cast %x : !nd.view<f32, access = read, space = generic> to !nd.view<f32, access = read, space = constant>
  return
}

// -----

func.func @cast_global_to_local(%x: !nd.view<f32, access = read, space = global>) {
  // expected-error @below {{cannot cast address space global to local}}
  %y = nd.view_cast %x : !nd.view<f32, access = read, space = global> to !nd.view<f32, access = read, space = local>
  return
}

// -----

func.func @cast_global_host_to_global_device(%x: !nd.view<f32, access = read, space = global_host>) {
  // expected-error @below {{cannot cast address space global_host to global_device}}
  %y = nd.view_cast %x : !nd.view<f32, access = read, space = global_host> to !nd.view<f32, access = read, space = global_device>
  return
}

// -----

func.func @missing_index_operand(%x: tensor<4xf32>) {
  // expected-error @below {{expects 1 index operands, but found 0}}
  // expected-error @below {{failed to infer returned types}}
  %y = "nd.broadcast"(%x) <{integers = array<i64: -9223372036854775808>}> : (tensor<4xf32>) -> tensor<?xf32>
  return
}
