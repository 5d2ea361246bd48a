// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @sort_missing_axis(%x: tensor<4x6xf32>) {
  // expected-error @below {{axis}}
  %values, %positions = nd.sort %x axis 2 : tensor<4x6xf32>
  return
}

// -----

func.func @search_in_a_matrix(%x: tensor<4xf32>, %m: tensor<4x6xf32>) {
  // expected-error @below {{expects to search a tensor of one axis, but found 'tensor<4x6xf32>'}}
  %y = nd.search %x in %m : tensor<4xf32>, tensor<4x6xf32>
  return
}

// -----

func.func @search_for_another_type(%x: tensor<4xi32>, %line: tensor<6xf32>) {
  // expected-error @below {{expects values of the searched element type 'f32', but found 'i32'}}
  %y = nd.search %x in %line : tensor<4xi32>, tensor<6xf32>
  return
}

// -----

gpu.module @order_without_a_row {
  // expected-error @below {{expects a reduced axis for nd.order to work along}}
  nd.scheduled bitonic kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    %value, %position = nd.order %x : f32
    nd.yield %value : f32
  }
}

// -----

gpu.module @order_beside_a_sum {
  // expected-error @below {{expects nd.order to be alone in working along one reduced axis}}
  nd.scheduled bitonic kept 1 reduced 1 operands [memory, memory] {
  ^bb0(%x: f32):
    %value, %position = nd.order %x : f32
    %sum = nd.combine add %value : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @full_output_of_a_search {
  // expected-error @below {{expects only outputs without the reduced axis beside nd.bisect}}
  nd.scheduled bisect kept 1 reduced 1 operands [row_memory, memory, memory] {
  ^bb0(%x: f32, %edge: f32):
    %bin = nd.bisect %x in %edge : f32
    nd.yield %bin : i64
  }
}

// -----

gpu.module @search_for_a_whole_row {
  nd.scheduled bisect kept 1 reduced 1 operands [memory, memory, row_memory] {
  ^bb0(%x: f32, %edge: f32):
    // expected-error @below {{expects one value to look for, but it varies along the row}}
    %bin = nd.bisect %x in %edge : f32
    nd.yield %bin : i64
  }
}

// -----

func.func @tally_in_private_memory(%i: i32, %counts: !nd.view<64xi32, space = private>) {
  // expected-error @below {{expects local memory}}
  nd.tally %i, %counts[%i] : !nd.view<64xi32, space = private>
  return
}
