// RUN: ndopt %s --nd-gpu-to-spirv | FileCheck %s

// CHECK-LABEL: gpu.module @vectors
//       CHECK:   %[[WORDS:.+]] = spirv.Load "PhysicalStorageBuffer" %{{.+}} ["Aligned", 16] : vector<4xi32>
//       CHECK:   spirv.Store "PhysicalStorageBuffer" %{{.+}}, %[[WORDS]] ["Aligned", 4] : vector<4xi32>
gpu.module @vectors {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %address = nd.parameter 0
    %words = nd.read %address bytes 16 align 16 : vector<4xi32>
    nd.write %words, %address bytes 16 align 4 : vector<4xi32>
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @bytes
//  CHECK-SAME:     features = ["storageBuffer8BitAccess"]
//       CHECK:   spirv.Load {{.*}} : i8
//       CHECK:   spirv.Store {{.*}} : i8
gpu.module @bytes {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %address = nd.parameter 0
    %byte = nd.read %address bytes 1 align 1 : i32
    nd.write %byte, %address bytes 1 align 1 : i32
    gpu.return
  }
}

// Other threads may be writing the rest of the word.
// CHECK-LABEL: gpu.module @bytes_without_narrow_storage
//  CHECK-SAME:     features = []
//       CHECK:   spirv.Load "PhysicalStorageBuffer" %{{.+}} ["Aligned", 4] : i32
//       CHECK:   spirv.ShiftRightLogical
//   CHECK-NOT:   spirv.Store
//       CHECK:   spirv.AtomicAnd
//       CHECK:   spirv.AtomicOr
//   CHECK-NOT:   spirv.Store
gpu.module @bytes_without_narrow_storage attributes {nd.target = "baseline"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %address = nd.parameter 0
    %byte = nd.read %address bytes 1 align 1 : i32
    nd.write %byte, %address bytes 1 align 1 : i32
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @staging
//  CHECK-SAME:     workgroup_bytes = 256
//       CHECK:   spirv.GlobalVariable {{.*}}array<64 x i32>, Workgroup>
//       CHECK:   spirv.Variable : {{.*}}array<4 x i32>, Function>
//       CHECK:   %[[WORD:.+]] = spirv.Load "Workgroup"
//       CHECK:   spirv.Store "Function" %{{.+}}, %[[WORD]]
gpu.module @staging {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 0} {
    %own = nd.staging : !nd.view<4xi32, space = private>
    %shared = nd.staging : !nd.view<64xi32, space = local>
    %i = nd.specialization 0
    %word = nd.get %shared[%i] : !nd.view<64xi32, space = local>
    nd.set %word, %own[%i] : !nd.view<4xi32, space = private>
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @fences
//       CHECK:   spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
//  CHECK-NEXT:   spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory>
//  CHECK-NEXT:   spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory|WorkgroupMemory>
gpu.module @fences {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 0} {
    nd.barrier local
    nd.barrier global
    nd.barrier both
    gpu.return
  }
}

// SPIR-V names the new word before the expected one.
// CHECK-LABEL: gpu.module @atomics
//       CHECK:   %[[FIRST:.+]] = spirv.AtomicSMin <Device>
//       CHECK:   %[[SECOND:.+]] = spirv.AtomicUMax <Device>
//       CHECK:   spirv.AtomicCompareExchange {{.*}}, %[[SECOND]], %[[FIRST]]
gpu.module @atomics {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %address = nd.parameter 0
    %x = nd.specialization 0
    %first = nd.update min %x, %address : i32
    %second = nd.update max unsigned %x, %address : i32
    %old = nd.exchange %first to %second, %address
    gpu.return
  }
}
