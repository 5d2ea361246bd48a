#include "Kernel.h"

#include "nd/Support/Overlap.h"

namespace mlir::nd {

Access Access::whole(Root *root, int64_t time) {
  return {root, root->element, root->sizes,
          getRowMajor(root->sizes, elementInfo(root->element).bytes), time};
}

bool Access::isSameArray(const Access &other) const {
  return root == other.root && element == other.element &&
         sizes == other.sizes && at == other.at;
}

bool Access::isRowMajor() const {
  return at.strides == getRowMajor(sizes, elementInfo(element).bytes).strides;
}

std::optional<Access> Access::reshape(const Shape &newSizes) const {
  std::optional<Affine> newAt =
      isRowMajor() ? getRowMajor(newSizes, elementInfo(element).bytes)
                   : Regrouping(sizes, newSizes).apply(at);
  if (!newAt)
    return std::nullopt;
  return Access{root, element, newSizes, {at.offset, newAt->strides}, time};
}

namespace {
/// The numbers behind an `ndopt::Footprint`.
struct StaticArray {
  static std::optional<StaticArray> get(const Access &array, Sym offset) {
    bool isStatic = true;
    auto known = [&](Sym x) {
      isStatic &= x.getConstant().has_value();
      return x.getConstant().value_or(0);
    };
    StaticArray result{known(offset), elementInfo(array.element).bytes,
                       llvm::map_to_vector(array.sizes, known),
                       llvm::map_to_vector(array.at.strides, known)};
    return isStatic ? std::optional(result) : std::nullopt;
  }

  ndopt::Footprint getFootprint() const {
    return {offset, elementBytes, sizes, strides};
  }

  int64_t offset;
  int64_t elementBytes;
  SmallVector<int64_t> sizes;
  SmallVector<int64_t> strides;
};
} // namespace

Sharing getSharing(const Access &a, const Access &b) {
  if (a.root->getAliasKey() != b.root->getAliasKey() ||
      llvm::is_contained(a.sizes, 0) || llvm::is_contained(b.sizes, 0))
    return Sharing::None;
  if (a.root != b.root)
    return Sharing::Unknown;
  if (a.isSameArray(b))
    return Sharing::SameIndex;
  std::optional<StaticArray> first = StaticArray::get(a, 0);
  std::optional<StaticArray> second =
      first ? StaticArray::get(b, b.at.offset - a.at.offset) : std::nullopt;
  if (!first || !second)
    return Sharing::Unknown;
  ndopt::Overlap found =
      ndopt::overlap(first->getFootprint(), second->getFootprint());
  if (found == ndopt::Overlap::Possible)
    return Sharing::Conflict;
  return found == ndopt::Overlap::None ? Sharing::None : Sharing::SameIndex;
}

std::optional<bool> overlapsItself(const Access &array) {
  if (std::optional<StaticArray> known = StaticArray::get(array, 0))
    return ndopt::overlapsItself(known->getFootprint());
  return std::nullopt;
}

Access Kernel::getOperand(Access array, Affine affine) const {
  array.sizes = sizes;
  array.at = std::move(affine);
  if (llvm::all_of(ArrayRef(array.at.strides).take_back(reduced),
                   [](Sym stride) { return stride == 0; })) {
    array.sizes.pop_back_n(reduced);
    array.at.strides.pop_back_n(reduced);
  }
  return array;
}

void Kernel::setFootprint(Input &input) const {
  if (input.kind == Input::Kind::Place)
    input.footprint = input.array;
  else if (input.kind == Input::Kind::Element)
    input.footprint = getOperand(
        input.array, compose(input.array.at, input.map, sizes.size()));
}

SmallVector<Node *> Kernel::getLiveNodes() const {
  SmallVector<Node *> order;
  DenseSet<Node *> seen;
  SmallVector<std::pair<Node *, size_t>> stack;
  auto visit = [&](Node *start) {
    if (seen.insert(start).second)
      stack.emplace_back(start, 0);
    while (!stack.empty()) {
      auto &[node, next] = stack.back();
      if (next == node->operands.size())
        order.push_back(stack.pop_back_val().first);
      else if (Node *operand = node->operands[next++];
               seen.insert(operand).second)
        stack.emplace_back(operand, 0);
    }
  };
  for (const Output &output : outputs)
    visit(output.node);
  llvm::for_each(faults, visit);
  return order;
}

Root *Plan::addTemporary(Location loc, Type element, Shape sizes,
                         StringRef reason) {
  return &roots.emplace_back(
      Root{Root::Kind::Value, loc, element, std::move(sizes), {}, reason});
}

} // namespace mlir::nd
