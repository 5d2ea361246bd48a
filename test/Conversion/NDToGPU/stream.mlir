// RUN: ndopt %s --convert-nd-to-gpu | FileCheck %s --implicit-check-not=nd.scheduled \
// RUN:   --implicit-check-not=nd.barrier --implicit-check-not='space = local'

// Whole vectors move 16 bytes at a time, and leftovers one element at a time.
// CHECK-LABEL: gpu.module @peeled
//       CHECK:   gpu.func @main() kernel attributes {known_block_size
//   CHECK-DAG:   nd.read %{{.+}} bytes 16 align 16 : vector<4xi32>
//   CHECK-DAG:   nd.read %{{.+}} bytes 4 align 4 : i32
//   CHECK-DAG:   nd.write %{{.+}} bytes 16 align 16 : vector<4xi32>
//   CHECK-DAG:   nd.write %{{.+}} bytes 4 align 4 : i32
gpu.module @peeled {
  nd.scheduled stream {leftover = "peel"} kept 2 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// CHECK-LABEL: gpu.module @shifted
//   CHECK-DAG:   nd.read %{{.+}} bytes 16 align 16 : vector<4xi32>
//   CHECK-DAG:   nd.read %{{.+}} bytes 4 align 4 : i32
//   CHECK-DAG:   nd.write %{{.+}} bytes 16 align 16 : vector<4xi32>
//   CHECK-DAG:   nd.write %{{.+}} bytes 4 align 4 : i32
gpu.module @shifted {
  nd.scheduled stream {leftover = "shift"} kept 2 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// CHECK-LABEL: gpu.module @bytes
//   CHECK-DAG:   nd.read %{{.+}} bytes 16 align 16
//   CHECK-DAG:   nd.write %{{.+}} bytes 16 align 16
//   CHECK-DAG:   nd.write %{{.+}} bytes 1 align 1
gpu.module @bytes {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: ui8):
    nd.yield %x : ui8
  }
}

// CHECK-LABEL: gpu.module @one_body_serves_every_lane
//       CHECK:   %[[X:.+]] = nd.from_words %{{.+}} : f32
//       CHECK:   %[[Y:.+]] = nd.sin %[[X]]
//       CHECK:   nd.to_words %[[Y]]
//   CHECK-NOT:   nd.sin
gpu.module @one_body_serves_every_lane {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    %y = nd.sin %x : f32
    nd.yield %y : f32
  }
}

// CHECK-LABEL: gpu.module @ramps_and_scalars_take_no_memory
//   CHECK-NOT:   nd.read
//       CHECK:   nd.write
//   CHECK-NOT:   nd.read
gpu.module @ramps_and_scalars_take_no_memory {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [ramp, scalar, memory] {
  ^bb0(%position: i64, %start: i64):
    %y = nd.add %position, %start : i64
    nd.yield %y : i64
  }
}

// CHECK-LABEL: gpu.module @fetches_are_guarded
//       CHECK:   %[[STEERING:.+]] = func.call @[[TEST:body[0-9]+]](
//       CHECK:   %[[INSIDE:.+]] = arith.cmpi ne, %[[STEERING]],
//       CHECK:   scf.if %[[INSIDE]]
//  CHECK-NEXT:     nd.read %{{.+}} bytes 8
//       CHECK:   scf.if %[[INSIDE]]
//  CHECK-NEXT:     nd.read %{{.+}} bytes 2
//       CHECK:   func.func private @[[TEST]]
//       CHECK:     nd.less
gpu.module @fetches_are_guarded {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [reference, memory, scalar, memory] {
  ^bb0(%place: !nd.view<f16>, %offset: i64, %size: i64):
    %inside = nd.less %offset, %size : i64
    %x = nd.fetch %place[%offset] if %inside : !nd.view<f16>
    nd.yield %x : f16
  }
}

// CHECK-LABEL: gpu.module @native_atomics
//   CHECK-NOT:   nd.write
//       CHECK:   nd.update max unsigned
//   CHECK-NOT:   nd.exchange
gpu.module @native_atomics {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory] atomic max {
  ^bb0(%x: ui32):
    nd.yield %x : ui32
  }
}

// CHECK-LABEL: gpu.module @float_atomics_retry
//       CHECK:   scf.while
//       CHECK:     nd.exchange
gpu.module @float_atomics_retry attributes {nd.target = "baseline"} {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory] atomic add {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}
