// Whole workloads that take one kernel, with no memory but their results'.
// RUN: ndopt %s --nd-to-kernels=remarks --verify-diagnostics | ndopt \
// RUN:   | FileCheck %s --implicit-check-not=nd.kernel --implicit-check-not=nd.dealloc

!m = tensor<?x?xf32>
!v = tensor<?xf32>
!z = tensor<?x?xcomplex<f32>>

// CHECK-LABEL: @stencil
// CHECK: nd.kernel
// CHECK-NEXT: ^bb0(%{{[^,]*}}: f32, %{{[^,]*}}: f32, %{{[^,]*}}: f32, %{{[^,]*}}: f32):
func.func @stencil(%u: !m) -> !m {
  %north = nd.slice %u[:-2, 1:-1] : !m
  %south = nd.slice %u[2:, 1:-1] : !m
  %west = nd.slice %u[1:-1, :-2] : !m
  %east = nd.slice %u[1:-1, 2:] : !m
  %0 = nd.add %north, %south : !m
  %1 = nd.add %0, %west : !m
  %2 = nd.add %1, %east : !m
  return %2 : !m
}

// CHECK-LABEL: @two_results
// CHECK: nd.kernel
// CHECK-NEXT: ^bb0(%[[A:[^,]*]]: f32, %[[B:[^,]*]]: f32):
// CHECK-NEXT: %[[SUM:.*]] = nd.add
// CHECK-NEXT: %[[PRODUCT:.*]] = nd.mul %[[SUM]]
// CHECK-NEXT: nd.yield %[[SUM]], %[[PRODUCT]]
func.func @two_results(%a: !v, %b: !v) -> (!v, !v) {
  %sum = nd.add %a, %b : !v
  %product = nd.mul %sum, %b : !v
  return %sum, %product : !v, !v
}

// CHECK-LABEL: @softmax
// CHECK: nd.kernel [%{{.*}}, %{{.*}}] reduced 1
// CHECK-NEXT: ^bb0(%[[X:[^,]*]]: f32):
// CHECK-NEXT: %[[MAX:.*]] = nd.combine max %[[X]]
// CHECK-NEXT: %[[SHIFTED:.*]] = nd.sub %[[X]], %[[MAX]]
// CHECK-NEXT: %[[EXP:.*]] = nd.exp %[[SHIFTED]]
// CHECK-NEXT: %[[SUM:.*]] = nd.combine add %[[EXP]]
// CHECK-NEXT: %[[RESULT:.*]] = nd.div %[[EXP]], %[[SUM]]
// CHECK-NEXT: nd.yield %[[RESULT]] :
func.func @softmax(%x: !m) -> !m {
  %n = nd.dim %x [0] : !m
  %k = nd.dim %x [1] : !m
  %max = nd.reduce max %x [1] : !m
  %max1 = nd.expand_dims %max [1] : !v
  %maxes = nd.broadcast %max1 to [%n, %k] : tensor<?x1xf32>
  %shifted = nd.sub %x, %maxes : !m
  %exp = nd.exp %shifted : !m
  %sum = nd.reduce add %exp [1] : !m
  %sum1 = nd.reshape %sum to [-1, 1] : !v
  %sums = nd.broadcast %sum1 to [%n, %k] : tensor<?x1xf32>
  %result = nd.div %exp, %sums : !m
  return %result : !m
}

// The row is the first axis here.
// CHECK-LABEL: @layer_norm
// CHECK: nd.kernel {{.*}} reduced 1
// CHECK-COUNT-2: nd.combine add
// CHECK: nd.sqrt
func.func @layer_norm(%x: !m, %gain: !m) -> !m {
  %k = nd.dim %x [0] : !m
  %n = nd.dim %x [1] : !m
  %k64 = arith.index_cast %k : index to i64
  %counts = nd.fill %k64 [%n] : i64
  %count = nd.cast %counts : tensor<?xi64> to !v
  %sum = nd.reduce add %x [0] : !m
  %mean = nd.div %sum, %count : !v
  %means = nd.broadcast %mean to [%k, %n] : !v
  %centred = nd.sub %x, %means : !m
  %squares = nd.mul %centred, %centred : !m
  %energy = nd.reduce add %squares [0] : !m
  %variance = nd.div %energy, %count : !v
  %deviation = nd.sqrt %variance : !v
  %scale = nd.reciprocal %deviation : !v
  %scales = nd.broadcast %scale to [%k, %n] : !v
  %normal = nd.mul %centred, %scales : !m
  %gains = nd.broadcast %gain to [%k, %n] : !m
  %result = nd.mul %normal, %gains : !m
  return %result : !m
}

// CHECK-LABEL: @convolve
// CHECK: nd.ramp
// CHECK: nd.kernel [%{{.*}}, %{{.*}}, %{{.*}}] reduced 1
// CHECK: %[[INSIDE:.*]] = nd.less
// CHECK: %[[READ:.*]] = nd.fetch {{.*}} if %[[INSIDE]]
// CHECK: nd.where %[[INSIDE]], %[[READ]]
// CHECK: nd.combine add
func.func @convolve(%x: !m, %taps: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1 : index
  %batch = nd.dim %x [0] : !m
  %k = nd.dim %taps [1] : !m
  %margin = arith.subi %k, %one : index
  %padded = nd.pad %x with %zero low [0, %margin] high [0, %margin] : !m
  %windows = nd.window %padded axis 1 size %k : !m
  %n = nd.dim %windows [1] : tensor<?x?x?xf32>
  %reversed = nd.slice %taps[:, ::-1] : !m
  %spread = nd.expand_dims %reversed [1] : !m
  %weights = nd.broadcast %spread to [%batch, %n, %k] : tensor<?x1x?xf32>
  %products = nd.mul %windows, %weights : tensor<?x?x?xf32>
  %result = nd.reduce add %products [2] : tensor<?x?x?xf32>
  return %result : !m
}

// CHECK-LABEL: @parts_of_a_computed_value
// CHECK: nd.kernel {{.*}} reduced 1
// CHECK: %[[Z:.*]] = nd.mul {{.*}} : complex<f32>
// CHECK: nd.real_part %[[Z]]
// CHECK: nd.imag_part %[[Z]]
func.func @parts_of_a_computed_value(%x: !z, %y: !z) -> !v {
  %z = nd.mul %x, %y : !z
  %re = nd.real %z : !z
  %im = nd.imag %z : !z
  %sum = nd.add %re, %im : !m
  %result = nd.reduce add %sum [1] : !m
  return %result : !v
}

// CHECK-LABEL: @sibling_reductions
// CHECK: nd.ramp
// CHECK: nd.kernel {{.*}} reduced 2
// CHECK-NEXT: ^bb0(%[[X:[^,]*]]: f32, %[[AT:[^,]*]]: i64):
// CHECK-NEXT: nd.combine add %[[X]]
// CHECK-NEXT: nd.combine argmax %[[X]] at %[[AT]]
func.func @sibling_reductions(%x: !m) -> (tensor<f32>, tensor<i64>) {
  %sum = nd.reduce add %x [0, 1] : !m
  %where = nd.reduce argmax %x [1, 0] : !m
  return %sum, %where : tensor<f32>, tensor<i64>
}

// CHECK-LABEL: @slice_of_a_reduction
// CHECK: nd.kernel {{.*}} reduced 1
func.func @slice_of_a_reduction(%x: !m) -> !v {
  %sums = nd.reduce add %x [1] : !m
  %some = nd.slice %sums[::-2] : !v
  %result = nd.floor %some : !v
  return %result : !v
}

// CHECK-LABEL: @reshape_of_row_major_leaves
// CHECK: nd.kernel [%{{[^,]*}}] ins
func.func @reshape_of_row_major_leaves(%x: !m, %y: !v) -> !v {
  %floor = nd.floor %x : !m
  %flat = nd.reshape %floor to [-1] : !m
  %result = nd.add %flat, %y : !v
  return %result : !v
}

// CHECK-LABEL: @reshape_at_the_end
// CHECK: nd.kernel [%{{[^,]*}}, %{{[^,]*}}] ins
func.func @reshape_at_the_end(%x: !m) -> !v {
  %turned = nd.transpose %x [1, 0] : !m
  %flat = nd.reshape %turned to [-1] : !m
  return %flat : !v
}

// CHECK-LABEL: @reshape_under_a_reduction
// CHECK: nd.kernel {{.*}} reduced 2
func.func @reshape_under_a_reduction(%x: !m) -> tensor<i64> {
  %turned = nd.transpose %x [1, 0] : !m
  %flat = nd.reshape %turned to [-1] : !m
  %result = nd.reduce argmin %flat [0] : !v
  return %result : tensor<i64>
}

// CHECK-LABEL: @concat_of_equal_parts
// CHECK: nd.kernel
func.func @concat_of_equal_parts(%x: !m) -> !m {
  %floor = nd.floor %x : !m
  %ceil = nd.ceil %x : !m
  %result = nd.concat %floor, %ceil axis 1 : !m, !m
  return %result : !m
}

// CHECK-LABEL: @gather_of_a_cheap_value
// CHECK: nd.kernel
// CHECK: nd.fetch
// CHECK: nd.cast {{.*}} : ui8 to f32
// CHECK: nd.fault if %{{.*}}, "index out of bounds: {} for an axis with size {}"(%{{.*}}, %{{.*}} : i64, i64)
func.func @gather_of_a_cheap_value(%x: tensor<?xui8>, %i: tensor<?x?xi32>) -> !m {
  %wide = nd.cast %x : tensor<?xui8> to !v
  %result = nd.gather %wide [%i] axes [0] : !v, tensor<?x?xi32>
  return %result : !m
}

// CHECK-LABEL: @scan_with_producer_and_consumer
// CHECK: nd.kernel {{.*}} reduced 1
// CHECK: nd.abs
// CHECK-NEXT: nd.prefix add
// CHECK-NEXT: nd.sqrt
func.func @scan_with_producer_and_consumer(%x: !m) -> !m {
  %abs = nd.abs %x : !m
  %sums = nd.scan add %abs axis 0 : !m
  %result = nd.sqrt %sums : !m
  return %result : !m
}

// CHECK-LABEL: @updates_of_a_returned_allocation
// CHECK: %[[MEMORY:.*]] = nd.alloc
// CHECK: nd.kernel
// CHECK: nd.result %[[MEMORY]]
func.func @updates_of_a_returned_allocation(%x: !v) -> !v {
  %n = nd.dim %x [0] : !v
  %a = nd.alloc [%n] : !nd.view<?xf32>
  nd.store %x, %a : !nd.view<?xf32>
  %first = nd.load %a : !nd.view<?xf32>
  %floor = nd.floor %first : !v
  nd.store %floor, %a : !nd.view<?xf32>
  %result = nd.load %a : !nd.view<?xf32>
  nd.dealloc %a : !nd.view<?xf32>
  return %result : !v
}
