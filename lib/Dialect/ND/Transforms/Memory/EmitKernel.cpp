#include "EmitKernel.h"

#include "Dialect/ND/Transforms/Groups/Rebuilder.h"
#include "mlir/IR/IRMapping.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"

namespace mlir::nd {

using Kind = GroupInput::Kind;

/// Without a base, the position of a ramp or an integer.
static StridedArray locate(const Group &group, const GroupInput &input) {
  if (input.array.base)
    return group.locate(input.array, input.map);
  StridedArray position;
  if (input.kind != Kind::Scalar) {
    position.at = input.map[0];
    position.sizes = group.trimRow(position.at);
  }
  return position;
}

static Value getOperand(const GroupInput &input, const StridedArray &located,
                        Rebuilder &rebuilder) {
  switch (input.kind) {
  case Kind::Element:
  case Kind::Place:
    return rebuilder.getView(located);
  case Kind::Distance:
    return rebuilder.getIndices(located.at.offset - input.array.at.offset,
                                elementInfo(located.element).bytes)[0];
  case Kind::Ramp:
    return rebuilder.getRamp(located.sizes, located.at);
  case Kind::Integer:
    return rebuilder.getIndex(located.at.offset);
  case Kind::Scalar:
    return input.scalar;
  }
  llvm_unreachable("every kind is handled");
}

/// Constant sizes that happen to be equal stay apart, so that the body is the
/// same for other sizes.
static bool isSameInput(const GroupInput &a, const StridedArray &atA,
                        const GroupInput &b, const StridedArray &atB) {
  if (a.kind != b.kind || a.scalar != b.scalar || atA != atB)
    return false;
  if (a.kind != Kind::Integer && a.kind != Kind::Distance)
    return true;
  return a.array.at.offset == b.array.at.offset &&
         !(atA.at.offset - a.array.at.offset).getConstant();
}

/// Returns its body, which is empty.
static Block &createKernel(ArrayRef<Sym> sizes, size_t reduced,
                           ValueRange inputs, ValueRange outputs,
                           std::optional<Combiner> atomic,
                           Rebuilder &rebuilder) {
  ImplicitLocOpBuilder &builder = rebuilder.work;
  return KernelOp::create(
             builder, rebuilder.getIndices(sizes), inputs, outputs, reduced,
             atomic ? CombinerAttr::get(builder.getContext(), *atomic)
                    : nullptr)
      .getRegion()
      .emplaceBlock();
}

void emitKernel(const Group &group, Rebuilder &rebuilder) {
  SmallVector<Value> inputs;
  SmallVector<std::pair<const GroupInput *, StridedArray>, 4> distinct;
  SmallVector<size_t> numbers;
  for (const GroupInput &input : group.inputs) {
    StridedArray located = locate(group, input);
    auto *same = llvm::find_if(distinct, [&](const auto &other) {
      return isSameInput(input, located, *other.first, other.second);
    });
    numbers.push_back(same - distinct.begin());
    if (same == distinct.end()) {
      inputs.push_back(getOperand(input, located, rebuilder));
      distinct.emplace_back(&input, std::move(located));
    }
  }
  SmallVector<Value> outputs;
  for (const GroupOutput &output : group.outputs)
    outputs.push_back(rebuilder.getView(output.array));
  Block &body = createKernel(group.sizes, group.reduced, inputs, outputs,
                             group.atomic, rebuilder);

  for (auto [input, operand] :
       llvm::zip(llvm::make_first_range(distinct), inputs)) {
    Type type = input->argument.getType();
    if (input->kind == Kind::Place)
      type = cast<ViewType>(operand.getType())
                 .cloneWith(ArrayRef<int64_t>(), input->array.element);
    body.addArgument(type, input->argument.getLoc());
  }
  IRMapping mapping;
  for (auto [input, number] : llvm::zip(group.inputs, numbers))
    mapping.map(input.argument, body.getArgument(number));
  OpBuilder builder = OpBuilder::atBlockEnd(&body);
  for (Operation *op : group.getLiveOps())
    builder.clone(*op, mapping);
  YieldOp::create(builder, group.loc,
                  llvm::map_to_vector(group.outputs, [&](const auto &output) {
                    return mapping.lookup(output.yielded->get());
                  }));
}

void emitCopy(const StridedArray &from, const StridedArray &to,
              Rebuilder &rebuilder, std::optional<Combiner> atomic) {
  Location loc = rebuilder.work.getLoc();
  Value source = rebuilder.getView(from);
  Block &body = createKernel(to.sizes, 0, source, rebuilder.getView(to), atomic,
                             rebuilder);
  OpBuilder builder = OpBuilder::atBlockEnd(&body);
  YieldOp::create(builder, loc, body.addArgument(from.element, loc));
}

void emitScatter(Operation *aim, ArrayRef<StridedArray> from,
                 const StridedArray &to, Rebuilder &rebuilder) {
  SmallVector<Value> inputs;
  for (const StridedArray &array : from)
    inputs.push_back(rebuilder.getView(array));
  inputs.insert(inputs.begin() +
                    cast<AimOp>(aim).getSizeMutable().getOperandNumber(),
                rebuilder.getIndex(to.sizes.front()));
  Block &body = createKernel(from.front().sizes, 0, inputs,
                             rebuilder.getView(to), std::nullopt, rebuilder);
  for (Type type : aim->getOperandTypes())
    body.addArgument(type, aim->getLoc());
  OpBuilder builder = OpBuilder::atBlockEnd(&body);
  Operation *copy = builder.clone(*aim);
  copy->setOperands(body.getArguments());
  YieldOp::create(builder, aim->getLoc(), copy->getResults());
}

} // namespace mlir::nd
