// How a scatter runs follows from its kind, its type and its sizes.
// RUN: ndopt %s --split-input-file --nd-to-plan | FileCheck %s --implicit-check-not=nd.dispatch
// RUN: ndopt %s --split-input-file --nd-to-spirv | FileCheck %s --check-prefix=SPIRV
// RUN: ndopt %s --split-input-file --nd-to-spirv=target=portable | FileCheck %s --check-prefix=PORTABLE

// SPIRV-NOT: AtomicFAdd
// SPIRV: spirv.AtomicIAdd <Device> {{.*}}<i64,
// SPIRV-NOT: AtomicFAdd
// PORTABLE-NOT: spirv.Atomic{{.*}}<i64,

// CHECK-LABEL: func @integers_add_in_place
// CHECK: scf.if
// CHECK: nd.dispatch @[[TALLYING:scatter_[0-9a-f]+]]
// CHECK: } else {
// CHECK: nd.dispatch @[[DIRECT:scatter_[0-9a-f]+]]
// CHECK: gpu.module @[[TALLYING]]
// CHECK-NEXT: nd.scheduled scatter {tallies = true}
// CHECK: gpu.module @[[DIRECT]]
// CHECK-NEXT: nd.scheduled scatter {tallies = false}
func.func @integers_add_in_place(%i: tensor<?xi32>, %x: tensor<?xi64>) -> tensor<8xi64> {
  %y = nd.alloc [8] : !nd.view<8xi64>
  nd.scatter add %x, %y[%i] axes [0] : tensor<?xi64>, !nd.view<8xi64>, tensor<?xi32>
  %loaded = nd.load %y : !nd.view<8xi64>
  return %loaded : tensor<8xi64>
}

// -----

// Clear, survey or look, add, fold, finish.
// CHECK-LABEL: func @floats_add_in_a_table
// CHECK-COUNT-6: nd.dispatch @scatter
// CHECK: nd.scheduled scatter {tallies = false}
func.func @floats_add_in_a_table(%i: tensor<?xi32>, %x: tensor<?xf32>) -> tensor<8xf32> {
  %y = nd.alloc [8] : !nd.view<8xf32>
  nd.scatter add %x, %y[%i] axes [0] : tensor<?xf32>, !nd.view<8xf32>, tensor<?xi32>
  %loaded = nd.load %y : !nd.view<8xf32>
  return %loaded : tensor<8xf32>
}

// -----

// CHECK-LABEL: func @compress
// CHECK-COUNT-4: nd.dispatch @compress
// CHECK: nd.scheduled compress
func.func @compress(%x: tensor<?xcomplex<f64>>, %mask: tensor<?xi1>) -> tensor<8xcomplex<f64>> {
  %y = nd.alloc [8] : !nd.view<8xcomplex<f64>>
  nd.compress %x, %y if %mask : tensor<?xcomplex<f64>>, !nd.view<8xcomplex<f64>>, tensor<?xi1>
  %loaded = nd.load %y : !nd.view<8xcomplex<f64>>
  return %loaded : tensor<8xcomplex<f64>>
}
