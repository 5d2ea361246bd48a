// RUN: ndopt %s --split-input-file --verify-diagnostics --nd-to-kernels
// RUN: ndopt %s --split-input-file --verify-diagnostics --nd-outline-stages

func.func @narrow_counter(%n: i32) {
  // expected-error @below {{expects signed bounds of type index}}
  scf.for %i = %n to %n step %n : i32 {
  }
  return
}

// -----

func.func @carried_scalar(%n: index, %x: f32) {
  // expected-error @below {{can carry only ranked tensors of an element type, views, index and i1, but found 'f32'}}
  %r = scf.for %i = %n to %n step %n iter_args(%y = %x) -> f32 {
    scf.yield %y : f32
  }
  return
}

// -----

func.func @computed_condition(%x: f32) {
  %is = nd.isnan %x : f32
  // expected-error @below {{expects a condition that the host knows; take it from an nd.read_back}}
  scf.if %is {
  }
  return
}

// -----

func.func @carried_part(%n: index, %x: !nd.view<8xf32>) {
  %part = nd.slice %x[:4] : !nd.view<8xf32>
  // expected-error @below {{can carry a view only if it is a whole argument, or an nd.alloc outside all loops and branches, but operand 3 is neither}}
  %r = scf.for %i = %n to %n step %n iter_args(%y = %part) -> !nd.view<4xf32> {
    scf.yield %y : !nd.view<4xf32>
  }
  return
}

// -----

func.func @unreadable(%taken: i1, %x: tensor<4xf32>) {
  // expected-error @below {{is used across a loop, a branch or a read-back, so nd.load must be able to read it}}
  %memory = nd.alloc [4] : !nd.view<4xf32, access = write>
  scf.if %taken {
    nd.store %x, %memory : !nd.view<4xf32, access = write>
  }
  return
}
