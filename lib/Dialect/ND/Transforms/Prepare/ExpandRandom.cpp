// A step of PCG64 takes its 128-bit state `s` to `A * s + increment`. So `n`
// steps add the first step's difference times `1 + A + ... + A^(n - 1)`, and
// tables hold those sums for each digit of `n`.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/RandomOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDEXPANDRANDOM
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

constexpr int kDigitBits = 10;
constexpr int kDigits = 5;
constexpr int kBase = 1 << kDigitBits;

static APInt getMultiplier() {
  return {128, "2360ED051FC65DA44385DF649FCCF645", 16};
}

/// The sum for each digit at `place`.
static std::vector<APInt> listSums(int place) {
  APInt power = getMultiplier();
  APInt unit(128, 1);
  for (int bit = 0; bit < place * kDigitBits; ++bit) {
    unit *= power + 1;
    power *= power;
  }
  std::vector<APInt> sums{APInt(128, 0)};
  while (sums.size() < kBase)
    sums.push_back(sums.back() * power + unit);
  return sums;
}

static bool isOne(Value steps) {
  DenseIntElementsAttr known;
  if (auto fill = steps.getDefiningOp<FillOp>())
    if (auto scalar = fill.getValue().getDefiningOp<ImmediateOp>())
      known = dyn_cast<DenseIntElementsAttr>(scalar.getValue());
  return (known || matchPattern(steps, m_Constant(&known))) &&
         known.getSplatValue<APInt>().isOne();
}

namespace {

/// Integers modulo 2^128, as two tensors of one shape.
struct Wide {
  Value low, high;
};

/// The stream of one op, whose ops go just before it.
class Stream : public ImplicitLocOpBuilder {
public:
  Stream(Operation *op, Value state)
      : ImplicitLocOpBuilder(op->getLoc(), op), state(state),
        word(getElementTypeOrSelf(state)) {}

  Value draw(Value positions, Value count);
  Value advance(AdvanceOp op);

private:
  Value apply(StringRef mnemonic, ValueRange operands) {
    return createElementwise(*this, getLoc(), mnemonic, operands);
  }
  Value apply(StringRef mnemonic, Value x, uint64_t number) {
    return apply(mnemonic, {x, like(x, number)});
  }
  Value shiftRight(Value x, uint64_t bits) {
    return apply("bitwise_right_shift", x, bits);
  }
  /// A number, or a tensor without axes, in the shape of `model`.
  Value like(Value model, uint64_t number);
  Value like(Value model, Value tensor);
  Wide like(Value model, const APInt &number) {
    return {like(model, number.extractBitsAsZExtValue(64, 0)),
            like(model, number.extractBitsAsZExtValue(64, 64))};
  }
  /// Words `first` and the next of the state, likewise.
  Wide read(Value model, int64_t first);
  Wide take(const Wide &table, Value positions);
  Wide multiplyAdd(const Wide &a, const Wide &b, const Wide &c);
  Wide getDifference(const Wide &from);
  Wide lookUpSum(int place, Value steps);
  Wide jump(Value steps, int firstPlace);
  Value getOutput(const Wide &reached);

  Value state;
  Type word;
};

struct ExpandRandom : impl::NDExpandRandomBase<ExpandRandom> {
  void runOnOperation() override {
    auto replace = [](Operation *op, Value result) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    };
    getOperation().walk([&](Operation *op) {
      if (auto random = dyn_cast<RandomOp>(op))
        replace(op, Stream(op, random.getState())
                        .draw(random.getPositions(), random.getCount()));
      else if (auto advance = dyn_cast<AdvanceOp>(op))
        replace(op, Stream(op, advance.getState()).advance(advance));
    });
  }
};

} // namespace

Value Stream::like(Value model, uint64_t number) {
  return like(model, ConstantOp::create(
                         *this, DenseElementsAttr::get(
                                    RankedTensorType::get({}, word), number)));
}

Value Stream::like(Value model, Value tensor) {
  SmallVector<OpFoldResult> sizes;
  for (auto [axis, size] :
       llvm::enumerate(cast<ShapedType>(model.getType()).getShape())) {
    if (ShapedType::isDynamic(size))
      sizes.push_back(DimOp::create(*this, model, axis).getResult());
    else
      sizes.push_back(getIndexAttr(size));
  }
  return BroadcastOp::create(*this, tensor, sizes);
}

Wide Stream::read(Value model, int64_t first) {
  auto pick = [&](int64_t position) {
    return like(model, SliceOp::create(*this, state,
                                       Subscript{getIndexAttr(position)}));
  };
  return {pick(first), pick(first + 1)};
}

Wide Stream::take(const Wide &table, Value positions) {
  auto gather = [&](Value half) -> Value {
    auto op = GatherOp::create(*this, half, positions, ArrayRef<int64_t>{0});
    op->setDiscardableAttr(
        GatherOp::kMessageAttrName,
        getStringAttr("a position in a random stream exceeds the count"));
    return op;
  };
  return {gather(table.low), gather(table.high)};
}

Wide Stream::multiplyAdd(const Wide &a, const Wide &b, const Wide &c) {
  Value low = apply("add", {apply("mul", {a.low, b.low}), c.low});
  Value high = c.high;
  for (Value term :
       {apply("mul_high", {a.low, b.low}), apply("mul", {a.low, b.high}),
        apply("mul", {a.high, b.low}),
        createElementwise(*this, getLoc(), "cast", apply("less", {low, c.low}),
                          low.getType())})
    high = apply("add", {high, term});
  return {low, high};
}

/// What the next step adds.
Wide Stream::getDifference(const Wide &from) {
  return multiplyAdd(from, like(from.low, getMultiplier() - 1),
                     read(from.low, 2));
}

/// For the lowest digit of `steps`, which stands at `place`.
Wide Stream::lookUpSum(int place, Value steps) {
  std::vector<APInt> sums = listSums(place);
  auto table = [&](unsigned bit) -> Value {
    auto halves = llvm::map_to_vector(sums, [&](const APInt &sum) {
      return sum.extractBitsAsZExtValue(64, bit);
    });
    return ConstantOp::create(
        *this, DenseElementsAttr::get(RankedTensorType::get(kBase, word),
                                      ArrayRef(halves)));
  };
  return take({table(0), table(64)}, apply("bitwise_and", steps, kBase - 1));
}

/// The states after `steps`, whose lowest digit stands at `firstPlace`.
Wide Stream::jump(Value steps, int firstPlace) {
  Wide reached = read(steps, 0);
  // Most draws take one step, which needs no table.
  if (firstPlace == 0 && isOne(steps))
    return multiplyAdd(reached, like(steps, getMultiplier()), read(steps, 2));
  for (int place = firstPlace; place < kDigits; ++place) {
    Wide sum = lookUpSum(place, steps);
    reached = multiplyAdd(sum, getDifference(reached), reached);
    steps = shiftRight(steps, kDigitBits);
  }
  return reached;
}

Value Stream::getOutput(const Wide &reached) {
  Value folded = apply("bitwise_xor", {reached.low, reached.high});
  Value turn = shiftRight(reached.high, 58);
  Value back = apply("bitwise_and", apply("negative", turn), 63);
  return apply("bitwise_or", {apply("bitwise_right_shift", {folded, turn}),
                              apply("bitwise_left_shift", {folded, back})});
}

Value Stream::draw(Value positions, Value count) {
  Value steps = apply("add", positions, 1);
  if (cast<ShapedType>(steps.getType()).getRank() == 0)
    return getOutput(jump(steps, 0));
  Value markCount = (max(IntExpr(*this, count), 0) / kBase + 1).get(*this);
  Wide marks = jump(IotaOp::create(*this, OpFoldResult(markCount), 0, word), 1);
  Value mark = shiftRight(steps, kDigitBits);
  Wide sum = lookUpSum(0, steps);
  Wide difference = take(getDifference(marks), mark);
  return getOutput(multiplyAdd(sum, difference, take(marks, mark)));
}

Value Stream::advance(AdvanceOp op) {
  Wide reached = jump(op.getSteps(), 0);
  // A word that is picked from the whole state would take a temporary.
  for (Operation *user : op->getUsers())
    if (auto slice = dyn_cast<SliceOp>(user);
        slice && slice.getType().getRank() == 0) {
      int64_t position = slice.getIntegers().front();
      if (position == 0 || position == 1)
        slice.replaceAllUsesWith(position == 0 ? reached.low : reached.high);
    }
  Value index = IotaOp::create(*this, OpFoldResult(getIndexAttr(4)), 0, word);
  Value next = state;
  for (uint64_t position = 0; Value half : {reached.low, reached.high})
    next = apply("where",
                 {apply("equal", index, position++), like(state, half), next});
  return next;
}

} // namespace mlir::nd
