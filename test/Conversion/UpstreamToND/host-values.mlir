// RUN: ndopt %s --convert-to-nd | FileCheck %s --implicit-check-not=nd.read_back --implicit-check-not=ml_program

ml_program.global private mutable @unused(dense<0> : tensor<i64>) : tensor<i64>

// CHECK-LABEL: @size_through_i32
//       CHECK: %[[SIZE:.*]] = nd.dim
//       CHECK: nd.check {{.*}} does not fit in i32
//       CHECK: nd.fill %{{.*}} [%[[SIZE]]] : f32
func.func @size_through_i32(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %narrow = arith.index_cast %size : index to i32
  %boxed = tensor.from_elements %narrow : tensor<i32>
  %shape = tensor.expand_shape %boxed [] output_shape [1] : tensor<i32> into tensor<1xi32>
  %ones = arith.constant dense<1> : tensor<1xi32>
  %is_known = arith.cmpi eq, %ones, %ones : tensor<1xi32>
  %chosen = arith.select %is_known, %shape, %ones : tensor<1xi1>, tensor<1xi32>
  %element = tensor.extract %chosen[%c0] : tensor<1xi32>
  %again = arith.index_cast %element : i32 to index
  %y = tensor.empty(%again) : tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @offset_from_data
//       CHECK: nd.gather
//       CHECK: nd.scatter
func.func @offset_from_data(%x: tensor<8xf32>, %at: tensor<i32>) -> tensor<8xf32> {
  %narrow = tensor.extract %at[] : tensor<i32>
  %start = arith.index_cast %narrow : i32 to index
  %part = tensor.extract_slice %x[%start] [2] [2] : tensor<8xf32> to tensor<2xf32>
  %y = tensor.insert_slice %part into %x[%start] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @size_from_data
//       CHECK: %[[COUNT:.*]] = nd.read_back
//       CHECK: nd.fill %{{.*}} [%[[COUNT]]] : f32
func.func @size_from_data(%count: tensor<i32>) -> tensor<?xf32> {
  %narrow = tensor.extract %count[] : tensor<i32>
  %size = arith.index_cast %narrow : i32 to index
  %y = tensor.empty(%size) : tensor<?xf32>
  return %y : tensor<?xf32>
}
