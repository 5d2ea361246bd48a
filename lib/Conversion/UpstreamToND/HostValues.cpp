// A plan computes only on `index` and `i1`, but front ends take sizes through
// `i32` and small tensors, and conditions from data. Each such value is lifted
// to a 0-d tensor. If that turns out to come from sizes alone, the plan repeats
// its arithmetic; otherwise it is read back.

#include "Patterns.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// Works out elements of integer tensors without the device.
class HostElements {
public:
  explicit HostElements(ArrayBuilder &builder) : builder(builder) {}

  /// `place` counts in row-major order.
  std::optional<IntExpr> get(Value tensor, int64_t place);

private:
  std::optional<IntExpr> compute(Operation *op, int64_t place);
  std::optional<IntExpr> getScalar(Value scalar);
  std::optional<IntExpr> computeElementwise(Operation *op, int64_t place);
  IntExpr wrap(const IntExpr &value, Type type);

  /// Sizes take few steps, and this bounds the recursion.
  static constexpr size_t kMostElements = 256;
  ArrayBuilder &builder;
  DenseMap<std::pair<Value, int64_t>, std::optional<IntExpr>> known;
};

} // namespace

std::optional<IntExpr> HostElements::get(Value tensor, int64_t place) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || !type.hasStaticShape() || !tensor.getDefiningOp() ||
      !type.getElementType().isSignlessInteger() || place < 0 ||
      place >= type.getNumElements() || known.size() > kMostElements)
    return std::nullopt;
  if (known.try_emplace({tensor, place}).second) {
    std::optional<IntExpr> value = compute(tensor.getDefiningOp(), place);
    known[{tensor, place}] = value;
  }
  return known.lookup({tensor, place});
}

static IntExpr toInteger(const APInt &bits) {
  return bits.getBitWidth() == 1 ? IntExpr(bits.isOne() ? 1 : 0)
                                 : IntExpr(bits.getSExtValue());
}

static std::optional<IntExpr> getLiteral(Operation *op, int64_t place) {
  auto elements = op->getAttrOfType<DenseIntElementsAttr>("value");
  if (!elements)
    return std::nullopt;
  return toInteger(elements.getValues<APInt>()[place]);
}

std::optional<IntExpr> HostElements::getScalar(Value scalar) {
  if (auto cast = scalar.getDefiningOp<arith::IndexCastOp>())
    return wrap(builder.integer(cast.getIn()), scalar.getType());
  if (APInt bits; matchPattern(scalar, m_ConstantInt(&bits)))
    return toInteger(bits);
  if (Operation *op = scalar.getDefiningOp())
    return getLiteral(op, 0);
  if (isStorageType(scalar.getType()))
    return std::nullopt;
  if (!scalar.getType().isInteger(1))
    scalar =
        arith::IndexCastOp::create(builder, builder.getIndexType(), scalar);
  return builder.integer(scalar);
}

std::optional<IntExpr> HostElements::compute(Operation *op, int64_t place) {
  if (auto fill = dyn_cast<FillOp>(op))
    return getScalar(fill.getValue());
  if (isa<ConstantOp>(op))
    return getLiteral(op, place);
  if (isElementwise(op))
    return computeElementwise(op, place);
  if (op->getNumOperands() == 0)
    return std::nullopt;
  Value source = op->getOperand(0);
  auto type = dyn_cast<RankedTensorType>(source.getType());
  if (!type || !type.hasStaticShape())
    return std::nullopt;
  if (isa<ExpandDimsOp, ReshapeOp, ViewCastOp>(op))
    return get(source, place);
  if (isa<BroadcastOp, SliceOp>(op) && type.getNumElements() == 1)
    return get(source, 0);
  if (type.getRank() != 1)
    return std::nullopt;
  if (isa<GatherOp>(op) && !op->hasAttr("nd.message")) {
    std::optional<IntExpr> index = get(op->getOperand(1), place);
    return index ? get(source, index->toStatic()) : std::nullopt;
  }
  for (Value part : isa<ConcatOp>(op) ? op->getOperands() : ValueRange()) {
    int64_t size = cast<ShapedType>(part.getType()).getDimSize(0);
    if (place < size || ShapedType::isDynamic(size))
      return get(part, place);
    place -= size;
  }
  return std::nullopt;
}

IntExpr HostElements::wrap(const IntExpr &value, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  if (width == 1)
    return value != 0;
  if (width == 64)
    return value;
  int64_t half = int64_t{1} << (width - 1);
  // A size stays itself, since fusion must know which sizes are equal.
  if (Value size = value.get(builder);
      width == 32 && size.getDefiningOp<DimOp>()) {
    CheckOp::create(builder, (value < half).getCondition(builder),
                    builder.getStringAttr("a size of {} does not fit in i32"),
                    size);
    return value;
  }
  return ((value & (half + (half - 1))) ^ half) - half;
}

std::optional<IntExpr> HostElements::computeElementwise(Operation *op,
                                                        int64_t place) {
  SmallVector<IntExpr, 3> x;
  for (Value operand : op->getOperands()) {
    std::optional<IntExpr> element = get(operand, place);
    if (!element)
      return std::nullopt;
    x.push_back(*element);
  }
  Type type = getElementTypeOrSelf(op->getResult(0));
  StringRef name = op->getName().stripDialect();
  const IntExpr &a = x.front();
  const IntExpr &b = x.back();
  if (name == "cast")
    return wrap(a, type);
  if (name == "where")
    return select(a, x[1], b);
  if (name == "add" || name == "sub")
    return wrap(name == "add" ? a + b : a - b, type);
  if (name == "mul")
    return wrap(a * b, type);
  if (name == "minimum" || name == "maximum")
    return name == "minimum" ? min(a, b) : max(a, b);
  if (name == "equal" || name == "not_equal")
    return name == "equal" ? a == b : a != b;
  if (name == "less" || name == "greater_equal")
    return name == "less" ? a < b : a >= b;
  if (name == "greater" || name == "less_equal")
    return name == "greater" ? a > b : a <= b;
  if (name == "bitwise_and" || name == "bitwise_or")
    return name == "bitwise_and" ? a & b : a | b;
  if (name == "bitwise_xor")
    return a ^ b;
  if (name == "fmod" && b.toStatic() > 0)
    return a % b;
  if (name == "floor_divide" && b.toStatic() > 0)
    return (a / b) - (a % b < 0);
  return std::nullopt;
}

static bool isHostType(Type type) {
  return type.isIndex() || type.isSignlessInteger(1);
}

/// Whether a plan can do `op` as it is, given its operands.
static bool isPlanArithmetic(Operation *op) {
  using namespace arith;
  if (isa<IndexCastOp>(op))
    return op->getResult(0).getType().isIndex() &&
           isa<BlockArgument>(op->getOperand(0)) &&
           !isStorageType(op->getOperand(0).getType());
  return isa<AddIOp, SubIOp, MulIOp, DivSIOp, FloorDivSIOp, CeilDivSIOp,
             RemSIOp, MinSIOp, MaxSIOp, AndIOp, OrIOp, XOrIOp, ShLIOp, ShRSIOp,
             ShRUIOp, CmpIOp, SelectOp>(op) &&
         llvm::all_of(op->getOperandTypes(), isHostType);
}

static Value bringToHost(Value scalar) {
  Operation *op = scalar.getDefiningOp();
  PatternRewriter rewriter(op->getContext());
  ArrayBuilder builder(rewriter, op);
  Value tensor = Lifter(builder, op, {}).lift(scalar);
  std::optional<IntExpr> value = HostElements(builder).get(tensor, 0);
  if (!value)
    value = builder.integer(ReadBackOp::create(builder, tensor).getResult());
  return scalar.getType().isIndex() ? value->get(builder)
                                    : value->getCondition(builder);
}

bool nd::bringValuesToHost(ModuleOp module) {
  llvm::SetVector<Value> wanted;
  auto wantOperands = [&](Operation *op) {
    for (Value operand : op->getOperands())
      if (isHostType(operand.getType()))
        wanted.insert(operand);
  };
  module.walk([&](Operation *op) {
    if (isInProgram(op) &&
        (isa<func::CallOp>(op) ||
         isa_and_present<NDDialect, scf::SCFDialect>(op->getDialect())))
      wantOperands(op);
  });
  bool changed = false;
  for (size_t k = 0; k < wanted.size(); ++k) {
    Value scalar = wanted[k];
    Operation *op = scalar.getDefiningOp();
    if (!op || op->hasTrait<OpTrait::ConstantLike>() ||
        isa_and_present<NDDialect, scf::SCFDialect>(op->getDialect()))
      continue;
    if (isPlanArithmetic(op)) {
      wantOperands(op);
    } else if (canLift(scalar, op)) {
      scalar.replaceAllUsesWith(bringToHost(scalar));
      changed = true;
    }
  }
  return changed;
}
