// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @no_grid() {
  // expected-error @below {{expects a grid of one to three axes, but found 0}}
  nd.launch @kernels::@k grid [] ()
  return
}

// -----

func.func @four_axes(%n: index) {
  // expected-error @below {{expects a grid of one to three axes, but found 4}}
  nd.launch @kernels::@k grid [%n, %n, %n, %n] ()
  return
}

// -----

func.func @computed_scalar(%n: index, %x: f32) {
  %y = nd.exp %x : f32
  // expected-error @below {{argument 0 is computed by nd.exp; pass a rank-0 view of it}}
  nd.launch @kernels::@k grid [%n] (%y) : f32
  return
}

// -----

func.func @local_view(%n: index, %x: !nd.view<4xf32, space = local>) {
  // expected-error @below {{argument 0 is in address space local}}
  nd.launch @kernels::@k grid [%n] (%x) : !nd.view<4xf32, space = local>
  return
}

// -----

func.func @missing(%n: index) {
  // expected-error @below {{cannot find @kernels::@k}}
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  // expected-note @below {{defined here}}
  gpu.func @k() { gpu.return }
}
func.func @no_kernel(%n: index) {
  // expected-error @below {{expects @kernels::@k to be a gpu.func marked as a kernel}}
  nd.launch @kernels::@k grid [%n] ()
  return
}

// -----

gpu.module @kernels {
  // expected-note @below {{defined here}}
  gpu.func @k(%n: index) kernel { gpu.return }
}
func.func @count(%n: index) {
  // expected-error @below {{passes 2 arguments, but @kernels::@k takes 1}}
  nd.launch @kernels::@k grid [%n] (%n, %n) : index, index
  return
}

// -----

gpu.module @kernels {
  // expected-note @below {{defined here}}
  gpu.func @k(%x: !nd.view<?xf32, access = read>) kernel { gpu.return }
}
func.func @needs_cast(%n: index, %x: !nd.view<4xf32>) {
  // expected-error @below {{passes '!nd.view<4xf32>' as argument 0, but @kernels::@k takes '!nd.view<?xf32, access = read>'; convert it with nd.view_cast}}
  nd.launch @kernels::@k grid [%n] (%x) : !nd.view<4xf32>
  return
}

// -----

gpu.module @kernels {
  // expected-note @below {{defined here}}
  gpu.func @k(%x: f32) kernel { gpu.return }
}
func.func @writable_for_scalar(%n: index, %x: !nd.view<f32>) {
  // expected-error @below {{passes '!nd.view<f32>' as argument 0, but @kernels::@k takes 'f32'}}
  nd.launch @kernels::@k grid [%n] (%x) : !nd.view<f32>
  return
}

// -----

func.func @indices(%x: !nd.view<?x?xf32>, %i: index) {
  // expected-error @below {{expects an index for each of 2 axes, but found 1}}
  %y = nd.load_element %x[%i] : !nd.view<?x?xf32>
  return
}

// -----

func.func @load(%x: !nd.view<f32, access = write>) {
  // expected-error @below {{cannot load from a view with access write}}
  %y = nd.load_element %x[] : !nd.view<f32, access = write>
  return
}

// -----

func.func @store(%x: !nd.view<f32, access = read>, %y: f32) {
  // expected-error @below {{cannot store to a view with access read}}
  nd.store_element %y, %x[] : !nd.view<f32, access = read>
  return
}

// -----

func.func @update(%x: !nd.view<f32>, %y: f32) {
  // expected-error @below {{cannot atomically update a view with access read_write}}
  nd.atomic_element add %y, %x[] : !nd.view<f32>
  return
}

// -----

func.func @output(%x: !nd.view<f32>) {
  // expected-error @below {{expects row-major outputs with access discard_write, but output 0 is '!nd.view<f32>'}}
  nd.call_compiled 0 () outs(%x : !nd.view<f32>) from ""
  return
}
