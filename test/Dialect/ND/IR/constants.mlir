// RUN: ndopt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func @packed_booleans
// CHECK-NEXT: nd.constant dense<[true, false, true, true]> : tensor<4xi1>
// CHECK-NEXT: return
func.func @packed_booleans() -> tensor<4xi1> {
  %c = nd.constant dense<"0x0D03"> : tensor<10xi1>
  %y = nd.slice %c[::-3] : tensor<10xi1>
  return %y : tensor<4xi1>
}

// CHECK-LABEL: func @one_boolean
// CHECK-NEXT: nd.constant dense<true> : tensor<1xi1>
// CHECK-NEXT: return
func.func @one_boolean() -> tensor<1xi1> {
  %c = nd.constant dense<true> : tensor<1x1xi1>
  %y = nd.reshape %c to [1] : tensor<1x1xi1>
  return %y : tensor<1xi1>
}

// CHECK-LABEL: func @booleans_as_bytes
// CHECK-NEXT: nd.constant dense<[1, 0, 1]> : tensor<3xui8>
// CHECK-NEXT: return
func.func @booleans_as_bytes() -> tensor<3xui8> {
  %c = nd.constant dense<[true, false, true]> : tensor<3xi1>
  %y = nd.bitcast %c : tensor<3xi1> to ui8
  return %y : tensor<3xui8>
}

// CHECK-LABEL: func @bytes_as_booleans
// CHECK: = nd.bitcast
func.func @bytes_as_booleans() -> tensor<2xi1> {
  %c = nd.constant dense<[2, 0]> : tensor<2xi8>
  %y = nd.bitcast %c : tensor<2xi8> to i1
  return %y : tensor<2xi1>
}

// CHECK-LABEL: func @three_bytes_each
// CHECK-NEXT: nd.constant dense<[1193046, -1, 1]> : tensor<3xi24>
// CHECK-NEXT: return
func.func @three_bytes_each() -> tensor<3xi24> {
  %c = nd.constant dense<"0x010000FFFFFF563412"> : tensor<3xi24>
  %y = nd.slice %c[::-1] : tensor<3xi24>
  return %y : tensor<3xi24>
}

// CHECK-LABEL: func @five_bytes_each
// CHECK-NEXT: nd.constant dense<[1, -4294967296, 3]> : tensor<3xi64>
// CHECK-NEXT: return
func.func @five_bytes_each() -> tensor<3xi64> {
  %c = nd.constant dense<[1, -4294967296, 3]> : tensor<3xi33>
  %y = nd.cast %c : tensor<3xi33> to tensor<3xi64>
  return %y : tensor<3xi64>
}

// CHECK-LABEL: func @dirty_signed_bits
// CHECK-NEXT: nd.constant dense<[1, -1]> : tensor<2xi8>
// CHECK-NEXT: return
func.func @dirty_signed_bits() -> tensor<2xi8> {
  %c = nd.constant dense<"0xF90F"> : tensor<2xi3>
  %y = nd.cast %c : tensor<2xi3> to tensor<2xi8>
  return %y : tensor<2xi8>
}

// CHECK-LABEL: func @dirty_unsigned_bits
// CHECK-NEXT: nd.constant dense<[1, 4095]> : tensor<2xi16>
// CHECK-NEXT: return
func.func @dirty_unsigned_bits() -> tensor<2xi16> {
  %c = nd.constant dense<"0x01F0FFFF"> : tensor<2xui12>
  %y = nd.cast %c : tensor<2xui12> to tensor<2xi16>
  return %y : tensor<2xi16>
}

// CHECK-LABEL: func @unaligned_resource
// CHECK-NEXT: nd.constant dense<[-2.000000e+00, 1.000000e+00]> : tensor<2xf32>
// CHECK-NEXT: return
func.func @unaligned_resource() -> tensor<2xf32> {
  %c = nd.constant dense_resource<floats> : tensor<2xf32>
  %y = nd.slice %c[::-1] : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func @boolean_resource
// CHECK-NEXT: nd.constant dense<[false, true]> : tensor<2xi1>
// CHECK-NEXT: return
func.func @boolean_resource() -> tensor<2xi1> {
  %c = nd.constant dense_resource<flags> : tensor<3xi1>
  %y = nd.slice %c[1:] : tensor<3xi1>
  return %y : tensor<2xi1>
}

// CHECK-LABEL: func @imaginary_parts
// CHECK-NEXT: nd.constant dense<[2.000000e+00, 4.000000e+00]> : tensor<2xf32>
// CHECK-NEXT: return
func.func @imaginary_parts() -> tensor<2xf32> {
  %c = nd.constant dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>
  %y = nd.imag %c : tensor<2xcomplex<f32>>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func @imaginary_splat
// CHECK-NEXT: nd.constant dense<2.000000e+00> : tensor<2xf32>
// CHECK-NEXT: return
func.func @imaginary_splat() -> tensor<2xf32> {
  %c = nd.constant dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>
  %y = nd.imag %c : tensor<2xcomplex<f32>>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: func @diagonal
// CHECK-NEXT: nd.constant dense<[2, 6]> : tensor<2xi4>
// CHECK-NEXT: return
func.func @diagonal() -> tensor<2xi4> {
  %c = nd.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi4>
  %y = nd.diagonal %c [0, 1] offset 1 : tensor<2x3xi4>
  return %y : tensor<2xi4>
}

// CHECK-LABEL: func @nothing
// CHECK-NEXT: nd.constant dense<> : tensor<0xi8>
// CHECK-NEXT: return
func.func @nothing() -> tensor<0xi8> {
  %c = nd.constant dense<[1, 2]> : tensor<2xi8>
  %y = nd.slice %c[2:] : tensor<2xi8>
  return %y : tensor<0xi8>
}

// CHECK-LABEL: func @huge_splat
// CHECK-NEXT: nd.constant dense<-3> : tensor<1099511627776xi3>
// CHECK-NEXT: return
func.func @huge_splat() -> tensor<1099511627776xi3> {
  %c = nd.constant dense<-3> : tensor<i3>
  %y = nd.broadcast %c to [1099511627776] : tensor<i3>
  return %y : tensor<1099511627776xi3>
}

// CHECK-LABEL: func @wider_splat
// CHECK-NEXT: nd.constant dense<257> : tensor<2xi16>
// CHECK-NEXT: return
func.func @wider_splat() -> tensor<2xi16> {
  %c = nd.constant dense<1> : tensor<4xi8>
  %y = nd.bitcast %c : tensor<4xi8> to i16
  return %y : tensor<2xi16>
}

// CHECK-LABEL: func @splat_of_unequal_bytes
// CHECK: = nd.bitcast
func.func @splat_of_unequal_bytes() -> tensor<8xi8> {
  %c = nd.constant dense<1> : tensor<4xi16>
  %y = nd.bitcast %c : tensor<4xi16> to i8
  return %y : tensor<8xi8>
}

// CHECK-LABEL: func @enlarging_view
// CHECK: = nd.broadcast
func.func @enlarging_view() -> tensor<2x2xi8> {
  %c = nd.constant dense<[1, 2]> : tensor<2xi8>
  %y = nd.broadcast %c to [2, 2] : tensor<2xi8>
  return %y : tensor<2x2xi8>
}

// CHECK-LABEL: func @enlarging_cast
// CHECK: = nd.cast
func.func @enlarging_cast() -> tensor<2xi32> {
  %c = nd.constant dense<[1, 2]> : tensor<2xi3>
  %y = nd.cast %c : tensor<2xi3> to tensor<2xi32>
  return %y : tensor<2xi32>
}

// CHECK-LABEL: func @enlarging_cast_of_splat
// CHECK-NEXT: nd.constant dense<(1.000000e+00,0.000000e+00)> : tensor<2xcomplex<f64>>
// CHECK-NEXT: return
func.func @enlarging_cast_of_splat() -> tensor<2xcomplex<f64>> {
  %c = nd.constant dense<true> : tensor<2xi1>
  %y = nd.cast %c : tensor<2xi1> to tensor<2xcomplex<f64>>
  return %y : tensor<2xcomplex<f64>>
}

// CHECK-LABEL: func @saturating_cast
// CHECK-NEXT: nd.constant dense<[0, -1, 127, -128]> : tensor<4xi8>
// CHECK-NEXT: return
func.func @saturating_cast() -> tensor<4xi8> {
  %c = nd.constant dense<[0x7FC00000, -1.9, 300.0, -300.0]> : tensor<4xf32>
  %y = nd.cast %c : tensor<4xf32> to tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: func @rounding_cast
// CHECK-NEXT: nd.constant dense<[2.048000e+03, 0x7C00]> : tensor<2xf16>
// CHECK-NEXT: return
func.func @rounding_cast() -> tensor<2xf16> {
  %c = nd.constant dense<[2049.0, 1.0e5]> : tensor<2xf32>
  %y = nd.cast %c : tensor<2xf32> to tensor<2xf16>
  return %y : tensor<2xf16>
}

// CHECK-LABEL: func @wrapping_cast
// CHECK-NEXT: nd.constant dense<[255, 2]> : tensor<2xui8>
// CHECK-NEXT: return
func.func @wrapping_cast() -> tensor<2xui8> {
  %c = nd.constant dense<[-1, 258]> : tensor<2xi32>
  %y = nd.cast %c : tensor<2xi32> to tensor<2xui8>
  return %y : tensor<2xui8>
}

// CHECK-LABEL: func @complex_truth
// CHECK-NEXT: nd.constant dense<[false, true, true]> : tensor<3xi1>
// CHECK-NEXT: return
func.func @complex_truth() -> tensor<3xi1> {
  %c = nd.constant dense<[(-0.0, 0.0), (0.0, 2.0), (1.0, 0.0)]> : tensor<3xcomplex<f32>>
  %y = nd.cast %c : tensor<3xcomplex<f32>> to tensor<3xi1>
  return %y : tensor<3xi1>
}

{-# dialect_resources: { builtin: {
  floats: "0x010000000000803F000000C0",
  flags: "0x01000000010002"
} } #-}
