// RUN: ndopt %s --nd-gpu-to-spirv | FileCheck %s

// CHECK-LABEL: gpu.module @contraction
//       CHECK:   spirv.FMul {{.*}} {no_contraction}
//       CHECK:   spirv.FAdd {{.*}} {no_contraction}
//       CHECK:   spirv.FSub {{.*}} {no_contraction}
//       CHECK:   spirv.FDiv {{.*}} {no_contraction}
//       CHECK:   spirv.GL.Fma {{.*}} {no_contraction}
//       CHECK:   spirv.FConvert {{.*}} {no_contraction}
//       CHECK:   spirv.FMul
//   CHECK-NOT:   no_contraction
gpu.module @contraction {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 0} {
    %x = arith.constant 1.5 : f32
    %product = arith.mulf %x, %x : f32
    %sum = arith.addf %product, %x : f32
    %difference = arith.subf %sum, %x : f32
    %quotient = arith.divf %difference, %x : f32
    %fused = math.fma %quotient, %x, %x : f32
    %half = arith.truncf %fused : f32 to f16
    %loose = arith.mulf %x, %x fastmath<contract> : f32
    gpu.return
  }
}

// Only the widths in use get modes, and so become requirements.
// CHECK-LABEL: gpu.module @float_modes
//  CHECK-SAME:     features = ["shaderSignedZeroInfNanPreserveFloat32", "shaderRoundingModeRTEFloat32"]
//       CHECK:   "LocalSize"
//  CHECK-NEXT:   spirv.ExecutionMode @main "SignedZeroInfNanPreserve", 32
//  CHECK-NEXT:   spirv.ExecutionMode @main "RoundingModeRTE", 32
//   CHECK-NOT:   spirv.ExecutionMode
gpu.module @float_modes attributes {nd.target = "desktop"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 0} {
    %x = arith.constant 1.5 : f32
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @only_the_modes_of_the_target
//       CHECK:   "LocalSize"
//  CHECK-NEXT:   spirv.ExecutionMode @main "DenormPreserve", 32
//   CHECK-NOT:   spirv.ExecutionMode
gpu.module @only_the_modes_of_the_target attributes {nd.target = "baseline+shaderDenormPreserveFloat32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 0} {
    %x = arith.constant 1.5 : f32
    gpu.return
  }
}

// What no mode promises, the device must be known to do.
// CHECK-LABEL: gpu.module @modes_that_the_target_lacks
//  CHECK-SAME:     features = ["shaderFloat64", "keepsSubnormalFloat64", "roundsToNearestFloat32"]
//       CHECK:   "LocalSize"
//   CHECK-NOT:   spirv.ExecutionMode
gpu.module @modes_that_the_target_lacks attributes {
    nd.target = "baseline+shaderFloat64+keepsSubnormalFloat16+keepsSubnormalFloat64+roundsToNearestFloat32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 0} {
    %x = arith.constant 1.5 : f32
    %y = arith.constant 1.5 : f64
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @a_loop_that_never_runs_gives_its_start
//       CHECK:   %[[START:.+]] = spirv.Constant 7 : i32
//       CHECK:   %[[RESULT:.+]] = spirv.Variable
//       CHECK:   spirv.mlir.selection
//       CHECK:     spirv.mlir.loop control(Unroll)
//       CHECK:     spirv.Store "Function" %[[RESULT]], %[[START]]
//       CHECK:   spirv.Load "Function" %[[RESULT]]
gpu.module @a_loop_that_never_runs_gives_its_start {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 0} {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %start = arith.constant 7 : i32
    %count = nd.specialization 0
    %total = scf.for %i = %zero to %count step %one iter_args(%sum = %start) -> i32 : i32 {
      %next = arith.addi %sum, %i : i32
      scf.yield %next : i32
    } {unroll}
    %twice = arith.addi %total, %total : i32
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @several_results
//       CHECK:   %[[PAIR:.+]] = spirv.FunctionCall @twice({{.*}} -> !spirv.struct<(i32, i32)>
//       CHECK:   spirv.CompositeExtract %[[PAIR]][1 : i32]
//       CHECK:   spirv.func @twice
//       CHECK:   spirv.CompositeConstruct
gpu.module @several_results {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 0} {
    %x = nd.specialization 0
    %pair:2 = func.call @twice(%x) : (i32) -> (i32, i32)
    %sum = arith.addi %pair#1, %x : i32
    gpu.return
  }
  func.func private @twice(%x: i32) -> (i32, i32) {
    return %x, %x : i32, i32
  }
}
