#include "Accumulator.h"

#include "Arithmetic.h"
#include "Dialect/ND/IR/Combiners.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

using namespace mlir;
using namespace mlir::nd;

Accumulator::Accumulator(Operation *op)
    : kind(getCombiner(op)), type(op->getOperand(0).getType()), op(op) {
  if (isa<Float16Type, BFloat16Type>(type))
    type = Float32Type::get(op->getContext());
  if (!type.isInteger(1))
    return;
  type = IntegerType::get(op->getContext(), 32, IntegerType::Unsigned);
  if (kind == Combiner::Add)
    kind = Combiner::Or;
}

size_t Accumulator::words() const {
  return wordCount(type) + (locates() ? 2 : 0);
}

void Accumulator::boundPositions(Launch &launch, const Nest &nest) {
  auto ramp = locates() ? dyn_cast<BlockArgument>(op->getOperand(1)) : nullptr;
  if (!ramp ||
      launch.signature.operands[ramp.getArgNumber()].role != Role::Ramp)
    return;
  HostInt least = nest.addresses[ramp.getArgNumber()];
  HostInt most = least;
  for (ArrayRef<HostAxis> axes :
       {ArrayRef(nest.kept), ArrayRef(nest.reduced)}) {
    auto [below, above] = findReach(axes, ramp.getArgNumber());
    least = least + below;
    most = most + above;
  }
  hasShortPositions = launch.specialization("has_short_positions",
                                            (least >= 0) & (most < INT32_MAX));
}

/// The minimum or maximum of floats is the greatest of their ranks: integers
/// that order as they do, or the reverse, and put every NaN on top.
bool Accumulator::ranks() const {
  return isa<FloatType>(type) && kind != Combiner::Add && kind != Combiner::Mul;
}

Words Accumulator::rank(KernelBuilder &builder, const Words &words,
                        bool undoes) const {
  bool isWide = words.size() == 2;
  int64_t magnitude = isWide ? INT64_MAX : INT32_MAX;
  // Negative NaNs would be least, so this many wrap around.
  int64_t nans =
      (int64_t{1} << (cast<FloatType>(type).getFPMantissaWidth() - 1)) - 1;
  auto order = [&](const DeviceInt &x) {
    return select(x < 0, x ^ magnitude, x);
  };
  auto reverse = [&](const DeviceInt &x) {
    return kind == Combiner::Min ? x ^ -1 : x;
  };
  // Where positions break ties, both zeros are equal, and so are all NaNs.
  auto place = [&](const DeviceInt &x) {
    int64_t infinity = magnitude - nans;
    DeviceInt shifted = kind == Combiner::ArgMin
                            ? select(x < 0, x + infinity, -(nans + 1) - x)
                            : select(x < 0, infinity - x, x - (nans + 1));
    return min(shifted, infinity - nans);
  };
  return builder.call(
      Twine(undoes ? "unrank_" : "rank_") + stringifyCombiner(kind) + "_" +
          elementInfo(type).numpyName,
      builder.i32(words), [&](ArrayRef<DeviceInt> in) {
        DeviceInt x = isWide ? builder.join(in[0], in[1]) : in[0];
        if (locates())
          x = place(x);
        else
          x = undoes ? order(reverse(x + nans)) : reverse(order(x)) - nans;
        return isWide ? builder.split(x) : Words{x};
      });
}

static APInt floatIdentity(Combiner kind, FloatType type,
                           bool keepsNegativeZero) {
  const llvm::fltSemantics &format = type.getFloatSemantics();
  if (kind == Combiner::Add)
    return APFloat::getZero(format, keepsNegativeZero).bitcastToAPInt();
  if (kind == Combiner::Mul)
    return APFloat::getOne(format).bitcastToAPInt();
  return APFloat::getInf(format, mnemonicOf(kind) == "maximum")
      .bitcastToAPInt();
}

static APInt integerIdentity(Combiner kind, IntegerType type) {
  unsigned bits = type.getWidth();
  bool isSigned = !type.isUnsigned();
  if (mnemonicOf(kind) == "minimum")
    return isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits);
  if (mnemonicOf(kind) == "maximum" && isSigned)
    return APInt::getSignedMinValue(bits);
  return kind == Combiner::And ? APInt::getAllOnes(bits)
                               : APInt(bits, kind == Combiner::Mul ? 1 : 0);
}

Words Accumulator::identity(KernelBuilder &builder) const {
  Words result;
  auto append = [&](const APInt &bits) {
    for (unsigned start = 0; start < bits.getBitWidth(); start += 32)
      result.push_back(static_cast<int64_t>(bits.extractBitsAsZExtValue(
          std::min(bits.getBitWidth() - start, 32U), start)));
  };
  // As in NumPy, a sum starts from +0 but a running sum from its first term.
  bool isPrefix = isa<PrefixOp>(op);
  if (auto complex = dyn_cast<ComplexType>(type)) {
    auto part = cast<FloatType>(complex.getElementType());
    append(floatIdentity(kind, part, isPrefix));
    append(
        floatIdentity(Combiner::Add, part, isPrefix && kind == Combiner::Add));
  } else if (ranks()) {
    append(APInt::getSignedMinValue(type.getIntOrFloatBitWidth()));
  } else if (auto real = dyn_cast<FloatType>(type)) {
    append(floatIdentity(kind, real, isPrefix));
  } else {
    append(integerIdentity(kind, cast<IntegerType>(type)));
  }
  if (locates())
    append(APInt::getSignedMaxValue(64));
  return result;
}

Words Accumulator::term(KernelBuilder &builder, const Known &known) const {
  Value value = op->getOperand(0);
  Words state = convert(builder, known.at(value), value.getType(), type);
  if (ranks())
    state = rank(builder, state, /*undoes=*/false);
  if (locates())
    state.append(known.at(op->getOperand(1)));
  return state;
}

std::pair<DeviceInt, DeviceInt>
Accumulator::compare(KernelBuilder &builder, ArrayRef<DeviceInt> a,
                     ArrayRef<DeviceInt> b) const {
  Type as = isa<FloatType>(type)
                ? builder.getIntegerType(type.getIntOrFloatBitWidth())
                : type;
  std::array values{builder.fromWords(b.drop_back(2), as),
                    builder.fromWords(a.drop_back(2), as)};
  auto test = [&](StringRef mnemonic) {
    return builder.wrap(
        createElementwise(builder, builder.getLoc(), mnemonic, values));
  };
  return {test(kind == Combiner::ArgMax || ranks() ? "greater" : "less"),
          test("equal")};
}

Words Accumulator::mergeLocated(KernelBuilder &builder, ArrayRef<DeviceInt> a,
                                ArrayRef<DeviceInt> b,
                                const DeviceInt &isShort) const {
  auto position = [&](ArrayRef<DeviceInt> state) {
    return builder.join(state.drop_back().back(),
                        select(isShort, 0, state.back()));
  };
  auto [beats, ties] = compare(builder, a, b);
  Words state = selectWords(beats | (ties & (position(b) < position(a))),
                            Words(b), Words(a));
  state.back() = select(isShort, 0, state.back());
  return state;
}

Words Accumulator::merge(KernelBuilder &builder, const Words &a,
                         const Words &b) const {
  Words arguments = concatenate({a, b});
  if (locates())
    arguments.push_back(hasShortPositions);
  return builder.call(
      stringifyCombiner(kind) + "_" + elementInfo(type).numpyName,
      builder.i32(arguments), [&](ArrayRef<DeviceInt> states) {
        ArrayRef<DeviceInt> first = states.take_front(words());
        ArrayRef<DeviceInt> second = states.slice(words(), words());
        if (locates())
          return mergeLocated(builder, first, second, states.back() != 0);
        Type as = ranks() ? builder.getIntegerType(type.getIntOrFloatBitWidth())
                          : type;
        return builder.toWords(createElementwise(
            builder, builder.getLoc(), ranks() ? "maximum" : mnemonicOf(kind),
            {builder.fromWords(first, as), builder.fromWords(second, as)}));
      });
}

Words Accumulator::append(KernelBuilder &builder, const Words &a,
                          const Words &b) const {
  if (!locates())
    return merge(builder, a, b);
  // A term may equal the identity, which only its position tells apart.
  DeviceInt isFirst = a.back() == INT32_MAX;
  return selectWords(compare(builder, a, b).first | isFirst, b, a);
}

/// Drivers drop the +0 that a sum starts from, and may then give -0. Here it is
/// a constant, which `nd-expand-math` adds without their help.
Words Accumulator::addIdentity(KernelBuilder &builder,
                               const Words &state) const {
  return builder.call("add_zero_" + StringRef(elementInfo(type).numpyName),
                      builder.i32(state), [&](ArrayRef<DeviceInt> words) {
                        return builder.toWords(createElementwise(
                            builder, builder.getLoc(), "add",
                            {builder.fromWords(words, type),
                             builder.fromWords(identity(builder), type)}));
                      });
}

Words Accumulator::finish(KernelBuilder &builder, const Words &state) const {
  if (locates())
    return Words(ArrayRef(state).take_back(2));
  Words total = ranks() ? rank(builder, state, /*undoes=*/true) : state;
  if (isa<CombineOp>(op) && kind == Combiner::Add && !isa<IntegerType>(type))
    total = addIdentity(builder, total);
  return convert(builder, total, type, result().getType());
}

SmallVector<Value> Accumulators::inputs() const {
  SmallVector<Value> values;
  for (const Accumulator &member : members)
    values.append(member.inputs());
  return values;
}

size_t Accumulators::words() const {
  size_t count = 0;
  for (const Accumulator &member : members)
    count += member.words() * copies;
  return count;
}

Words Accumulators::identity(KernelBuilder &builder) const {
  Words state;
  for (int copy = 0; copy < copies; ++copy)
    for (const Accumulator &member : members)
      state.append(member.identity(builder));
  return state;
}

Words Accumulators::merge(KernelBuilder &builder, const Words &a,
                          const Words &b) const {
  Words state;
  for (int copy = 0; copy < copies; ++copy)
    for (const Accumulator &member : members)
      state.append(member.merge(
          builder, Words(ArrayRef(a).slice(state.size(), member.words())),
          Words(ArrayRef(b).slice(state.size(), member.words()))));
  return state;
}

Words Accumulators::term(KernelBuilder &builder, const Known &known) const {
  Words state;
  for (const Accumulator &member : members)
    state.append(member.term(builder, known));
  return state;
}

void Accumulators::finish(KernelBuilder &builder, const Words &state,
                          MutableArrayRef<Known> rows) const {
  ArrayRef<DeviceInt> rest = state;
  for (Known &row : rows)
    for (const Accumulator &member : members) {
      row[member.result()] =
          member.finish(builder, Words(rest.take_front(member.words())));
      rest = rest.drop_front(member.words());
    }
}

SmallVector<Accumulators> nd::groupIntoPasses(Block &body) {
  SmallVector<Accumulators> passes;
  DenseMap<Value, size_t> passesBefore;
  for (Operation &op : body) {
    size_t level = 0;
    for (Value operand : op.getOperands())
      level = std::max(level, passesBefore.lookup(operand));
    if (isa<CombineOp>(op)) {
      passes.resize(std::max(passes.size(), level + 1), Accumulators({}, 1));
      passes[level++].members.emplace_back(&op);
    }
    for (Value result : op.getResults())
      passesBefore[result] = level;
  }
  return passes;
}
