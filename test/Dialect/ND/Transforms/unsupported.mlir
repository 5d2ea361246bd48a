// RUN: ndopt %s --nd-to-kernels --split-input-file --verify-diagnostics
// RUN: ndopt %s --nd-form-kernels --split-input-file --verify-diagnostics
// RUN: ndopt %s --nd-check-shapes --split-input-file --verify-diagnostics
// RUN: ndopt %s --nd-form-groups --split-input-file --verify-diagnostics

func.func @foreign_op(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{'math.floor' op is not supported in an array program}}
  %y = math.floor %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @float_arithmetic(%x: f32) {
  // expected-error @below {{arith may only make scalar constants and compute signed index values}}
  %y = arith.addf %x, %x : f32
  return
}

// -----

// expected-error @below {{expects one block}}
func.func @branches() {
  return
^unreachable:
  return
}

// -----

// expected-error @below {{result 0 has type 'index', but expects a ranked tensor}}
func.func @returns_an_index(%n: index) -> index {
  return %n : index
}

// -----

// expected-error @below {{argument 0 has type 'tensor<4xi3>'}}
func.func @takes_a_storage_type(%x: tensor<4xi3>) {
  return
}

// -----

// expected-error @below {{generic must be resolved at compile time}}
func.func @generic_argument(%v: !nd.view<4xf32, space = generic>) {
  return
}

// -----

// expected-error @below {{that address space exists only inside kernels}}
func.func @local_argument(%v: !nd.view<4xf32, space = local>) {
  return
}

// -----

!generic = !nd.view<4xf32, space = generic>
func.func @resolves_generic(%v: !nd.view<4xf32, space = global_host>) -> tensor<4xf32> {
  %any = nd.view_cast %v : !nd.view<4xf32, space = global_host> to !generic
  %x = nd.load %any : !generic
  return %x : tensor<4xf32>
}

func.func @generic_is_not_private(%v: !nd.view<4xf32>) {
  %any = nd.view_cast %v : !nd.view<4xf32> to !generic
  // expected-error @below {{claims address space private, but the memory is in global}}
  %own = nd.view_cast %any : !generic to !nd.view<4xf32, space = private>
  return
}

// -----

// expected-error @below {{but expects no encoding}}
func.func @encoded(%x: tensor<?xf32, "sparse">) {
  return
}

// -----

func.func @computed_check(%x: f32) {
  %is = nd.isnan %x : f32
  // expected-error @below {{expects a condition known at launch}}
  nd.check %is, "a number"()
  return
}

// -----

func.func @address_of_a_part(%x: !nd.view<4xf32>) {
  %part = nd.slice %x[:2] : !nd.view<4xf32>
  // expected-error @below {{expects an argument of the function}}
  %address = nd.address %part : !nd.view<2xf32>
  return
}
