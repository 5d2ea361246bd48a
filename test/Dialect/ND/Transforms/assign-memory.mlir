// RUN: ndopt %s --nd-assign-memory=remarks --verify-diagnostics | ndopt --verify-roundtrip \
// RUN:   | FileCheck %s --implicit-check-not=nd.kernel --implicit-check-not=nd.alloc \
// RUN:     --implicit-check-not=scf.if --implicit-check-not=nd.group --implicit-check-not=nd.load

!memory = !nd.view<8xf32>
!view = !nd.view<?xf32, strides = [?]>
!v = tensor<?xf32>

// CHECK-LABEL: @in_place
// CHECK: %[[VIEW:.*]] = nd.strided %arg0
// CHECK: nd.kernel {{.*}} ins(%[[VIEW]] : {{.*}}) outs(%[[VIEW]] :
func.func @in_place(%a: !memory, %n: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %all = nd.strided %a offset %0 sizes [%n] strides [%1] : !memory to !view
  %x = nd.load %all : !view
  %y = nd.group [%n] ins(%x : !v) -> !v {
  ^bb0(%element: f32):
    %floor = nd.floor %element : f32
    nd.yield %floor : f32
  }
  nd.store %y, %all : !view
  return
}

// CHECK-LABEL: @known_to_overlap
// CHECK: nd.alloc
// CHECK-COUNT-2: nd.kernel
func.func @known_to_overlap(%a: !memory) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %back = arith.constant -1 : index
  %last = arith.constant 7 : index
  %n = arith.constant 8 : index
  %all = nd.strided %a offset %0 sizes [%n] strides [%1] : !memory to !view
  %x = nd.load %all : !view
  %reversed = nd.reindex %x sizes [%n] offsets [%last] strides [%back] : !v to !v
  // expected-remark @below {{needs a temporary: the destination overlaps another operand}}
  %y = nd.group [%n] ins(%reversed : !v) -> !v {
  ^bb0(%element: f32):
    nd.yield %element : f32
  }
  nd.store %y, %all : !view
  return
}

// CHECK-LABEL: @two_stores_may_collide
// CHECK: nd.overlap
// CHECK: scf.if
// CHECK-COUNT-2: nd.alloc
// CHECK-COUNT-3: nd.kernel
// CHECK: } else {
// CHECK: nd.kernel
func.func @two_stores_may_collide(%a: !memory, %n: index, %second: index, %x: f32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %head = nd.strided %a offset %0 sizes [%n] strides [%1] : !memory to !view
  %tail = nd.strided %a offset %second sizes [%n] strides [%1] : !memory to !view
  // expected-remark @below {{may need a temporary: the destination may overlap another operand}}
  %y:2 = nd.group [%n] ins(%x : f32) -> !v, !v {
  ^bb0(%value: f32):
    nd.yield %value, %value : f32, f32
  }
  nd.store %y#0, %head : !view
  nd.store %y#1, %tail : !view
  return
}

// CHECK-LABEL: @two_parts_do_not
// CHECK: nd.kernel
func.func @two_parts_do_not(%a: !memory, %n: index, %second: index, %x: f32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %head = nd.strided %a offset %0 sizes [%n] strides [%1] : !memory to !view
  %tail = nd.strided %a offset %second sizes [%n] strides [%1] : !memory to !view
  %y:2 = nd.group [%n] ins(%x : f32) -> !v, !v {
  ^bb0(%value: f32):
    nd.yield %value, %value : f32, f32
  }
  nd.store_part %y#0, %head whole 1 : !v, !view
  nd.store_part %y#1, %tail whole 1 : !v, !view
  return
}

// The result is allocated only when it is written, and the distance is the copy's.
// CHECK-LABEL: @overwritten_before_its_use
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1 : index
// CHECK: %[[COPY:.*]] = nd.alloc
// CHECK: %[[WHOLE:.*]] = nd.strided %[[COPY]]
// CHECK-COUNT-2: nd.kernel
// CHECK: %[[RESULT:.*]] = nd.alloc
// CHECK: nd.kernel {{.*}} ins(%[[WHOLE]], %[[ONE]] :
// CHECK: nd.result %[[RESULT]]
func.func @overwritten_before_its_use(%a: !memory, %x: f32) -> tensor<4xf32> {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 2 : index
  %n = arith.constant 4 : index
  %result = nd.temporary [%n] : !nd.view<4xf32>
  %out = nd.strided %result offset %0 sizes [%n] strides [%1] : !nd.view<4xf32> to !view
  %even = nd.strided %a offset %0 sizes [%n] strides [%2] : !memory to !view
  %old = nd.load %even : !view
  %filled = nd.group [%n] ins(%x : f32) -> !v {
  ^bb0(%value: f32):
    nd.yield %value : f32
  }
  nd.store %filled, %even : !view
  %step = nd.distance %old[%1] : !v
  %y = nd.group [%n] ins(%old, %step : !v, index) -> !v {
  // expected-remark @below {{needs a temporary: its memory is overwritten before its last use}}
  ^bb0(%place: !nd.view<f32>, %distance: i64):
    %no = arith.constant false
    %next = nd.fetch %place[%distance] if %no : !nd.view<f32>
    nd.yield %next : f32
  }
  nd.store %y, %out : !view
  %tensor = nd.result %result : !nd.view<4xf32> to tensor<4xf32>
  return %tensor : tensor<4xf32>
}

// CHECK-LABEL: @may_be_overwritten
// CHECK: nd.overlap
// CHECK: arith.select
// CHECK: nd.alloc
// CHECK: scf.if
// CHECK-COUNT-2: nd.kernel
// CHECK: nd.alloc
// CHECK: scf.if
// CHECK: nd.kernel
// CHECK: } else {
// CHECK: nd.kernel
func.func @may_be_overwritten(%a: !memory, %b: !memory, %n: index, %x: f32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  // expected-remark @below {{needs a temporary: it is an example}}
  %kept = nd.temporary [%n] "it is an example" : !nd.view<?xf32>
  %out = nd.strided %kept offset %0 sizes [%n] strides [%1] : !nd.view<?xf32> to !view
  %read = nd.strided %a offset %0 sizes [%n] strides [%1] : !memory to !view
  %written = nd.strided %b offset %0 sizes [%n] strides [%1] : !memory to !view
  %old = nd.load %read : !view
  %filled = nd.group [%n] ins(%x : f32) -> !v {
  ^bb0(%value: f32):
    nd.yield %value : f32
  }
  nd.store %filled, %written : !view
  %y = nd.group [%n] ins(%old : !v) -> !v {
  // expected-remark @below {{may need a temporary: its memory is overwritten before its last use}}
  ^bb0(%element: f32):
    nd.yield %element : f32
  }
  nd.store %y, %out : !view
  return
}
