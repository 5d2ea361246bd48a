// RUN: ndopt %s | ndopt | FileCheck %s
// RUN: ndopt %s --emit-bytecode | ndopt | FileCheck %s
// RUN: ndopt %s --mlir-print-op-generic | ndopt | FileCheck %s

// CHECK-LABEL: @shapes
func.func @shapes(%a: tensor<?x4xf32>, %b: tensor<3x?xf32>) -> (tensor<3x4xf32>, tensor<?x4xf32>, tensor<?x?xf32>) {
  // CHECK: nd.add %arg0, %arg1 : tensor<?x4xf32>, tensor<3x?xf32>{{$}}
  %joined = nd.add %a, %b : tensor<?x4xf32>, tensor<3x?xf32>
  // CHECK: %[[LESS:.*]] = nd.less %arg0, %arg0 : tensor<?x4xf32>{{$}}
  %less = nd.less %a, %a : tensor<?x4xf32>
  // CHECK: nd.where %[[LESS]], %arg0, %arg0 : tensor<?x4xf32>{{$}}
  %chosen = nd.where %less, %a, %a : tensor<?x4xf32>
  // CHECK: nd.floor %arg0 : tensor<?x4xf32> to tensor<?x?xf32>
  %vague = nd.floor %a : tensor<?x4xf32> to tensor<?x?xf32>
  return %joined, %chosen, %vague : tensor<3x4xf32>, tensor<?x4xf32>, tensor<?x?xf32>
}

// CHECK-LABEL: @scalars
func.func @scalars(%x: f32) -> (f32, i1, i64) {
  // CHECK: nd.complex %arg0, %arg0 : f32
  %z = nd.complex %x, %x : f32
  // CHECK: nd.mul %0, %0 range(basic) fastmath : complex<f32>
  %basic = nd.mul %z, %z fastmath range(basic) : complex<f32>
  // CHECK: nd.div %1, %0 : complex<f32>
  %full = nd.div %basic, %z range(full) : complex<f32>
  %abs = nd.abs %full : complex<f32>
  // CHECK: nd.clip %3, %arg0, %arg0 : f32
  %clipped = nd.clip %abs, %x, %x : f32
  %nan = nd.isnan %z : complex<f32>
  // CHECK: nd.reinterpret %0 : complex<f32> to i64
  %bits = nd.reinterpret %z : complex<f32> to i64
  return %clipped, %nan, %bits : f32, i1, i64
}

// CHECK-LABEL: @odd_width
func.func @odd_width(%x: tensor<5xui3>) -> tensor<5xbf16> {
  // CHECK: nd.cast %arg0 : tensor<5xui3> to tensor<5xbf16>
  %y = nd.cast %x : tensor<5xui3> to tensor<5xbf16>
  return %y : tensor<5xbf16>
}
