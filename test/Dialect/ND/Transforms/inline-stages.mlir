// RUN: ndopt %s --nd-inline-stages --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=nd.call_stage --implicit-check-not=private

!memory = !nd.view<4xf32>

// The caller uses the memory of a result directly, and frees what it lent.
// CHECK-LABEL: func @new_result(
// CHECK-NEXT:    %[[OLD:.*]] = nd.alloc
// CHECK-NEXT:    %[[NEW:.*]] = nd.alloc
// CHECK-NEXT:    nd.copy %[[OLD]], %[[NEW]]
// CHECK-NEXT:    nd.dealloc %[[OLD]]
// CHECK-NEXT:    nd.dealloc %[[NEW]]
// CHECK-NEXT:    return
func.func @new_result() {
  %old = nd.alloc [4] : !memory
  %result = nd.call_stage @copies(%old) : (!memory) -> tensor<4xf32>
  %new = nd.buffer %result : tensor<4xf32> to !memory
  nd.dealloc %old : !memory
  nd.dealloc %new : !memory
  return
}

func.func private @copies(%old: !memory) -> tensor<4xf32> {
  %new = nd.alloc [4] : !memory
  nd.copy %old, %new : !memory, !memory
  %result = nd.result %new : !memory to tensor<4xf32>
  return %result : tensor<4xf32>
}

// Memory that a result has taken from an argument is freed once.
// CHECK-LABEL: func @taken_argument(
// CHECK:         %[[OLD:.*]] = nd.alloc
// CHECK:         %[[NEW:.*]] = nd.strided %[[OLD]]
// CHECK-NEXT:    nd.dealloc %[[NEW]]
// CHECK-NEXT:    return
func.func @taken_argument() {
  %old = nd.alloc [4] : !memory
  %result = nd.call_stage @takes(%old) : (!memory) -> tensor<4xf32>
  %new = nd.buffer %result : tensor<4xf32> to !memory
  nd.dealloc %old : !memory
  nd.dealloc %new : !memory
  return
}

func.func private @takes(%old: !memory {nd.distinct, nd.donated}) -> tensor<4xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %new = nd.strided %old offset %zero sizes [%four] strides [%one] : !memory to !memory
  %result = nd.result %new : !memory to tensor<4xf32>
  return %result : tensor<4xf32>
}

// A check moves before a read-back unless it needs the value that is read.
// CHECK-LABEL: func @checks(
// CHECK:         nd.check {{.*}} "early"
// CHECK-NEXT:    nd.read_back
// CHECK:         nd.check {{.*}} "late"
func.func @checks(%count: !nd.view<i64>, %n: index) {
  %read = nd.read_back %count : !nd.view<i64>
  nd.call_stage @compares(%read, %n) : (index, index) -> ()
  return
}

func.func private @compares(%read: index, %n: index) {
  %zero = arith.constant 0 : index
  %late = arith.cmpi sge, %read, %zero : index
  nd.check %late, "late"()
  %early = arith.cmpi sge, %n, %zero : index
  nd.check %early, "early"()
  return
}

// -----

func.func @absent_stage() {
  // expected-error @below {{expects @absent to be a private function of one block, with the types of its only call}}
  nd.call_stage @absent() : () -> ()
  return
}

// -----

func.func @public_stage() {
  // expected-error @below {{expects @stage to be a private function}}
  nd.call_stage @stage() : () -> ()
  return
}

func.func @stage() {
  return
}

// -----

func.func @two_calls() {
  // expected-error @below {{its only call}}
  nd.call_stage @stage() : () -> ()
  nd.call_stage @stage() : () -> ()
  return
}

func.func private @stage() {
  return
}

// -----

func.func @other_types(%n: index) {
  // expected-error @below {{with the types of its only call}}
  nd.call_stage @stage(%n) : (index) -> ()
  return
}

func.func private @stage(%n: i32) {
  return
}

// -----

func.func private @recursive() {
  // expected-error @below {{expects @recursive to be}}
  nd.call_stage @recursive() : () -> ()
  return
}
