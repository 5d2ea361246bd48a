// RUN: ndopt %s --nd-lower-launches --cse --split-input-file | FileCheck %s --implicit-check-not=@kernels
// RUN: ndopt %s --verify-roundtrip --split-input-file -o /dev/null

!in = !nd.view<?xf32, strides = [?], access = read>
!out = !nd.view<4xf32, access = write>
!total = !nd.view<i32, access = atomic>

// Only what the types leave open is passed, and access modes give the ranges.
// CHECK-LABEL: func.func @operands(
// CHECK-SAME:    %[[N:[^:]+]]: index, %[[X:[^:]+]]: {{[^%]+}}%[[Y:[^:]+]]: {{[^%]+}}%[[T:[^:]+]]:
// CHECK:       nd.check {{.*}} "the grid has {} workgroups along x"(%[[N]])
// CHECK:       nd.check {{.*}} "the grid has {} workgroups, but the limit is 2147483647"(%[[N]])
// CHECK:       %[[XA:.+]] = nd.address %[[X]]
// CHECK:       %[[SIZE:.+]] = nd.dim %[[X]]
// CHECK:       %[[STRIDE:.+]] = nd.stride %[[X]]
// CHECK:       %[[YA:.+]] = nd.address %[[Y]]
// CHECK:       %[[TA:.+]] = nd.address %[[T]]
// CHECK:       %[[BITS:.+]] = nd.scalar_bits
// CHECK:       %[[FAULT:.+]] = nd.fault_address "{{.*}} of @k"
// CHECK:       nd.dispatch @[[K:launch_[0-9a-f]+]] workgroups %[[N]]
// CHECK-SAME:    parameters[%[[N]], %[[XA]], %[[SIZE]], %[[STRIDE]], %[[YA]], %[[TA]], %[[BITS]], %[[FAULT]]]
// CHECK-SAME:    reads[%{{[^,]+}}, %{{[^,]+}}] writes[%{{[^,]+}}, %{{[^,]+}}] updates[%{{[^,]+}}, %{{[^,]+}}]
// CHECK:       nd.dispatch @[[UNCHECKED:launch_[0-9a-f]+]] {{.*}} %[[BITS]]] reads
// CHECK:       gpu.module @[[K]]
// CHECK:         gpu.func @main() kernel attributes {known_block_size = array<i32: 8, 1, 1>, parameters = 8
// CHECK:           nd.staging : !nd.view<8xi32, space = local>
// CHECK:           nd.read
// CHECK:           func.call @report
// CHECK:           nd.mul %{{[^ ]+}}, %{{[^ ]+}} : f32
// CHECK:           math.fma
// CHECK:           nd.exp %{{.+}} fastmath : f32
// CHECK:           nd.set
// CHECK:           nd.barrier both
// CHECK:           nd.write
// CHECK:       gpu.module @[[UNCHECKED]]
// CHECK-NOT:     @report
gpu.module @kernels {
  gpu.func @k(%x: !in, %y: !out, %total: !total, %scale: f32)
      workgroup(%tile: memref<8xf32, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 4, 2, 1>} {
    %i = gpu.thread_id x
    %a = nd.load_element %x[%i] : !in
    %b = arith.mulf %a, %scale : f32
    %fused = math.fma %b, %a, %scale : f32
    %c = math.exp %fused fastmath<fast> : f32
    memref.store %c, %tile[%i] : memref<8xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    nd.store_element %c, %y[%i] : !out
    gpu.return
  }
}
func.func @operands(%n: index, %x: !in, %y: !out, %total: !total, %scale: f32) {
  nd.launch @kernels::@k grid [%n] (%x, %y, %total, %scale) : !in, !out, !total, f32
  nd.launch @kernels::@k grid [%n] (%x, %y, %total, %scale) unchecked : !in, !out, !total, f32
  return
}

// -----

// Equal kernels share a name, whatever they and their functions were called,
// and unequal ones of one name do not.
// CHECK-LABEL: func.func @names
// CHECK:       nd.dispatch @[[SAME:launch_[0-9a-f]+]]
// CHECK:       nd.dispatch @[[SAME]]
// CHECK-NOT:   @[[SAME]]
// CHECK:       nd.dispatch
// CHECK-NOT:   @[[SAME]]
// CHECK:       return
// CHECK-COUNT-2: gpu.module
// CHECK-NOT:   gpu.module
gpu.module @kernels {
  gpu.func @k() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    func.call @f() : () -> ()
    gpu.return
  }
  func.func @f() { return }
}
gpu.module @renamed {
  func.func @g() { return }
  gpu.func @other() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    func.call @g() : () -> ()
    gpu.return
  }
}
gpu.module @changed {
  gpu.func @k() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.barrier
    gpu.return
  }
}
gpu.module @unused {
  gpu.func @k(%n: index) kernel { gpu.return }
}
func.func @names(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  nd.launch @renamed::@other grid [%n] ()
  nd.launch @changed::@k grid [%n] ()
  return
}
