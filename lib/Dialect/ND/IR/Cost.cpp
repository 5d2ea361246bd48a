#include "nd/Dialect/ND/IR/Cost.h"

namespace mlir::nd {

int64_t getElementwiseCost(Operation *op) {
  StringRef name = op->getName().stripDialect();
  // Each stands for its family: "sin" for "sinh" and "asin" too.
  constexpr StringRef kSlow[] = {"exp",   "log",       "sin",  "cos",
                                 "tan",   "erf",       "pow",  "angle",
                                 "hypot", "remainder", "fmod", "floor_divide"};
  if (!name.starts_with("logical") && llvm::any_of(kSlow, [&](StringRef slow) {
        return name.starts_with(slow) || name.starts_with(("a" + slow).str());
      }))
    return 16;
  return name == "div" || name == "sqrt" || name == "reciprocal" ? 4 : 1;
}

} // namespace mlir::nd
