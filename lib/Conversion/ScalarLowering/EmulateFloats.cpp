#include "EmulateFloats.h"

#include "Maths/SoftFloat.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Conversion/ScalarLowering.h"
#include "nd/Dialect/ND/IR/NDDialect.h"

using namespace mlir;
using namespace mlir::nd;
using namespace mlir::nd::scalar;
using X = ArrayRef<Scalar>;

static Scalar subroutine(const Twine &name, X x, function_ref<Scalar(X)> body) {
  return x[0].emitter->call(("soft_" + name).str(), x, [&](X arguments) {
    return Scalars{body(arguments)};
  })[0];
}

static std::string nameOf(Type type) {
  return (type.isBF16() ? "bf" : "f") +
         std::to_string(type.getIntOrFloatBitWidth());
}

static std::optional<Scalar> emulateConversion(Operation *op, Scalar x) {
  Type from = op->getOperand(0).getType();
  Type to = op->getResult(0).getType();
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return subroutine(nameOf(from) + "_to_" + nameOf(to), x, [&](X y) {
      return soft::convert(y[0], Format(from), Format(to));
    });
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return resize(
        subroutine("to_integer", x, [](X y) { return soft::toInteger(y[0]); }),
        to.getIntOrFloatBitWidth());
  if (!isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return std::nullopt;
  bool isSigned = isa<arith::SIToFPOp>(op);
  return subroutine((isSigned ? "signed_to_" : "unsigned_to_") + nameOf(to),
                    resize(x, 64, isSigned), [&](X y) {
                      return soft::fromInteger(y[0], isSigned, Format(to));
                    });
}

/// The bits of the result, from those of the operands.
static std::optional<Scalar> emulateArithmetic(Operation *op, X x) {
  auto negative = [&](Scalar bits) {
    return bits ^ Format(op->getOperand(0).getType()).sign;
  };
  auto add = [](X y) { return soft::add(y[0], y[1]); };
  auto floor = [](X y) { return soft::floor(y[0]); };
  if (isa<arith::NegFOp>(op))
    return negative(x[0]);
  if (isa<math::AbsFOp>(op))
    return x[0] & (Format(op->getOperand(0).getType()).sign - 1);
  if (isa<arith::AddFOp>(op))
    return subroutine("add", x, add);
  if (isa<arith::SubFOp>(op))
    return subroutine("add", {x[0], negative(x[1])}, add);
  if (isa<arith::MulFOp>(op))
    return subroutine("mul", x, [](X y) { return soft::multiply(y[0], y[1]); });
  if (isa<math::FmaOp>(op))
    return subroutine("fma", x,
                      [](X y) { return soft::multiplyAdd(y[0], y[1], y[2]); });
  if (isa<arith::DivFOp>(op))
    return subroutine("div", x, [](X y) { return soft::divide(y[0], y[1]); });
  if (isa<math::SqrtOp>(op))
    return subroutine("sqrt", x, [](X y) { return soft::sqrt(y[0]); });
  if (isa<math::FloorOp>(op))
    return subroutine("floor", x, floor);
  if (isa<math::CeilOp>(op))
    return negative(subroutine("floor", negative(x[0]), floor));
  if (auto test = dyn_cast<arith::CmpFOp>(op))
    return subroutine(stringifyEnum(test.getPredicate()), x, [&](X y) {
      return soft::compare(test.getPredicate(), y[0], y[1]);
    });
  return emulateConversion(op, x[0]);
}

static Scalars emulate(Emitter &e, Operation *op) {
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()) ||
      op->getNumOperands() == 0)
    return {};
  Type result = op->getResult(0).getType();
  std::array<Type, 2> types{op->getOperand(0).getType(), result};
  auto isScalar = [](Type type) {
    return type.isIntOrFloat() && type.getIntOrFloatBitWidth() <= 64;
  };
  if (!llvm::all_of(types, isScalar) || llvm::none_of(types, [&](Type type) {
        return isEmulated(e.target, type);
      }))
    return {};
  std::optional<Scalar> bits = emulateArithmetic(
      op, llvm::map_to_vector<4>(op->getOperands(),
                                 [&](Value x) { return bitsOf(e.wrap(x)); }));
  if (!bits)
    return {};
  if (auto kernel = op->getParentOfType<gpu::GPUModuleOp>();
      kernel && llvm::any_of(types, llvm::IsaPred<Float64Type>))
    kernel->setDiscardableAttr(kEmulatesFloat64AttrName,
                               e.builder.getUnitAttr());
  return {bits->type() == result ? *bits
                                 : e.create<arith::BitcastOp>(result, *bits)};
}

/// Whether `op` only passes values along, and so can take integers as well.
static bool onlyMoves(Operation *op) {
  return isa<arith::ConstantOp, arith::BitcastOp, arith::SelectOp>(op) ||
         isa_and_present<func::FuncDialect, scf::SCFDialect>(op->getDialect());
}

/// Other ops keep their types, between bitcasts.
static void holdAsIntegers(Operation *root, const ndopt::Target &target) {
  OpBuilder builder(root->getContext());
  auto held = [&](Type type) -> Type {
    return isEmulated(target, type)
               ? builder.getIntegerType(type.getIntOrFloatBitWidth())
               : type;
  };
  SmallVector<std::pair<Value, Operation *>> values;
  SmallVector<std::pair<OpOperand *, Type>> floatUses;
  root->walk([&](Operation *op) {
    auto collect = [&](ValueRange range) {
      for (Value value : range)
        if (isEmulated(target, value.getType()))
          values.emplace_back(value, op);
    };
    collect(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        collect(block.getArguments());
    for (OpOperand &use : op->getOpOperands())
      if (Type type = use.get().getType();
          isEmulated(target, type) && !onlyMoves(op))
        floatUses.emplace_back(&use, type);
    if (auto function = dyn_cast<func::FuncOp>(op))
      function.setType(builder.getFunctionType(
          llvm::map_to_vector(function.getArgumentTypes(), held),
          llvm::map_to_vector(function.getResultTypes(), held)));
  });

  for (auto [value, owner] : values) {
    Type type = held(value.getType());
    if (!onlyMoves(owner)) {
      builder.setInsertionPointAfterValue(value);
      auto bits =
          arith::BitcastOp::create(builder, value.getLoc(), type, value);
      value.replaceAllUsesExcept(bits, bits);
      continue;
    }
    value.setType(type);
    if (auto constant = dyn_cast<arith::ConstantOp>(owner))
      constant.setValueAttr(builder.getIntegerAttr(
          type,
          cast<FloatAttr>(constant.getValue()).getValue().bitcastToAPInt()));
  }
  for (auto [use, type] : floatUses) {
    builder.setInsertionPoint(use->getOwner());
    use->set(arith::BitcastOp::create(builder, use->getOwner()->getLoc(), type,
                                      use->get()));
  }
  root->walk([](arith::BitcastOp cast) {
    if (cast.getIn().getType() != cast.getType())
      return;
    cast.replaceAllUsesWith(cast.getIn());
    cast.erase();
  });
}

void scalar::emulateFloats(Operation *root) {
  SmallVector<Operation *> functions;
  root->walk([&](FunctionOpInterface function) {
    // A target that emulates f32 emulates f64 too.
    if (!lookupTarget(function).computesFloat(64))
      functions.push_back(function);
  });
  if (functions.empty())
    return;
  rewriteScalars(root, emulate);
  for (Operation *function : functions)
    holdAsIntegers(function, lookupTarget(function));
}
