// RUN: ndopt %s --inline | FileCheck %s

// CHECK-NOT: @rounded
func.func private @rounded(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = nd.floor %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @main
// CHECK-NEXT: nd.floor %arg0
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = call @rounded(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
