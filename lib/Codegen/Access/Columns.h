#ifndef ND_LIB_CODEGEN_ACCESS_COLUMNS_H
#define ND_LIB_CODEGEN_ACCESS_COLUMNS_H

#include "Codegen/Builder/Launch.h"

namespace mlir::nd {

/// Whether the first of `arrays` that moves along both axes moves less along
/// `axis`. If none does, it is `otherwise`.
HostInt isFaster(const HostAxis &axis, const HostAxis &other,
                 ArrayRef<unsigned> arrays, const HostInt &otherwise);

/// In that sense, whether neighbouring rows are closer than neighbouring
/// elements.
inline HostInt liesByColumns(const Nest &nest, ArrayRef<unsigned> arrays,
                             const HostInt &otherwise) {
  return isFaster(nest.kept.front(), nest.reduced.front(), arrays, otherwise);
}

/// Whether a gather's source lies by columns. It has no stride along the axis
/// that is gathered, so the other decides: it is the faster if its steps stay
/// within a sector.
HostInt gathersByColumns(const Signature &signature, const Nest &nest);

/// Whether the inputs or the outputs of a kernel with one reduced axis lie by
/// columns.
HostInt liesByColumns(const Signature &signature, const Nest &nest,
                      bool ofOutputs);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_COLUMNS_H
