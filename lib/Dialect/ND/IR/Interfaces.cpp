#include "nd/Dialect/ND/IR/Interfaces.h"

#include "OpSupport.h"

using namespace mlir;
using namespace mlir::nd;

#include "nd/Dialect/ND/IR/Interfaces.cpp.inc"

std::string Rule::describe() const {
  std::string text;
  StringRef rest = message;
  for (const IntExpr &value : values) {
    auto [before, after] = rest.split("{}");
    std::optional<int64_t> constant = value.getConstant();
    text += before.str() + (constant ? std::to_string(*constant) : "?");
    rest = after;
  }
  return text + rest.str();
}

Sizes nd::requireEqualSizes(Evaluator &evaluator, Sizes first,
                            const Sizes &second) {
  for (auto [axis, size, other] : llvm::enumerate(first, second)) {
    evaluator.require({size == other,
                       "expects equal sizes along axis {}, but found {} and {}",
                       {static_cast<int64_t>(axis), size, other}});
    if (other.getConstant())
      size = other;
  }
  return first;
}

Sizes nd::requireValidSizes(Evaluator &evaluator, Sizes sizes) {
  IntExpr count = 1;
  for (auto [k, size] : llvm::enumerate(sizes)) {
    auto axis = static_cast<int64_t>(k);
    evaluator.require({size >= 0,
                       "expects no negative size, but axis {} has size {}",
                       {axis, size}});
    evaluator.require({size <= kMaxElements / count,
                       "expects at most 2^48 elements, but axis {} has size {} "
                       "and those before it hold {}",
                       {axis, size, count}});
    count = max(count * max(size, 1), 1);
  }
  return sizes;
}

std::pair<SmallVector<Value>, SmallVector<int64_t>>
nd::splitIntegers(ArrayRef<OpFoldResult> mixed) {
  SmallVector<Value> dynamic;
  SmallVector<int64_t> integers;
  for (OpFoldResult integer : mixed) {
    auto value = dyn_cast<Value>(integer);
    if (value)
      dynamic.push_back(value);
    integers.push_back(
        value ? ShapedType::kDynamic
              : cast<IntegerAttr>(cast<Attribute>(integer)).getInt());
  }
  return {dynamic, integers};
}

SmallVector<OpFoldResult> nd::joinIntegers(ValueRange dynamic,
                                           DenseI64ArrayAttr integers) {
  Builder builder(integers.getContext());
  auto next = dynamic.begin();
  return llvm::map_to_vector(integers.asArrayRef(),
                             [&](int64_t integer) -> OpFoldResult {
                               if (ShapedType::isDynamic(integer))
                                 return *next++;
                               return builder.getIndexAttr(integer);
                             });
}

Sizes nd::evaluateIntegers(Evaluator &evaluator, ValueRange dynamic,
                           ArrayRef<int64_t> integers) {
  auto next = dynamic.begin();
  Sizes result;
  for (int64_t integer : integers)
    result.push_back(ShapedType::isDynamic(integer)
                         ? evaluator.getInteger(*next++)
                         : IntExpr(integer));
  return result;
}

Sizes nd::getStaticSizes(ShapedType type) {
  Sizes sizes;
  for (int64_t size : type.getShape())
    sizes.push_back(IntExpr::fromStatic(size));
  return sizes;
}

ByteLayout nd::getStaticLayout(ShapedType type) {
  IntExpr bytes = getDeviceBytes(type.getElementType());
  ByteLayout layout = ndopt::rowMajor(getStaticSizes(type), bytes);
  if (auto view = dyn_cast<ViewType>(type))
    for (auto [stride, known] :
         llvm::zip(layout.strides, view.getExplicitStrides()))
      stride = IntExpr::fromStatic(known) * bytes;
  return layout;
}

Sizes nd::computeViewSizes(ViewOpInterface view, Evaluator &evaluator) {
  struct SizesOnly : Evaluator {
    explicit SizesOnly(Evaluator &outer) : outer(outer) {}
    IntExpr getInteger(Value index) override { return outer.getInteger(index); }
    Sizes getSizes(Value array) override { return outer.getSizes(array); }
    void require(const Rule &rule) override {
      if (!rule.aboutStrides)
        outer.require(rule);
    }
    Evaluator &outer;
  } sizesOnly(evaluator);
  Sizes sizes = evaluator.getSizes(view.getSource());
  Sizes strides(sizes.size(), IntExpr::unknown());
  return view.mapLayout({IntExpr::unknown(), sizes, strides}, sizesOnly).sizes;
}

LogicalResult nd::inferResultType(Operation *op, bool quietly) {
  SmallVector<Type, 1> types;
  if (failed(cast<InferTypeOpInterface>(op).inferReturnTypes(
          op->getContext(),
          quietly ? std::nullopt : std::optional(op->getLoc()),
          op->getOperands(), op->getRawDictionaryAttrs(),
          op->getPropertiesStorage(), {}, types)))
    return failure();
  op->getResult(0).setType(types.front());
  return success();
}
