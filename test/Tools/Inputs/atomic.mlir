func.func @main(%x: tensor<8xi64>, %totals: !nd.view<8xi64, access = atomic>) {
  nd.atomic add %x, %totals : !nd.view<8xi64, access = atomic>
  return
}
