// RUN: not ndcompile %s -o %t.ndm 2>&1 | FileCheck %s

// CHECK: call-compiled.mlir:[[@LINE+2]]:3: error: 'nd.call_compiled' op cannot read its module:
func.func @main() {
  nd.call_compiled 0 () from "not a module"
  return
}
