// RUN: ndopt %s --convert-to-nd --cse \
// RUN:   | FileCheck %s --implicit-check-not='{{linalg|tensor[.]|memref|tosa|unrealized}}'

// CHECK-LABEL: func @signedness
// CHECK: %[[A:.*]] = nd.cast %arg0 : tensor<4xi32> to tensor<4xui32>
// CHECK: %[[B:.*]] = nd.cast %arg1 : tensor<4xi32> to tensor<4xui32>
// CHECK: %[[Q:.*]] = nd.floor_divide %[[A]], %[[B]]
// CHECK: nd.cast %[[Q]] : tensor<4xui32> to tensor<4xi32>
func.func @signedness(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %0 = arith.divui %a, %b : tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func @layouts
// CHECK: nd.slice %arg0[:, 1:7:2]
// CHECK: nd.slice %{{.*}}[2]
// CHECK: nd.reshape %{{.*}} to [3, 1]
func.func @layouts(%x: tensor<4x8xf32>) -> tensor<3x1xf32> {
  %0 = tensor.extract_slice %x[2, 1] [1, 3] [1, 2] : tensor<4x8xf32> to tensor<3xf32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [3, 1] : tensor<3xf32> into tensor<3x1xf32>
  return %1 : tensor<3x1xf32>
}

// CHECK-LABEL: func @padding
// CHECK: %[[ONE:.*]] = nd.immediate dense<1.0
// CHECK: nd.pad %arg0 with %[[ONE]] low [2] high [%arg1]
func.func @padding(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %one = arith.constant 1.0 : f32
  %0 = tensor.pad %x low[2] high[%n] {
  ^bb0(%i: index):
    tensor.yield %one : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func @convolution
// CHECK-DAG: nd.window %arg0 axis 0 size 3
// CHECK-DAG: nd.broadcast %{{.*}} to [6, 3]
// CHECK: %[[PRODUCTS:.*]] = nd.mul
// CHECK: %[[SUMS:.*]] = nd.reduce add %[[PRODUCTS]] [1]
// CHECK: nd.add %arg2, %[[SUMS]]
func.func @convolution(%x: tensor<8xf32>, %taps: tensor<3xf32>, %y: tensor<6xf32>) -> tensor<6xf32> {
  %0 = linalg.conv_1d ins(%x, %taps : tensor<8xf32>, tensor<3xf32>) outs(%y : tensor<6xf32>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}

// CHECK-LABEL: func @buffers
// CHECK-SAME: %arg0: !nd.view<?x4xf32, strides = [?, 2], access = read>, %arg1: !nd.view<4x?xf32>)
// CHECK: %[[VALUES:.*]] = nd.load %arg0
// CHECK: %[[TURNED:.*]] = nd.transpose %[[VALUES]] [1, 0]
// CHECK: nd.store %[[TURNED]], %arg1
func.func @buffers(%x: memref<?x4xf32, strided<[?, 2], offset: ?>>, %y: memref<4x?xf32>) {
  linalg.transpose ins(%x : memref<?x4xf32, strided<[?, 2], offset: ?>>) outs(%y : memref<4x?xf32>) permutation = [1, 0]
  return
}

// CHECK-LABEL: func @assertion
// CHECK: arith.muli %{{.*}} : index
// CHECK: arith.cmpi eq, %{{.*}}, %arg1 : index
// CHECK: nd.check %{{.*}}, "sizes differ"
func.func @assertion(%x: tensor<?xf32>, %n: index) {
  %zero = arith.constant 0 : index
  %size = tensor.dim %x, %zero : tensor<?xf32>
  %two = arith.constant 2 : i64
  %half = arith.index_cast %size : index to i64
  %whole = arith.muli %half, %two : i64
  %wanted = arith.index_cast %n : index to i64
  %equal = arith.cmpi eq, %whole, %wanted : i64
  cf.assert %equal, "sizes differ"
  return
}

// Upstream leaves this undefined; it must not stop the import.
// CHECK-LABEL: func @out_of_range
// CHECK: nd.view_cast %{{.*}} : tensor<4x2xf32> to tensor<?x?xf32>
func.func @out_of_range(%x: tensor<4x2xf32>) -> tensor<2xf32> {
  %nine = arith.constant 9 : index
  %0 = tensor.extract_slice %x[%nine, 0] [1, 2] [1, 1] : tensor<4x2xf32> to tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @through_upstream
// CHECK: nd.abs
// CHECK: nd.reduce max %{{.*}} [1] allow_empty
func.func @through_upstream(%x: tensor<3x5xf32>) -> tensor<3x1xf32> {
  %0 = tosa.abs %x : (tensor<3x5xf32>) -> tensor<3x5xf32>
  %1 = tosa.reduce_max %0 {axis = 1 : i32} : (tensor<3x5xf32>) -> tensor<3x1xf32>
  return %1 : tensor<3x1xf32>
}
