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
  // expected-error @below {{cannot run as 'spiral': the schedules are box, tile, stream, contraction, short, window, reduce, scan, chain, bitonic, radix, bisect, fft_passes, fft, scatter, compress}}
  nd.scheduled spiral kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @tile_of_one_axis {
  // expected-error @below {{cannot run as 'tile': it takes no kernel of these ranks}}
  nd.scheduled tile {small = false} kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @stream_of_a_reduction {
  // expected-error @below {{cannot run as 'stream': it takes no kernel}}
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 1 operands [memory, row_memory] {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @scan_without_a_prefix {
  // expected-error @below {{cannot run as 'scan': it takes no kernel}}
  nd.scheduled scan {by_columns = false, looks_back = false} kept 1 reduced 1 operands [memory, row_memory] {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @missing_option {
  // expected-error @below {{cannot run as 'reduce': it expects option 'by_columns' to be true or false}}
  nd.scheduled reduce kept 1 reduced 1 operands [memory, row_memory] {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @unknown_option {
  // expected-error @below {{cannot run as 'stream': it has no option 'small'}}
  nd.scheduled stream {leftover = "peel", small = true} kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @unknown_value {
  // expected-error @below {{it expects option 'leftover' to be "peel" or "shift"}}
  nd.scheduled stream {leftover = "pad"} kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
}

// -----

gpu.module @too_few_flags {
  // expected-error @below {{cannot run as 'window': it takes no kernel}}
  nd.scheduled window {stays = array<i1: false>} kept 1 reduced 1 operands [memory, row_memory] {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @nothing_slides {
  // expected-error @below {{cannot run as 'window': it takes no kernel}}
  nd.scheduled window {stays = array<i1: true, false>} kept 1 reduced 1 operands [memory, row_memory] {
  ^bb0(%x: f32):
    %sum = nd.combine add %x : f32
    nd.yield %sum : f32
  }
}

// -----

gpu.module @company {
  // expected-error @below {{expects to be alone in its gpu.module}}
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, memory] {
  ^bb0(%x: f32):
    nd.yield %x : f32
  }
  func.func private @main()
}

// -----

gpu.module @aim_in_a_stream {
  // expected-error @below {{cannot run as 'stream': it takes no kernel of these ranks, operands and ops}}
  nd.scheduled stream {leftover = "peel"} kept 1 reduced 0 operands [memory, scalar, memory, memory] {
  ^bb0(%x: f32, %size: i64, %inside: i1):
    %y = nd.aim %x into %size if %inside : f32
    nd.yield %y : f32
  }
}
