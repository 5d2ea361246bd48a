// RUN: ndopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: tensor<?xf32>) -> tensor<?xf32> {
  %same = nd.positive %x : tensor<?xf32>
  %cast = nd.cast %same : tensor<?xf32> to tensor<?xf32>
  %bits = nd.reinterpret %cast : tensor<?xf32> to tensor<?xf32>
  return %bits : tensor<?xf32>
}

// CHECK-LABEL: @constant_cast
// CHECK-NEXT: nd.constant dense<[127, 0, -2]> : tensor<3xi8>
func.func @constant_cast() -> tensor<3xi8> {
  %x = nd.constant dense<[300.0, 0x7FC00000, -2.9]> : tensor<3xf32>
  %cast = nd.cast %x : tensor<3xf32> to tensor<3xi8>
  return %cast : tensor<3xi8>
}

// CHECK-LABEL: @a_round_trip_stays
// CHECK-COUNT-2: nd.cast
func.func @a_round_trip_stays(%x: f32) -> f32 {
  %half = nd.cast %x : f32 to f16
  %back = nd.cast %half : f16 to f32
  return %back : f32
}
