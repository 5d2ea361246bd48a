#include "nd/Dialect/ND/IR/DeviceOps.h"

#include "Families.h"
#include "KernelBody.h"
#include "mlir/IR/Builders.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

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

bool nd::isMatrices(Type type) {
  auto view = cast<ViewType>(type);
  return view.getRank() == 3 && view.hasStaticShape() &&
         view.getNumElements() > 0 && view.isRowMajor() &&
         view.getSpace() == ndopt::AddressSpace::Private;
}

int nd::wordCount(Type type) { return (elementInfo(type).bytes + 3) / 4; }

/// By role, then with the reduced axes and without.
constexpr std::array<StringLiteral, 7> kRoleNames = {
    "memory", "row_memory", "reference", "row_reference",
    "ramp",   "row_ramp",   "scalar"};

std::optional<OperandRole> OperandRole::parse(StringRef name) {
  for (auto [k, known] : llvm::enumerate(kRoleNames))
    if (name == known)
      return OperandRole{static_cast<Role>(k / 2), k % 2 != 0};
  return std::nullopt;
}

StringRef OperandRole::getName() const {
  return kRoleNames[2 * static_cast<size_t>(role) + (perRow ? 1 : 0)];
}

static bool playsRole(Type type, Role role, bool isOutput) {
  if (isOutput)
    return role == Role::Memory;
  if (auto place = dyn_cast<ViewType>(type))
    return place.getRank() == 0 && role == Role::Reference;
  if (role == Role::Ramp)
    return type.isSignlessInteger(64);
  return toElementType(type) && role != Role::Reference;
}

static ParseResult parseSchedule(OpAsmParser &parser, StringAttr &schedule,
                                 DictionaryAttr &options) {
  std::string name;
  NamedAttrList given;
  if (parser.parseKeywordOrString(&name) || parser.parseOptionalAttrDict(given))
    return failure();
  schedule = parser.getBuilder().getStringAttr(name);
  options = given.getDictionary(parser.getContext());
  return success();
}

static void printSchedule(OpAsmPrinter &printer, Operation *,
                          StringAttr schedule, DictionaryAttr options) {
  printer.printKeywordOrString(schedule.getValue());
  printer.printOptionalAttrDict(options.getValue());
}

static ParseResult parseKeywords(OpAsmParser &parser, ArrayAttr &keywords) {
  SmallVector<StringRef> names;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseKeyword(&names.emplace_back());
      }))
    return failure();
  keywords = parser.getBuilder().getStrArrayAttr(names);
  return success();
}

static void printKeywords(OpAsmPrinter &printer, Operation *,
                          ArrayAttr keywords) {
  printer << '[';
  llvm::interleaveComma(keywords.getAsValueRange<StringAttr>(), printer);
  printer << ']';
}

LogicalResult ScheduledOp::verifyRegions() {
  int64_t kept = getKeptAttr().getInt();
  int64_t reduced = getReducedAttr().getInt();
  if (kept < 1 || reduced < 0 || std::max(kept, reduced) > kMaxArrayRank)
    return emitOpError()
           << "expects 1 to " << kMaxArrayRank
           << " kept axes and up to as many reduced ones, but found " << kept
           << " and " << reduced;
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getValues().empty())
    return emitOpError() << "expects an nd.yield of at least one value";
  SmallVector<Type> types(getBody()->getArgumentTypes());
  llvm::append_range(types, yield.getOperandTypes());
  if (getRoles().size() != types.size())
    return emitOpError() << "expects a role for each of its " << types.size()
                         << " arguments and yielded values, but found "
                         << getRoles().size();
  SmallVector<bool> isFull;
  for (auto [k, attribute, type] : llvm::enumerate(getRoles(), types)) {
    StringRef name = cast<StringAttr>(attribute).getValue();
    std::optional<OperandRole> role = OperandRole::parse(name);
    if (!role ||
        !playsRole(type, role->role, k >= getBody()->getNumArguments()))
      return emitOpError() << "cannot take operand " << k << " of type " << type
                           << " as '" << name << "'";
    if (role->perRow && reduced == 0)
      return emitOpError() << "expects a reduced axis for operand " << k
                           << " to lack";
    isFull.push_back(role->role != Role::Scalar && !role->perRow);
  }
  return verifyKernelBody(*this, isFull, reduced, getAtomic().has_value());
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

LogicalResult TallyOp::verify() {
  if (getMemory().getType().getSpace() != ndopt::AddressSpace::Local)
    return emitOpError() << "expects local memory, but found "
                         << getMemory().getType();
  return success();
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/DeviceOps.cpp.inc"

template <>
void NDDialect::addFamily<DeviceOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/DeviceOps.cpp.inc"
      >();
}
