#ifndef ND_INITALL_H
#define ND_INITALL_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::nd {

/// Registers `nd` and the upstream dialects that its passes read and write.
void registerAllDialects(DialectRegistry &registry);

/// Registers our passes and pipelines, for use by name.
void registerAllPasses();

} // namespace mlir::nd

#endif // ND_INITALL_H
