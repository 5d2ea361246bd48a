// RUN: ndopt %s --nd-to-spirv -o %t
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=NONE < %t

// Every schedule finds its coordinates without dividing 64-bit integers, which
// would make NVIDIA's compiler get other arithmetic wrong.
// NONE-NOT: spirv.{{UDiv|UMod|SDiv|SRem}} {{.*}} : i64

// CHECK-DAG: gpu.module @stream_
// CHECK-DAG: gpu.module @tile_
// CHECK-DAG: gpu.module @box_
func.func @permute(%x: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %t = nd.transpose %x [2, 0, 1] : tensor<?x?x?xf32>
  %y = nd.floor %t : tensor<?x?x?xf32>
  return %y : tensor<?x?x?xf32>
}

// CHECK-DAG: gpu.module @reduce_
// CHECK-DAG: gpu.module @window_
func.func @rows(%x: tensor<?x?x?xf32>) -> tensor<?x?xf32> {
  %y = nd.reduce add %x [2] : tensor<?x?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-DAG: gpu.module @reduce_
func.func @planes(%x: tensor<?x?x?xf32>) -> tensor<?xf32> {
  %y = nd.reduce add %x [0, 2] : tensor<?x?x?xf32>
  return %y : tensor<?xf32>
}

// CHECK-DAG: gpu.module @scan_
func.func @running(%x: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %y = nd.scan add %x axis 1 : tensor<?x?x?xf32>
  return %y : tensor<?x?x?xf32>
}
