!source = !nd.view<?x?x?xi16, strides = [?, ?, ?], access = read>

func.func @main(%x: !source, %y: !source) -> tensor<?x?x?xi16> {
  %a = nd.load %x : !source
  %b = nd.load %y : !source
  %flipped = nd.slice %b[:, ::-1, :] : tensor<?x?x?xi16>
  %first = nd.transpose %a [0, 2, 1] : tensor<?x?x?xi16>
  %second = nd.transpose %flipped [2, 1, 0] : tensor<?x?x?xi16>
  %result = nd.sub %first, %second : tensor<?x?x?xi16>
  return %result : tensor<?x?x?xi16>
}
