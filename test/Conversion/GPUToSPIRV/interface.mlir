// RUN: ndopt %s --nd-gpu-to-spirv | FileCheck %s

// CHECK-LABEL: gpu.module @pushed
//  CHECK-SAME:     features = []
//  CHECK-SAME:     push_slots = 16
//  CHECK-SAME:     workgroup_size = 64
//       CHECK:   spirv.module PhysicalStorageBuffer64 GLSL450
//       CHECK:   spirv.GlobalVariable {{.*}}array<16 x i64{{.*}}PushConstant>
//       CHECK:   spirv.Constant 15 : i32
//       CHECK:   spirv.Load "PushConstant"
//   CHECK-NOT:   spirv.Load
//       CHECK:   spirv.EntryPoint "GLCompute" @main
//       CHECK:   spirv.ExecutionMode @main "LocalSize", 64, 1, 1
gpu.module @pushed attributes {nd.target = "baseline"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 16} {
    %last = nd.parameter 15
    gpu.return
  }
}

// With one more, the last push constant is the address of the rest.
// CHECK-LABEL: gpu.module @spilled
//  CHECK-SAME:     push_slots = 16
//       CHECK:   spirv.Constant 15 : i32
//       CHECK:   %[[REST:.+]] = spirv.Load "PushConstant"
//       CHECK:   %[[OFFSET:.+]] = spirv.Constant 8 : i64
//       CHECK:   %[[ADDRESS:.+]] = spirv.IAdd %[[REST]], %[[OFFSET]]
//       CHECK:   %[[POINTER:.+]] = spirv.ConvertUToPtr %[[ADDRESS]]
//       CHECK:   spirv.Load "PhysicalStorageBuffer" %[[POINTER]]
gpu.module @spilled attributes {nd.target = "baseline"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 17} {
    %last = nd.parameter 16
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @roomy
//  CHECK-SAME:     push_slots = 17
//   CHECK-NOT:   spirv.ConvertUToPtr
gpu.module @roomy attributes {nd.target = "baseline+maxPushConstantBytes:256"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 17} {
    %last = nd.parameter 16
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @specialized
//       CHECK:   spirv.SpecConstant @[[NAME:.+]] spec_id(3)
//   CHECK-NOT:   spirv.SpecConstant
// CHECK-COUNT-2: spirv.mlir.referenceof @[[NAME]]
gpu.module @specialized {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 0} {
    %a = nd.specialization 3
    %b = nd.specialization 3
    gpu.return
  }
}
