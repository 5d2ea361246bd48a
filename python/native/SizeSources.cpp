#include "SizeSources.h"

#include "nd/Dialect/ND/IR/ControlOps.h"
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

std::vector<SizeSources::Set> SizeSources::evaluate(Value value) {
  Operation *op = value.getDefiningOp();
  auto shaped = dyn_cast<ShapedType>(value.getType());
  std::vector<Set> found(shaped ? shaped.getRank() : 1);
  if (!shaped && (likes.contains(value) || isa_and_present<nd::ReadBackOp>(op)))
    return {{kWithinCall}};
  if (likes.contains(value)) {
    for (Value like : likes.at(value))
      for (auto [all, more] : llvm::zip(found, get(like)))
        all.merge(Set(more));
  } else if (!op) {
    unsigned number = cast<BlockArgument>(value).getArgNumber();
    for (auto [axis, set] : llvm::enumerate(found))
      set.insert(shaped ? kFirstAxis + kAxes * number + axis : number);
  } else if (auto dim = dyn_cast<nd::DimOp>(op)) {
    found = {get(dim.getSource())[dim.getAxis()]};
  } else if (auto sized = dyn_cast<nd::SizedOpInterface>(op); sized && shaped) {
    Tracker tracker(*this, op->getLoc());
    found = tracker.resolve(sized.computeSizes(tracker));
  } else if (nd::isElementwise(op)) {
    // The launch checks that the operands agree, so any of them will do.
    auto count = [](const Set &set) {
      return std::pair(set.size() - llvm::count_if(set, isAxis), set.size());
    };
    found = get(op->getOperand(0));
    for (Value operand : op->getOperands().drop_front())
      for (auto [fewest, other] : llvm::zip(found, get(operand)))
        if (count(other) < count(fewest))
          fewest = other;
  } else {
    for (Value operand : op->getOperands())
      for (const Set &more : get(operand))
        for (Set &all : found)
          all.merge(Set(more));
  }
  return found;
}

SizeSources::Set SizeSources::find(Value index) {
  // Ops chain as far as the program is long, so this cannot recurse.
  for (SmallVector<Value> pending{index}; !pending.empty();) {
    Value value = pending.back();
    size_t count = pending.size();
    if (!sources.contains(value)) {
      SmallVector<Value, 2> needed = likes.lookup(value);
      if (Operation *op = value.getDefiningOp(); op && needed.empty())
        llvm::append_range(needed, op->getOperands());
      llvm::copy_if(needed, std::back_inserter(pending),
                    [&](Value other) { return !sources.contains(other); });
      if (pending.size() != count)
        continue;
      std::vector<Set> found = evaluate(value);
      sources[value] = std::move(found);
    }
    pending.pop_back();
  }
  return get(index).front();
}

} // namespace ndopt::python
