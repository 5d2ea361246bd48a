#include "Builder.h"

#include "Draft.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Verifier.h"
#include "nd/Dialect/ND/IR/ConstantData.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/Root.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;

namespace ndopt::python {

ElementType findElementType(std::string_view name) {
  for (const ElementInfo &element : kElementTypes)
    if (element.numpyName == name)
      return element.type;
  fail(ErrorKind::Type, "arrays cannot hold ", name);
}

static Type getType(Draft &draft, std::string_view name) {
  if (name == "index")
    return draft.builder.getIndexType();
  return nd::fromElementType(draft.context.get(), findElementType(name));
}

static Builder::Value addArgument(Draft &draft, Type type) {
  return remember(
      draft, draft.function.front().addArgument(type, draft.builder.getLoc()));
}

Builder::Builder() : draft(std::make_shared<Draft>()) {}

void Builder::locate(const std::string &file, unsigned line) {
  draft->builder.setLoc(
      FileLineColLoc::get(draft->context.get(), file, line, 0));
}

Builder::Value Builder::addArray(const Array &array, bool isGeneral) {
  SmallVector<int64_t> sizes;
  SmallVector<int64_t> strides;
  for (size_t axis = 0; axis < array.rank(); ++axis) {
    auto [size, stride] =
        isGeneral ? AxisClass{kDynamic, kDynamic} : classify(array, axis);
    sizes.push_back(size);
    strides.push_back(stride);
  }
  if (array.isRowMajor() && !isGeneral)
    strides.clear();
  Type element = nd::fromElementType(draft->context.get(), array.type());
  return addArgument(*draft, nd::ViewType::get(draft->context.get(), sizes,
                                               element, strides, Access::Read));
}

Builder::Value Builder::addScalar(const std::string &type) {
  return addArgument(*draft, getType(*draft, type));
}

void Builder::allowWrites(Value argument) {
  SmallVector<mlir::Value> pending{draft->values.at(argument)};
  while (!pending.empty()) {
    mlir::Value view = pending.pop_back_val();
    auto type = cast<nd::ViewType>(view.getType());
    if (type.getAccess() != Access::Read)
      continue;
    view.setType(nd::ViewType::get(type.getContext(), type.getShape(),
                                   type.getElementType(),
                                   type.getExplicitStrides()));
    for (Operation *user : view.getUsers())
      // A cast has the type that a kernel or a module takes.
      if (isa<nd::ViewOpInterface>(user) && !isa<nd::ViewCastOp>(user))
        pending.push_back(user->getResult(0));
  }
}

void Builder::fixLayout(Value argument, const Array &like, bool fixesStrides) {
  mlir::Value view = draft->values.at(argument);
  auto type = cast<nd::ViewType>(view.getType());
  SmallVector<int64_t> strides(type.getExplicitStrides());
  int64_t bytes = info(like.type()).bytes;
  for (auto [stride, given] : llvm::zip(strides, like.strides()))
    if (fixesStrides && given % bytes == 0)
      stride = given / bytes;
  view.setType(nd::ViewType::get(type.getContext(), like.sizes(),
                                 type.getElementType(), strides,
                                 type.getAccess()));
  auto atStart = OpBuilder::atBlockBegin(&draft->function.front());
  auto general = nd::ViewCastOp::create(atStart, view.getLoc(), type, view);
  view.replaceAllUsesExcept(general, general);
}

static Attribute convert(Draft &draft, StringRef name,
                         const Builder::Attribute &attribute) {
  if (const auto *integer = std::get_if<int64_t>(&attribute))
    return draft.builder.getI64IntegerAttr(*integer);
  if (const auto *integers = std::get_if<std::vector<int64_t>>(&attribute))
    return draft.builder.getDenseI64ArrayAttr(*integers);
  const auto *text = std::get_if<std::string>(&attribute);
  if (!text)
    return draft.builder.getUnitAttr();
  if (name == nd::GatherOp::kMessageAttrName)
    return draft.builder.getStringAttr(*text);
  if (name == "predicate")
    return arith::CmpIPredicateAttr::get(
        draft.context.get(), arith::symbolizeCmpIPredicate(*text).value_or(
                                 arith::CmpIPredicate::eq));
  if (name != "kind")
    return TypeAttr::get(getType(draft, *text));
  std::optional<nd::Combiner> combiner = nd::symbolizeCombiner(*text);
  if (!combiner)
    fail(ErrorKind::Value, "there is no combiner ", *text);
  return nd::CombinerAttr::get(draft.context.get(), *combiner);
}

/// Gives the op's results their types. It was made from `state` with one, so it
/// is made anew if it has more.
static LogicalResult infer(OpBuilder &builder, OperationState &state,
                           Operation *&op) {
  state.types.clear();
  if (failed(cast<InferTypeOpInterface>(op).inferReturnTypes(
          op->getContext(), op->getLoc(), op->getOperands(),
          op->getRawDictionaryAttrs(), op->getPropertiesStorage(), {},
          state.types)))
    return failure();
  if (state.types.size() == 1)
    op->getResult(0).setType(state.types.front());
  else
    std::exchange(op, builder.create(state))->erase();
  return success();
}

/// For an op that is invalid, which a storage type then explains.
static void refuseStorage(const OperationState &state) {
  SmallVector<Type> types(ValueRange(state.operands).getTypes());
  if (auto given =
          dyn_cast_if_present<TypeAttr>(state.attributes.get("element_type")))
    types.push_back(given.getValue());
  for (Type type : types)
    if (Type element = getElementTypeOrSelf(type); nd::isStorageType(element))
      fail(ErrorKind::Type, nd::elementInfo(element).numpyName,
           " can only be stored, moved and converted; to compute with it, cast "
           "it first, with astype");
}

Builder::Value Builder::create(const std::string &name,
                               const std::vector<Value> &operands,
                               const Attributes &attributes,
                               const std::optional<std::string> &element) {
  OperationState state(draft->builder.getLoc(), name);
  for (Value operand : operands)
    state.addOperands(draft->values.at(operand));
  for (const auto &[key, attribute] : attributes)
    state.addAttribute(key, convert(*draft, key, attribute));
  if (element) {
    Type type = getType(*draft, *element);
    auto shaped = dyn_cast<ShapedType>(state.operands.front().getType());
    state.addTypes(shaped ? shaped.clone(type) : type);
  } else if (state.name.hasInterface<InferTypeOpInterface>()) {
    state.addTypes(draft->builder.getNoneType());
  }

  Diagnostics diagnostics(draft->context.get());
  diagnostics.require(succeeded(draft->headroom.check(state.location)));
  Operation *op = draft->builder.create(state);
  bool isTyped = element || state.types.empty() ||
                 succeeded(infer(draft->builder, state, op));
  if (!isTyped || failed(verify(op))) {
    // Shapes were checked before, so an elementwise op objects to a type.
    ErrorKind kind = nd::isElementwise(op) ? ErrorKind::Type : ErrorKind::Value;
    bool isView = isa<nd::ViewOpInterface>(op);
    op->erase();
    if (!isView)
      refuseStorage(state);
    diagnostics.require(false, kind);
  }
  Value first =
      remember(*draft, state.types.empty() ? nullptr : op->getResult(0));
  for (unsigned number = 1; number < op->getNumResults(); ++number)
    remember(*draft, op->getResult(number));
  return first;
}

Builder::Value Builder::createIndex(int64_t value) {
  return remember(*draft,
                  arith::ConstantIndexOp::create(draft->builder, value));
}

static DenseElementsAttr getElements(Draft &draft, ElementType element,
                                     const Array::Sizes &sizes,
                                     const void *data) {
  auto type = RankedTensorType::get(
      sizes, nd::fromElementType(draft.context.get(), element));
  return nd::getFromDeviceBytes(
      type, ArrayRef(static_cast<const char *>(data), nd::getDeviceSize(type)));
}

Builder::Value Builder::createImmediate(const Scalar &value) {
  DenseElementsAttr element =
      getElements(*draft, value.type, {}, value.bits.data());
  return remember(*draft,
                  nd::ImmediateOp::create(draft->builder,
                                          element.getElementType(), element));
}

Builder::Value Builder::createConstant(const Array &array) {
  DenseElementsAttr elements =
      getElements(*draft, array.type(), array.sizes(), array.toHost().data());
  return remember(*draft, nd::ConstantOp::create(draft->builder,
                                                 elements.getType(), elements));
}

Builder::Value Builder::createMemory(Value tensor, bool isFilled) {
  ImplicitLocOpBuilder &builder = draft->builder;
  mlir::Value contents = draft->values.at(tensor);
  auto type = cast<ShapedType>(contents.getType());
  SmallVector<OpFoldResult> sizes;
  for (auto [axis, size] : llvm::enumerate(type.getShape())) {
    if (ShapedType::isDynamic(size))
      sizes.push_back(nd::DimOp::create(builder, contents, axis).getResult());
    else
      sizes.push_back(builder.getIndexAttr(size));
  }
  mlir::Value memory =
      nd::AllocOp::create(builder,
                          nd::ViewType::get(type.getContext(), type.getShape(),
                                            type.getElementType()),
                          sizes);
  if (isFilled)
    nd::StoreOp::create(builder, contents, memory);
  return remember(*draft, memory);
}

void Builder::check(Value condition, const std::string &message,
                    const std::vector<Value> &values) {
  nd::CheckOp::create(draft->builder, draft->values.at(condition), message,
                      llvm::map_to_vector(values, [&](Value value) {
                        return draft->values.at(value);
                      }));
}

/// Lets the runtime know an argument whose old elements do not matter.
static void markIfOverwritten(BlockArgument argument) {
  // One in a loop or a branch may not run.
  auto isStore = [&](Operation *user) {
    return isa<nd::StoreOp>(user) && user->getBlock() == argument.getOwner();
  };
  auto isLoadOfShape = [](Operation *user) {
    return isa<nd::LoadOp>(user) &&
           llvm::all_of(user->getUsers(), llvm::IsaPred<nd::DimOp>);
  };
  if (llvm::none_of(argument.getUsers(), isStore) ||
      !llvm::all_of(argument.getUsers(), [&](Operation *user) {
        return isStore(user) || isLoadOfShape(user);
      }))
    return;
  auto type = cast<nd::ViewType>(argument.getType());
  argument.setType(nd::ViewType::get(
      type.getContext(), type.getShape(), type.getElementType(),
      type.getExplicitStrides(), Access::DiscardReadWrite));
}

void Builder::finish(const std::vector<Value> &results) {
  SmallVector<mlir::Value> returned;
  for (Value result : results)
    returned.push_back(draft->values.at(result));
  func::ReturnOp::create(draft->builder, returned);
  closeBlocks(*draft);
  llvm::for_each(draft->function.getArguments(), markIfOverwritten);
  draft->function.setType(draft->builder.getFunctionType(
      draft->function.front().getArgumentTypes(), ValueRange(returned)));
}

std::vector<unsigned> Builder::findSources(Value index) const {
  SizeSources::Set sources = draft->sizeSources.find(draft->values.at(index));
  sources.erase(SizeSources::kWithinCall);
  std::erase_if(sources, SizeSources::isAxis);
  return {sources.begin(), sources.end()};
}

std::vector<std::vector<unsigned>> Builder::findAxes(Value index) const {
  std::vector<std::vector<unsigned>> axes;
  for (unsigned source : draft->sizeSources.find(draft->values.at(index)))
    if (SizeSources::isAxis(source))
      axes.push_back({(source - SizeSources::kFirstAxis) / SizeSources::kAxes,
                      source % SizeSources::kAxes});
  return axes;
}

bool Builder::variesInCall(Value index) const {
  return draft->sizeSources.find(draft->values.at(index))
      .contains(SizeSources::kWithinCall);
}

size_t Builder::countArguments() const {
  return draft->function.front().getNumArguments();
}

Builder::Census Builder::takeCensus() const {
  Census census;
  for (Operation &op : draft->function.front()) {
    if (isa<arith::ArithDialect, func::FuncDialect>(op.getDialect()) ||
        isa<nd::ViewOpInterface, nd::AllocOp, nd::CheckOp, nd::DimOp,
            nd::FillOp, nd::ImmediateOp, nd::LoadOp>(op))
      continue;
    if (nd::isElementwise(&op) ||
        isa<nd::ConcatOp, nd::IotaOp, nd::PadOp, nd::StoreOp>(op))
      ++census.exact;
    else
      ++(isa<nd::RootOpInterface>(op) ? census.roots : census.others);
  }
  return census;
}

std::vector<std::optional<int64_t>> Builder::getShape(Value array) const {
  std::vector<std::optional<int64_t>> shape;
  for (int64_t size :
       cast<ShapedType>(draft->values.at(array).getType()).getShape())
    shape.push_back(size == kDynamic ? std::nullopt : std::optional(size));
  return shape;
}

} // namespace ndopt::python
