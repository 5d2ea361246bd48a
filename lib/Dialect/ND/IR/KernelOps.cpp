#include "nd/Dialect/ND/IR/KernelOps.h"

#include "Families.h"
#include "KernelBody.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::nd;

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
  if (input.isIndex())
    return argument.isSignlessInteger(64);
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
  auto rank = static_cast<int64_t>(getSizes().size());
  auto reduced = static_cast<int64_t>(getReduced());
  if (rank > kMaxArrayRank)
    return emitOpError() << "expects at most " << kMaxArrayRank
                         << " axes, but found " << rank;
  if (reduced > rank)
    return emitOpError() << "expects at most " << rank
                         << " reduced axes, but found " << reduced;
  SmallVector<bool> isFull;
  for (Value operand : llvm::concat<Value>(getInputs(), getOutputs())) {
    auto array = dyn_cast<ShapedType>(operand.getType());
    if (array && (!array.hasRank() || (array.getRank() != rank &&
                                       array.getRank() != rank - reduced)))
      return emitOpError() << "expects arrays of rank " << rank << ", less "
                           << reduced << " without the reduced axes, but found "
                           << array;
    isFull.push_back(array && array.getRank() == rank);
  }
  Block &body = *getBody();
  if (body.getNumArguments() != getInputs().size())
    return emitOpError() << "expects a body argument for each of its "
                         << getInputs().size() << " inputs, but found "
                         << body.getNumArguments();
  for (auto [k, input, argument] :
       llvm::enumerate(getInputs(), body.getArguments()))
    if (!receives(argument.getType(), input.getType()))
      return emitOpError() << "cannot pass input " << k << " of type "
                           << input.getType() << " as " << argument.getType();
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || getOutputs().empty() ||
      yield.getValues().size() != getOutputs().size())
    return emitOpError() << "expects at least one output, and an nd.yield of a "
                            "value for each";
  for (auto [k, output, value] :
       llvm::enumerate(getOutputs(), yield.getValues()))
    if (getElementTypeOrSelf(output) != value.getType())
      return emitOpError() << "expects " << getElementTypeOrSelf(output)
                           << " for output " << k << ", but yields "
                           << value.getType();
  return verifyKernelBody(*this, isFull, reduced, getAtomic().has_value());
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

LogicalResult CombineOp::verify() {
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
