// RUN: split-file %s %t
// RUN: not ndcompile %t/recursive.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix=RECURSIVE
// RUN: not ndcompile %t/absent.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not ndcompile %t/arguments.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix=ARGUMENTS

//--- recursive.mlir
func.func @main() {
  nd.call_launcher @launch()
  return
}
func.func private @launch() {
  // RECURSIVE: recursive.mlir:7:3: error: 'nd.call_launcher' op cannot stand in a launcher
  nd.call_launcher @launch()
  return
}

//--- absent.mlir
func.func @main() {
  // ABSENT: absent.mlir:3:3: error: 'nd.call_launcher' op expects @launch to be a function
  nd.call_launcher @launch()
  return
}

//--- arguments.mlir
func.func @main(%n: index) {
  // ARGUMENTS: expects @launch to be a function of one block that takes 2 index values and returns nothing
  nd.call_launcher @launch(%n, %n)
  return
}
func.func private @launch(%n: index) {
  return
}
