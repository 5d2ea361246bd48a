#include "DeviceOpLowering.h"

#include "MatrixLowering.h"
#include "StagedWords.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nd;
using ndopt::AddressSpace;
using ndopt::Feature;
using spirv::MemorySemantics;
using spirv::Scope;
using spirv::StorageClass;

namespace {

constexpr int64_t kSlotBytes = 8;

class Lowering {
public:
  Lowering(spirv::ModuleOp module, int64_t parameterCount,
           Requirements &requirements, KernelABI &abi)
      : builder(module.getLoc(), module.getContext()), module(module),
        requirements(requirements), abi(abi), parameterCount(parameterCount) {
    interface.pushSlots = std::min<int64_t>(
        parameterCount, requirements.target.maxPushConstantBytes / kSlotBytes);
  }

  LogicalResult lower(Operation *op) {
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    FailureOr<Value> result =
        TypeSwitch<Operation *, FailureOr<Value>>(op)
            .Case<ParameterOp, SpecializationOp, ReadOp, WriteOp, UpdateOp,
                  ExchangeOp, StagingOp, BarrierOp, ShuffleOp>(
                [&](auto known) { return convert(known); })
            .Case<GetOp, SetOp, TallyOp, GetVectorOp, SetVectorOp, SetLaneOp>(
                [&](auto known) { return convertStaged(known); })
            .Case<MatricesOp, LoadMatrixOp, StoreMatrixOp, MultiplyMatricesOp,
                  ShareBytesOp, GetShareOp, SetShareOp, GetCellOp, SetCellOp>(
                [&](auto known) { return matrices.convert(known); })
            .Default([](Operation *other) {
              return other->emitOpError(
                  "cannot be converted to SPIR-V; lower it first");
            });
    if (failed(result))
      return failure();
    if (op->getNumResults() == 1)
      op->getResult(0).replaceAllUsesWith(*result);
    op->erase();
    return success();
  }

  KernelInterface interface;

private:
  Value constant(Type type, int64_t value) {
    return spirv::ConstantOp::create(builder, type,
                                     builder.getIntegerAttr(type, value));
  }
  Value word(int32_t value) { return constant(builder.getI32Type(), value); }

  Value pointer(Value address, Type type) {
    return spirv::ConvertUToPtrOp::create(
        builder,
        spirv::PointerType::get(
            type, abi.getStorageClass(AddressSpace::GlobalDevice)),
        address);
  }
  spirv::MemoryAccessAttr aligned() {
    return spirv::MemoryAccessAttr::get(builder.getContext(),
                                        spirv::MemoryAccess::Aligned);
  }
  Value load(Value address, Type type, uint64_t alignment) {
    return spirv::LoadOp::create(
        builder, pointer(address, type), aligned(),
        builder.getI32IntegerAttr(static_cast<int32_t>(alignment)));
  }

  spirv::GlobalVariableOp declareVariable(const Twine &name, Type type,
                                          StorageClass storage) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(module.getBody());
    return spirv::GlobalVariableOp::create(
        builder, spirv::PointerType::get(type, storage), StringRef(name.str()),
        FlatSymbolRefAttr());
  }

  Value pushSlot(int64_t slot) {
    return abi.readSlot(builder, slot, interface.pushSlots);
  }

  FailureOr<Value> convert(ParameterOp op) {
    auto slot = static_cast<int64_t>(op.getSlot());
    if (slot >= parameterCount)
      return op.emitOpError() << "expects a slot below the kernel's "
                              << parameterCount << " parameters";
    int64_t last = interface.pushSlots - 1;
    if (parameterCount == interface.pushSlots || slot < last)
      return pushSlot(slot);
    Value rest = pushSlot(last);
    Value address = spirv::IAddOp::create(
        builder, rest, constant(op.getType(), (slot - last) * kSlotBytes));
    return load(address, op.getType(), kSlotBytes);
  }

  FailureOr<Value> convert(SpecializationOp op) {
    uint64_t slot = op.getSlot();
    if (!llvm::isUInt<31>(slot))
      return op.emitOpError("expects a slot below 2^31");
    StringAttr name = builder.getStringAttr("specialization" + Twine(slot));
    if (specializations.insert(slot).second) {
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointToStart(module.getBody());
      spirv::SpecConstantOp::create(builder, name, builder.getI32IntegerAttr(1))
          ->setAttr("spec_id",
                    builder.getI32IntegerAttr(static_cast<int32_t>(slot)));
    }
    return spirv::ReferenceOfOp::create(builder, builder.getI32Type(),
                                        name.getValue())
        .getResult();
  }

  bool addressesBytes(uint64_t bytes) {
    return bytes >= 4 ||
           requirements.use(bytes == 1 ? Feature::StorageBuffer8BitAccess
                                       : Feature::StorageBuffer16BitAccess);
  }

  /// The word that holds an address, and the address's first bit in it.
  std::pair<Value, Value> enclosingWord(Value address) {
    Value low =
        spirv::UConvertOp::create(builder, builder.getI32Type(), address);
    Value byte = spirv::BitwiseAndOp::create(builder, low, word(3));
    Value shift = spirv::ShiftLeftLogicalOp::create(builder, byte, word(3));
    return {spirv::BitwiseAndOp::create(builder, address,
                                        constant(address.getType(), -4)),
            shift};
  }

  FailureOr<Value> convert(ReadOp op) {
    if (op.getBytes() >= 4)
      return load(op.getAddress(), op.getType(), op.getAlignment());
    if (addressesBytes(op.getBytes())) {
      Value narrow =
          load(op.getAddress(), builder.getIntegerType(8 * op.getBytes()),
               op.getBytes());
      return spirv::UConvertOp::create(builder, op.getType(), narrow)
          .getResult();
    }
    auto [address, shift] = enclosingWord(op.getAddress());
    Value shifted = spirv::ShiftRightLogicalOp::create(
        builder, load(address, op.getType(), 4), shift);
    return spirv::BitwiseAndOp::create(builder, shifted,
                                       word((1 << (8 * op.getBytes())) - 1))
        .getResult();
  }

  template <class Op>
  Value atomic(Value address, Value value) {
    return Op::create(builder, value.getType(),
                      pointer(address, value.getType()), Scope::Device,
                      MemorySemantics::None, value);
  }

  FailureOr<Value> convert(WriteOp op) {
    Value value = op.getValue();
    if (addressesBytes(op.getBytes())) {
      if (op.getBytes() < 4)
        value = spirv::UConvertOp::create(
            builder, builder.getIntegerType(8 * op.getBytes()), value);
      spirv::StoreOp::create(
          builder, pointer(op.getAddress(), value.getType()), value, aligned(),
          builder.getI32IntegerAttr(static_cast<int32_t>(op.getAlignment())));
      return Value();
    }
    // Other threads may own the rest of the word.
    auto [address, shift] = enclosingWord(op.getAddress());
    Value mask = spirv::ShiftLeftLogicalOp::create(
        builder, word((1 << (8 * op.getBytes())) - 1), shift);
    Value placed = spirv::ShiftLeftLogicalOp::create(builder, value, shift);
    atomic<spirv::AtomicAndOp>(address, spirv::NotOp::create(builder, mask));
    atomic<spirv::AtomicOrOp>(
        address, spirv::BitwiseAndOp::create(builder, placed, mask));
    return Value();
  }

  FailureOr<Value> convert(UpdateOp op) {
    Value address = op.getAddress();
    Value value = op.getValue();
    if (op.getType().isInteger(64) &&
        failed(requirements.require(Feature::ShaderBufferInt64Atomics, op)))
      return failure();
    if (op.getType().isF32()) {
      if (op.getKind() != Combiner::Add)
        return op.emitOpError("can only add floats");
      if (failed(
              requirements.require(Feature::ShaderBufferFloat32AtomicAdd, op)))
        return failure();
      return atomic<spirv::EXTAtomicFAddOp>(address, value);
    }
    switch (op.getKind()) {
    case Combiner::Add:
      return atomic<spirv::AtomicIAddOp>(address, value);
    case Combiner::Min:
      return op.getIsUnsigned() ? atomic<spirv::AtomicUMinOp>(address, value)
                                : atomic<spirv::AtomicSMinOp>(address, value);
    case Combiner::Max:
      return op.getIsUnsigned() ? atomic<spirv::AtomicUMaxOp>(address, value)
                                : atomic<spirv::AtomicSMaxOp>(address, value);
    case Combiner::And:
      return atomic<spirv::AtomicAndOp>(address, value);
    case Combiner::Or:
      return atomic<spirv::AtomicOrOp>(address, value);
    default:
      return op.emitOpError()
             << "has no atomic '" << stringifyCombiner(op.getKind()) << "'";
    }
  }

  FailureOr<Value> convert(ExchangeOp op) {
    return spirv::AtomicCompareExchangeOp::create(
               builder, op.getType(), pointer(op.getAddress(), op.getType()),
               Scope::Device, MemorySemantics::None, MemorySemantics::None,
               op.getDesired(), op.getExpected())
        .getResult();
  }

  FailureOr<Value> convert(StagingOp op) {
    int64_t words = op.getType().getNumElements();
    if (words > INT32_MAX)
      return op.emitOpError("has too many words for an i32 to count");
    spirv::ArrayType array = StagedWords::getArrayType(op);
    StorageClass storage = abi.getStorageClass(op.getType().getSpace());
    if (op.getType().getSpace() == AddressSpace::Private)
      return spirv::VariableOp::create(builder,
                                       spirv::PointerType::get(array, storage),
                                       storage, nullptr)
          .getResult();
    spirv::GlobalVariableOp variable = declareVariable(
        "local" + Twine(interface.workgroupBytes), array, storage);
    interface.workgroupBytes += StagedWords::countBytes(array);
    if (interface.workgroupBytes > requirements.target.maxWorkgroupBytes)
      return op.emitOpError() << "needs " << interface.workgroupBytes
                              << " bytes of local memory, but the target has "
                              << requirements.target.maxWorkgroupBytes;
    return spirv::AddressOfOp::create(builder, variable).getResult();
  }

  template <class Op>
  FailureOr<Value> convertStaged(Op op) {
    FailureOr<StagedWords> words = StagedWords::of(
        builder, op.getMemoryMutable(), requirements.usesMatrices());
    if (failed(words))
      return failure();
    if constexpr (std::is_same_v<Op, GetOp>)
      return words->loadWord(op.getPosition());
    else if constexpr (std::is_same_v<Op, GetVectorOp>)
      return words->loadVector(op.getPosition());
    else if constexpr (std::is_same_v<Op, SetOp>)
      words->storeWord(op.getPosition(), op.getValue());
    else if constexpr (std::is_same_v<Op, TallyOp>)
      words->addToWord(op.getPosition(), op.getValue());
    else if constexpr (std::is_same_v<Op, SetVectorOp>)
      words->storeVector(op.getPosition(), op.getValue());
    else
      words->storeLane(op.getPosition(), op.getLane(), op.getValue());
    return Value();
  }

  FailureOr<Value> convert(BarrierOp op) {
    MemorySemantics semantics = MemorySemantics::AcquireRelease;
    if (op.getFence() != Fence::Global)
      semantics = semantics | MemorySemantics::WorkgroupMemory;
    if (op.getFence() != Fence::Local)
      semantics = semantics | abi.getGlobalSemantics();
    if (requirements.usesMatrices())
      semantics = semantics | MemorySemantics::MakeAvailable |
                  MemorySemantics::MakeVisible;
    spirv::ControlBarrierOp::create(builder, Scope::Workgroup, Scope::Workgroup,
                                    semantics);
    return Value();
  }

  FailureOr<Value> convert(ShuffleOp op) {
    if (!abi.hasSubgroups())
      return Value(op.getValue());
    if (failed(requirements.require(Feature::SubgroupShuffle, op)))
      return failure();
    return spirv::GroupNonUniformShuffleXorOp::create(
               builder, Scope::Subgroup, op.getValue(), op.getMask())
        .getResult();
  }

  ImplicitLocOpBuilder builder;
  MatrixLowering matrices{builder};
  spirv::ModuleOp module;
  Requirements &requirements;
  KernelABI &abi;
  int64_t parameterCount;
  DenseSet<uint64_t> specializations;
};

} // namespace

FailureOr<KernelInterface> nd::lowerDeviceOps(spirv::ModuleOp module,
                                              int64_t parameterCount,
                                              Requirements &requirements,
                                              KernelABI &abi) {
  Lowering lowering(module, parameterCount, requirements, abi);
  WalkResult result = module.walk([&](Operation *op) {
    return isa_and_present<NDDialect>(op->getDialect())
               ? WalkResult(lowering.lower(op))
               : WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();
  return lowering.interface;
}
