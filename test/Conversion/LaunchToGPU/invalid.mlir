// RUN: ndopt %s --nd-schedule=target=baseline --nd-lower-launches --split-input-file --verify-diagnostics

gpu.module @kernels {
  // expected-error @below {{expects the size of its workgroups}}
  gpu.func @k() kernel {
    gpu.return
  }
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  // expected-error @below {{has workgroups of [16, 16, 1] threads, but the target allows 1 to 128 in all}}
  gpu.func @k() kernel attributes {known_block_size = array<i32: 16, 16, 1>} {
    gpu.return
  }
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  // expected-error @below {{has workgroups of [-2, -2, 1] threads}}
  gpu.func @k() kernel attributes {known_block_size = array<i32: -2, -2, 1>} {
    gpu.return
  }
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  // expected-error @below {{this brings the kernel's local memory to 16392 bytes, but the target allows 16384}}
  gpu.func @k() workgroup(%a: memref<4096xf32, #gpu.address_space<workgroup>>, %b: memref<2xi8, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    gpu.return
  }
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  // expected-error @below {{private memory to 32768 bytes}}
  gpu.func @k() private(%a: memref<4096xf64, #gpu.address_space<private>>)
      kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    gpu.return
  }
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  // expected-error @below {{expects local memory to be a row-major memref of static shape}}
  gpu.func @k() workgroup(%a: memref<?xf32, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    gpu.return
  }
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  gpu.func @k() kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{'gpu.subgroup_size' op is not supported in a launched kernel}}
    %n = gpu.subgroup_size : index
    gpu.return
  }
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  gpu.func @k() kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{gives 'vector<2xf32>', but a launched kernel computes only on index and on scalars}}
    %v = arith.constant dense<0.0> : vector<2xf32>
    gpu.return
  }
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  gpu.func @k() kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    %true = arith.constant true
    %one = arith.constant 1.0 : f16
    // expected-error @below {{cannot carry 'f16' in a launched kernel}}
    %x = scf.if %true -> f16 { scf.yield %one : f16 } else { scf.yield %one : f16 }
    gpu.return
  }
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  gpu.func @k() kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    func.call @f() : () -> ()
    gpu.return
  }
  func.func @f() {
    // expected-error @below {{is recursive, which a kernel cannot be}}
    func.call @f() : () -> ()
    return
  }
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  gpu.func @k() kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    func.call @f() : () -> ()
    gpu.return
  }
  // expected-error @below {{expects a body of one block}}
  func.func private @f()
}
func.func @main(%n: index) {
  nd.launch @kernels::@k grid [%n] ()
  return
}
