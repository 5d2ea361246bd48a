// RUN: ndopt %s --split-input-file --nd-gpu-to-spirv --verify-diagnostics

gpu.module @doubles attributes {nd.target = "baseline"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    // expected-error @below {{needs the device feature shaderFloat64}}
    %x = arith.constant 1.0 : f64
    gpu.return
  }
}

// -----

gpu.module @halves attributes {nd.target = "desktop-shaderFloat16"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    // expected-error @below {{needs the device feature shaderFloat16}}
    %x = arith.constant 1.0 : f16
    gpu.return
  }
}

// -----

gpu.module @shuffles attributes {nd.target = "portable"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %word = nd.specialization 0
    // expected-error @below {{needs the device feature subgroupShuffle}}
    %other = nd.shuffle %word xor %word
    gpu.return
  }
}

// -----

gpu.module @long_atomics attributes {nd.target = "portable"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %address = nd.parameter 0
    // expected-error @below {{needs the device feature shaderBufferInt64Atomics}}
    %old = nd.update add %address, %address : i64
    gpu.return
  }
}

// -----

gpu.module @float_atomics attributes {nd.target = "portable"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %address = nd.parameter 0
    %x = arith.constant 1.5 : f32
    // expected-error @below {{needs the device feature shaderBufferFloat32AtomicAdd}}
    %old = nd.update add %x, %address : f32
    gpu.return
  }
}

// -----

gpu.module @far_slot {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @below {{expects a slot below 2^31}}
    %word = nd.specialization 4294967296
    gpu.return
  }
}

// -----

gpu.module @atomic_product {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %address = nd.parameter 0
    %word = nd.specialization 0
    // expected-error @below {{has no atomic 'mul'}}
    %old = nd.update mul %word, %address : i32
    gpu.return
  }
}

// -----

gpu.module @too_much_local_memory attributes {nd.target = "baseline"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %first = nd.staging : !nd.view<4096xi32, space = local>
    // expected-error @below {{needs 16388 bytes of local memory, but the target has 16384}}
    %second = nd.staging : !nd.view<1xi32, space = local>
    gpu.return
  }
}

// -----

gpu.module @too_much_private_memory {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    // expected-error @below {{has too many words}}
    %own = nd.staging : !nd.view<4294967296xi32, space = private>
    gpu.return
  }
}

// -----

gpu.module @missing_parameter {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    // expected-error @below {{expects a slot below the kernel's 1 parameters}}
    %second = nd.parameter 1
    gpu.return
  }
}

// -----

gpu.module @unlowered {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %x = arith.constant 1.5 : f32
    // expected-error @below {{cannot be converted to SPIR-V; lower it first}}
    %y = nd.sin %x : f32
    gpu.return
  }
}

// -----

gpu.module @unemulated {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    // expected-error @below {{expects bf16 to have been emulated}}
    %x = arith.constant 1.0 : bf16
    gpu.return
  }
}

// -----

gpu.module @declaration {
  // expected-error @below {{expects a body}}
  func.func private @elsewhere()
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %address = nd.parameter 0
    gpu.return
  }
}

// -----

// expected-error @below {{expects a kernel 'main' with a known block size}}
gpu.module @empty {
}

// -----

gpu.module @no_threads {
  // expected-error @below {{expects a block of 1 to 256 threads along x alone, but found [0, 1, 1]}}
  gpu.func @main() kernel attributes {known_block_size = array<i32: 0, 1, 1>, parameters = 1} {
    gpu.return
  }
}

// -----

gpu.module @too_many_threads {
  // expected-error @below {{but found [512, 1, 1]}}
  gpu.func @main() kernel attributes {known_block_size = array<i32: 512, 1, 1>, parameters = 1} {
    gpu.return
  }
}

// -----

gpu.module @square_block {
  // expected-error @below {{but found [8, 8, 1]}}
  gpu.func @main() kernel attributes {known_block_size = array<i32: 8, 8, 1>, parameters = 1} {
    gpu.return
  }
}

// -----

gpu.module @negative_parameters {
  // expected-error @below {{expects a count of parameters, but found -1}}
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = -1} {
    gpu.return
  }
}

// -----

gpu.module @attributions {
  // expected-error @below {{nd.staging in place of attributions}}
  gpu.func @main() workgroup(%tile: memref<4xf32, 3>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    gpu.return
  }
}

// -----

gpu.module @atomic_float_maximum {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 64, 1, 1>, parameters = 1} {
    %address = nd.parameter 0
    %x = arith.constant 1.5 : f32
    // expected-error @below {{can only add floats}}
    %old = nd.update max %x, %address : f32
    gpu.return
  }
}

// -----

!type = !nd.view<4xi32, space = local>
gpu.module @chosen_staging {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    %zero = arith.constant 0 : i32
    %word = nd.specialization 0
    %is = arith.cmpi eq, %word, %zero : i32
    %a = nd.staging : !type
    %b = nd.staging : !type
    %chosen = arith.select %is, %a, %b : !type
    // expected-error @below {{expects memory straight from nd.staging}}
    %first = nd.get %chosen[%zero] : !type
    gpu.return
  }
}

// -----

!type = !nd.view<1x16x16xf16, space = private>
gpu.module @chosen_matrices attributes {nd.target = "desktop+matrixFloat16:16x16x16/32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    %zero = arith.constant 0 : i32
    %word = nd.specialization 0
    %is = arith.cmpi eq, %word, %zero : i32
    %a = nd.matrices left : !type
    %b = nd.matrices left : !type
    %chosen = arith.select %is, %a, %b : !type
    // expected-error @below {{expects matrices straight from nd.matrices}}
    %first = nd.get_cell %chosen[%zero, %zero] : !type
    gpu.return
  }
}
