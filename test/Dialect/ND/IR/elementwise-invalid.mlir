// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @shapes(%a: tensor<3xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{expects equal shapes, but found 'tensor<3xf32>' and 'tensor<4xf32>'}}
  %0 = nd.add %a, %b : tensor<3xf32>, tensor<4xf32>
  return
}

// -----

func.func @scalar_with_tensor(%a: f32, %b: tensor<f32>) {
  // expected-error @below {{expects equal shapes, but found 'f32' and 'tensor<f32>'}}
  %0 = nd.add %a, %b : f32, tensor<f32>
  return
}

// -----

func.func @types(%a: i32, %b: ui32) {
  // expected-error @below {{expects one element type, but found 'i32' and 'ui32'}}
  %0 = nd.add %a, %b : i32, ui32
  return
}

// -----

func.func @domain(%a: tensor<3xi32>) {
  // expected-error @below {{expects scalars or ranked tensors of real or complex floats, but found 'tensor<3xi32>'}}
  %0 = nd.exp %a : tensor<3xi32>
  return
}

// -----

func.func @view(%a: !nd.view<3xf32>) {
  // expected-error @below {{expects scalars or ranked tensors of}}
  %0 = nd.floor %a : !nd.view<3xf32>
  return
}

// -----

func.func @small_float(%a: tensor<3xf8E5M2>) {
  // expected-error @below {{but found 'f8E5M2', which is for storage: widen it with nd.cast}}
  %0 = nd.add %a, %a : tensor<3xf8E5M2>
  return
}

// -----

func.func @odd_width(%a: tensor<3xi3>) {
  // expected-error @below {{but found 'i3', which is for storage: widen it with nd.cast}}
  %0 = nd.mul %a, %a : tensor<3xi3>
  return
}

// -----

func.func @odd_result(%a: i32) {
  // expected-error @below {{expects a result of booleans, 8- to 64-bit integers}}
  %0 = nd.cast %a : i32 to i65
  return
}

// -----

func.func @half_complex(%a: f16) {
  // expected-error @below {{but found 'complex<f16>'}}
  %0 = nd.complex %a, %a : f16
  return
}

// -----

func.func @result(%a: f32) {
  // expected-error @below {{expects a result of 'i1', but found 'f32'}}
  %0 = nd.less %a, %a : f32 to f32
  return
}

// -----

func.func @condition(%a: i8) {
  // expected-error @below {{expects a condition of 'i1', but found 'i8'}}
  %0 = nd.where %a, %a, %a : i8, i8, i8
  return
}

// -----

func.func @sizes(%a: f32) {
  // expected-error @below {{expects types of one size, but 'f32' has 4 bytes and 'i16' has 2}}
  %0 = nd.reinterpret %a : f32 to i16
  return
}

// -----

func.func @range(%a: f32) {
  // expected-error @below {{expects range 'full' or 'basic', but found 'wide'}}
  %0 = nd.mul %a, %a range(wide) : f32
  return
}

// -----

func.func @too_many_elements(%x: tensor<?xf32>) {
  // expected-error @below {{expects at most 2^48 elements}}
  %y = nd.exp %x : tensor<?xf32> to tensor<4611686018427387904xf32>
  return
}
