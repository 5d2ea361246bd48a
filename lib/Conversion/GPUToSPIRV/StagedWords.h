#ifndef ND_LIB_CONVERSION_GPUTOSPIRV_STAGEDWORDS_H
#define ND_LIB_CONVERSION_GPUTOSPIRV_STAGEDWORDS_H

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

namespace mlir::nd {

/// The variable that an `nd.staging` has become. Drivers move four words at
/// once only if they are one element of it, so it may be an array of vectors.
class StagedWords {
public:
  static spirv::ArrayType getArrayType(StagingOp op);
  static int64_t countBytes(spirv::ArrayType array);

  /// Under Vulkan's memory model, barriers order only the accesses that are
  /// marked as shared, so `marksShared` must then hold.
  static FailureOr<StagedWords> of(ImplicitLocOpBuilder &builder,
                                   OpOperand &memory, bool marksShared);

  Value loadWord(Value position) const;
  void storeWord(Value position, Value word) const;
  /// Atomically.
  void addToWord(Value position, Value word) const;
  /// From here on, positions count vectors.
  Value loadVector(Value position) const;
  void storeVector(Value position, Value vector) const;
  void storeLane(Value position, Value lane, Value word) const;

  /// A number of vectors as one of the array's elements.
  Value inElements(Value vectors) const;
  /// Points to the element that holds a lane.
  Value getElement(Value position, Value lane) const;
  spirv::MemoryAccessAttr getAccess() const { return access; }

private:
  StagedWords(ImplicitLocOpBuilder &builder, Value variable, bool marksShared);
  Value constant(int32_t value) const;
  Value getLane(Value position, Value lane) const;
  Value getWord(Value position) const;
  void store(Value pointer, Value value) const;

  ImplicitLocOpBuilder *builder;
  Value variable;
  bool hasVectors;
  spirv::MemoryAccessAttr access;
};

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_GPUTOSPIRV_STAGEDWORDS_H
