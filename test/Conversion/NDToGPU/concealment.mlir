// RUN: ndopt %s --convert-nd-to-gpu | FileCheck %s

// A driver can prove this float zero, so the product gets it by way of a parameter.
// CHECK-LABEL: gpu.module @proven
//       CHECK:   %[[KNOWN:.+]] = nd.cast
//       CHECK:   nd.parameter
//       CHECK:   %[[WORD:.+]] = nd.to_words %[[KNOWN]]
//       CHECK:   %[[MIXED:.+]] = arith.xori %[[WORD]]
//       CHECK:   %[[HIDDEN:.+]] = nd.from_words %[[MIXED]]
//       CHECK:   nd.mul %{{.+}}, %[[HIDDEN]]
gpu.module @proven {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory, memory] {
  ^bb0(%x: f32, %i: i32):
    %none = nd.sub %i, %i : i32
    %zero = nd.cast %none : i32 to f32
    %y = nd.mul %x, %zero : f32
    nd.yield %y : f32
  }
}

// The second arm takes another multiple of the parameter.
// CHECK-LABEL: gpu.module @choice
//       CHECK:   nd.immediate dense<0.0
//       CHECK:   %[[ZERO:.+]] = nd.from_words
//       CHECK:   nd.immediate dense<-1.0
//       CHECK:   arith.muli
//       CHECK:   %[[UNIT:.+]] = nd.from_words
//       CHECK:   nd.where %{{.+}}, %[[ZERO]], %[[UNIT]]
gpu.module @choice {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%c: i1):
    %zero = nd.immediate dense<0.0> : tensor<f32>
    %unit = nd.immediate dense<-1.0> : tensor<f32>
    %y = nd.where %c, %zero, %unit : f32
    nd.yield %y : f32
  }
}

// A 64-bit integer is rounded to f64 before it is rounded to f32.
// CHECK-LABEL: gpu.module @twice
//       CHECK:   nd.cast %{{.+}} : i64 to f64
//       CHECK:   %[[HIDDEN:.+]] = nd.from_words
//       CHECK:   nd.cast %[[HIDDEN]] : f64 to f32
gpu.module @twice {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%i: i64):
    %double = nd.cast %i : i64 to f64
    %single = nd.cast %double : f64 to f32
    nd.yield %single : f32
  }
}

// The argument and the computed integer have the same low word, until one is mixed.
// CHECK-LABEL: gpu.module @same_low_word
//       CHECK:   nd.cast %[[X:.+]] : ui64 to i32
//       CHECK:   nd.cast %{{.+}} : i32 to ui64
//       CHECK:   %[[HIDDEN:.+]] = nd.from_words
//  CHECK-NEXT:   nd.cast %[[HIDDEN]] : ui64 to f32
//  CHECK-NEXT:   nd.cast %[[X]] : ui64 to f32
gpu.module @same_low_word {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory, memory] {
  ^bb0(%x: ui64):
    %low = nd.cast %x : ui64 to i32
    %extended = nd.cast %low : i32 to ui64
    %part = nd.cast %extended : ui64 to f32
    %whole = nd.cast %x : ui64 to f32
    nd.yield %part, %whole : f32, f32
  }
}

// A shift chooses between its result and 0.
// CHECK-LABEL: gpu.module @shifted
//       CHECK:   nd.immediate
//       CHECK:   %[[HIDDEN:.+]] = nd.from_words
//       CHECK:   nd.bitwise_right_shift %[[HIDDEN]]
gpu.module @shifted {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%count: ui64):
    %bits = nd.immediate dense<0xBFF0000000000000> : tensor<ui64>
    %y = nd.bitwise_right_shift %bits, %count : ui64
    nd.yield %y : ui64
  }
}

// Arithmetic on what comes from memory costs nothing more.
// CHECK-LABEL: gpu.module @plain
//       CHECK:   %[[X:.+]] = nd.cast
//  CHECK-NEXT:   %[[HALF:.+]] = nd.immediate
//  CHECK-NEXT:   %[[Y:.+]] = nd.mul %[[X]], %[[HALF]]
//  CHECK-NEXT:   nd.floor %[[Y]]
gpu.module @plain {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%byte: ui8):
    %x = nd.cast %byte : ui8 to f32
    %half = nd.immediate dense<0.5> : tensor<f32>
    %y = nd.mul %x, %half : f32
    %z = nd.floor %y : f32
    nd.yield %z : f32
  }
}

// The target's description may drop this workaround.
// CHECK-LABEL: gpu.module @dropped
//       CHECK:   %[[KNOWN:.+]] = nd.cast
//  CHECK-NEXT:   nd.mul %{{.+}}, %[[KNOWN]]
gpu.module @dropped attributes {nd.target = "desktop-concealKnownValues"} {
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory, memory] {
  ^bb0(%x: f32, %i: i32):
    %none = nd.sub %i, %i : i32
    %zero = nd.cast %none : i32 to f32
    %y = nd.mul %x, %zero : f32
    nd.yield %y : f32
  }
}
