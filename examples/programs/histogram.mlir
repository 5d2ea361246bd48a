// np.bincount((x * 255).astype(np.uint8), minlength=256), for x in [0, 1].
gpu.module @kernels {
  // Each workgroup stages 128 pixels in local memory. Each of its threads then
  // counts two of the 256 values there, and adds what it found to the totals.
  gpu.func @histogram(%pixels: !nd.view<?xui8, strides = [?], access = read>,
                      %totals: !nd.view<256xi32, access = atomic>)
      workgroup(%tile: memref<128xi32, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    %c256 = arith.constant 256 : index
    %zero = arith.constant 0 : i32
    %thread = gpu.thread_id x
    %i = gpu.global_id x
    %n = nd.dim %pixels [0] : !nd.view<?xui8, strides = [?], access = read>
    %exists = arith.cmpi ult, %i, %n : index
    %mine = scf.if %exists -> i32 {
      %pixel = nd.load_element %pixels[%i] : !nd.view<?xui8, strides = [?], access = read>
      %wide = nd.cast %pixel : ui8 to i32
      scf.yield %wide : i32
    } else {
      %none = arith.constant -1 : i32
      scf.yield %none : i32
    }
    memref.store %mine, %tile[%thread] : memref<128xi32, #gpu.address_space<workgroup>>
    gpu.barrier

    scf.for %bin = %thread to %c256 step %c128 {
      %value = arith.index_cast %bin : index to i32
      %count = scf.for %k = %c0 to %c128 step %c1 iter_args(%sum = %zero) -> i32 {
        %other = memref.load %tile[%k] : memref<128xi32, #gpu.address_space<workgroup>>
        %matches = arith.cmpi eq, %other, %value : i32
        %step = arith.extui %matches : i1 to i32
        %next = arith.addi %sum, %step : i32
        scf.yield %next : i32
      }
      nd.atomic_element add %count, %totals[%bin] : !nd.view<256xi32, access = atomic>
    }
    gpu.return
  }
}

func.func @main(%x: tensor<?xf32>) -> tensor<256xi32> {
  %n = nd.dim %x [0] : tensor<?xf32>
  %white = arith.constant 255.0 : f32
  %whites = nd.fill %white [%n] : f32
  %scaled = nd.mul %x, %whites : tensor<?xf32>
  %bytes = nd.cast %scaled : tensor<?xf32> to tensor<?xui8>
  %pixels = nd.alloc [%n] : !nd.view<?xui8>
  nd.store %bytes, %pixels : !nd.view<?xui8>

  %zero = arith.constant 0 : i32
  %zeros = nd.fill %zero [256] : i32
  %totals = nd.alloc [256] : !nd.view<256xi32>
  nd.store %zeros, %totals : !nd.view<256xi32>

  %in = nd.view_cast %pixels : !nd.view<?xui8> to !nd.view<?xui8, strides = [?], access = read>
  %out = nd.view_cast %totals : !nd.view<256xi32> to !nd.view<256xi32, access = atomic>
  %c128 = arith.constant 128 : index
  %workgroups = arith.ceildivsi %n, %c128 : index
  nd.launch @kernels::@histogram grid [%workgroups] (%in, %out)
      : !nd.view<?xui8, strides = [?], access = read>, !nd.view<256xi32, access = atomic>
  %result = nd.load %totals : !nd.view<256xi32>
  return %result : tensor<256xi32>
}
