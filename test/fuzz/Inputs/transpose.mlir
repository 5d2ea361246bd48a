// Its plan searches for a box.
func.func @main(%x: tensor<?x?xi8>) -> tensor<?x?xi8> {
  %y = nd.transpose %x [1, 0] : tensor<?x?xi8>
  return %y : tensor<?x?xi8>
}
