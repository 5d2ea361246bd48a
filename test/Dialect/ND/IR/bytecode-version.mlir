// RUN: ndopt %s --emit-bytecode -o %t.mlirbc
// RUN: ndopt %t.mlirbc | FileCheck %s
// RUN: %python %S/Inputs/set_version.py %t.mlirbc 9
// RUN: not ndopt %t.mlirbc 2>&1 | FileCheck %s --check-prefix=NEWER

// CHECK: nd.iota [4] axis 0 : i64
// NEWER: this bytecode has version 9 of the nd dialect, but this release reads up to version 2
%0 = nd.iota [4] axis 0 : i64
