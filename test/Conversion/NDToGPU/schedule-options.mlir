// Each option that changes a kernel's code changes its name, which keys the caches.

// RUN: ndopt %s --nd-schedule > %t
// RUN: ndopt %s --nd-schedule=leftover=shift >> %t
// RUN: ndopt %s --nd-schedule=fastmath >> %t
// RUN: ndopt %s --nd-schedule=target=baseline >> %t
// RUN: FileCheck %s < %t

//      CHECK: gpu.module @[[PLAIN:[a-z]+_[0-9a-f]+]] attributes {nd.target = "portable"}
// CHECK-NEXT:   nd.scheduled stream {leftover = "peel"}
//      CHECK:     nd.exp %{{[a-z0-9]+}} : f32
//  CHECK-NOT: @[[PLAIN]]
//      CHECK:   nd.scheduled stream {leftover = "shift"}
//  CHECK-NOT: @[[PLAIN]]
//      CHECK:     nd.exp %{{.+}} fastmath
//      CHECK: module attributes {nd.target = "baseline"}
//  CHECK-NOT: @[[PLAIN]]
//      CHECK: gpu.module {{.*}} {nd.target = "baseline"}

// RUN: not ndopt %s --nd-schedule=target=laptop 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: unknown target 'laptop'

// RUN: not ndopt %s --nd-schedule=target=desktop+warp 2>&1 | FileCheck %s --check-prefix=FEATURE
// FEATURE: error: unknown feature or limit 'warp'

module attributes {nd.target = "portable"} {
  func.func @main(%n: index, %x: !nd.view<?xf32>, %y: !nd.view<?xf32>) {
    nd.kernel [%n] ins(%x : !nd.view<?xf32>) outs(%y : !nd.view<?xf32>) {
    ^bb0(%element: f32):
      %power = nd.exp %element : f32
      nd.yield %power : f32
    }
    return
  }
}
