#include "Scope.h"

#include "mlir/IR/BuiltinOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

using Kind = GroupInput::Kind;

ImplicitLocOpBuilder Draft::getBuilder(Location at) {
  ImplicitLocOpBuilder builder(at, at.getContext(),
                               static_cast<Listener *>(this));
  builder.setInsertionPointToEnd(&body);
  return builder;
}

Value Draft::addBlank(Location at, Type type) {
  OpBuilder builder(at.getContext());
  builder.setInsertionPointToEnd(&body);
  return UnrealizedConversionCastOp::create(builder, at, type, ValueRange())
      .getResult(0);
}

void Draft::fill(Value blank, Value value) {
  blank.replaceAllUsesWith(value);
  blank.getDefiningOp()->erase();
}

void Draft::addOutput(Value value, Transfer array) {
  OpBuilder builder(loc.getContext());
  builder.setInsertionPointToEnd(&body);
  outputs.push_back({&YieldOp::create(builder, loc, value)->getOpOperand(0),
                     std::move(array)});
}

static bool dependsOn(Value value, Value other) {
  SetVector<Value> values;
  values.insert(value);
  for (size_t k = 0; k < values.size() && !values.contains(other); ++k)
    if (Operation *op = values[k].getDefiningOp())
      values.insert_range(op->getOperands());
  return values.contains(other);
}

void Draft::dropNeedlessTies() {
  for (Operation *tie : std::exchange(ties, {}))
    if (dependsOn(tie->getOperand(1), tie->getOperand(0)))
      fill(tie->getResult(0), tie->getOperand(1));
}

Scope Scope::narrow(Location loc, Value condition,
                    ValueRange moreIndices) const {
  Scope inner = *this;
  inner.guard = both(loc, guard, condition);
  inner.guardsLoops |= condition && moreIndices.empty();
  llvm::append_range(inner.gathered, moreIndices);
  return inner;
}

Value Scope::apply(Location loc, StringRef mnemonic, ArrayRef<Value> operands,
                   Type type) const {
  if (type == operands[0].getType())
    return operands[0];
  ImplicitLocOpBuilder builder = draft->getBuilder(loc);
  return createElementwise(builder, loc, mnemonic, operands, type);
}

Value Scope::getImmediate(Location loc, DenseElementsAttr value) const {
  ImplicitLocOpBuilder builder = draft->getBuilder(loc);
  return ImmediateOp::create(builder, value.getElementType(), value);
}

Value Scope::getZero(Location loc) const {
  auto type = RankedTensorType::get({}, IntegerType::get(loc.getContext(), 64));
  return getImmediate(loc, DenseElementsAttr::get(type, int64_t{0}));
}

Value Scope::addInput(Location loc, GroupInput input, Type type) const {
  for (Affine &position : input.map)
    position.strides.resize(draft->sizes.size());
  input.argument = draft->body.addArgument(
      type ? type : IntegerType::get(loc.getContext(), 64), loc);
  draft->setFootprint(input);
  return draft->inputs.emplace_back(std::move(input)).argument;
}

Value Scope::getScalar(Location loc, Value outside) const {
  return addInput(loc, {.kind = Kind::Scalar, .scalar = outside},
                  outside.getType());
}

Value Scope::getInteger(Location loc, Sym value) const {
  return addInput(loc, {.kind = Kind::Integer, .map = {{value, {}}}});
}

Value Scope::addGathered(Location loc, Value sum, const IndexMap &map,
                         const Transfer &array) const {
  for (auto [k, index] : llvm::enumerate(gathered)) {
    IndexMap step;
    for (const Affine &position : map)
      step.push_back({position.strides[draft->sizes.size() + k], {}});
    if (llvm::all_of(step, [](const Affine &x) { return x.offset == 0; }))
      continue;
    Value distance = addInput(
        loc, {array.base ? Kind::Distance : Kind::Integer, array, step});
    Value term = apply(loc, "mul", {index, distance});
    sum = sum ? apply(loc, "add", {sum, term}) : term;
  }
  return sum;
}

Value Scope::getPosition(Location loc, const Affine &position) const {
  Value ramp = addInput(loc, {.kind = Kind::Ramp, .map = {position}});
  return addGathered(loc, ramp, {position}, {});
}

Value Scope::read(Location loc, const Transfer &array,
                  const IndexMap &map) const {
  bool moves = llvm::any_of(map, [&](const Affine &position) {
    return llvm::any_of(ArrayRef(position.strides).take_back(gathered.size()),
                        [](Sym stride) { return stride != 0; });
  });
  // A gather's guard does not concern an array that its index does not move
  // through. An empty array may only seem to be one, as its map is arbitrary.
  bool needsGuard =
      guardsLoops || (guard && llvm::is_contained(array.sizes, 0));
  if (!needsGuard && !moves)
    return addInput(loc, {Kind::Element, array, map}, array.element);
  Value place = addInput(loc, {Kind::Place, array, map},
                         ViewType::get(loc.getContext(), {}, array.element, {},
                                       ndopt::Access::Read));
  Value offset = addGathered(loc, {}, map, array);
  offset = offset ? offset : getZero(loc);
  ImplicitLocOpBuilder builder = draft->getBuilder(loc);
  auto flag = RankedTensorType::get({}, builder.getI1Type());
  Value condition =
      guard ? guard : getImmediate(loc, DenseElementsAttr::get(flag, true));
  return FetchOp::create(builder, array.element, place, offset, condition);
}

Value Scope::isWithin(Location loc, Value position, Value size) const {
  // Negative positions become huge, so one comparison covers both ends.
  Type natural = IntegerType::get(loc.getContext(), 64, IntegerType::Unsigned);
  return apply(loc, "less",
               {apply(loc, "cast", {position}, natural),
                apply(loc, "cast", {size}, natural)});
}

Value Scope::wrap(Location loc, Value position, Value size) const {
  return apply(loc, "where",
               {apply(loc, "less", {position, getZero(loc)}),
                apply(loc, "add", {position, size}), position});
}

Value Scope::both(Location loc, Value a, Value b) const {
  if (!a || !b)
    return a ? a : b;
  return apply(loc, "logical_and", {a, b});
}

void Scope::faultUnless(Location loc, Value condition, StringRef message,
                        ValueRange values) const {
  Value fails = both(loc, guard, apply(loc, "logical_not", {condition}));
  ImplicitLocOpBuilder builder = draft->getBuilder(loc);
  draft->effects.push_back(FaultOp::create(builder, fails, message, values));
}

Value Scope::tieToGuard(Location loc, Value value) const {
  Value tied = apply(loc, "where", {guard, value, value});
  draft->ties.push_back(tied.getDefiningOp());
  return tied;
}

} // namespace mlir::nd
