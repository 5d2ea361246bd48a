#include "StagedWords.h"

using namespace mlir;
using namespace mlir::nd;

static constexpr int32_t kVectorWords = 4;

/// Whether `user` loads a matrix that may begin inside a vector.
static bool loadsShortLines(Operation *user) {
  auto load = dyn_cast<LoadMatrixOp>(user);
  if (!load)
    return false;
  // Its operand may have become a pointer already.
  Type type = load.getMatricesMutable().get().getType();
  if (auto pointer = dyn_cast<spirv::PointerType>(type))
    if (auto array = dyn_cast<spirv::ArrayType>(pointer.getPointeeType()))
      type = array.getElementType();
  auto matrix = dyn_cast<ShapedType>(type);
  return matrix && *llvm::min_element(matrix.getShape().take_back(2)) *
                           matrix.getElementTypeBitWidth() <
                       int64_t{32} * kVectorWords;
}

spirv::ArrayType StagedWords::getArrayType(StagingOp op) {
  Type word = op.getType().getElementType();
  int64_t words = op.getType().getNumElements();
  if (llvm::none_of(op->getUsers(), llvm::IsaPred<GetVectorOp, SetVectorOp>) ||
      llvm::any_of(op->getUsers(), loadsShortLines))
    return spirv::ArrayType::get(word, words);
  return spirv::ArrayType::get(VectorType::get(kVectorWords, word),
                               llvm::divideCeil(words, kVectorWords));
}

int64_t StagedWords::countBytes(spirv::ArrayType array) {
  return int64_t{4} * array.getNumElements() *
         (isa<VectorType>(array.getElementType()) ? kVectorWords : 1);
}

FailureOr<StagedWords> StagedWords::of(ImplicitLocOpBuilder &builder,
                                       OpOperand &memory, bool marksShared) {
  if (!isa<spirv::PointerType>(memory.get().getType()))
    return memory.getOwner()->emitOpError(
        "expects memory straight from nd.staging");
  return StagedWords(builder, memory.get(), marksShared);
}

StagedWords::StagedWords(ImplicitLocOpBuilder &builder, Value variable,
                         bool marksShared)
    : builder(&builder), variable(variable) {
  auto pointer = cast<spirv::PointerType>(variable.getType());
  hasVectors = isa<VectorType>(
      cast<spirv::ArrayType>(pointer.getPointeeType()).getElementType());
  if (marksShared &&
      pointer.getStorageClass() == spirv::StorageClass::Workgroup)
    access = spirv::MemoryAccessAttr::get(
        builder.getContext(), spirv::MemoryAccess::NonPrivatePointer);
}

Value StagedWords::constant(int32_t value) const {
  return spirv::ConstantOp::create(*builder, builder->getI32Type(),
                                   builder->getI32IntegerAttr(value));
}

Value StagedWords::inElements(Value vectors) const {
  if (hasVectors)
    return vectors;
  return spirv::IMulOp::create(*builder, vectors, constant(kVectorWords));
}

Value StagedWords::getElement(Value position, Value lane) const {
  Value index = inElements(position);
  if (!hasVectors)
    index = spirv::IAddOp::create(*builder, index, lane);
  return spirv::AccessChainOp::create(*builder, variable, index);
}

Value StagedWords::getLane(Value position, Value lane) const {
  if (!hasVectors)
    return getElement(position, lane);
  return spirv::AccessChainOp::create(*builder, variable,
                                      ValueRange{position, lane});
}

Value StagedWords::getWord(Value position) const {
  if (!hasVectors)
    return spirv::AccessChainOp::create(*builder, variable, position);
  Value vector =
      spirv::UDivOp::create(*builder, position, constant(kVectorWords));
  return getLane(vector, spirv::UModOp::create(*builder, position,
                                               constant(kVectorWords)));
}

void StagedWords::store(Value pointer, Value value) const {
  spirv::StoreOp::create(*builder, pointer, value, access, IntegerAttr());
}

Value StagedWords::loadWord(Value position) const {
  return spirv::LoadOp::create(*builder, getWord(position), access);
}

void StagedWords::storeWord(Value position, Value word) const {
  store(getWord(position), word);
}

void StagedWords::addToWord(Value position, Value word) const {
  spirv::AtomicIAddOp::create(*builder, word.getType(), getWord(position),
                              spirv::Scope::Workgroup,
                              spirv::MemorySemantics::None, word);
}

void StagedWords::storeLane(Value position, Value lane, Value word) const {
  store(getLane(position, lane), word);
}

Value StagedWords::loadVector(Value position) const {
  if (hasVectors)
    return spirv::LoadOp::create(*builder, getElement(position, {}), access);
  SmallVector<Value> words;
  for (int32_t lane = 0; lane < kVectorWords; ++lane)
    words.push_back(spirv::LoadOp::create(
        *builder, getLane(position, constant(lane)), access));
  return spirv::CompositeConstructOp::create(
      *builder, VectorType::get(kVectorWords, builder->getI32Type()), words);
}

void StagedWords::storeVector(Value position, Value vector) const {
  if (hasVectors)
    return store(getElement(position, {}), vector);
  for (int32_t lane = 0; lane < kVectorWords; ++lane) {
    Value word = spirv::CompositeExtractOp::create(*builder, vector, lane);
    storeLane(position, constant(lane), word);
  }
}
