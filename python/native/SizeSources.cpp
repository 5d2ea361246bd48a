#include "SizeSources.h"

#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/Interfaces.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;

namespace ndopt::python {

/// Lets one op write out its sizes in terms of placeholders.
class SizeSources::Tracker final : public nd::Evaluator {
public:
  Tracker(SizeSources &owner, Location loc)
      : owner(owner), builder(loc, loc.getContext()) {
    builder.setInsertionPointToEnd(&scratch);
  }

  nd::IntExpr getInteger(Value index) override {
    return standFor(owner.get(index).front());
  }
  nd::Sizes getSizes(Value array) override {
    nd::Sizes sizes;
    for (auto [size, set] : llvm::zip(
             cast<ShapedType>(array.getType()).getShape(), owner.get(array)))
      sizes.push_back(ShapedType::isDynamic(size) ? standFor(set) : size);
    return sizes;
  }
  void require(const nd::Rule &) override {}

  std::vector<Set> resolve(const nd::Sizes &sizes) {
    SmallVector<Value> values = llvm::map_to_vector(
        sizes, [&](const nd::IntExpr &size) { return size.get(builder); });
    for (Operation &op : scratch) {
      Set all;
      for (Value operand : op.getOperands())
        all.merge(Set(sets[operand]));
      sets[op.getResult(0)] = std::move(all);
    }
    std::vector<Set> resolved;
    for (Value value : values)
      resolved.push_back(sets[value]);
    return resolved;
  }

private:
  nd::IntExpr standFor(const Set &set) {
    Value placeholder =
        scratch.addArgument(builder.getIndexType(), builder.getLoc());
    sets[placeholder] = set;
    return {builder, placeholder};
  }

  SizeSources &owner;
  Block scratch;
  ImplicitLocOpBuilder builder;
  DenseMap<Value, Set> sets;
};

std::vector<SizeSources::Set> &SizeSources::get(Value value) {
  auto [entry, isNew] = sources.try_emplace(value);
  if (isNew) {
    auto shaped = dyn_cast<ShapedType>(value.getType());
    entry->second.resize(shaped ? shaped.getRank() : 1);
    if (auto argument = dyn_cast<BlockArgument>(value); argument && !shaped)
      entry->second.front().insert(argument.getArgNumber());
  }
  return entry->second;
}

void SizeSources::visit(Operation *op) {
  if (op->getNumResults() != 1)
    return;
  std::vector<Set> found;
  if (auto dim = dyn_cast<nd::DimOp>(op)) {
    found = {get(dim.getSource())[dim.getAxis()]};
  } else if (auto sized = dyn_cast<nd::SizedOpInterface>(op)) {
    Tracker tracker(*this, op->getLoc());
    found = tracker.resolve(sized.computeSizes(tracker));
  } else if (nd::isElementwise(op)) {
    // The launch checks that the operands agree, so any of them will do.
    found = get(op->getOperand(0));
    for (Value operand : op->getOperands().drop_front())
      for (auto [fewest, other] : llvm::zip(found, get(operand)))
        if (other.size() < fewest.size())
          fewest = other;
  } else {
    found.emplace_back();
    for (Value operand : op->getOperands())
      found.front().merge(Set(get(operand).front()));
  }
  sources[op->getResult(0)] = std::move(found);
}

SizeSources::Set SizeSources::find(Block &body, Value index) {
  for (auto next = lastVisited ? std::next(lastVisited->getIterator())
                               : body.begin();
       next != body.end(); ++next)
    visit(lastVisited = &*next);
  return get(index).front();
}

} // namespace ndopt::python
