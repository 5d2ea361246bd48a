// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @group_takes_a_view(%n: index, %x: !nd.view<?xf32>) {
  // expected-error @below {{cannot pass input 0}}
  %y = nd.group [%n] ins(%x : !nd.view<?xf32>) -> tensor<?xf32> {
  ^bb0(%value: f32):
    nd.yield %value : f32
  }
  return
}

// -----

func.func @group_of_another_rank(%n: index, %x: f32) {
  // expected-error @below {{expects arrays of rank 2}}
  %y = nd.group [%n, %n] ins(%x : f32) -> tensor<?xf32> {
  ^bb0(%value: f32):
    nd.yield %value : f32
  }
  return
}

// -----

func.func @group_varies_along_the_row(%n: index, %x: tensor<?xf32>) {
  // expected-error @below {{expects one value for each row of output 0}}
  %y = nd.group [%n] reduced 1 ins(%x : tensor<?xf32>) -> tensor<f32> {
  ^bb0(%value: f32):
    nd.yield %value : f32
  }
  return
}

// -----

func.func @reindex_to_other_elements(%n: index, %x: tensor<?xf32>) {
  // expected-error @below {{expects elements of 'f32'}}
  %y = nd.reindex %x sizes [%n] offsets [%n] strides [%n] : tensor<?xf32> to tensor<?xi32>
  return
}

// -----

func.func @reindex_lacks_a_stride(%n: index, %x: tensor<?xf32>) {
  // expected-error @below {{expects 2 strides, but found 1}}
  %y = nd.reindex %x sizes [%n, %n] offsets [%n] strides [%n] : tensor<?xf32> to tensor<?x?xf32>
  return
}

// -----

func.func @distance_lacks_a_step(%x: tensor<?xf32>) {
  // expected-error @below {{expects 1 steps, but found 0}}
  %y = nd.distance %x[] : tensor<?xf32>
  return
}

// -----

func.func @strided_temporary(%n: index) {
  // expected-error @below {{expects a row-major view}}
  %y = nd.temporary [%n] : !nd.view<?xf32, strides = [2]>
  return
}

// -----

func.func @part_of_another_shape(%x: tensor<3xf32>, %y: !nd.view<4xf32>) {
  // expected-error @below {{expects a view with the shape and elements of}}
  nd.store_part %x, %y whole 1 : tensor<3xf32>, !nd.view<4xf32>
  return
}
