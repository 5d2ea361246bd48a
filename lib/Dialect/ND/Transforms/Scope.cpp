#include "Scope.h"

#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

Scope Scope::narrow(Location loc, Node *condition,
                    ArrayRef<Node *> moreIndices) const {
  Scope inner = *this;
  inner.guard = both(loc, guard, condition);
  llvm::append_range(inner.gathered, moreIndices);
  return inner;
}

Node *Scope::create(Location loc, ArrayRef<Node *> operands,
                    Node::Build build) const {
  kernel->opCount += build ? 1 : 0;
  return &plan->nodes.emplace_back(
      Node{loc, SmallVector<Node *, 2>(operands), std::move(build)});
}

Node *Scope::apply(Location loc, StringRef mnemonic, ArrayRef<Node *> operands,
                   Type type) const {
  return create(loc, operands,
                [=](ImplicitLocOpBuilder &builder, ValueRange values) {
                  if (type == values[0].getType())
                    return values[0];
                  return createElementwise(builder, builder.getLoc(), mnemonic,
                                           values, type);
                });
}

Node *Scope::getImmediate(Location loc, DenseElementsAttr value) const {
  return create(loc, {}, [=](ImplicitLocOpBuilder &builder, ValueRange) {
    return ImmediateOp::create(builder, value.getElementType(), value);
  });
}

Node *Scope::getZero(Location loc) const {
  auto type = RankedTensorType::get({}, IntegerType::get(loc.getContext(), 64));
  return getImmediate(loc, DenseElementsAttr::get(type, int64_t{0}));
}

Node *Scope::addInput(Location loc, Input input) const {
  for (Affine &position : input.map)
    position.strides.resize(kernel->sizes.size());
  input.node = create(loc);
  kernel->setFootprint(input);
  return kernel->inputs.emplace_back(std::move(input)).node;
}

Node *Scope::getArgument(Location loc, Value argument) const {
  return addInput(loc, {.kind = Input::Kind::Scalar, .argument = argument});
}

Node *Scope::getInteger(Location loc, Sym value) const {
  return addInput(loc, {.kind = Input::Kind::Scalar, .map = {{value, {}}}});
}

Node *Scope::addGathered(Location loc, Node *sum, const IndexMap &map,
                         const Access &array, Node *place) const {
  for (auto [k, index] : llvm::enumerate(gathered)) {
    IndexMap step;
    for (const Affine &position : map)
      step.push_back({position.strides[kernel->sizes.size() + k], {}});
    if (llvm::all_of(step, [](const Affine &x) { return x.offset == 0; }))
      continue;
    Node *distance = addInput(loc, {.kind = Input::Kind::Scalar,
                                    .array = array,
                                    .map = step,
                                    .place = place});
    Node *term = apply(loc, "mul", {index, distance});
    sum = sum ? apply(loc, "add", {sum, term}) : term;
  }
  return sum;
}

Node *Scope::getPosition(Location loc, const Affine &position) const {
  Node *ramp = addInput(loc, {.kind = Input::Kind::Ramp, .map = {position}});
  return addGathered(loc, ramp, {position}, {}, nullptr);
}

Node *Scope::read(Location loc, const Access &array,
                  const IndexMap &map) const {
  Node *input =
      addInput(loc, {.kind = guard ? Input::Kind::Place : Input::Kind::Element,
                     .array = array,
                     .map = map});
  if (!guard)
    return input;
  Node *offset = addGathered(loc, nullptr, map, array, input);
  return create(loc, {input, offset ? offset : getZero(loc), guard},
                [](ImplicitLocOpBuilder &builder, ValueRange values) {
                  return FetchOp::create(builder,
                                         getElementTypeOrSelf(values[0]),
                                         values[0], values[1], values[2]);
                });
}

Node *Scope::isWithin(Location loc, Node *position, Node *size) const {
  // Negative positions become huge, so one comparison covers both ends.
  Type natural = IntegerType::get(loc.getContext(), 64, IntegerType::Unsigned);
  return apply(loc, "less",
               {apply(loc, "cast", {position}, natural),
                apply(loc, "cast", {size}, natural)});
}

Node *Scope::wrap(Location loc, Node *position, Node *size) const {
  return apply(loc, "where",
               {apply(loc, "less", {position, getZero(loc)}),
                apply(loc, "add", {position, size}), position});
}

Node *Scope::both(Location loc, Node *a, Node *b) const {
  if (!a || !b)
    return a ? a : b;
  return apply(loc, "logical_and", {a, b});
}

void Scope::faultUnless(Location loc, Node *condition, StringRef message,
                        ArrayRef<Node *> values) const {
  SmallVector<Node *> operands{
      both(loc, guard, apply(loc, "logical_not", {condition}))};
  llvm::append_range(operands, values);
  kernel->faults.push_back(create(
      loc, operands, [=](ImplicitLocOpBuilder &builder, ValueRange built) {
        FaultOp::create(builder, built[0], message, built.drop_front());
        return Value();
      }));
}

} // namespace mlir::nd
