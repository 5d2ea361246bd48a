// RUN: ndopt %s --verify-roundtrip | ndopt | FileCheck %s
// RUN: ndopt %s --mlir-print-op-generic | FileCheck %s --check-prefix=TYPE

!matrix = !nd.view<6x8xf32>

// CHECK-LABEL: func @one_spelling
// CHECK-SAME: !nd.view<?x4xf32>, %
// CHECK-SAME: !nd.view<1x4xf32>, %
// CHECK-SAME: !nd.view<1x4xf32, strides = [0, 2]>, %
// CHECK-SAME: !nd.view<?x?xf32, strides = [?, 1]>, %
// CHECK-SAME: !nd.view<i1, access = read, space = constant>)
func.func @one_spelling(
    %a: !nd.view<?x4xf32, strides = [4, 1], access = read_write, space = global>,
    %b: !nd.view<1x4xf32, strides = [?, 1]>, %c: !nd.view<1x4xf32, strides = [8, 2]>,
    %d: !nd.view<?x?xf32, strides = [?, 1]>, %e: !nd.view<i1, space = constant, access = read>) {
  return
}

// CHECK-LABEL: func @slices
func.func @slices(%m: !matrix, %d: !nd.view<?x?xf32>, %t: tensor<12xi3>, %n: index) {
  // CHECK: nd.slice %arg0[1:-2, ::-3]
  // TYPE: "nd.slice"{{.*}} -> !nd.view<3x3xf32, strides = [8, -3]>
  %0 = nd.slice %m[1:-2:1, ::-3] : !matrix
  // CHECK: nd.slice %arg0[-1]
  // TYPE: "nd.slice"{{.*}} -> !nd.view<8xf32>
  %1 = nd.slice %m[-1] : !matrix
  // CHECK: nd.slice %arg0[%arg3:%arg3:%arg3, %arg3]
  // TYPE: "nd.slice"{{.*}} -> !nd.view<?xf32, strides = [?]>
  %2 = nd.slice %m[%n:%n:%n, %n] : !matrix
  // CHECK: nd.slice %arg1[:, 1:]
  // TYPE: "nd.slice"{{.*}} -> !nd.view<?x?xf32, strides = [?, 1]>
  %3 = nd.slice %d[::, 1:] : !nd.view<?x?xf32>
  // TYPE: "nd.slice"{{.*}} -> tensor<3xi3>
  %4 = nd.slice %t[10:1:-4] : tensor<12xi3>
  // TYPE: "nd.slice"{{.*}} -> tensor<0xi3>
  %5 = nd.slice %t[100:200] : tensor<12xi3>
  // TYPE: "nd.slice"{{.*}} -> tensor<1xi3>
  %6 = nd.slice %t[-9223372036854775808:9223372036854775807:9223372036854775807] : tensor<12xi3>
  return
}

// CHECK-LABEL: func @index_maps
func.func @index_maps(%m: !matrix, %n: index) {
  // TYPE: "nd.transpose"{{.*}} -> !nd.view<8x6xf32, strides = [1, 8]>
  %turned = nd.transpose %m [1, 0] : !matrix
  // TYPE: "nd.expand_dims"{{.*}} -> !nd.view<1x6x1x8xf32>
  %0 = nd.expand_dims %m [2, 0] : !matrix
  // CHECK: nd.broadcast %arg0 to [%arg1, 6, 8]
  // TYPE: "nd.broadcast"{{.*}} -> !nd.view<?x6x8xf32, strides = [0, 8, 1]>
  %1 = nd.broadcast %m to [%n, 6, 8] : !matrix
  // TYPE: "nd.reshape"{{.*}} -> !nd.view<?x?xf32, strides = [?, 1]>
  %2 = nd.reshape %m to [%n, -1] : !matrix
  // TYPE: "nd.reshape"{{.*}} -> !nd.view<2x4x6xf32, strides = [4, 1, 8]>
  %3 = nd.reshape %turned to [2, -1, 6] : !nd.view<8x6xf32, strides = [1, 8]>
  // CHECK: nd.diagonal %arg0 [0, 1] offset -2
  // TYPE: "nd.diagonal"{{.*}} -> !nd.view<4xf32, strides = [9]>
  %4 = nd.diagonal %m [0, 1] offset -2 : !matrix
  // CHECK: nd.window %arg0 axis 0 size %arg1
  // TYPE: "nd.window"{{.*}} -> !nd.view<?x8x?xf32, strides = [8, 1, 8]>
  %5 = nd.window %m axis 0 size %n : !matrix
  // CHECK: nd.dim %arg0 [1]
  %6 = nd.dim %m [1] : !matrix
  return
}

func.func @other_elements(%z: !nd.view<?xcomplex<f64>, access = write>, %m: !matrix) {
  // TYPE: "nd.imag"{{.*}} -> !nd.view<?xf64, strides = [2], access = write>
  %0 = nd.imag %z : !nd.view<?xcomplex<f64>, access = write>
  // TYPE: "nd.bitcast"{{.*}} -> !nd.view<6x32xui8>
  %1 = nd.bitcast %m : !matrix to ui8
  // TYPE: "nd.bitcast"{{.*}} -> !nd.view<6x4xcomplex<f32>>
  %2 = nd.bitcast %m : !matrix to complex<f32>
  return
}

// CHECK-LABEL: func @casts
// CHECK-COUNT-9: nd.view_cast
func.func @casts(%v: !nd.view<4xf32>, %d: !nd.view<4xf32, access = discard_read_write>,
                 %g: !nd.view<4xf32, space = generic>, %t: tensor<?xf32>) {
  %0 = nd.view_cast %v : !nd.view<4xf32> to !nd.view<?xf32, strides = [?], access = read>
  %1 = nd.view_cast %v : !nd.view<4xf32> to !nd.view<4xf32, access = discard_write>
  %2 = nd.view_cast %v : !nd.view<4xf32> to !nd.view<4xf32, access = atomic>
  %3 = nd.view_cast %d : !nd.view<4xf32, access = discard_read_write> to !nd.view<4xf32, access = read>
  %4 = nd.view_cast %v : !nd.view<4xf32> to !nd.view<4xf32, space = generic>
  %5 = nd.view_cast %v : !nd.view<4xf32> to !nd.view<4xf32, space = global_host>
  %6 = nd.view_cast %g : !nd.view<4xf32, space = generic> to !nd.view<4xf32, space = local>
  %7 = nd.view_cast %g : !nd.view<4xf32, space = generic> to !nd.view<4xf32, space = global_device>
  %8 = nd.view_cast %t : tensor<?xf32> to tensor<4xf32>
  return
}

func.func @new_tensors(%a: tensor<?x3xf32>, %b: tensor<2x?xf32>, %i: tensor<?x7xi8>,
                       %j: tensor<5x?xui64>, %x: f32, %n: index) {
  // TYPE: "nd.concat"{{.*}} -> tensor<?x3xf32>
  %0 = nd.concat %a, %b axis 0 : tensor<?x3xf32>, tensor<2x?xf32>
  // CHECK: nd.pad %arg0 with %arg4 low [%arg5, 1] high [0, 2]
  // TYPE: "nd.pad"{{.*}} -> tensor<?x6xf32>
  %1 = nd.pad %a with %x low [%n, 1] high [0, 2] : tensor<?x3xf32>
  // TYPE: "nd.gather"{{.*}} -> tensor<5x7xf32>
  %2 = nd.gather %a [%i, %j] axes [1, 0] : tensor<?x3xf32>, tensor<?x7xi8>, tensor<5x?xui64>
  // TYPE: "nd.reduce"{{.*}} -> tensor<3xi64>
  %3 = nd.reduce argmax %a [0] : tensor<?x3xf32>
  // TYPE: "nd.fill"{{.*}} -> tensor<f32>
  %4 = nd.fill %x [] : f32
  return
}
