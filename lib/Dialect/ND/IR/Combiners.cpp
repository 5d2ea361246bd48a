#include "Combiners.h"

using namespace mlir;
using namespace mlir::nd;

Combiner nd::getCombiner(Operation *op) {
  return isa<CombineOp>(op) ? cast<CombineOp>(op).getKind()
                            : cast<PrefixOp>(op).getKind();
}

StringRef nd::mnemonicOf(Combiner kind) {
  switch (kind) {
  case Combiner::Add:
    return "add";
  case Combiner::Mul:
    return "mul";
  case Combiner::Min:
  case Combiner::ArgMin:
    return "minimum";
  case Combiner::Max:
  case Combiner::ArgMax:
    return "maximum";
  case Combiner::And:
    return "bitwise_and";
  case Combiner::Or:
    return "bitwise_or";
  }
  llvm_unreachable("every combiner is handled");
}
