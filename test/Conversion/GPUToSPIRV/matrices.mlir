// RUN: ndopt %s --nd-gpu-to-spirv --split-input-file --verify-diagnostics | FileCheck %s

!halves = !nd.view<1x16x16xf16, space = private>
!sums = !nd.view<2x16x16xf32, space = private>
!tile = !nd.view<256xi32, space = local>

// Only sums start as zeros.
// CHECK-LABEL: gpu.module @product
//  CHECK-SAME:     "matrixFloat16:16x16x16/32"
//   CHECK-NOT:   spirv.Store
//       CHECK:   %[[ZEROS:.+]] = spirv.CompositeConstruct {{.*}} !spirv.coopmatrix<16x16xf32, Subgroup, MatrixAcc>
//  CHECK-COUNT-2: spirv.Store "Function" %{{.+}}, %[[ZEROS]]
//       CHECK:   spirv.KHR.CooperativeMatrixLoad {{.*}}<RowMajor>{{.*}} MatrixA>
//       CHECK:   spirv.KHR.CooperativeMatrixLoad {{.*}}<ColumnMajor>{{.*}} MatrixB>
//       CHECK:   spirv.KHR.CooperativeMatrixMulAdd %{{[^ ]+}}, %{{[^ ]+}}, %{{[^ ]+}} :
//       CHECK:   spirv.KHR.CooperativeMatrixStore {{.*}}<RowMajor>
gpu.module @product attributes {nd.target = "desktop+matrixFloat16:16x16x16/32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    %zero = arith.constant 0 : i32
    %pitch = arith.constant 4 : i32
    %tile = nd.staging : !tile
    %a = nd.matrices left : !halves
    %b = nd.matrices right : !halves
    %sums = nd.matrices sums : !sums
    nd.load_matrix %a[%zero], %tile[%zero, %zero] pitch %pitch : !halves, !tile
    nd.load_matrix %b[%zero], %tile[%zero, %zero] pitch %pitch by_columns : !halves, !tile
    nd.multiply_matrices %a[%zero], %b[%zero] into %sums[%zero] : !halves, !halves, !sums
    nd.store_matrix %sums[%zero], %tile[%zero, %zero] pitch %pitch : !sums, !tile
    gpu.return
  }
}

// A thread's 16 bytes are eight halves.
// CHECK-LABEL: gpu.module @shares
//       CHECK:   spirv.KHR.CooperativeMatrixLength
// CHECK-COUNT-8: spirv.CompositeExtract {{.*}} : !spirv.coopmatrix
//   CHECK-NOT:   spirv.CompositeExtract {{.*}} : !spirv.coopmatrix
// CHECK-COUNT-8: spirv.CompositeInsert {{.*}} into !spirv.coopmatrix
//   CHECK-NOT:   spirv.CompositeInsert
gpu.module @shares attributes {nd.target = "desktop+matrixFloat16:16x16x16/32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    %zero = arith.constant 0 : i32
    %address = nd.parameter 0
    %a = nd.matrices left : !halves
    %bytes = nd.share_bytes %a : !halves
    nd.write %bytes, %address bytes 4 align 4 : i32
    %words = nd.get_share %a[%zero] : !halves
    nd.set_share %words, %a[%zero] : !halves
    gpu.return
  }
}

// A half travels in the low bits of a word.
// CHECK-LABEL: gpu.module @cells
//       CHECK:   %[[HALF:.+]] = spirv.Load "Function" %{{.+}} : f16
//       CHECK:   %[[PAIR:.+]] = spirv.CompositeConstruct %[[HALF]], %{{.+}} : (f16, f16)
//       CHECK:   %[[WORD:.+]] = spirv.Bitcast %[[PAIR]] : vector<2xf16> to i32
//       CHECK:   %[[BACK:.+]] = spirv.Bitcast %[[WORD]] : i32 to vector<2xf16>
//       CHECK:   %[[LOW:.+]] = spirv.CompositeExtract %[[BACK]][0 : i32]
//       CHECK:   spirv.Store "Function" %{{.+}}, %[[LOW]] : f16
gpu.module @cells attributes {nd.target = "desktop+matrixFloat16:16x16x16/32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    %zero = arith.constant 0 : i32
    %a = nd.matrices left : !halves
    %word = nd.get_cell %a[%zero, %zero] : !halves
    nd.set_cell %word, %a[%zero, %zero] : !halves
    gpu.return
  }
}

// -----

!bytes = !nd.view<1x16x16xi8, space = private>
!sums = !nd.view<1x16x16xi32, space = private>

// CHECK-LABEL: gpu.module @signed_product
//       CHECK:   spirv.KHR.CooperativeMatrixMulAdd {{.*}}<ASigned|BSigned|CSigned|ResultSigned>
gpu.module @signed_product attributes {nd.target = "desktop+matrixInt8:16x16x16/32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    %zero = arith.constant 0 : i32
    %a = nd.matrices left : !bytes
    %b = nd.matrices right : !bytes
    %sums = nd.matrices sums : !sums
    nd.multiply_matrices %a[%zero], %b[%zero] into %sums[%zero] : !bytes, !bytes, !sums
    gpu.return
  }
}

// -----

gpu.module @no_units {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    // expected-error @below {{expects the left of one of the target's matrix units}}
    %a = nd.matrices left : !nd.view<1x16x16xf16, space = private>
    gpu.return
  }
}

// -----

gpu.module @other_shape attributes {nd.target = "desktop+matrixFloat16:16x16x16/32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    // expected-error @below {{expects the sums of one of the target's matrix units}}
    %sums = nd.matrices sums : !nd.view<1x16x8xf32, space = private>
    gpu.return
  }
}

// -----

gpu.module @too_many attributes {nd.target = "desktop+matrixFloat16:16x16x16/32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    // expected-error @below {{expects at most 256}}
    %a = nd.matrices left : !nd.view<257x16x16xf16, space = private>
    gpu.return
  }
}

// -----

gpu.module @share_of_sums attributes {nd.target = "desktop+matrixFloat16:16x16x16/32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    %zero = arith.constant 0 : i32
    %sums = nd.matrices sums : !nd.view<1x16x16xf32, space = private>
    // expected-error @below {{expects factors, but found sums}}
    %words = nd.get_share %sums[%zero] : !nd.view<1x16x16xf32, space = private>
    gpu.return
  }
}

// -----

gpu.module @cell_of_bytes attributes {nd.target = "desktop+matrixInt8:16x16x16/32"} {
  gpu.func @main() kernel attributes {known_block_size = array<i32: 32, 1, 1>, parameters = 1} {
    %zero = arith.constant 0 : i32
    %a = nd.matrices left : !nd.view<1x16x16xi8, space = private>
    // expected-error @below {{expects elements of 16 or 32 bits}}
    %word = nd.get_cell %a[%zero, %zero] : !nd.view<1x16x16xi8, space = private>
    gpu.return
  }
}
