// RUN: ndopt %s --split-input-file --verify-diagnostics

gpu.module @one_rank {
  // expected-error @below {{expects 1 to 64 kept axes}}
  nd.scheduled stream kept 0 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @negative_rank {
  // expected-error @below {{but found 1 and -1}}
  nd.scheduled reduce kept 1 reduced -1 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @endless_rank {
  // expected-error @below {{but found 4000000000 and 0}}
  nd.scheduled stream kept 4000000000 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @no_output {
  // expected-error @below {{expects an nd.yield of at least one value}}
  nd.scheduled stream kept 1 reduced 0 operands [memory] {
  ^bb0(%x: f32):
    nd.yield
  }
}

// -----

gpu.module @missing_letter {
  // expected-error @below {{expects a role for each of its 2 arguments and yielded values}}
  nd.scheduled stream kept 1 reduced 0 operands [memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @unknown_letter {
  // expected-error @below {{cannot take operand 0 of type 'f32' as 'queue'}}
  nd.scheduled stream kept 1 reduced 0 operands [queue, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @float_ramp {
  // expected-error @below {{cannot take operand 0 of type 'f32' as 'ramp'}}
  nd.scheduled stream kept 1 reduced 0 operands [ramp, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @scalar_output {
  // expected-error @below {{cannot take operand 1 of type 'f32' as 'scalar'}}
  nd.scheduled stream kept 1 reduced 0 operands [memory, scalar] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @reference_as_memory {
  // expected-error @below {{cannot take operand 1 of type '!nd.view<f32>' as 'memory'}}
  nd.scheduled stream kept 1 reduced 0 operands [memory, memory, memory] {
  ^bb0(%x: f32, %place: !nd.view<f32>):
    nd.yield %x : f32
  }
}

// -----

gpu.module @no_element {
  // expected-error @below {{cannot take operand 1 of type 'index' as 'scalar'}}
  nd.scheduled stream kept 1 reduced 0 operands [memory, scalar, memory] {
  ^bb0(%x: f32, %n: index):
    nd.yield %x : f32
  }
}

// -----

gpu.module @row_without_reduction {
  // expected-error @below {{expects a reduced axis for operand 0 to lack}}
  nd.scheduled stream kept 1 reduced 0 operands [row_memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @varying_row_output {
  // expected-error @below {{the yielded value varies along the row}}
  nd.scheduled reduce kept 1 reduced 1 operands [memory, row_memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @combine_without_reduction {
  // expected-error @below {{expects a reduced axis for nd.combine}}
  nd.scheduled stream kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @atomic_reduction {
  // expected-error @below {{expects no reduced axes with atomic outputs}}
  nd.scheduled reduce kept 1 reduced 1 operands [memory, row_memory] atomic add {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @row_output_of_a_scan {
  // expected-error @below {{expects only outputs of its full shape beside nd.prefix}}
  nd.scheduled scan kept 1 reduced 1 operands [scalar, memory, row_memory] {
  ^bb0(%x: f32):
    %sums = nd.prefix add %x : f32
    nd.yield %sums, %x : f32, f32
  }
}

// -----

gpu.module @foreign_op {
  nd.scheduled stream kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    // expected-error @below {{cannot stand in a kernel's body}}
    %y = arith.negf %x : f32
    nd.yield %y : f32
  }
}

// -----

gpu.module @index_in_body {
  nd.scheduled stream kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    // expected-error @below {{but found 'index'}}
    %zero = arith.constant 0 : index
    nd.yield %x : f32
  }
}

// -----

gpu.module @bits_of_floats {
  nd.scheduled reduce kept 1 reduced 1 operands [memory, row_memory] {
  ^bb0(%x: f32):
    // expected-error @below {{expects booleans or integers for or}}
    %any = nd.combine or %x : f32
    nd.yield %any : f32
  }
}

// -----

gpu.module @running_argmax {
  nd.scheduled scan kept 1 reduced 1 operands [memory, memory] {
  ^bb0(%x: f32):
    // expected-error @below {{has no running argmax}}
    %y = nd.prefix argmax %x : f32
    nd.yield %y : f32
  }
}

// -----

func.func @kernels_share_the_rules(%n: index, %x: !nd.view<?xcomplex<f32>>, %y: !nd.view<complex<f32>>) {
  nd.kernel [%n] reduced 1 ins(%x : !nd.view<?xcomplex<f32>>) outs(%y : !nd.view<complex<f32>>) {
  ^bb0(%z: complex<f32>):
    // expected-error @below {{expects ordered elements for max}}
    %top = nd.combine max %z : complex<f32>
    nd.yield %top : complex<f32>
  }
  return
}

// -----

func.func @wide_read(%address: i64) {
  // expected-error @below {{cannot hold 16 bytes in 'i32'}}
  %word = nd.read %address bytes 16 align 16 : i32
  return
}

// -----

func.func @narrow_write(%words: vector<2xi32>, %address: i64) {
  // expected-error @below {{cannot hold 2 bytes in 'vector<2xi32>'}}
  nd.write %words, %address bytes 2 align 2 : vector<2xi32>
  return
}

// -----

func.func @unaligned_word(%address: i64) {
  // expected-error @below {{expects an alignment of at least 4, but found 2}}
  %word = nd.read %address bytes 4 align 2 : i32
  return
}

// -----

func.func @half_a_double(%word: i32) {
  // expected-error @below {{expects 2 words for 'f64', but found 1}}
  %x = nd.from_words %word : f64
  return
}

// -----

func.func @box_without_a_source(%n: index) {
  // expected-error @below {{expects a rank of 1 to 8 and the operands for 1 to 4 sources}}
  %box:25 = nd.box rank 1 [%n, %n, %n, %n, %n, %n, %n, %n, %n, %n]
  return
}

// -----

func.func @box_with_too_few_results(%n: index) {
  // expected-error @below {{expects 25 results, but found 2}}
  %box:2 = nd.box rank 1 [%n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n, %n]
  return
}

// -----

func.func @memref_input(%n: index, %x: memref<?xf32>, %y: !nd.view<?xf32>) {
  // expected-error @below {{cannot pass input 0 of type 'memref<?xf32>'}}
  nd.kernel [%n] ins(%x : memref<?xf32>) outs(%y : !nd.view<?xf32>) {
  ^bb0(%element: f32):
    nd.yield %element : f32
  }
  return
}

// -----

func.func @buffer_of_another_shape(%x: tensor<?xf32>) {
  // expected-error @below {{expects a row-major view with the shape and elements of}}
  %memory = nd.buffer %x : tensor<?xf32> to !nd.view<4x4xf32>
  return
}

// -----

func.func @result_of_another_type(%x: !nd.view<4xi8>) {
  // expected-error @below {{expects a row-major view with the shape and elements of}}
  %y = nd.result %x : !nd.view<4xi8> to tensor<4xf64>
  return
}
