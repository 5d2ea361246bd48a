#ifndef ND_LIB_DIALECT_ND_ANALYSIS_SEAMS_H
#define ND_LIB_DIALECT_ND_ANALYSIS_SEAMS_H

#include "ShapeAnalysis.h"

namespace mlir::nd {

/// Finds the reshapes that are a view of everything their source is computed
/// from.
class SeamAnalysis {
public:
  SeamAnalysis(Block &block, ShapeAnalysis &shapes)
      : block(block), shapes(shapes) {}

  bool canSink(ViewOpInterface reshape);

private:
  Seams lookup(Value value);
  Seams compute(Operation *op);
  Seams computeView(ViewOpInterface view);

  Block &block;
  ShapeAnalysis &shapes;
  DenseMap<Value, Seams> seams;
  bool hasRun = false;
};

/// Whether `op` is a bitcast between elements of different sizes.
bool isResizingBitcast(Operation *op);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_ANALYSIS_SEAMS_H
