#include "Emitter.h"
#include "nd/Dialect/ND/IR/ConstantData.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

namespace mlir::nd {

static SmallVector<int64_t> getDynamicShape(size_t rank) {
  return SmallVector<int64_t>(rank, ShapedType::kDynamic);
}

static ElementsAttr widen(ElementsAttr constant, Type element) {
  ShapedType type = constant.getShapedType();
  if (type.getElementType() == element)
    return constant;
  std::vector<char> bytes(getDeviceSize(type));
  readDeviceBytes(constant, bytes);
  return getFromDeviceBytes(type.clone(element), bytes);
}

Value Emitter::getBuffer(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return BufferOp::create(builder,
                          ViewType::get(builder.getContext(), type.getShape(),
                                        type.getElementType(), {},
                                        ndopt::Access::Read),
                          tensor);
}

Value Emitter::getRoot(Root *root) {
  Value &view = roots[root];
  if (view)
    return view;
  if (root->kind == Root::Kind::Argument)
    return view = isa<ViewType>(root->source.getType())
                      ? root->source
                      : getBuffer(root->source);
  if (root->kind == Root::Kind::Constant) {
    ElementsAttr value = widen(
        root->source.getDefiningOp<ConstantOp>().getValue(), root->element);
    return view = getBuffer(
               ConstantOp::create(builder, root->loc, value.getType(), value));
  }
  SmallVector<int64_t> shape = getDynamicShape(root->sizes.size());
  if (root->resultType)
    shape.assign(root->resultType.getShape());
  SmallVector<OpFoldResult> sizes;
  for (auto [size, known] : llvm::zip(root->sizes, shape))
    sizes.push_back(ShapedType::isDynamic(known)
                        ? OpFoldResult(symbols.emitIndex(size))
                        : builder.getIndexAttr(known));
  auto space = root->source && !root->resultType
                   ? cast<ViewType>(root->source.getType()).getSpace()
                   : ndopt::AddressSpace::Global;
  return view = AllocOp::create(builder, root->loc,
                                ViewType::get(builder.getContext(), shape,
                                              root->element, {},
                                              ndopt::Access::ReadWrite, space),
                                sizes);
}

void Emitter::allocateIf(Root *root, Value condition) {
  IntExpr count = select(IntExpr(builder, condition),
                         {builder, symbols.emitIndex(product(root->sizes))}, 0);
  roots[root] = AllocOp::create(
      builder, root->loc,
      ViewType::get(builder.getContext(), getDynamicShape(1), root->element),
      OpFoldResult(count.get(builder)));
}

SmallVector<Value> Emitter::getIndices(ArrayRef<Sym> values, int64_t unit) {
  return llvm::map_to_vector(values, [&](Sym value) {
    return symbols.emitIndex(
        symbols.apply(Symbols::Operator::Div, value, unit));
  });
}

Value Emitter::getView(const Access &array) {
  Value base = getRoot(array.root);
  auto whole = cast<ViewType>(base.getType());
  SmallVector<int64_t> unknown = getDynamicShape(array.sizes.size());
  Value offset = symbols.emitIndex(array.at.offset);
  SmallVector<Value> sizes = getIndices(array.sizes);
  return StridedOp::create(
      builder,
      ViewType::get(builder.getContext(), unknown, array.element, unknown,
                    whole.getAccess(), whole.getSpace()),
      base, offset, sizes,
      getIndices(array.at.strides, elementInfo(array.element).bytes));
}

/// Without a root, the position of a ramp or a scalar.
static Access locate(const Kernel &kernel, const Input &input) {
  if (input.argument)
    return {};
  return kernel.getOperand(
      input.array, input.array.root
                       ? compose(input.array.at, input.map, kernel.sizes.size())
                       : input.map[0]);
}

Value Emitter::getOperand(const Kernel &kernel, const Input &input) {
  if (input.argument)
    return input.argument;
  Access array = locate(kernel, input);
  if (input.readsMemory())
    return getView(array);
  if (input.place)
    return getIndices(array.at.offset - input.array.at.offset,
                      elementInfo(array.element).bytes)[0];
  Value offset = symbols.emitIndex(array.at.offset);
  if (input.kind == Input::Kind::Scalar)
    return offset;
  SmallVector<Value> sizes = getIndices(array.sizes);
  return RampOp::create(builder,
                        RankedTensorType::get(getDynamicShape(sizes.size()),
                                              builder.getI64Type()),
                        offset, sizes, getIndices(array.at.strides));
}

static Type getArgumentType(const Input &input, Type operand) {
  if (operand.isIndex())
    return IntegerType::get(operand.getContext(), 64);
  Type element = getElementTypeOrSelf(operand);
  if (input.kind != Input::Kind::Place)
    return element;
  return cast<ViewType>(operand).cloneWith(ArrayRef<int64_t>(), element);
}

/// Constant sizes that happen to be equal stay apart, so that the body is the
/// same for other sizes.
static bool isSameInput(const Input &a, const Access &atA, const Input &b,
                        const Access &atB) {
  if (a.kind != b.kind || a.argument != b.argument || !atA.isSameArray(atB))
    return false;
  return a.kind != Input::Kind::Scalar || a.argument ||
         (!a.place && !atA.at.offset.getConstant());
}

void Emitter::emitKernel(const Kernel &kernel) {
  auto body = std::make_unique<Block>();
  DenseMap<Node *, Value> values;
  SmallVector<Value> inputs;
  SmallVector<std::pair<const Input *, Access>, 4> distinct;
  for (const Input &input : kernel.inputs) {
    Access at = locate(kernel, input);
    auto *same = llvm::find_if(distinct, [&](const auto &other) {
      return isSameInput(input, at, *other.first, other.second);
    });
    if (same == distinct.end()) {
      same = &distinct.emplace_back(&input, std::move(at));
      inputs.push_back(getOperand(kernel, input));
      body->addArgument(getArgumentType(input, inputs.back().getType()),
                        input.node->loc);
    }
    values[input.node] = body->getArgument(same - distinct.begin());
  }

  ImplicitLocOpBuilder inner(kernel.loc, builder.getContext());
  inner.setInsertionPointToEnd(body.get());
  for (Node *node : kernel.getLiveNodes()) {
    SmallVector<Value> operands = llvm::map_to_vector(
        node->operands, [&](Node *operand) { return values.lookup(operand); });
    inner.setLoc(node->loc);
    if (node->build || !operands.empty())
      values[node] = node->build ? node->build(inner, operands) : operands[0];
  }
  SmallVector<Value> outputs;
  SmallVector<Value> yielded;
  for (const Output &output : kernel.outputs) {
    outputs.push_back(getView(output.array));
    yielded.push_back(values.lookup(output.node));
  }
  YieldOp::create(inner, kernel.loc, yielded);
  auto op = KernelOp::create(
      builder, getIndices(kernel.sizes), inputs, outputs, kernel.reduced,
      kernel.atomic ? CombinerAttr::get(builder.getContext(), *kernel.atomic)
                    : nullptr);
  op.getRegion().push_back(body.release());
}

} // namespace mlir::nd
