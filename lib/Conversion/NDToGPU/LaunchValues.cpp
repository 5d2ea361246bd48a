#include "LaunchValues.h"

#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "nd/Support/Layout.h"

using namespace mlir;
using namespace mlir::nd;

static LaunchValues::Array readArray(ImplicitLocOpBuilder &builder,
                                     Value value) {
  if (auto ramp = value.getDefiningOp<RampOp>())
    return {{}, ramp.getOffset(), ramp.getSizes(), ramp.getStrides()};
  LaunchValues::Array array{.unit =
                                elementInfo(getElementTypeOrSelf(value)).bytes};
  if (auto strided = value.getDefiningOp<StridedOp>()) {
    array.offset = strided.getOffset();
    array.sizes = strided.getSizes();
    array.strides = strided.getStrides();
    value = strided.getBase();
  } else {
    for (int64_t axis : llvm::seq(cast<ViewType>(value.getType()).getRank())) {
      array.sizes.push_back(DimOp::create(builder, value, axis));
      array.strides.push_back(StrideOp::create(builder, value, axis));
    }
  }
  array.address = AddressOp::create(builder, value);
  return array;
}

static LaunchValues::Array readScalar(ImplicitLocOpBuilder &builder,
                                      Value value, int bytes) {
  if (value.getType().isIndex())
    return {.offset = value};
  LaunchValues::Array scalar{.offset = ScalarBitsOp::create(builder, value, 0)};
  if (bytes > 8)
    scalar.highBits = ScalarBitsOp::create(builder, value, 1);
  return scalar;
}

LaunchValues::LaunchValues(ImplicitLocOpBuilder &builder, KernelOp kernel,
                           const Signature &signature)
    : sizes(kernel.getSizes()) {
  operands.reserve(signature.operands.size());
  for (auto [operand, value] : llvm::zip(
           signature.operands,
           llvm::concat<Value>(kernel.getInputs(), kernel.getOutputs()))) {
    operands.push_back(operand.isArray()
                           ? readArray(builder, value)
                           : readScalar(builder, value, operand.bytes()));
    if (!operand.isReference())
      continue;
    auto strided = value.getDefiningOp<StridedOp>();
    referenced.push_back(strided ? readArray(builder, strided.getBase())
                                 : operands.back());
  }
}

void LaunchValues::forEach(function_ref<void(Value &, bool)> visit) {
  for (Value &size : sizes)
    visit(size, true);
  for (Array &array : llvm::concat<Array>(operands, referenced)) {
    for (Value *value : {&array.address, &array.offset, &array.highBits})
      if (*value)
        visit(*value, false);
    for (Value &value : llvm::concat<Value>(array.sizes, array.strides))
      visit(value, true);
  }
  for (Value &fault : faults)
    visit(fault, false);
}

static HostInt wrap(ImplicitLocOpBuilder &builder, Value value) {
  return value ? HostInt(builder, value) : 0;
}

/// In bytes, from address 0.
static ndopt::Layout<HostInt> getLayout(ImplicitLocOpBuilder &builder,
                                        const LaunchValues::Array &array) {
  ndopt::Layout<HostInt> layout;
  for (auto [size, stride] : llvm::zip(array.sizes, array.strides)) {
    layout.sizes.push_back(wrap(builder, size));
    // Equal strides stay one value, by which schedules know a window.
    size_t first = llvm::find(array.strides, stride) - array.strides.begin();
    layout.strides.push_back(first < layout.strides.size()
                                 ? layout.strides[first]
                                 : wrap(builder, stride) * array.unit);
  }
  layout.offset = wrap(builder, array.offset) + wrap(builder, array.address);
  return layout;
}

Nest LaunchValues::getNest(ImplicitLocOpBuilder &builder,
                           const Signature &signature) const {
  size_t keptRank = sizes.size() - signature.reducedRank;
  SmallVector<HostAxis> axes;
  for (auto [k, size] : llvm::enumerate(sizes))
    axes.push_back({wrap(builder, size), {}, k >= keptRank});
  Nest nest;
  for (const Array &operand : operands) {
    ndopt::Layout<HostInt> layout = getLayout(builder, operand);
    nest.addresses.push_back(layout.offset);
    nest.highBits.push_back(wrap(builder, operand.highBits));
    layout.strides.resize(axes.size(), 0);
    for (auto [axis, stride] : llvm::zip(axes, layout.strides))
      axis.strides.push_back(stride);
  }
  nest.fetchesAreNear = 1;
  for (auto [number, whole] :
       llvm::zip(signature.find(&Operand::isReference), referenced)) {
    auto [first, last] =
        ndopt::span<HostInt>(getLayout(builder, operands[number]), whole.unit);
    auto [begin, end] =
        ndopt::span<HostInt>(getLayout(builder, whole), whole.unit);
    nest.fetchesAreNear =
        nest.fetchesAreNear & (max(last, end) - min(first, begin) <= INT32_MAX);
  }
  // A scatter's output does not follow the loops. Its strides number their
  // indices instead, so that coalescing keeps them in order.
  if (findAim(signature.body)) {
    HostInt count = 1;
    for (HostAxis &axis : llvm::reverse(axes))
      axis.strides.back() = std::exchange(count, count * axis.size);
  }
  nest.kept.assign(axes.begin(), axes.begin() + keptRank);
  nest.reduced.assign(axes.begin() + keptRank, axes.end());
  if (keptRank == 0)
    nest.kept.push_back({1, PerOperand<HostInt>(operands.size(), 0)});
  return nest;
}

std::array<Value, 2> nd::getSpan(ImplicitLocOpBuilder &builder,
                                 const LaunchValues::Array &array) {
  auto [begin, end] =
      ndopt::span<HostInt>(getLayout(builder, array), array.unit);
  return {begin.get(builder), end.get(builder)};
}
