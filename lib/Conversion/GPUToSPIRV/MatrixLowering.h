#ifndef ND_LIB_CONVERSION_GPUTOSPIRV_MATRIXLOWERING_H
#define ND_LIB_CONVERSION_GPUTOSPIRV_MATRIXLOWERING_H

#include "Requirements.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

namespace mlir::nd {

/// Notes the matrix unit that each `nd.matrices` under `root` belongs to, and
/// reports one that belongs to none of the target's.
LogicalResult requireMatrixUnits(Operation *root, Requirements &requirements);

/// Turns ops on `nd.matrices` into SPV_KHR_cooperative_matrix's, on an array in
/// a function's variable. Each gives the op's result, if it has one.
class MatrixLowering {
public:
  explicit MatrixLowering(ImplicitLocOpBuilder &builder) : builder(builder) {}

  FailureOr<Value> convert(MatricesOp op);
  FailureOr<Value> convert(LoadMatrixOp op);
  FailureOr<Value> convert(StoreMatrixOp op);
  FailureOr<Value> convert(MultiplyMatricesOp op);
  FailureOr<Value> convert(ShareBytesOp op);
  FailureOr<Value> convert(GetShareOp op);
  FailureOr<Value> convert(SetShareOp op);
  FailureOr<Value> convert(GetCellOp op);
  FailureOr<Value> convert(SetCellOp op);

private:
  struct Variable {
    spirv::CooperativeMatrixType type;
    bool isUnsigned;
  };
  FailureOr<Variable> find(OpOperand &matrices) const;
  /// Likewise, if they are factors.
  FailureOr<Variable> findFactors(OpOperand &matrices) const;
  Value getPlace(OpOperand &matrices, Value index);
  FailureOr<Value> getCellPlace(OpOperand &matrices, Value index, Value cell);
  Value getZeros(spirv::CooperativeMatrixType type);
  Value constant(int64_t value);

  ImplicitLocOpBuilder &builder;
  DenseMap<Value, Variable> variables;
};

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_GPUTOSPIRV_MATRIXLOWERING_H
