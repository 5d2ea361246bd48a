// RUN: ndopt %s --nd-form-kernels=remarks --verify-diagnostics -o %t.whole
// RUN: FileCheck %s < %t.whole --implicit-check-not=nd.group --implicit-check-not=nd.kernel
// RUN: ndopt %s --nd-form-groups --nd-merge-groups --nd-assign-memory | diff - %t.whole

// CHECK-LABEL: func @two_results(
// CHECK:         nd.kernel
// CHECK-DAG:       nd.floor
// CHECK-DAG:       nd.abs
func.func @two_results(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %floor = nd.floor %x : tensor<8xf32>
  %size = nd.abs %x : tensor<8xf32>
  return %floor, %size : tensor<8xf32>, tensor<8xf32>
}

// CHECK-LABEL: func @two_scans(
// CHECK-COUNT-2: nd.kernel
func.func @two_scans(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  // expected-remark @below {{needs a temporary}}
  %rows = nd.scan add %x axis 1 : tensor<8x8xf32>
  // expected-remark @below {{needs another dispatch}}
  %both = nd.scan add %rows axis 0 : tensor<8x8xf32>
  return %both : tensor<8x8xf32>
}
