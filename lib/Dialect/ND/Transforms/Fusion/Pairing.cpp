#include "Pairing.h"

#include "Dialect/ND/IR/Combiners.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

namespace mlir::nd {

bool canPair(Combiner kind, Type type) {
  return type.isIntOrFloat() && !type.isInteger(1) &&
         llvm::is_contained(
             {Combiner::Add, Combiner::Mul, Combiner::Min, Combiner::Max},
             kind);
}

Pairing::Pairing(ImplicitLocOpBuilder &builder, Combiner kind, Type type)
    : builder(builder), kind(kind), type(type), wide(type) {
  if (isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32 &&
      (kind == Combiner::Add || kind == Combiner::Mul))
    wide = builder.getF32Type();
}

Value Pairing::convert(Value value, Type to) const {
  return value.getType() == to
             ? value
             : createElementwise(builder, builder.getLoc(), "cast", value, to);
}

void Pairing::startReduction() {
  if (isa<FloatType>(type) && kind == Combiner::Add)
    total = ImmediateOp::create(builder, wide,
                                cast<DenseElementsAttr>(builder.getZeroAttr(
                                    RankedTensorType::get({}, wide))));
}

void Pairing::add(Value term) {
  term = convert(term, wide);
  total = total ? createElementwise(builder, builder.getLoc(), mnemonicOf(kind),
                                    {total, term})
                : term;
}

void Pairing::combineRow() { total = CombineOp::create(builder, kind, total); }

} // namespace mlir::nd
