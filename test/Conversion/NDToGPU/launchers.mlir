// RUN: ndopt %s --split-input-file --nd-to-plan | FileCheck %s
// A second run inlines no launcher.
// RUN: ndopt %s --split-input-file --nd-to-plan | ndopt --split-input-file --nd-to-plan | FileCheck %s

// Constant sizes and offsets are arguments, and equal sizes are passed once.
// CHECK-LABEL: func @steps_share_a_launcher
//   CHECK-NOT:   nd.dispatch
//       CHECK:   nd.call_launcher @[[LAUNCH:.+]](%c8, %{{.+}}, %c0, %{{.+}}, %c0)
//       CHECK:   nd.call_launcher @[[LAUNCH]](%c5, %{{.+}}, %c12, %{{.+}}, %c32)
//       CHECK: func private @[[LAUNCH]]({{.*}}) {
//       CHECK:   nd.coalesce rank 1
//       CHECK:   nd.dispatch @stream_
//   CHECK-NOT: func private
!in = !nd.view<8xf32, access = read>
!out = !nd.view<13xf32>
!part = !nd.view<?xf32, strides = [?]>
!source = !nd.view<?xf32, strides = [?], access = read>
func.func @steps_share_a_launcher(%x: !in, %y: !out) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %c12 = arith.constant 12 : index
  %c32 = arith.constant 32 : index
  %all = nd.strided %x offset %c0 sizes [%c8] strides [%c1] : !in to !source
  %front = nd.strided %y offset %c0 sizes [%c8] strides [%c1] : !out to !part
  nd.kernel [%c8] ins(%all : !source) outs(%front : !part) {
  ^bb0(%a: f32):
    %b = nd.floor %a : f32
    nd.yield %b : f32
  }
  %rest = nd.strided %x offset %c12 sizes [%c5] strides [%c1] : !in to !source
  %back = nd.strided %y offset %c32 sizes [%c5] strides [%c1] : !out to !part
  nd.kernel [%c5] ins(%rest : !source) outs(%back : !part) {
  ^bb0(%a: f32):
    %b = nd.floor %a : f32
    nd.yield %b : f32
  }
  return
}

// -----

// The same ops on the same types, wired otherwise.
// CHECK-LABEL: func @other_operands_take_another
//       CHECK:   nd.call_launcher @launch0(
//       CHECK:   nd.call_launcher @launch1(
//       CHECK:   nd.call_launcher @launch0(
!v = !nd.view<?xf32>
func.func @other_operands_take_another(%n: index, %x: !v, %y: !v, %z: !v) {
  nd.kernel [%n] ins(%x, %y : !v, !v) outs(%z : !v) {
  ^bb0(%a: f32, %b: f32):
    %c = nd.sub %a, %b : f32
    nd.yield %c : f32
  }
  nd.kernel [%n] ins(%x, %y : !v, !v) outs(%z : !v) {
  ^bb0(%a: f32, %b: f32):
    %c = nd.sub %b, %a : f32
    nd.yield %c : f32
  }
  nd.kernel [%n] ins(%y, %x : !v, !v) outs(%z : !v) {
  ^bb0(%a: f32, %b: f32):
    %c = nd.sub %a, %b : f32
    nd.yield %c : f32
  }
  return
}

// -----

// Only constants show that the second sum's rows cannot overlap.
// CHECK-LABEL: func @windows
//       CHECK:   nd.call_launcher @launch0(
//       CHECK: func @rows
//       CHECK:   nd.call_launcher @launch1(
//       CHECK: func private @launch0(
//       CHECK:   nd.dispatch @window_
//       CHECK: func private @launch1(
//   CHECK-NOT:   nd.dispatch @window_
!windows = !nd.view<100x8xf32, strides = [2, 1], access = read>
func.func @windows(%view: !windows) -> tensor<100xf32> {
  %x = nd.load %view : !windows
  %y = nd.reduce add %x [1] : tensor<100x8xf32>
  return %y : tensor<100xf32>
}
!rows = !nd.view<100x16xf32, strides = [32, 2], access = read>
func.func @rows(%view: !rows) -> tensor<100xf32> {
  %x = nd.load %view : !rows
  %y = nd.reduce add %x [1] : tensor<100x16xf32>
  return %y : tensor<100xf32>
}
