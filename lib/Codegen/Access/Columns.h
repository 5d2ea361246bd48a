#ifndef ND_LIB_CODEGEN_ACCESS_COLUMNS_H
#define ND_LIB_CODEGEN_ACCESS_COLUMNS_H

#include "Codegen/Builder/Launch.h"

namespace mlir::nd {

/// In a kernel with one reduced axis: whether the first input or output that
/// moves both ways has neighbouring rows closer than neighbouring elements.
HostInt liesByColumns(const Signature &signature, const Nest &nest,
                      bool ofOutputs);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_COLUMNS_H
