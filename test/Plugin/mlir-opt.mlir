// REQUIRES: plugin
// RUN: mlir-opt %s --load-dialect-plugin=%build/lib/NDPlugin.so | FileCheck %s
// RUN: mlir-opt %s --load-dialect-plugin=%build/lib/NDPlugin.so --load-pass-plugin=%build/lib/NDPlugin.so \
// RUN:   --pass-pipeline='builtin.module(convert-to-nd,canonicalize,nd-to-spirv)' | FileCheck %s --check-prefix=SPIRV

// CHECK: nd.slice %{{.*}}[::-1]
// SPIRV-DAG: nd.dispatch
// SPIRV-DAG: spirv.FAdd
func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %reversed = nd.slice %x[::-1] : tensor<64xf32>
  %sum = arith.addf %x, %reversed : tensor<64xf32>
  return %sum : tensor<64xf32>
}
