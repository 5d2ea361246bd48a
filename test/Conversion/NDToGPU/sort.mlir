// RUN: ndopt %s --split-input-file --nd-to-plan | FileCheck %s
// RUN: ndopt %s --split-input-file --nd-to-spirv=target=portable \
// RUN:   | FileCheck %s --check-prefix=PORTABLE --implicit-check-not=GroupNonUniform

// PORTABLE: spirv.AtomicIAdd <Workgroup>

// The length of the rows decides. A radix sort takes four dispatches for each byte of the key.
//  CHECK-LABEL: func @sort
//        CHECK: arith.cmpi sle, %{{.*}}, %c4096
//        CHECK: nd.dispatch @[[BITONIC:bitonic_[0-9a-f]+]]
//        CHECK: arith.cmpi sle, %{{.*}}, %c2147483647
//        CHECK: nd.dispatch @[[RADIX:radix_[0-9a-f]+]]
// CHECK-COUNT-7: nd.dispatch @[[RADIX]]
//    CHECK-NOT: nd.dispatch @[[RADIX]]
//        CHECK: nd.dispatch @[[LONG:radix_[0-9a-f]+]]
//        CHECK: gpu.module @[[BITONIC]]
//        CHECK: gpu.module @[[RADIX]]
//   CHECK-NEXT: nd.scheduled radix {long_rows = false}
//        CHECK: gpu.module @[[LONG]]
//   CHECK-NEXT: nd.scheduled radix {long_rows = true}
func.func @sort(%x: tensor<?x?xf16>) -> tensor<?x?xi64> {
  %values, %positions = nd.sort %x axis 1 : tensor<?x?xf16>
  return %positions : tensor<?x?xi64>
}

// -----

// CHECK-LABEL: func @search
//   CHECK-NOT: scf.if
//       CHECK: nd.scheduled bisect kept 1 reduced 1 operands [{{.*}}, row_memory]
func.func @search(%x: tensor<?xf32>, %edges: tensor<?xf32>) -> tensor<?xi64> {
  %bins = nd.search %x in %edges : tensor<?xf32>, tensor<?xf32>
  return %bins : tensor<?xi64>
}
