// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @load_tensor(%x: tensor<4x6xf32>) {
  // expected-error @below {{expects a view, but found 'tensor<4x6xf32>'}}
  %y = nd.load %x : tensor<4x6xf32>
  return
}

// -----

func.func @load_write(%x: !nd.view<4xf32, access = write>) {
  // expected-error @below {{cannot load from a view with access write}}
  %y = nd.load %x : !nd.view<4xf32, access = write>
  return
}

// -----

func.func @load_discard_write(%x: !nd.view<4xf32, access = discard_write>) {
  // expected-error @below {{cannot load from a view with access discard_write}}
  %y = nd.load %x : !nd.view<4xf32, access = discard_write>
  return
}

// -----

func.func @load_atomic(%x: !nd.view<4xf32, access = atomic>) {
  // expected-error @below {{cannot load from a view with access atomic}}
  %y = nd.load %x : !nd.view<4xf32, access = atomic>
  return
}

// -----

func.func @load_local(%x: !nd.view<4xf32, space = local>) {
  // expected-error @below {{cannot load from address space local, which exists only inside kernels}}
  %y = nd.load %x : !nd.view<4xf32, space = local>
  return
}

// -----

func.func @store_read(%t: tensor<4xf32>, %x: !nd.view<4xf32, access = read>) {
  // expected-error @below {{cannot store to a view with access read}}
  nd.store %t, %x : !nd.view<4xf32, access = read>
  return
}

// -----

func.func @store_atomic(%t: tensor<4xf32>, %x: !nd.view<4xf32, access = atomic>) {
  // expected-error @below {{cannot store to a view with access atomic}}
  nd.store %t, %x : !nd.view<4xf32, access = atomic>
  return
}

// -----

func.func @store_private(%t: tensor<4xf32>, %x: !nd.view<4xf32, space = private>) {
  // expected-error @below {{cannot store to address space private}}
  nd.store %t, %x : !nd.view<4xf32, space = private>
  return
}

// -----

func.func @store_broadcast(%t: tensor<4xf32>, %x: !nd.view<4xf32, strides = [0]>) {
  // expected-error @below {{overlaps itself: axis 0 has size 4 and stride 0}}
  nd.store %t, %x : !nd.view<4xf32, strides = [0]>
  return
}

// -----

func.func @store_other_size(%t: tensor<4xf32>, %x: !nd.view<5xf32>) {
  // expected-error @below {{expects equal sizes along axis 0, but found 4 and 5}}
  nd.store %t, %x : tensor<4xf32>, !nd.view<5xf32>
  return
}

// -----

func.func @store_other_element(%t: tensor<4xf32>, %x: !nd.view<4xi32>) {
  // expected-error @below {{expects equal ranks and element types}}
  nd.store %t, %x : tensor<4xf32>, !nd.view<4xi32>
  return
}

// -----

func.func @atomic_plain_view(%t: tensor<4xf32>, %x: !nd.view<4xf32>) {
  // expected-error @below {{cannot atomically update a view with access read_write}}
  nd.atomic add %t, %x : !nd.view<4xf32>
  return
}

// -----

func.func @atomic_product(%t: tensor<4xf32>, %x: !nd.view<4xf32, access = atomic>) {
  // expected-error @below {{expects add, min or max, but found mul}}
  nd.atomic mul %t, %x : !nd.view<4xf32, access = atomic>
  return
}

// -----

func.func @atomic_double(%t: tensor<4xf64>, %x: !nd.view<4xf64, access = atomic>) {
  // expected-error @below {{expects integers or f32, but found 'f64'}}
  nd.atomic add %t, %x : !nd.view<4xf64, access = atomic>
  return
}

// -----

func.func @copy_from_write(%t: !nd.view<4xf32, access = write>, %x: !nd.view<4xf32>) {
  // expected-error @below {{cannot load from a view with access write}}
  nd.copy %t, %x : !nd.view<4xf32, access = write>, !nd.view<4xf32>
  return
}

// -----

func.func @copy_to_read(%t: !nd.view<4xf32>, %x: !nd.view<4xf32, access = read>) {
  // expected-error @below {{cannot store to a view with access read}}
  nd.copy %t, %x : !nd.view<4xf32>, !nd.view<4xf32, access = read>
  return
}

// -----

func.func @alloc_size_count() {
  // expected-error @below {{expects 2 integers, but found 1}}
  %y = nd.alloc [4] : !nd.view<4x4xf32>
  return
}

// -----

func.func @alloc_other_size() {
  // expected-error @below {{expects equal sizes along axis 0, but found 5 and 4}}
  %y = nd.alloc [5] : !nd.view<4xf32>
  return
}

// -----

func.func @alloc_negative_size() {
  // expected-error @below {{axis 0 has size -2}}
  %y = nd.alloc [-2] : !nd.view<?xf32>
  return
}

// -----

func.func @alloc_strided() {
  // expected-error @below {{expects a row-major view}}
  %y = nd.alloc [4] : !nd.view<4xf32, strides = [2]>
  return
}

// -----

func.func @alloc_local() {
  // expected-error @below {{expects address space global, global_device or global_host, but found local}}
  %y = nd.alloc [4] : !nd.view<4xf32, space = local>
  return
}

// -----

func.func @dealloc_argument(%x: !nd.view<4xf32>) {
  // expected-error @below {{expects the result of nd.alloc}}
  nd.dealloc %x : !nd.view<4xf32>
  return
}

// -----

func.func @use_after_dealloc() {
  %x = nd.alloc [4] : !nd.view<4xf32>
  %tail = nd.slice %x[1:] : !nd.view<4xf32>
  // expected-error @below {{frees memory that is used afterwards}}
  nd.dealloc %x : !nd.view<4xf32>
  // expected-note @below {{used here}}
  %y = nd.load %tail : !nd.view<3xf32>
  return
}
