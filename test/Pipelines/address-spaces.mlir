// RUN: ndopt %s --nd-to-spirv=target=opencl | FileCheck %s --implicit-check-not=UniformConstant --implicit-check-not=Generic

// A generic view has the class of what it was cast from. A constant one may be
// of any size, and kernels reach it by its address, so it is global memory too.
// CHECK: spirv.module Physical64 OpenCL
// CHECK: spirv.Load "CrossWorkgroup"
// CHECK: spirv.Store "CrossWorkgroup"
!constant = !nd.view<?xf32, access = read, space = constant>
!generic = !nd.view<?xf32, space = generic>
func.func @main(%table: !constant, %out: !nd.view<?xf32>) {
  %anywhere = nd.view_cast %out : !nd.view<?xf32> to !generic
  %x = nd.load %table : !constant
  %y = nd.load %anywhere : !generic
  %sum = nd.add %x, %y : tensor<?xf32>
  nd.store %sum, %anywhere : !generic
  return
}
