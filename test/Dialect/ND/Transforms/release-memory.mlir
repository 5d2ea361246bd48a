// RUN: ndopt %s --nd-release-memory | FileCheck %s --implicit-check-not=nd.dealloc

// CHECK-LABEL: @after_the_last_use_of_any_view
// CHECK: %[[A:.*]] = nd.alloc
// CHECK: nd.load
// CHECK-NEXT: nd.dealloc %[[A]]
// CHECK-NEXT: nd.floor
func.func @after_the_last_use_of_any_view(%x: tensor<4xf32>) -> tensor<2xf32> {
  %a = nd.alloc [4] : !nd.view<4xf32>
  %head = nd.slice %a[:2] : !nd.view<4xf32>
  nd.store %x, %a : !nd.view<4xf32>
  %y = nd.load %head : !nd.view<2xf32>
  %result = nd.floor %y : tensor<2xf32>
  return %result : tensor<2xf32>
}

// CHECK-LABEL: @outlives_the_function
func.func @outlives_the_function() -> (!nd.view<4xf32>, tensor<4xf32>) {
  %a = nd.alloc [4] : !nd.view<4xf32>
  %b = nd.alloc [4] : !nd.view<4xf32>
  %result = nd.result %b : !nd.view<4xf32> to tensor<4xf32>
  return %a, %result : !nd.view<4xf32>, tensor<4xf32>
}
