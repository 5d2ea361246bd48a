// What is not as --nd-form-groups leaves it.
// RUN: ndopt %s --nd-merge-groups --split-input-file --verify-diagnostics
// RUN: ndopt %s --nd-assign-memory --split-input-file --verify-diagnostics

!memory = !nd.view<?xf32>
!v = tensor<?xf32>
func.func @an_unresolved_view(%a: !memory, %t: !v, %n: index, %x: f32) {
  %all = nd.strided %a offset %n sizes [%n] strides [%n] : !memory to !memory
  %y = nd.group [%n] ins(%x : f32) -> !v {
  ^bb0(%value: f32):
    nd.yield %value : f32
  }
  // expected-error @below {{expects, among groups, an nd.strided of an argument}}
  nd.store %y, %a : !memory
  return
}

// -----

!memory = !nd.view<?xf32>
!v = tensor<?xf32>
func.func @another_effect(%a: !memory, %t: !v, %n: index, %x: f32) {
  %all = nd.strided %a offset %n sizes [%n] strides [%n] : !memory to !memory
  %memory = nd.temporary [%n] : !memory
  // expected-error @below {{cannot stand among groups}}
  nd.copy %all, %all : !memory, !memory
  return
}

// -----

!memory = !nd.view<?xf32>
!v = tensor<?xf32>
func.func @a_result_that_is_not_stored(%a: !memory, %t: !v, %n: index, %x: f32) {
  %all = nd.strided %a offset %n sizes [%n] strides [%n] : !memory to !memory
  // expected-error @below {{expects the ops that follow it to store each result, once}}
  %y = nd.group [%n] ins(%x : f32) -> !v {
  ^bb0(%value: f32):
    nd.yield %value : f32
  }
  return
}

// -----

!memory = !nd.view<?xf32>
!v = tensor<?xf32>
func.func @a_result_stored_twice(%a: !memory, %t: !v, %n: index, %x: f32) {
  %all = nd.strided %a offset %n sizes [%n] strides [%n] : !memory to !memory
  // expected-error @below {{expects the ops that follow it to store each result, once}}
  %y = nd.group [%n] ins(%x : f32) -> !v {
  ^bb0(%value: f32):
    nd.yield %value : f32
  }
  nd.store %y, %all : !memory
  nd.store %y, %all : !memory
  return
}

// -----

!memory = !nd.view<?xf32>
!v = tensor<?xf32>
func.func @a_store_of_something_else(%a: !memory, %t: !v, %n: index, %x: f32) {
  %all = nd.strided %a offset %n sizes [%n] strides [%n] : !memory to !memory
  %memory = nd.temporary [%n] : !memory
  // expected-error @below {{expects, among groups, the result of one}}
  nd.store %t, %all : !memory
  return
}

// -----

!memory = !nd.view<?xf32>
!v = tensor<?xf32>
func.func @an_input_that_is_not_loaded(%a: !memory, %t: !v, %n: index, %x: f32) {
  %all = nd.strided %a offset %n sizes [%n] strides [%n] : !memory to !memory
  // expected-error @below {{expects input 0 to be an nd.load, an nd.reindex or an nd.ramp}}
  %y = nd.group [%n] ins(%t : !v) -> !v {
  ^bb0(%value: f32):
    nd.yield %value : f32
  }
  nd.store %y, %all : !memory
  return
}

// -----

!memory = !nd.view<?xf32>
!v = tensor<?xf32>
func.func @a_reindex_of_no_load(%a: !memory, %t: !v, %n: index, %x: f32) {
  %all = nd.strided %a offset %n sizes [%n] strides [%n] : !memory to !memory
  %memory = nd.temporary [%n] : !memory
  // expected-error @below {{expects the result of an nd.load}}
  %y = nd.reindex %t sizes [%n] offsets [%n] strides [%n] : !v to !v
  return
}

// -----

!memory = !nd.view<?xf32>
!v = tensor<?xf32>
func.func @a_load_with_another_use(%a: !memory, %t: !v, %n: index, %x: f32) {
  %all = nd.strided %a offset %n sizes [%n] strides [%n] : !memory to !memory
  %memory = nd.temporary [%n] : !memory
  // expected-error @below {{expects to be used only for the inputs of groups}}
  %loaded = nd.load %all : !memory
  %floor = nd.floor %loaded : !v
  return
}

// -----

!memory = !nd.view<?xf32, access = atomic>
!v = tensor<?xf32>
func.func @two_atomic_results(%a: !memory, %n: index, %x: f32) {
  %all = nd.strided %a offset %n sizes [%n] strides [%n] : !memory to !memory
  %y:2 = nd.group [%n] ins(%x : f32) -> !v, !v {
  ^bb0(%value: f32):
    nd.yield %value, %value : f32, f32
  }
  // expected-error @below {{expects the only result of a group that reduces nothing}}
  nd.atomic add %y#0, %all : !memory
  nd.atomic add %y#1, %all : !memory
  return
}

// -----

!memory = !nd.view<?xf32>
!v = tensor<?xf32>
// expected-error @below {{expects one block, without branches}}
func.func @two_blocks(%a: !memory, %n: index, %x: f32) {
  %all = nd.strided %a offset %n sizes [%n] strides [%n] : !memory to !memory
  %y = nd.group [%n] ins(%x : f32) -> !v {
  ^bb0(%value: f32):
    nd.yield %value : f32
  }
  nd.store %y, %all : !memory
  return
^unreachable:
  return
}
