#include "nd/Dialect/ND/IR/DeviceOps.h"

#include "Families.h"
#include "KernelBody.h"
#include "mlir/IR/Builders.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nd;

bool nd::isStaging(Type type) {
  auto view = cast<ViewType>(type);
  return view.getRank() == 1 && view.hasStaticShape() &&
         view.getNumElements() > 0 && view.isRowMajor() &&
         view.getElementType().isSignlessInteger(32) &&
         llvm::is_contained(
             {ndopt::AddressSpace::Local, ndopt::AddressSpace::Private},
             view.getSpace());
}

int nd::wordCount(Type type) { return (elementInfo(type).bytes + 3) / 4; }

static bool playsRole(Type type, char role, bool isOutput) {
  if (isOutput)
    return role == 'm' || role == 'M';
  if (auto place = dyn_cast<ViewType>(type))
    return place.getRank() == 0 && (role == 'r' || role == 'R');
  if (role == 'i' || role == 'I')
    return type.isSignlessInteger(64);
  return toElementType(type) && StringRef("mMs").contains(role);
}

LogicalResult ScheduledOp::verifyRegions() {
  ArrayRef<int64_t> ranks = getRanks();
  if (ranks.size() != 2 || ranks[0] < 1 || ranks[1] < 0 ||
      std::max(ranks[0], ranks[1]) > kMaxArrayRank)
    return emitOpError() << "expects two ranks up to " << kMaxArrayRank
                         << ", the first positive, but found [" << ranks << "]";
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getValues().empty())
    return emitOpError() << "expects an nd.yield of at least one value";
  SmallVector<Type> types(getBody()->getArgumentTypes());
  llvm::append_range(types, yield.getOperandTypes());
  if (getRoles().size() != types.size())
    return emitOpError() << "expects a letter for each of its " << types.size()
                         << " arguments and yielded values, but found "
                         << getRolesAttr();
  SmallVector<bool> isFull;
  for (auto [k, role, type] : llvm::enumerate(getRoles(), types)) {
    if (!playsRole(type, role, k >= getBody()->getNumArguments()))
      return emitOpError() << "cannot take operand " << k << " of type " << type
                           << " as '" << role << "'";
    bool perRow = llvm::isUpper(role);
    if (perRow && ranks[1] == 0)
      return emitOpError() << "expects a reduced axis for operand " << k
                           << " to lack";
    isFull.push_back(role != 's' && !perRow);
  }
  return verifyKernelBody(*this, isFull, ranks[1], getAtomic().has_value());
}

static LogicalResult verifyAccess(Operation *op, Type words, uint64_t bytes,
                                  uint64_t alignment) {
  auto vector = dyn_cast<VectorType>(words);
  uint64_t held = vector ? 4 * vector.getNumElements() : 4;
  if (std::max<uint64_t>(bytes, 4) != held || (vector && vector.getRank() != 1))
    return op->emitOpError()
           << "cannot hold " << bytes << " bytes in " << words;
  if (alignment < std::min<uint64_t>(bytes, 4))
    return op->emitOpError()
           << "expects an alignment of at least "
           << std::min<uint64_t>(bytes, 4) << ", but found " << alignment;
  return success();
}

LogicalResult ReadOp::verify() {
  return verifyAccess(*this, getType(), getBytes(), getAlignment());
}

LogicalResult WriteOp::verify() {
  return verifyAccess(*this, getValue().getType(), getBytes(), getAlignment());
}

static LogicalResult verifyWordCount(Operation *op, Type element,
                                     size_t found) {
  if (found != static_cast<size_t>(wordCount(element)))
    return op->emitOpError()
           << "expects " << wordCount(element) << " words for " << element
           << ", but found " << found;
  return success();
}

LogicalResult FromWordsOp::verify() {
  return verifyWordCount(*this, getType(), getWords().size());
}

LogicalResult ToWordsOp::verify() {
  return verifyWordCount(*this, getValue().getType(), getWords().size());
}

void ToWordsOp::build(OpBuilder &builder, OperationState &state, Value value) {
  build(builder, state,
        SmallVector<Type>(wordCount(value.getType()), builder.getI32Type()),
        value);
}

static ParseResult parseWords(OpAsmParser &parser, Type element,
                              SmallVectorImpl<Type> &types) {
  if (toElementType(element))
    types.assign(wordCount(element), parser.getBuilder().getI32Type());
  return success();
}

static void printWords(OpAsmPrinter &, Operation *, Type, TypeRange) {}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/DeviceOps.cpp.inc"

template <>
void NDDialect::addFamily<DeviceOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/DeviceOps.cpp.inc"
      >();
}
