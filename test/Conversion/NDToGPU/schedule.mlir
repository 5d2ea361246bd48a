// RUN: ndopt %s --split-input-file --nd-to-kernels --nd-schedule | FileCheck %s --implicit-check-not=nd.kernel

// CHECK-LABEL: func @one_axis_always_streams
//   CHECK-NOT:   scf.if
//       CHECK:   nd.dispatch @[[STREAM:stream_[0-9a-f]+]]
//   CHECK-NOT:   nd.dispatch
//       CHECK: gpu.module @[[STREAM]]
//  CHECK-NEXT:   nd.scheduled stream {{.*}} kept 1 reduced 0 operands [memory, scalar, memory]
//       CHECK:     nd.mul
//   CHECK-NOT: gpu.module
func.func @one_axis_always_streams(%x: tensor<?xf32>, %scale: f32) -> tensor<?xf32> {
  %n = nd.dim %x [0] : tensor<?xf32>
  %scales = nd.fill %scale [%n] : f32
  %y = nd.mul %x, %scales : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @strides_choose_at_launch
//       CHECK:   nd.coalesce rank 2
//       CHECK:   %[[GEOMETRY:.+]]:{{[0-9]+}} = nd.box rank 2
//       CHECK:   %[[FOUND:.+]] = arith.cmpi ne, %[[GEOMETRY]]#0
//       CHECK:   scf.if %[[FOUND]]
//       CHECK:     nd.dispatch @[[BOX:box_[0-9a-f]+]]
//       CHECK:   scf.if
//       CHECK:     nd.dispatch @[[TILE:tile_[0-9a-f]+]]
//       CHECK:   else
//       CHECK:     nd.dispatch @[[STREAM:stream_[0-9a-f]+]]
//       CHECK: gpu.module @[[BOX]]
//  CHECK-NEXT:   nd.scheduled box kept 2 reduced 0 operands [memory, memory]
//       CHECK: gpu.module @[[TILE]]
//  CHECK-NEXT:   nd.scheduled tile {{.*}} kept 2 reduced 0 operands [memory, memory]
//       CHECK: gpu.module @[[STREAM]]
//  CHECK-NEXT:   nd.scheduled stream {{.*}} kept 2 reduced 0 operands [memory, memory]
!any = !nd.view<?x?xf32, strides = [?, ?], access = read>
func.func @strides_choose_at_launch(%x: !any) -> tensor<?x?xf32> {
  %y = nd.load %x : !any
  return %y : tensor<?x?xf32>
}

// -----

// A box's idle lanes would check indices that are not there.
// CHECK-LABEL: func @faults_take_no_box
//   CHECK-NOT:   nd.box
//       CHECK:   nd.dispatch @tile_
func.func @faults_take_no_box(%x: tensor<?xi32>, %i: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = nd.gather %x [%i] axes [0] : tensor<?xi32>, tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----

// Partial sums of long rows take scratch memory, which is released.
// CHECK-LABEL: func @sums_by_columns_or_rows
//       CHECK:   scf.if
//       CHECK:     %[[SCRATCH:.+]] = nd.alloc
//       CHECK:     nd.dispatch @[[CHANNELS:reduce_[0-9a-f]+]]
//       CHECK:     nd.dealloc %[[SCRATCH]]
//       CHECK:   else
//       CHECK:     nd.dispatch @[[COLUMNS:reduce_[0-9a-f]+]]
//       CHECK:   else
//       CHECK:     nd.dispatch @[[ROWS:reduce_[0-9a-f]+]]
//       CHECK: gpu.module @[[CHANNELS]]
//  CHECK-NEXT:   nd.scheduled reduce {by_columns = false, folded} kept 1 reduced 1 operands [memory, row_memory]
//       CHECK: gpu.module @[[COLUMNS]]
//  CHECK-NEXT:   nd.scheduled reduce {by_columns = true} kept 1 reduced 1 operands [memory, row_memory]
//       CHECK: gpu.module @[[ROWS]]
//  CHECK-NEXT:   nd.scheduled reduce {by_columns = false} kept 1 reduced 1 operands [memory, row_memory]
!any = !nd.view<?x?xf32, strides = [?, ?], access = read>
func.func @sums_by_columns_or_rows(%view: !any) -> tensor<?xf32> {
  %x = nd.load %view : !any
  %y = nd.reduce add %x [1] : tensor<?x?xf32>
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @running_sums
//       CHECK:   arith.cmpi slt, %c65536
//       CHECK:   nd.dispatch @[[LONG:scan_[0-9a-f]+]]
//       CHECK:   else
//       CHECK:   nd.dispatch @[[SCAN:scan_[0-9a-f]+]]
//       CHECK: gpu.module @[[LONG]]
//  CHECK-NEXT:   nd.scheduled scan {by_columns = false, looks_back = true}
//       CHECK: gpu.module @[[SCAN]]
//  CHECK-NEXT:   nd.scheduled scan {by_columns = false, looks_back = false}
//       CHECK:     nd.prefix add
func.func @running_sums(%x: tensor<?xi32>) -> tensor<?xi32> {
  %y = nd.scan add %x axis 0 : tensor<?xi32>
  return %y : tensor<?xi32>
}

// -----

// CHECK-LABEL: func @windows_fall_back_on_a_reduction
//       CHECK:   scf.if
//       CHECK:     nd.dispatch @window_
//       CHECK:   else
//       CHECK:     nd.dispatch @reduce_
func.func @windows_fall_back_on_a_reduction(%x: tensor<?xf32>, %taps: index) -> tensor<?xf32> {
  %windows = nd.window %x axis 0 size %taps : tensor<?xf32>
  %y = nd.reduce max %windows [1] : tensor<?x?xf32>
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @atomics_stream
//   CHECK-NOT:   nd.dispatch @tile_
//       CHECK:   nd.dispatch @stream_{{.*}} updates[%
//       CHECK:   nd.scheduled stream {{.*}} atomic add
!sums = !nd.view<64x64xi32, strides = [?, ?], access = atomic>
func.func @atomics_stream(%step: i32, %sums: !sums) {
  %steps = nd.fill %step [64, 64] : i32
  nd.atomic add %steps, %sums : !sums
  return
}

// -----

// Sizes, offsets and strides are no part of a kernel, but its ops are.
// CHECK-LABEL: func @small
//       CHECK:   nd.call_launcher @[[SMALL:.+]](
//       CHECK: func @backwards
//       CHECK:   nd.call_launcher @[[BACKWARDS:.+]](
//       CHECK: func @another_op
//       CHECK:   nd.call_launcher @[[ANOTHER:.+]](
//       CHECK: func private @[[SMALL]](
//       CHECK:   nd.dispatch @[[FLOOR:stream_[0-9a-f]+]]
//       CHECK: gpu.module @[[FLOOR]]
//   CHECK-NOT: gpu.module
//       CHECK: func private @[[BACKWARDS]](
//       CHECK:   nd.dispatch @[[FLOOR]]
//   CHECK-NOT: gpu.module
//       CHECK: func private @[[ANOTHER]](
//   CHECK-NOT:   @[[FLOOR]]
//       CHECK:   nd.dispatch @[[CEIL:stream_[0-9a-f]+]]
//       CHECK: gpu.module @[[CEIL]]
//   CHECK-NOT: gpu.module
func.func @small(%x: tensor<7xf32>) -> tensor<7xf32> {
  %y = nd.floor %x : tensor<7xf32>
  return %y : tensor<7xf32>
}
func.func @backwards(%x: tensor<?xf32>) -> tensor<?xf32> {
  %some = nd.slice %x[-2::-3] : tensor<?xf32>
  %y = nd.floor %some : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @another_op(%x: tensor<7xf32>) -> tensor<7xf32> {
  %y = nd.ceil %x : tensor<7xf32>
  return %y : tensor<7xf32>
}
