#ifndef ND_OPAQUE_TD
#define ND_OPAQUE_TD

include "mlir/IR/OpBase.td"

// See Opaque.h.
def ND_Opaque : NativeOpTrait<"OpaqueTrait"> {
  let cppNamespace = "::mlir::nd";
}

#endif // ND_OPAQUE_TD
