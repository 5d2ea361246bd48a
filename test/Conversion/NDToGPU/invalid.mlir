// RUN: ndopt %s --split-input-file --nd-schedule --convert-nd-to-gpu --verify-diagnostics

func.func @tensor_input(%n: index, %x: tensor<?xi64>, %y: !nd.view<?xi64>) {
  // expected-error @below {{expects each tensor input to be an nd.ramp}}
  nd.kernel [%n] ins(%x : tensor<?xi64>) outs(%y : !nd.view<?xi64>) {
  ^bb0(%element: i64):
    nd.yield %element : i64
  }
  return
}

// -----

func.func @atomic_product(%n: index, %x: i32, %y: !nd.view<?xi32>) {
  // expected-error @below {{atomic updates are add, min or max}}
  nd.kernel [%n] atomic mul ins(%x : i32) outs(%y : !nd.view<?xi32>) {
  ^bb0(%element: i32):
    nd.yield %element : i32
  }
  return
}

// -----

gpu.module @unknown_schedule {
  // expected-error @below {{cannot run as 'spiral'}}
  nd.scheduled "spiral" ranks [1, 0] operands "mm" {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @tile_of_one_axis {
  // expected-error @below {{cannot run as 'tile'}}
  nd.scheduled "tile" ranks [1, 0] operands "mm" {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @stream_of_a_reduction {
  // expected-error @below {{cannot run as 'stream'}}
  nd.scheduled "stream" ranks [1, 1] operands "mM" options [0] {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @scan_without_a_prefix {
  // expected-error @below {{cannot run as 'scan'}}
  nd.scheduled "scan" ranks [1, 1] operands "mM" options [0] {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @missing_option {
  // expected-error @below {{cannot run as 'reduce'}}
  nd.scheduled "reduce" ranks [1, 1] operands "mM" {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @nothing_slides {
  // expected-error @below {{cannot run as 'window'}}
  nd.scheduled "window" ranks [1, 1] operands "mM" options [1, 0] {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @company {
  // expected-error @below {{expects to be alone in its gpu.module}}
  nd.scheduled "stream" ranks [1, 0] operands "mm" options [0] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
  func.func private @main()
}
