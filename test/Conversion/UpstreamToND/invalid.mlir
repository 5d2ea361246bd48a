// RUN: ndopt %s --convert-to-nd --split-input-file --verify-diagnostics

func.func @unknown_op(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @below {{cannot import 'arith.mului_extended' of type '(tensor<4xi32>, tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>)'}}
  %low, %high = arith.mului_extended %x, %x : tensor<4xi32>
  return %high : tensor<4xi32>
}

// -----

func.func @unknown_op_in_a_body(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.map ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) (%a: f32, %b: f32) {
    // expected-error @below {{cannot import 'math.sincos'}}
    %sine, %cosine = math.sincos %a : f32
    linalg.yield %sine : f32
  }
  return %0 : tensor<4xf32>
}

// -----

func.func @unknown_element(%x: tensor<4xf80>) -> tensor<4xf80> {
  // expected-error @below {{cannot import 'arith.addf' of type '(tensor<4xf80>, tensor<4xf80>) -> tensor<4xf80>'}}
  // expected-note @below {{nd has integers of up to 64 bits}}
  %0 = arith.addf %x, %x : tensor<4xf80>
  return %0 : tensor<4xf80>
}

// -----

func.func @other_rounding(%x: tensor<4xf32>) -> tensor<4xf16> {
  // expected-error @below {{cannot import 'arith.truncf'}}
  %0 = arith.truncf %x downward : tensor<4xf32> to tensor<4xf16>
  return %0 : tensor<4xf16>
}

// -----

func.func @output_written_twice(%x: tensor<4xf32>, %y: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{cannot import 'linalg.generic'}}
  // expected-note @below {{each output must be indexed by the parallel loops alone}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
                       iterator_types = ["parallel"]} ins(%x : tensor<4xf32>) outs(%y : tensor<f32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// expected-error @below {{cannot import 'ml_program.global'}}
// expected-note @below {{an initial value that nothing changes}}
ml_program.global private mutable @count(dense<0> : tensor<i32>) : tensor<i32>

func.func @changed_global(%x: tensor<i32>) {
  ml_program.global_store @count = %x : tensor<i32>
  return
}

// -----

// expected-error @below {{a memref must be ranked and strided, in the default memory space}}
func.func @other_memory_space(%x: memref<4xf32, 3>) {
  return
}

// -----

func.func @scalar_store(%x: memref<f32>, %value: f32) {
  // expected-error @below {{cannot import 'memref.store'}}
  // expected-note @below {{not read or written element by element}}
  memref.store %value, %x[] : memref<f32>
  return
}

// -----

func.func @cast_to_another_rank(%x: !nd.view<4xf32>) {
  // expected-error @below {{cannot import 'builtin.unrealized_conversion_cast'}}
  %m = builtin.unrealized_conversion_cast %x : !nd.view<4xf32> to memref<2x2xf32>
  %t = memref.transpose %m (i, j) -> (j, i) : memref<2x2xf32> to memref<2x2xf32, strided<[1, 2]>>
  memref.copy %t, %m : memref<2x2xf32, strided<[1, 2]>> to memref<2x2xf32>
  return
}
