// RUN: ndopt %s --nd-lower-storage-types --split-input-file --verify-diagnostics | FileCheck %s
// RUN: not ndopt %s --nd-check-shapes --split-input-file 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: argument 0 has type {{.*}}, but expects nd-lower-storage-types to have run
// CHECK-LABEL: @moves(
//  CHECK-SAME:     !nd.view<4xui8, strides = [2]> {nd.storage_type = f8E5M2})
//  CHECK-SAME:     -> (tensor<4xi8> {nd.storage_type = i4})
//  CHECK-NEXT:   nd.load %arg0 : !nd.view<4xui8, strides = [2]>
//  CHECK-NEXT:   nd.bitcast {{.*}} : tensor<4xui8> to i8
func.func @moves(%x: !nd.view<4xf8E5M2, strides = [2]>) -> tensor<4xi4> {
  %values = nd.load %x : !nd.view<4xf8E5M2, strides = [2]>
  %y = nd.bitcast %values : tensor<4xf8E5M2> to i4
  return %y : tensor<4xi4>
}

// -----

// EARLY: 'nd.cast' op expects nd-lower-storage-types to have run
// CHECK-LABEL: @wraps(
//       CHECK:   nd.cast %arg0 : tensor<?xi32> to tensor<?xi16>
//       CHECK:   nd.immediate dense<4095>
//       CHECK:   nd.bitwise_and
//       CHECK:   nd.bitwise_left_shift
//       CHECK:   nd.bitwise_right_shift
func.func @wraps(%x: tensor<?xi32>) -> tensor<?xi32> {
  %narrow = nd.cast %x : tensor<?xi32> to tensor<?xi12>
  %y = nd.cast %narrow : tensor<?xi12> to tensor<?xi32>
  return %y : tensor<?xi32>
}

// -----

// CHECK-LABEL: @kernels_read_integer_constants(
//  CHECK-NEXT:   nd.constant dense<[1, -2]> : tensor<2xi4>
//  CHECK-NEXT:   nd.cast {{.*}} : tensor<2xi4> to tensor<2xf32>
func.func @kernels_read_integer_constants() -> tensor<2xf32> {
  %table = nd.constant dense<[1, -2]> : tensor<2xi4>
  %y = nd.cast %table : tensor<2xi4> to tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @foreign(%x: i4) {
  // expected-error @below {{cannot take or give a storage type in an array program}}
  %y = arith.addi %x, %x : i4
  return
}

// -----

gpu.module @kernels {
  gpu.func @idle(%x: !nd.view<?xi4>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.return
  }
}
func.func @launches(%x: !nd.view<?xi4>, %n: index) {
  // expected-error @below {{cannot pass a storage type to a kernel; nd.bitcast it to 'ui8'}}
  nd.launch @kernels::@idle grid [%n] (%x) : !nd.view<?xi4>
  return
}
