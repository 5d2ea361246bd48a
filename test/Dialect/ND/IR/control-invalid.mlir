// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @has_axes(%x: tensor<1xi32>) {
  // expected-error @below {{expects a boolean or an integer with no axes, but found 'tensor<1xi32>'}}
  %n = nd.read_back %x : tensor<1xi32>
  return
}

// -----

func.func @float(%x: tensor<f32>) {
  // expected-error @below {{expects a boolean or an integer with no axes, but found 'tensor<f32>'}}
  %n = nd.read_back %x : tensor<f32>
  return
}

// -----

func.func @storage_type(%x: tensor<i3>) {
  // expected-error @below {{expects a boolean or an integer with no axes, but found 'tensor<i3>'}}
  %n = nd.read_back %x : tensor<i3>
  return
}

// -----

func.func @write_only(%x: !nd.view<i32, access = write>) {
  // expected-error @below {{cannot load from a view with access write}}
  %n = nd.read_back %x : !nd.view<i32, access = write>
  return
}
