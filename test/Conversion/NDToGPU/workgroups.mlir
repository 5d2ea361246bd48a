// The schedules whose threads work together. They trade only through local
// memory, so no barrier needs to order global memory.

// RUN: ndopt %s --convert-nd-to-gpu > %t
// RUN: FileCheck %s < %t --implicit-check-not=nd.scheduled \
// RUN:   --implicit-check-not='nd.barrier global' --implicit-check-not='nd.barrier both'
// RUN: FileCheck %s < %t --check-prefix=ACCESS

// CHECK-LABEL: gpu.module @tile
//       CHECK:   %[[TILE:.+]] = nd.staging : {{.*}} space = local>
//       CHECK:   nd.set %{{.+}}, %[[TILE]][
//       CHECK:   nd.barrier local
//       CHECK:   nd.get %[[TILE]][
// ACCESS-LABEL: gpu.module @tile
//   ACCESS-DAG:   nd.read %{{.+}} bytes 16 align 16
//   ACCESS-DAG:   nd.write %{{.+}} bytes 16 align 16
gpu.module @tile {
  nd.scheduled tile {small = false} kept 2 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// CHECK-LABEL: gpu.module @rows
//   CHECK-DAG:   nd.shuffle
//   CHECK-DAG:   nd.barrier local
//   CHECK-DAG:   nd.add %{{.+}} : f32
//   CHECK-DAG:   nd.cast %{{.+}} : f32 to f16
// ACCESS-LABEL: gpu.module @rows
//       ACCESS:   nd.read %{{.+}} bytes 16 align 16
gpu.module @rows {
  nd.scheduled reduce {by_columns = false} kept 1 reduced 1 operands [memory, row_memory] {
  ^bb0(%x: f16):
    %sum = nd.combine add %x : f16
    nd.yield %sum : f16
  }
}

// CHECK-LABEL: gpu.module @without_shuffles
//   CHECK-NOT:   nd.shuffle
//       CHECK:   %[[LOCAL:.+]] = nd.staging : {{.*}} space = local>
//   CHECK-NOT:   nd.shuffle
//       CHECK:   nd.set %{{.+}}, %[[LOCAL]][
//   CHECK-NOT:   nd.shuffle
//       CHECK:   nd.barrier local
//   CHECK-NOT:   nd.shuffle
// ACCESS-LABEL: gpu.module @without_shuffles
gpu.module @without_shuffles attributes {nd.target = "baseline"} {
  nd.scheduled reduce {by_columns = false} kept 1 reduced 1 operands [memory, row_memory] {
  ^bb0(%x: i32):
    %top = nd.combine max %x : i32
    nd.yield %top : i32
  }
}

// CHECK-LABEL: gpu.module @columns
//       CHECK:   nd.barrier local
// ACCESS-LABEL: gpu.module @columns
//   ACCESS-DAG:   nd.read %{{.+}} bytes 16 align 16
//   ACCESS-DAG:   nd.write %{{.+}} bytes 16 align 16
gpu.module @columns {
  nd.scheduled reduce {by_columns = true} kept 1 reduced 1 operands [memory, row_memory] {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// CHECK-LABEL: gpu.module @scan
//   CHECK-DAG:   nd.barrier local
//   CHECK-DAG:   nd.mul %{{.+}} : i32
// ACCESS-LABEL: gpu.module @scan
//   ACCESS-DAG:   nd.read %{{.+}} bytes 16 align 16
//   ACCESS-DAG:   nd.write %{{.+}} bytes 16 align 16
gpu.module @scan {
  nd.scheduled scan {by_columns = false, looks_back = false} kept 1 reduced 1 operands [memory, memory] {
  ^bb0(%x: i32):
    %products = nd.prefix mul %x : i32
    nd.yield %products : i32
  }
}

// CHECK-LABEL: gpu.module @window
//       CHECK:   %[[SAMPLES:.+]] = nd.staging : {{.*}} space = local>
//       CHECK:   nd.set %{{.+}}, %[[SAMPLES]][
//       CHECK:   nd.barrier local
//       CHECK:   nd.get %[[SAMPLES]][
//       CHECK:   math.fma
// ACCESS-LABEL: gpu.module @window
gpu.module @window {
  nd.scheduled window {stays = array<i1: false, true, false>} kept 1 reduced 1 operands [memory, memory, row_memory] {
  ^bb0(%sample: f32, %tap: f32):
    %product = nd.mul %sample, %tap : f32
    %sum = nd.combine add %product : f32
    nd.yield %sum : f32
  }
}

// Each kept lane is a copy of the body: with 16 vectors, lavapipe compiles for a minute.
// CHECK-LABEL: gpu.module @bytes_keep_few_vectors
//       CHECK:   nd.staging : !nd.view<36xi32, space = private>
// ACCESS-LABEL: gpu.module @bytes_keep_few_vectors
gpu.module @bytes_keep_few_vectors {
  nd.scheduled reduce {by_columns = true} kept 1 reduced 1 operands [memory, memory] {
  ^bb0(%x: ui8):
    %most = nd.combine max %x : ui8
    %y = nd.sub %most, %x : ui8
    nd.yield %y : ui8
  }
}
