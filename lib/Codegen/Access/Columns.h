#ifndef ND_LIB_CODEGEN_ACCESS_COLUMNS_H
#define ND_LIB_CODEGEN_ACCESS_COLUMNS_H

#include "Codegen/Builder/Launch.h"

namespace mlir::nd {

/// Whether the first of `arrays` that moves both ways has neighbouring rows
/// closer than neighbouring elements. If none does, it is `otherwise`. The rows
/// are neighbours along the kept axis `axis`.
HostInt liesByColumns(const Nest &nest, ArrayRef<unsigned> arrays,
                      const HostInt &otherwise, size_t axis = 0);

/// The same for the inputs or the outputs of a kernel with one reduced axis.
HostInt liesByColumns(const Signature &signature, const Nest &nest,
                      bool ofOutputs);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_COLUMNS_H
