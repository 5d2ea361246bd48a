// RUN: ndopt %s --convert-to-nd | FileCheck %s

// Import leaves a kernel's memrefs and arithmetic as they are.
// CHECK: gpu.func @k
// CHECK:   memref.load
// CHECK:   arith.addf
// CHECK: func.func @main
// CHECK:   nd.negative
gpu.module @kernels {
  gpu.func @k() workgroup(%a: memref<f32, #gpu.address_space<workgroup>>) kernel {
    %x = memref.load %a[] : memref<f32, #gpu.address_space<workgroup>>
    %unused = arith.addf %x, %x : f32
    gpu.return
  }
}
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.negf %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
