// RUN: ndopt %s --nd-to-plan='target=portable leftover=shift fastmath' | FileCheck %s
//      CHECK: gpu.module {{.*}} {nd.target = "portable"}
// CHECK-NEXT:   nd.scheduled stream {leftover = "shift"}
//      CHECK:     nd.add {{.*}} fastmath

// RUN: ndopt %s --nd-to-spirv=target=baseline | FileCheck %s --check-prefix=FEATURE
// FEATURE: gpu.module {{.*}} {emulates_float64, features = [],

// RUN: not ndopt %s --nd-to-spirv=target=laptop 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: unknown target 'laptop'; expected desktop, portable, baseline or opencl

func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = nd.add %x, %x : tensor<?xf64>
  return %y : tensor<?xf64>
}
