// RUN: ndopt %s --nd-gpu-to-spirv | FileCheck %s --implicit-check-not=spirv.GL. --implicit-check-not=no_contraction

// Slots are arguments, whether it reads them or not. Built-ins have 64 bits.
// CHECK-LABEL: gpu.module @interface
//  CHECK-SAME:     features = ["opencl"]
//  CHECK-SAME:     push_slots = 3
//       CHECK:   spirv.module Physical64 OpenCL requires #spirv.vce<v1.1, [Kernel, Addresses, Int64], []>
//   CHECK-DAG:   spirv.GlobalVariable @[[THREAD:.+]] built_in("LocalInvocationId") : !spirv.ptr<vector<3xi64>, Input>
//   CHECK-DAG:   spirv.SpecConstant @{{.+}} spec_id(2)
//       CHECK:   spirv.func @nd_main(%{{.+}}: i64, %[[ADDRESS:.+]]: i64, %{{.+}}: i64)
//       CHECK:   spirv.ConvertUToPtr %[[ADDRESS]] : i64 to !spirv.ptr<i32, CrossWorkgroup>
//       CHECK:   spirv.EntryPoint "Kernel" @nd_main, @[[THREAD]]{{$}}
//  CHECK-NEXT:   spirv.ExecutionMode @nd_main "LocalSize", 64, 1, 1
//  CHECK-NEXT:   spirv.ExecutionMode @nd_main "ContractionOff"
gpu.module @interface attributes {nd.target = "opencl"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 3} {
    %shared = nd.staging : !nd.view<64xi32, space = local>
    %address = nd.parameter 1
    %thread = gpu.thread_id x
    %word = nd.specialization 2
    nd.write %word, %address bytes 4 align 4 : i32
    gpu.return
  }
}

// A function that reads a slot is passed them all, through its callers.
// CHECK-LABEL: gpu.module @passed_on
//       CHECK:   spirv.func @inner(%{{.+}}: i64, %[[SLOT:.+]]: i64) -> i64
//  CHECK-NEXT:     spirv.ReturnValue %[[SLOT]]
//       CHECK:   spirv.func @outer(%{{.+}}: i32, %[[A:.+]]: i64, %[[B:.+]]: i64)
//  CHECK-NEXT:     spirv.FunctionCall @inner(%[[A]], %[[B]])
//       CHECK:   spirv.func @nd_main(%[[A:.+]]: i64, %[[B:.+]]: i64)
//       CHECK:     spirv.FunctionCall @outer(%{{.+}}, %[[A]], %[[B]])
gpu.module @passed_on attributes {nd.target = "opencl"} {
  func.func private @inner() -> i64 {
    %slot = nd.parameter 1
    return %slot : i64
  }
  func.func private @outer(%word: i32) {
    %slot = call @inner() : () -> i64
    return
  }
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 2} {
    %word = nd.specialization 0
    func.call @outer(%word) : (i32) -> ()
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @memory
//       CHECK:   requires #spirv.vce<v1.1, [Kernel, Addresses, Int64, Int8, Int16], []>
//       CHECK:   spirv.Load "CrossWorkgroup" {{.*}} : i8
//       CHECK:   spirv.Store "CrossWorkgroup" {{.*}} : i16
//       CHECK:   spirv.Load "Workgroup"
//       CHECK:   spirv.Store "Function"
//       CHECK:   spirv.AtomicIAdd <Workgroup> {{.*}} Workgroup>
//       CHECK:   spirv.AtomicUMax <Device> {{.*}} CrossWorkgroup>
//       CHECK:   spirv.AtomicCompareExchange <Device> {{.*}} CrossWorkgroup>
//       CHECK:   spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
//  CHECK-NEXT:   spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|CrossWorkgroupMemory>
//  CHECK-NEXT:   spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory|CrossWorkgroupMemory>
gpu.module @memory attributes {nd.target = "opencl"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %own = nd.staging : !nd.view<4xi32, space = private>
    %shared = nd.staging : !nd.view<64xi32, space = local>
    %address = nd.parameter 0
    %i = nd.read %address bytes 1 align 1 : i32
    nd.write %i, %address bytes 2 align 2 : i32
    %word = nd.get %shared[%i] : !nd.view<64xi32, space = local>
    nd.set %word, %own[%i] : !nd.view<4xi32, space = private>
    nd.tally %word, %shared[%i] : !nd.view<64xi32, space = local>
    %most = nd.update max unsigned %word, %address : i32
    %old = nd.exchange %most to %word, %address
    nd.barrier local
    nd.barrier global
    nd.barrier both
    gpu.return
  }
}

// Each thread is a subgroup by itself.
// CHECK-LABEL: gpu.module @shuffles
//  CHECK-SAME:     features = ["opencl"]
//   CHECK-NOT:   Shuffle
gpu.module @shuffles attributes {nd.target = "desktop+opencl"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %word = nd.specialization 0
    %other = nd.shuffle %word xor %word
    gpu.return
  }
}

// No float mode is set, but the device must behave as if they were.
// CHECK-LABEL: gpu.module @floats
//  CHECK-SAME:     "shaderFloat64", {{.*}}"shaderDenormPreserveFloat64"
//       CHECK:   requires #spirv.vce<v1.1, [Kernel, Addresses, Int64, Float64], []>
//       CHECK:   spirv.FAdd
//       CHECK:   spirv.CL.fma
//       CHECK:   spirv.CL.floor
//       CHECK:   "ContractionOff"
//   CHECK-NOT:   spirv.ExecutionMode
gpu.module @floats attributes {nd.target = "opencl"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %bits = nd.parameter 0
    %x = arith.bitcast %bits : i64 to f64
    %sum = arith.addf %x, %x : f64
    %fused = math.fma %x, %x, %sum : f64
    %whole = math.floor %fused : f64
    gpu.return
  }
}

// An unsigned integer is converted as a signed one, halved first if it may be rounded.
// CHECK-LABEL: gpu.module @unsigned
//   CHECK-NOT:   spirv.ConvertUToF
//       CHECK:   spirv.ShiftRightLogical
//       CHECK:   %[[HALF:.+]] = spirv.ConvertSToF %{{.+}} : i32 to f32
//       CHECK:   spirv.FAdd %[[HALF]], %[[HALF]]
//   CHECK-NOT:   spirv.ShiftRightLogical
//       CHECK:   spirv.ConvertSToF %{{.+}} : i32 to f64
//   CHECK-NOT:   spirv.ConvertUToF
gpu.module @unsigned attributes {nd.target = "opencl"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %x = nd.specialization 0
    %rounded = arith.uitofp %x : i32 to f32
    %exact = arith.uitofp %x : i32 to f64
    gpu.return
  }
}

// Operands stay where OpenCL defines a result.
// CHECK-LABEL: gpu.module @total
//       CHECK:   %[[X:.+]] = spirv.mlir.referenceof
//       CHECK:   %[[COUNT:.+]] = spirv.BitwiseAnd %[[X]], %cst31_i32
//       CHECK:   spirv.ShiftLeftLogical %[[X]], %[[COUNT]]
//       CHECK:   spirv.ShiftRightLogical %[[X]], %cst3_i32
//       CHECK:   %[[DIVISOR:.+]] = spirv.CL.u_max %[[X]], %cst1_i32
//       CHECK:   spirv.UDiv %[[X]], %[[DIVISOR]]
//       CHECK:   spirv.UDiv %[[X]], %cst3_i32
//       CHECK:   spirv.FOrdGreaterThan
//       CHECK:   spirv.Constant 2.14748352E+9 : f32
//       CHECK:   %[[CLAMPED:.+]] = spirv.Select
//       CHECK:   spirv.ConvertFToS %[[CLAMPED]]
//       CHECK:   %[[WHOLE:.+]] = spirv.Constant 0x4B000000 : f32
//       CHECK:   %[[SMALL:.+]] = spirv.FOrdLessThan %{{.+}}, %[[WHOLE]]
//       CHECK:   %[[FRACTION:.+]] = spirv.Select %[[SMALL]], %[[REAL:.+]], %[[WHOLE]]
//       CHECK:   %[[FLOOR:.+]] = spirv.CL.floor %[[FRACTION]]
//       CHECK:   spirv.Select %[[SMALL]], %[[FLOOR]], %[[REAL]]
//       CHECK:   spirv.BitCount
//       CHECK:   %[[POSITION:.+]] = spirv.CL.u_min %[[X]], %cst63_i32
//       CHECK:   spirv.AccessChain %{{.+}}[%[[POSITION]]]
gpu.module @total attributes {nd.target = "opencl"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %x = nd.specialization 0
    %three = arith.constant 3 : i32
    %left = arith.shli %x, %x : i32
    %right = arith.shrui %x, %three : i32
    %quotient = arith.divui %x, %x : i32
    %third = arith.divui %x, %three : i32
    %real = arith.bitcast %x : i32 to f32
    %whole = arith.fptosi %real : f32 to i32
    %floor = math.floor %real : f32
    %zeros = math.ctlz %x : i32
    %shared = nd.staging : !nd.view<64xi32, space = local>
    %word = nd.get %shared[%x] : !nd.view<64xi32, space = local>
    gpu.return
  }
}
