// RUN: not ndcompile %s -o %t.ndm 2>&1 | FileCheck %s

// CHECK: call-compiled.mlir:[[@LINE+2]]:3: error: 'nd.call_compiled' op cannot read its module:
func.func @main(%y: !nd.view<f32, access = discard_write>) {
  nd.call_compiled 0 () outs(%y : !nd.view<f32, access = discard_write>) from "not a module"
  return
}
