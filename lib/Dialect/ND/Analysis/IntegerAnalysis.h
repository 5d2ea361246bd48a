#ifndef ND_LIB_DIALECT_ND_ANALYSIS_INTEGERANALYSIS_H
#define ND_LIB_DIALECT_ND_ANALYSIS_INTEGERANALYSIS_H

#include "IndexMap.h"

namespace mlir::nd {

/// Reads `arith` ops as symbols. What it cannot see through becomes an atom.
class IntegerAnalysis {
public:
  explicit IntegerAnalysis(Location loc) : symbols(loc) {}
  virtual ~IntegerAnalysis() = default;

  Symbols &getSymbols() { return symbols; }
  /// The value of an `index` or of a condition.
  Sym getSym(Value integer);
  Sym getSym(OpFoldResult integer);
  Shape getSyms(ValueRange values);

  /// Reads the result of an `arith` op, and returns it; null for other ops.
  /// Doing so in program order keeps `getSym` from recursing deeply.
  Value read(Operation *op);

protected:
  /// Null makes it an atom.
  virtual std::optional<Sym> findSize(Value array, int64_t axis) {
    return std::nullopt;
  }

  Symbols symbols;
  DenseMap<Value, Sym> integers;

private:
  Sym evaluate(OpResult result);
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_ANALYSIS_INTEGERANALYSIS_H
