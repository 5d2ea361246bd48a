// What the ops on whole arrays share in checking, inferring, folding and
// spelling themselves.

#ifndef ND_LIB_DIALECT_ND_IR_OPSUPPORT_H
#define ND_LIB_DIALECT_ND_IR_OPSUPPORT_H

#include "nd/Dialect/ND/IR/Interfaces.h"

namespace mlir::nd {

/// Knows only what types tell, and reports the first rule that is surely
/// broken. It ignores constant operands, so that folding never changes a type.
class StaticEvaluator : public Evaluator {
public:
  explicit StaticEvaluator(EmitError error, bool checksStrides = true)
      : error(error), checksStrides(checksStrides) {}
  IntExpr getInteger(Value index) override { return IntExpr::unknown(); }
  Sizes getSizes(Value array) override;
  void require(const Rule &rule) override;
  LogicalResult getStatus() const { return status; }

private:
  EmitError error;
  bool checksStrides;
  LogicalResult status = success();
};

inline int64_t getRank(Value array) {
  return cast<ShapedType>(array.getType()).getRank();
}
int64_t getDeviceBytes(Type element);

/// A view, or a tensor of an element type or a storage type.
LogicalResult checkArray(Type type, EmitError error);
/// Such a tensor.
LogicalResult checkStorageTensor(Type type, EmitError error);
/// A tensor of an element type.
LogicalResult checkTensor(Type type, EmitError error);
LogicalResult checkElement(Type type, EmitError error);
/// A type that a view can hold.
LogicalResult checkArrayElement(Type type, EmitError error);
LogicalResult checkCombiner(Combiner kind, Type element, EmitError error);
LogicalResult checkAxis(int64_t axis, int64_t rank, EmitError error);
/// Each is in range, and none repeats.
LogicalResult checkAxes(ArrayRef<int64_t> axes, int64_t rank, EmitError error);
/// `integers` marks as many as there are in `dynamic`, and has length `count`.
LogicalResult checkIntegers(ValueRange dynamic, ArrayRef<int64_t> integers,
                            EmitError error,
                            std::optional<size_t> count = std::nullopt);

/// Whether `op` may access `view` in each of these ways.
LogicalResult verifyLoad(Operation *op, ViewType view);
LogicalResult verifyStore(Operation *op, ViewType view);
LogicalResult verifyUpdate(Operation *op, Combiner kind, ViewType view);

Sizes evaluateIntegers(Evaluator &evaluator, ValueRange dynamic,
                       ArrayRef<int64_t> integers);
/// Requires that an array can have these sizes, and returns them.
Sizes requireValidSizes(Evaluator &evaluator, Sizes sizes);
Sizes computeViewSizes(ViewOpInterface view, Evaluator &evaluator);

/// These add a type to `types`, unless it is past the limits.
LogicalResult addTensorType(const Sizes &sizes, Type element, EmitError error,
                            SmallVectorImpl<Type> &types);
LogicalResult addViewedType(Type source, const ByteLayout &layout, Type element,
                            EmitError error, SmallVectorImpl<Type> &types);

template <class Op>
LogicalResult checkAdaptor(typename Op::Adaptor op, const OpError &error) {
  return success(succeeded(op.verify(error.location.value_or(
                     UnknownLoc::get(error.context)))) &&
                 succeeded(Op::checkForm(op, error)));
}

template <class Op>
LogicalResult inferTensor(MLIRContext *context,
                          std::optional<Location> location,
                          typename Op::Adaptor op, function_ref<Type()> element,
                          SmallVectorImpl<Type> &types) {
  OpError error{context, location, Op::getOperationName()};
  if (failed(checkAdaptor<Op>(op, error)))
    return failure();
  StaticEvaluator evaluator(error);
  Sizes sizes = Op::computeSizes(op, evaluator);
  if (failed(evaluator.getStatus()))
    return failure();
  return addTensorType(sizes, element(), error, types);
}

template <class Op>
LogicalResult inferView(MLIRContext *context, std::optional<Location> location,
                        typename Op::Adaptor op, function_ref<Type()> element,
                        SmallVectorImpl<Type> &types) {
  OpError error{context, location, Op::getOperationName()};
  Type source = op.getSource().getType();
  if (failed(checkArray(source, error)) || failed(checkAdaptor<Op>(op, error)))
    return failure();
  StaticEvaluator evaluator(error, isa<ViewType>(source));
  ByteLayout layout =
      Op::mapLayout(op, getStaticLayout(cast<ShapedType>(source)), evaluator);
  if (failed(evaluator.getStatus()))
    return failure();
  return addViewedType(source, layout, element(), error, types);
}

/// In a graph region, such as a module's body, an op may be its own source, and
/// shortening chains of ops would never end.
bool mayBeInCycle(Operation *op);

/// `view` of the constant that its source folded to, if any, and if worthwhile.
Attribute foldConstantView(ViewOpInterface view, Attribute constant);
/// Likewise for `nd.cast` to the type `result`, with the bits that a kernel
/// gives.
Attribute foldConstantCast(Value source, Attribute constant, Type result);

// Directives of assembly formats, over an op's `dynamic` and `integers`.
using UnresolvedOperands = SmallVectorImpl<OpAsmParser::UnresolvedOperand>;

ParseResult parseOneInteger(OpAsmParser &parser, UnresolvedOperands &dynamic,
                            DenseI64ArrayAttr &integers);
ParseResult parseIntegers(OpAsmParser &parser, UnresolvedOperands &dynamic,
                          DenseI64ArrayAttr &integers);
ParseResult parseWidths(OpAsmParser &parser, UnresolvedOperands &dynamic,
                        DenseI64ArrayAttr &integers);
ParseResult parseSubscripts(OpAsmParser &parser, UnresolvedOperands &dynamic,
                            DenseI64ArrayAttr &integers);
void printOneInteger(OpAsmPrinter &printer, Operation *op, ValueRange dynamic,
                     DenseI64ArrayAttr integers);
void printIntegers(OpAsmPrinter &printer, Operation *op, ValueRange dynamic,
                   DenseI64ArrayAttr integers);
void printWidths(OpAsmPrinter &printer, Operation *op, ValueRange dynamic,
                 DenseI64ArrayAttr integers);
void printSubscripts(OpAsmPrinter &printer, Operation *op, ValueRange dynamic,
                     DenseI64ArrayAttr integers);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_IR_OPSUPPORT_H
