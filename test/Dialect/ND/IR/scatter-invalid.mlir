// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @scatter_float_indices(%v: tensor<4xf32>, %x: !nd.view<8xf32>, %i: tensor<4xf32>) {
  // expected-error @below {{expects integer indices, but found 'f32'}}
  nd.scatter %v, %x[%i] axes [0] : tensor<4xf32>, !nd.view<8xf32>, tensor<4xf32>
  return
}

// -----

func.func @scatter_too_many_axes(%v: tensor<4xf32>, %x: !nd.view<8xf32>, %i: tensor<4xi32>) {
  // expected-error @below {{expects an axis for each of one or more index tensors, but found 2 for 1}}
  nd.scatter %v, %x[%i] axes [0, 1] : tensor<4xf32>, !nd.view<8xf32>, tensor<4xi32>
  return
}

// -----

func.func @scatter_other_elements(%v: tensor<4xf16>, %x: !nd.view<8xf32>, %i: tensor<4xi32>) {
  // expected-error @below {{expects equal element types}}
  nd.scatter %v, %x[%i] axes [0] : tensor<4xf16>, !nd.view<8xf32>, tensor<4xi32>
  return
}

// -----

func.func @scatter_other_rank(%v: tensor<4x1xf32>, %x: !nd.view<8xf32>, %i: tensor<4xi32>) {
  // expected-error @below {{expects equal ranks}}
  nd.scatter %v, %x[%i] axes [0] : tensor<4x1xf32>, !nd.view<8xf32>, tensor<4xi32>
  return
}

// -----

func.func @scatter_other_size(%v: tensor<5xf32>, %x: !nd.view<8xf32>, %i: tensor<4xi32>) {
  // expected-error @below {{expects equal}}
  nd.scatter %v, %x[%i] axes [0] : tensor<5xf32>, !nd.view<8xf32>, tensor<4xi32>
  return
}

// -----

func.func @scatter_unindexed_axis(%v: tensor<4xf32>, %x: !nd.view<8x3xf32>, %i: tensor<4xi32>) {
  // expected-error @below {{cannot broadcast axis 1 of size 3 to size 4}}
  nd.scatter %v, %x[%i] axes [0] : tensor<4xf32>, !nd.view<8x3xf32>, tensor<4xi32>
  return
}

// -----

func.func @scatter_empty_axis(%v: tensor<4xf32>, %x: !nd.view<0xf32>, %i: tensor<4xi32>) {
  // expected-error @below {{cannot put 4 elements in the empty axis 0}}
  nd.scatter %v, %x[%i] axes [0] : tensor<4xf32>, !nd.view<0xf32>, tensor<4xi32>
  return
}

// -----

func.func @scatter_product(%v: tensor<4xf32>, %x: !nd.view<8xf32>, %i: tensor<4xi32>) {
  // expected-error @below {{expects add, min or max, but found mul}}
  nd.scatter mul %v, %x[%i] axes [0] : tensor<4xf32>, !nd.view<8xf32>, tensor<4xi32>
  return
}

// -----

func.func @scatter_unordered_sum(%v: tensor<4xf32>, %x: !nd.view<8xf32>, %i: tensor<4xi32>) {
  // expected-error @below {{expects no combiner if it is unordered}}
  nd.scatter add %v, %x[%i] axes [0] unordered : tensor<4xf32>, !nd.view<8xf32>, tensor<4xi32>
  return
}

// -----

func.func @scatter_complex_maximum(%v: tensor<4xcomplex<f32>>, %x: !nd.view<8xcomplex<f32>>, %i: tensor<4xi32>) {
  // expected-error @below {{expects ordered elements for max}}
  nd.scatter max %v, %x[%i] axes [0] : tensor<4xcomplex<f32>>, !nd.view<8xcomplex<f32>>, tensor<4xi32>
  return
}

// -----

func.func @scatter_read_only(%v: tensor<4xf32>, %x: !nd.view<8xf32, access = read>, %i: tensor<4xi32>) {
  // expected-error @below {{cannot store to a view with access read}}
  nd.scatter %v, %x[%i] axes [0] : tensor<4xf32>, !nd.view<8xf32, access = read>, tensor<4xi32>
  return
}

// -----

func.func @scatter_sum_write_only(%v: tensor<4xf32>, %x: !nd.view<8xf32, access = write>, %i: tensor<4xi32>) {
  // expected-error @below {{cannot load from a view with access write}}
  nd.scatter add %v, %x[%i] axes [0] : tensor<4xf32>, !nd.view<8xf32, access = write>, tensor<4xi32>
  return
}

// -----

func.func @scatter_overlapping_view(%v: tensor<4xf32>, %x: !nd.view<8xf32, strides = [0]>, %i: tensor<4xi32>) {
  // expected-error @below {{cannot store to a view that overlaps itself}}
  nd.scatter %v, %x[%i] axes [0] : tensor<4xf32>, !nd.view<8xf32, strides = [0]>, tensor<4xi32>
  return
}

// -----

func.func @scatter_too_many_floats(%v: tensor<68719476737xf32>, %x: !nd.view<8xf32>, %i: tensor<68719476737xi32>) {
  // expected-error @below {{cannot add 68719476737 floats at once; the limit is 68719476736}}
  nd.scatter add %v, %x[%i] axes [0] : tensor<68719476737xf32>, !nd.view<8xf32>, tensor<68719476737xi32>
  return
}

// -----

func.func @compress_strided_view(%v: tensor<4xf32>, %x: !nd.view<8xf32, strides = [2]>, %mask: tensor<4xi1>) {
  // expected-error @below {{expects a row-major view of one axis}}
  nd.compress %v, %x if %mask : tensor<4xf32>, !nd.view<8xf32, strides = [2]>, tensor<4xi1>
  return
}

// -----

func.func @compress_other_elements(%v: tensor<4xf32>, %x: !nd.view<8xi32>, %mask: tensor<4xi1>) {
  // expected-error @below {{expects equal element types}}
  nd.compress %v, %x if %mask : tensor<4xf32>, !nd.view<8xi32>, tensor<4xi1>
  return
}

// -----

func.func @compress_other_size(%v: tensor<4xf32>, %x: !nd.view<8xf32>, %mask: tensor<5xi1>) {
  // expected-error @below {{expects equal}}
  nd.compress %v, %x if %mask : tensor<4xf32>, !nd.view<8xf32>, tensor<5xi1>
  return
}

// -----

func.func @aim_sum_without_offset(%x: f32, %size: i64, %inside: i1) {
  // expected-error @below {{expects an offset if it has a combiner or is unordered}}
  %y = nd.aim add %x into %size if %inside : f32
  return
}

// -----

gpu.module @aim_beside_another_output {
  nd.scheduled scatter {tallies = false} kept 1 reduced 0 operands [memory, scalar, memory, memory, memory] {
  ^bb0(%x: f32, %size: i64, %inside: i1):
    // expected-error @below {{expects to give the only output of a kernel that neither reduces nor is atomic}}
    %y = nd.aim %x into %size if %inside : f32
    nd.yield %y, %x : f32, f32
  }
}

// -----

gpu.module @aim_with_varying_size {
  nd.scheduled scatter {tallies = false} kept 1 reduced 0 operands [memory, memory, memory, memory] {
  ^bb0(%x: f32, %size: i64, %inside: i1):
    // expected-error @below {{expects its size to be a scalar input}}
    %y = nd.aim %x into %size if %inside : f32
    nd.yield %y : f32
  }
}

// -----

func.func @aim_at_a_matrix(%n: index, %x: f32, %inside: i1, %y: !nd.view<4x4xf32>) {
  // expected-error @below {{expects an output of one axis beside nd.aim}}
  nd.kernel [%n] ins(%x, %n, %inside : f32, index, i1) outs(%y : !nd.view<4x4xf32>) {
  ^bb0(%value: f32, %size: i64, %condition: i1):
    %aimed = nd.aim %value into %size if %condition : f32
    nd.yield %aimed : f32
  }
  return
}
