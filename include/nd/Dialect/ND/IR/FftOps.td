// The discrete Fourier transform, on tensors and in a kernel's body.

#ifndef ND_FFT_OPS_TD
#define ND_FFT_OPS_TD

include "nd/Dialect/ND/IR/Interfaces.td"
include "nd/Dialect/ND/IR/Root.td"
include "nd/Dialect/ND/IR/Traits.td"

// FftOps.h explains it.
def ND_ResizesRow : ND_Trait<"ResizesRowTrait">;

defvar ND_FftKind = (ins I64Attr:$length, UnitAttr:$inverse, UnitAttr:$real);

def ND_FftOp : ND_TensorOp<"fft", [ND_ResizesRow, DeclareOpInterfaceMethods<ND_RootOpInterface>]> {
  let summary = "The discrete Fourier transform along an axis";
  let description = [{
    With n for `length`, `result[k]` is the sum over j from 0 to n - 1 of
    `source[j] * exp(-2 pi i j k / n)`; if `inverse`, without the minus. Neither
    direction divides by n.

    With `real`, the signal is real, and only the first n / 2 + 1 elements of its
    spectrum are held; the others are their conjugates. The `inverse` ignores
    the imaginary parts of element 0 and, if n is even, of element n / 2.

    Rules: (F1) the source has that axis; (F2) n is from 1 to 2^29; (F3) a real
    signal is of f32 or f64, and any other source is complex; (F4) the axis has
    n elements, or n / 2 + 1 in the spectrum of a real signal.

    ```mlir
    func.func @spectra(%x: tensor<?x1000xf32>) -> tensor<?x501xcomplex<f32>> {
      %y = nd.fft %x axis 1 length 1000 real : tensor<?x1000xf32>
      return %y : tensor<?x501xcomplex<f32>>
    }
    ```
  }];
  let arguments = !con((ins ND_ElementTensor:$source, I64Attr:$axis), ND_FftKind);
  let resultElement = "getTransformedType(getElementTypeOrSelf(op.getSource()), op.getReal())";
  let assemblyFormat = [{
    $source `axis` $axis `length` $length (`inverse` $inverse^)? (`real` $real^)? attr-dict `:` type($source)
  }];
}

def ND_DftOp : ND_Op<"dft", [Pure, InferTypeOpAdaptor, ND_OwnsRow]> {
  let summary = "The element that `nd.fft` gives at this place of a kernel's row (internal)";
  let description = [{
    It stands only in a kernel's body, whose row is as long as the result of
    `nd.fft`. `element` is computed at each place of that op's source, which for
    a `real` transform may lie past the end of the row. So there it must read
    memory only by `nd.fetch`.

    It has the row to itself, except that up to three may share it if they have
    one length and type and none is `real`.

    ```mlir
    func.func @example(%x: complex<f32>) {
      %y = nd.dft %x length 64 inverse : complex<f32>
      return
    }
    ```
  }];
  let arguments = !con((ins ND_Element:$element), ND_FftKind);
  let results = (outs ND_Element:$result);
  let assemblyFormat = "$element `length` $length (`inverse` $inverse^)? (`real` $real^)? attr-dict `:` type($element)";
  let extraClassDeclaration = [{
    /// How long the kernel's row must be.
    int64_t getRowLength();
  }];
}

#endif // ND_FFT_OPS_TD
