#include "MatrixLowering.h"

#include "StagedWords.h"

using namespace mlir;
using namespace mlir::nd;
using ndopt::ElementType;
using spirv::CooperativeMatrixUseKHR;

/// More would not stay in any device's registers.
static constexpr int64_t kMostMatrices = 256;
static constexpr int32_t kShareWords = 4;

static bool belongsTo(MatricesOp op, ElementType element,
                      const ndopt::MatrixUnit &unit) {
  ElementType sums = ElementType::Float32;
  if (ndopt::info(element).bytes == 1)
    sums =
        element == ElementType::Int8 ? ElementType::Int32 : ElementType::UInt32;
  ViewType type = op.getType();
  MatrixUse use = op.getUse();
  return elementInfo(type.getElementType()).type ==
             (use == MatrixUse::Sums ? sums : element) &&
         type.getDimSize(1) ==
             (use == MatrixUse::Right ? unit.depth : unit.rows) &&
         type.getDimSize(2) ==
             (use == MatrixUse::Left ? unit.depth : unit.columns);
}

LogicalResult nd::requireMatrixUnits(Operation *root,
                                     Requirements &requirements) {
  WalkResult result = root->walk([&](MatricesOp op) -> WalkResult {
    if (op.getType().getDimSize(0) > kMostMatrices)
      return op.emitOpError() << "expects at most " << kMostMatrices;
    for (ElementType element : ndopt::MatrixUnit::kElements) {
      std::optional<ndopt::MatrixUnit> unit =
          requirements.target.matrixUnit(element);
      if (!unit || !belongsTo(op, element, *unit))
        continue;
      // Several units may have sums of one type.
      if (op.getUse() != MatrixUse::Sums)
        requirements.useMatrixUnit(element);
      return WalkResult::advance();
    }
    return op.emitOpError()
           << "expects the " << stringifyMatrixUse(op.getUse())
           << " of one of the target's matrix units, but found "
           << op.getType();
  });
  return failure(result.wasInterrupted());
}

FailureOr<MatrixLowering::Variable>
MatrixLowering::find(OpOperand &matrices) const {
  auto found = variables.find(matrices.get());
  if (found == variables.end())
    return matrices.getOwner()->emitOpError(
        "expects matrices straight from nd.matrices");
  return found->second;
}

FailureOr<MatrixLowering::Variable>
MatrixLowering::findFactors(OpOperand &matrices) const {
  FailureOr<Variable> variable = find(matrices);
  if (succeeded(variable) &&
      variable->type.getUse() == CooperativeMatrixUseKHR::MatrixAcc)
    return matrices.getOwner()->emitOpError("expects factors, but found sums");
  return variable;
}

Value MatrixLowering::getPlace(OpOperand &matrices, Value index) {
  return spirv::AccessChainOp::create(builder, matrices.get(), index);
}

Value MatrixLowering::constant(int64_t value) {
  return spirv::ConstantOp::create(
      builder, builder.getI32Type(),
      builder.getI32IntegerAttr(static_cast<int32_t>(value)));
}

Value MatrixLowering::getZeros(spirv::CooperativeMatrixType type) {
  Type element = type.getElementType();
  Value zero =
      spirv::ConstantOp::create(builder, element, builder.getZeroAttr(element));
  return spirv::CompositeConstructOp::create(builder, type, zero);
}

FailureOr<Value> MatrixLowering::convert(MatricesOp op) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  Type element = op.getType().getElementType();
  constexpr std::array kUses = {CooperativeMatrixUseKHR::MatrixA,
                                CooperativeMatrixUseKHR::MatrixB,
                                CooperativeMatrixUseKHR::MatrixAcc};
  // A product's operands say which integers are signed.
  auto type = spirv::CooperativeMatrixType::get(
      element.isInteger()
          ? builder.getIntegerType(element.getIntOrFloatBitWidth())
          : element,
      shape[1], shape[2], spirv::Scope::Subgroup,
      kUses[static_cast<size_t>(op.getUse())]);
  Value variable = spirv::VariableOp::create(
      builder,
      spirv::PointerType::get(spirv::ArrayType::get(type, shape[0]),
                              spirv::StorageClass::Function),
      spirv::StorageClass::Function, nullptr);
  variables[variable] = {type, element.isUnsignedInteger()};
  if (op.getUse() != MatrixUse::Sums)
    return variable;
  Value zeros = getZeros(type);
  for (int64_t k = 0; k < shape[0]; ++k)
    spirv::StoreOp::create(
        builder, spirv::AccessChainOp::create(builder, variable, constant(k)),
        zeros);
  return variable;
}

static spirv::CooperativeMatrixLayoutKHR getLayout(bool byColumns) {
  return byColumns ? spirv::CooperativeMatrixLayoutKHR::ColumnMajor
                   : spirv::CooperativeMatrixLayoutKHR::RowMajor;
}

FailureOr<Value> MatrixLowering::convert(LoadMatrixOp op) {
  FailureOr<Variable> variable = find(op.getMatricesMutable());
  FailureOr<StagedWords> words =
      StagedWords::of(builder, op.getMemoryMutable(), /*marksShared=*/true);
  if (failed(variable) || failed(words))
    return failure();
  Value first = words->getElement(op.getPosition(), op.getLane());
  Value matrix = spirv::KHRCooperativeMatrixLoadOp::create(
      builder, variable->type, first, getLayout(op.getByColumns()),
      words->inElements(op.getPitch()), words->getAccess(), IntegerAttr());
  spirv::StoreOp::create(
      builder, getPlace(op.getMatricesMutable(), op.getIndex()), matrix);
  return Value();
}

FailureOr<Value> MatrixLowering::convert(StoreMatrixOp op) {
  FailureOr<StagedWords> words =
      StagedWords::of(builder, op.getMemoryMutable(), /*marksShared=*/true);
  if (failed(find(op.getMatricesMutable())) || failed(words))
    return failure();
  Value matrix = spirv::LoadOp::create(
      builder, getPlace(op.getMatricesMutable(), op.getIndex()));
  Value first = words->getElement(op.getPosition(), op.getLane());
  spirv::KHRCooperativeMatrixStoreOp::create(
      builder, first, matrix, getLayout(op.getByColumns()),
      words->inElements(op.getPitch()), words->getAccess(), IntegerAttr());
  return Value();
}

FailureOr<Value> MatrixLowering::convert(MultiplyMatricesOp op) {
  FailureOr<Variable> factors = findFactors(op.getLeftMutable());
  if (failed(factors) || failed(findFactors(op.getRightMutable())) ||
      failed(find(op.getSumsMutable())))
    return failure();
  using enum spirv::CooperativeMatrixOperandsKHR;
  spirv::CooperativeMatrixOperandsKHRAttr signs;
  if (factors->type.getElementType().isInteger() && !factors->isUnsigned)
    signs = spirv::CooperativeMatrixOperandsKHRAttr::get(
        builder.getContext(), ASigned | BSigned | CSigned | ResultSigned);
  Value left = spirv::LoadOp::create(
      builder, getPlace(op.getLeftMutable(), op.getLeftIndex()));
  Value right = spirv::LoadOp::create(
      builder, getPlace(op.getRightMutable(), op.getRightIndex()));
  Value place = getPlace(op.getSumsMutable(), op.getSumsIndex());
  Value sums = spirv::LoadOp::create(builder, place);
  spirv::StoreOp::create(
      builder, place,
      spirv::KHRCooperativeMatrixMulAddOp::create(builder, sums.getType(), left,
                                                  right, sums, signs));
  return Value();
}

/// The elements in one word of a share.
static VectorType getPackedType(spirv::CooperativeMatrixType type) {
  return VectorType::get(32 / type.getElementTypeBitWidth(),
                         type.getElementType());
}

FailureOr<Value> MatrixLowering::convert(ShareBytesOp op) {
  FailureOr<Variable> variable = find(op.getMatricesMutable());
  if (failed(variable))
    return failure();
  Value length = spirv::KHRCooperativeMatrixLengthOp::create(
      builder, builder.getI32Type(), variable->type);
  return spirv::IMulOp::create(
             builder, length,
             constant(variable->type.getElementTypeBitWidth() / 8))
      .getResult();
}

FailureOr<Value> MatrixLowering::convert(GetShareOp op) {
  FailureOr<Variable> variable = findFactors(op.getMatricesMutable());
  if (failed(variable))
    return failure();
  Value matrix = spirv::LoadOp::create(
      builder, getPlace(op.getMatricesMutable(), op.getIndex()));
  VectorType packed = getPackedType(variable->type);
  SmallVector<Value> words;
  for (int32_t next = 0; words.size() < kShareWords;) {
    SmallVector<Value> elements;
    while (std::ssize(elements) < packed.getNumElements())
      elements.push_back(
          spirv::CompositeExtractOp::create(builder, matrix, next++));
    words.push_back(spirv::BitcastOp::create(
        builder, builder.getI32Type(),
        spirv::CompositeConstructOp::create(builder, packed, elements)));
  }
  return spirv::CompositeConstructOp::create(builder, op.getType(), words)
      .getResult();
}

FailureOr<Value> MatrixLowering::convert(SetShareOp op) {
  FailureOr<Variable> variable = findFactors(op.getMatricesMutable());
  if (failed(variable))
    return failure();
  VectorType packed = getPackedType(variable->type);
  Value place = getPlace(op.getMatricesMutable(), op.getIndex());
  Value matrix = spirv::UndefOp::create(builder, variable->type);
  for (int32_t word = 0, next = 0; word < kShareWords; ++word) {
    Value elements = spirv::BitcastOp::create(
        builder, packed,
        spirv::CompositeExtractOp::create(builder, op.getValue(), word));
    for (int32_t lane = 0; lane < packed.getNumElements(); ++lane)
      matrix = spirv::CompositeInsertOp::create(
          builder, spirv::CompositeExtractOp::create(builder, elements, lane),
          matrix, next++);
  }
  spirv::StoreOp::create(builder, place, matrix);
  return Value();
}

FailureOr<Value> MatrixLowering::getCellPlace(OpOperand &matrices, Value index,
                                              Value cell) {
  FailureOr<Variable> variable = find(matrices);
  if (failed(variable))
    return failure();
  if (variable->type.getElementTypeBitWidth() < 16)
    return matrices.getOwner()->emitOpError(
        "expects elements of 16 or 32 bits");
  return spirv::AccessChainOp::create(builder, matrices.get(),
                                      ValueRange{index, cell})
      .getResult();
}

FailureOr<Value> MatrixLowering::convert(GetCellOp op) {
  FailureOr<Value> place =
      getCellPlace(op.getMatricesMutable(), op.getIndex(), op.getCell());
  if (failed(place))
    return failure();
  Value element = spirv::LoadOp::create(builder, *place);
  Type type = element.getType();
  if (type.getIntOrFloatBitWidth() == 16) {
    Value zero =
        spirv::ConstantOp::create(builder, type, builder.getZeroAttr(type));
    element = spirv::CompositeConstructOp::create(
        builder, VectorType::get(2, type), ValueRange{element, zero});
  }
  return type.isInteger(32)
             ? element
             : spirv::BitcastOp::create(builder, op.getType(), element);
}

FailureOr<Value> MatrixLowering::convert(SetCellOp op) {
  FailureOr<Value> place =
      getCellPlace(op.getMatricesMutable(), op.getIndex(), op.getCell());
  if (failed(place))
    return failure();
  Type type = cast<spirv::PointerType>(place->getType()).getPointeeType();
  Value element = op.getValue();
  if (type.getIntOrFloatBitWidth() == 16)
    element = spirv::CompositeExtractOp::create(
        builder,
        spirv::BitcastOp::create(builder, VectorType::get(2, type), element),
        0);
  else if (!type.isInteger())
    element = spirv::BitcastOp::create(builder, type, element);
  spirv::StoreOp::create(builder, *place, element);
  return Value();
}
