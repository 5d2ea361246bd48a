#include "nd/Dialect/ND/IR/KernelOps.h"

#include "Families.h"
#include "KernelBody.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::nd;

bool nd::worksAlongRow(Operation *op) {
  return isa<CombineOp>(op) || op->hasTrait<OwnsRowTrait>();
}

Operation *nd::findRowOwner(Block &body) {
  for (Operation &op : body)
    if (op.hasTrait<OwnsRowTrait>())
      return &op;
  return nullptr;
}

void KernelOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &input : getInputsMutable())
    if (isa<ViewType>(input.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &input);
  for (OpOperand &output : getOutputsMutable()) {
    if (getAtomic())
      effects.emplace_back(MemoryEffects::Read::get(), &output);
    effects.emplace_back(MemoryEffects::Write::get(), &output);
  }
}

static bool receives(Type argument, Type input) {
  Type element = getElementTypeOrSelf(input);
  if (!toElementType(element) ||
      (input != element && !isa<ViewType, TensorType>(input)) ||
      (isa<TensorType>(input) && !element.isSignlessInteger(64)))
    return false;
  if (auto place = dyn_cast<ViewType>(argument))
    return isa<ViewType>(input) && place.getRank() == 0 &&
           place.getElementType() == element;
  return argument == element;
}

LogicalResult KernelOp::verifyRegions() {
  return verifyLoopNest(*this,
                        {.rank = std::ssize(getSizes()),
                         .reduced = static_cast<int64_t>(getReduced()),
                         .inputs = getInputs(),
                         .outputs = getOutputs(),
                         .isAtomic = getAtomic().has_value()},
                        receives);
}

LogicalResult ImmediateOp::verify() {
  if (!isa<DenseElementsAttr>(getValue()) ||
      getValue().getShapedType().getRank() != 0)
    return emitOpError() << "expects dense elements of rank 0, but found "
                         << getValue().getType();
  return success();
}

ParseResult CombineOp::parse(OpAsmParser &parser, OperationState &result) {
  SMLoc start = parser.getCurrentLocation();
  StringRef name;
  OpAsmParser::UnresolvedOperand value;
  OpAsmParser::UnresolvedOperand position;
  Type type;
  if (parser.parseKeyword(&name) || parser.parseOperand(value))
    return failure();
  std::optional<Combiner> kind = symbolizeCombiner(name);
  if (!kind)
    return parser.emitError(start) << "unknown combiner '" << name << "'";
  bool positioned = succeeded(parser.parseOptionalKeyword("at"));
  Type i64 = parser.getBuilder().getI64Type();
  if ((positioned && parser.parseOperand(position)) ||
      parser.parseOptionalAttrDict(result.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperand(value, type, result.operands) ||
      (positioned && parser.resolveOperand(position, i64, result.operands)))
    return failure();
  result.getOrAddProperties<Properties>().kind =
      CombinerAttr::get(parser.getContext(), *kind);
  result.addTypes(positioned ? i64 : type);
  return success();
}

void CombineOp::print(OpAsmPrinter &printer) {
  printer << ' ' << stringifyCombiner(getKind()) << ' ' << getValue();
  if (getPosition())
    printer << " at " << getPosition();
  printer.printOptionalAttrDict((*this)->getAttrs(), {getKindAttrName()});
  printer << " : " << getValue().getType();
}

std::optional<int64_t> CombineOp::getAxis() {
  auto axis = (*this)->getAttrOfType<IntegerAttr>(kAxisAttrName);
  return axis ? std::optional(axis.getInt()) : std::nullopt;
}

void CombineOp::setAxis(int64_t axis) {
  (*this)->setDiscardableAttr(kAxisAttrName,
                              Builder(getContext()).getI64IntegerAttr(axis));
}

LogicalResult CombineOp::verify() {
  if (Attribute axis = (*this)->getDiscardableAttr(kAxisAttrName);
      axis && !(isa<IntegerAttr>(axis) &&
                cast<IntegerAttr>(axis).getType().isSignlessInteger(64)))
    return emitOpError() << "expects an i64 axis, but found " << axis;
  bool locates = getKind() == Combiner::ArgMin || getKind() == Combiner::ArgMax;
  if (locates != static_cast<bool>(getPosition()))
    return emitOpError()
           << "expects a position with argmin and argmax, and only with them";
  Type expected = locates ? getPosition().getType() : getValue().getType();
  if (getType() != expected)
    return emitOpError() << "expects a result of type " << expected
                         << ", but found " << getType();
  return success();
}

LogicalResult FaultOp::verify() {
  constexpr size_t kMaxValues = 3;
  if (getValues().size() > kMaxValues)
    return emitOpError() << "expects at most " << kMaxValues
                         << " values, but found " << getValues().size();
  for (auto [k, value] : llvm::enumerate(getValues()))
    if (k != 0 && value.getType().isUnsignedInteger())
      return emitOpError() << "expects only the first value to be unsigned, "
                              "but value "
                           << k << " is";
  return success();
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/KernelOps.cpp.inc"

template <>
void NDDialect::addFamily<KernelOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/KernelOps.cpp.inc"
      >();
}
