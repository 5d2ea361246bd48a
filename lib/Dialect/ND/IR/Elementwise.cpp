#include "nd/Dialect/ND/IR/Elementwise.h"

#include "OpSupport.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::nd;
using Result = ElementwiseSignature::Result;

static Type elementOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getElementType() : type;
}

static Type withElement(Type type, Type element) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.clone(element) : element;
}

/// A tensor of `element` with every static size that `types` have, or `element`
/// if they are scalars. Conflicts are left to the verifier.
static Type joinShapes(TypeRange types, Type element) {
  auto first = dyn_cast<RankedTensorType>(types.front());
  if (!first)
    return element;
  SmallVector<int64_t> shape(first.getShape());
  for (Type type : types)
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      for (auto [joined, size] : llvm::zip(shape, tensor.getShape()))
        if (ShapedType::isDynamic(joined))
          joined = size;
  return RankedTensorType::get(shape, element);
}

LogicalResult
ElementwiseSignature::infer(std::optional<Location> loc, TypeRange operands,
                            SmallVectorImpl<Type> &results) const {
  if (operands.size() != arity)
    return emitOptionalError(loc, "expects ", arity, " operands, but found ",
                             operands.size());
  Type element = elementOf(operands.back());
  if (result == Result::Bool)
    element = IntegerType::get(element.getContext(), 1);
  else if (result == Result::Complex && isa<FloatType>(element))
    element = ComplexType::get(element);
  else if (auto complex = dyn_cast<ComplexType>(element);
           complex && result == Result::Real)
    element = complex.getElementType();
  results.push_back(joinShapes(operands, element));
  return success();
}

void ElementwiseSignature::build(OperationState &state,
                                 ValueRange operands) const {
  state.addOperands(operands);
  (void)infer(state.location, operands.getTypes(), state.types);
}

static unsigned kindOf(Type element) {
  if (!toElementType(element))
    return 0;
  if (isa<ComplexType>(element))
    return ElementwiseSignature::Complexes;
  if (isa<FloatType>(element))
    return ElementwiseSignature::Floats;
  return element.isInteger(1) ? ElementwiseSignature::Bools
                              : ElementwiseSignature::Integers;
}

/// Only ops that choose or convert take and give storage types.
static bool takesStorage(const ElementwiseSignature &signature) {
  return signature.result == Result::Chosen ||
         signature.result == Result::Given;
}

static constexpr StringLiteral kLoadHint = "; nd.load makes a tensor of a view";
static constexpr StringLiteral kBroadcastHint =
    "; nd.broadcast stretches a tensor, and nd.fill a scalar";

static LogicalResult verifyShapes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  types.push_back(op->getResult(0).getType());
  for (Type type : types)
    if (isa<RankedTensorType>(type) &&
        failed(checkArray(type, OpError::at(op))))
      return failure();
  for (auto [i, first] : llvm::enumerate(types))
    for (Type second : ArrayRef(types).drop_front(i + 1))
      if (isa<RankedTensorType>(first) != isa<RankedTensorType>(second) ||
          failed(verifyCompatibleShape(first, second)))
        return op->emitOpError() << "expects equal shapes, but found " << first
                                 << " and " << second << kBroadcastHint;
  return success();
}

static LogicalResult verifyResult(const ElementwiseSignature &signature,
                                  Operation *op) {
  Type found = elementOf(op->getResult(0).getType());
  if (!toElementType(found) &&
      !(takesStorage(signature) && isStorageType(found)))
    return op->emitOpError()
           << "expects a result of booleans, 8- to 64-bit integers, f16, bf16, "
              "f32, f64, or complex of f32 or f64, but found "
           << found;
  SmallVector<Type, 1> inferred;
  (void)signature.infer(std::nullopt, op->getOperandTypes(), inferred);
  if (signature.result != Result::Given && found != elementOf(inferred[0]))
    return op->emitOpError() << "expects a result of " << elementOf(inferred[0])
                             << ", but found " << found;
  return success();
}

LogicalResult ElementwiseSignature::verify(Operation *op) const {
  TypeRange values = op->getOperandTypes();
  if (auto view = llvm::find_if(values, llvm::IsaPred<ViewType>);
      view != values.end())
    return op->emitOpError()
           << "expects scalars or ranked tensors of " << kindsText
           << ", but found " << *view << kLoadHint;
  if (result == Result::Chosen) {
    if (!elementOf(values.front()).isSignlessInteger(1))
      return op->emitOpError()
             << "expects a condition of 'i1', but found " << values.front();
    values = values.drop_front();
  }
  Type element = elementOf(values.front());
  for (Type type : values)
    if (elementOf(type) != element)
      return op->emitOpError() << "expects one element type, but found "
                               << element << " and " << elementOf(type);
  if (isStorageType(element)) {
    if (!takesStorage(*this))
      return op->emitOpError()
             << "expects "
             << (element.isInteger() ? "integers of 8, 16, 32 or 64 bits"
                                     : "floats of 16, 32 or 64 bits")
             << ", but found " << element
             << ", which is for storage: widen it with nd.cast";
  } else if ((kindOf(element) & kinds) == 0) {
    return op->emitOpError() << "expects scalars or ranked tensors of "
                             << kindsText << ", but found " << values.front();
  }
  return success(succeeded(verifyResult(*this, op)) &&
                 succeeded(verifyShapes(op)));
}

/// The operands' types when the text names only one.
static SmallVector<Type> impliedTypes(const ElementwiseSignature &signature,
                                      Type type) {
  SmallVector<Type> types(signature.arity, type);
  if (signature.result == Result::Chosen)
    types.front() = withElement(type, IntegerType::get(type.getContext(), 1));
  return types;
}

static ParseResult parseFlags(OpAsmParser &parser, NamedAttrList &attributes) {
  UnitAttr unit = parser.getBuilder().getUnitAttr();
  StringRef flag;
  while (succeeded(parser.parseOptionalKeyword(&flag, {"range", "fastmath"}))) {
    if (flag == "fastmath") {
      attributes.set(kFastMathAttrName, unit);
      continue;
    }
    StringRef range;
    if (parser.parseLParen())
      return failure();
    SMLoc loc = parser.getCurrentLocation();
    if (parser.parseKeyword(&range) || parser.parseRParen())
      return failure();
    if (range == "basic")
      attributes.set(kBasicRangeAttrName, unit);
    else if (range != "full")
      return parser.emitError(loc)
             << "expects range 'full' or 'basic', but found '" << range << "'";
  }
  return success();
}

/// Adds a remedy to the parser's complaint about an operand's type, if the
/// operand is a view, or differs only in its shape.
static ParseResult
resolveWithHints(OpAsmParser &parser,
                 ArrayRef<OpAsmParser::UnresolvedOperand> operands,
                 ArrayRef<Type> types, SMLoc loc, OperationState &state) {
  ScopedDiagnosticHandler hints(parser.getContext(), [](Diagnostic &error) {
    SmallVector<Type, 2> named;
    for (const DiagnosticArgument &part : error.getArguments())
      if (part.getKind() == DiagnosticArgument::DiagnosticArgumentKind::Type)
        named.push_back(part.getAsType());
    if (named.size() == 2 && isa<ViewType>(named[1]))
      error << kLoadHint;
    else if (named.size() == 2 && elementOf(named[0]) == elementOf(named[1]))
      error << kBroadcastHint;
    return failure();
  });
  return parser.resolveOperands(operands, types, loc, state.operands);
}

ParseResult ElementwiseSignature::parse(OpAsmParser &parser,
                                        OperationState &state) const {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand, 3> operands;
  SmallVector<Type> types;
  if (parser.parseOperandList(operands, static_cast<int>(arity)) ||
      parseFlags(parser, state.attributes) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonTypeList(types))
    return failure();
  if (types.size() == 1)
    types = impliedTypes(*this, types.front());
  if (resolveWithHints(parser, operands, types, loc, state))
    return failure();
  if (result == Result::Given)
    return parser.parseKeywordType("to", state.types.emplace_back());
  if (succeeded(parser.parseOptionalKeyword("to")))
    return parser.parseType(state.types.emplace_back());
  return infer(state.location, types, state.types);
}

void ElementwiseSignature::print(OpAsmPrinter &printer, Operation *op) const {
  printer << ' ' << op->getOperands();
  if (op->hasAttr(kBasicRangeAttrName))
    printer << " range(basic)";
  if (op->hasAttr(kFastMathAttrName))
    printer << " fastmath";
  printer.printOptionalAttrDict(op->getAttrs(),
                                {kBasicRangeAttrName, kFastMathAttrName});
  SmallVector<Type> types(op->getOperandTypes());
  printer << " : ";
  if (types == impliedTypes(*this, types.back()))
    printer << types.back();
  else
    printer << types;
  SmallVector<Type, 1> inferred;
  (void)infer(std::nullopt, types, inferred);
  if (result == Result::Given || inferred[0] != op->getResult(0).getType())
    printer << " to " << op->getResult(0).getType();
}

Value nd::createElementwise(OpBuilder &builder, Location loc,
                            StringRef mnemonic, ValueRange operands,
                            Type resultType) {
  OperationState state(loc, ("nd." + mnemonic).str());
  state.addOperands(operands);
  if (resultType)
    state.addTypes(resultType);
  else
    (void)state.name.getInterface<InferTypeOpInterface>()->inferReturnTypes(
        builder.getContext(), loc, operands, {}, nullptr, {}, state.types);
  return builder.create(state)->getResult(0);
}

Value nd::cloneElementwise(OpBuilder &builder, Operation *op,
                           ValueRange operands) {
  Type type =
      joinShapes(operands.getTypes(), elementOf(op->getResult(0).getType()));
  return builder
      .create(OperationState(op->getLoc(), op->getName(), operands, type,
                             op->getAttrs()))
      ->getResult(0);
}
