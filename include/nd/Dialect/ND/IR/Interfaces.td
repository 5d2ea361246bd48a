// What the ops on whole arrays share.

#ifndef ND_INTERFACES_TD
#define ND_INTERFACES_TD

include "nd/Dialect/ND/IR/NDBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def ND_SizedOpInterface : OpInterface<"SizedOpInterface"> {
  let cppNamespace = "::mlir::nd";
  let description = [{ An op whose sizes follow from its operands', under rules. }];
  let methods = [
    InterfaceMethod<[{
      Reports each rule, other than those about strides, and returns the sizes
      of the result or else of the array that is written.
    }], "::mlir::nd::Sizes", "computeSizes", (ins "::mlir::nd::Evaluator &":$evaluator)>];
}

def ND_ViewOpInterface : OpInterface<"ViewOpInterface"> {
  let cppNamespace = "::mlir::nd";
  let description = [{ An op whose result is the bytes of one tensor or view, in another layout. }];
  let methods = [
    InterfaceMethod<"The tensor or view, which is operand 0.", "::mlir::Value", "getSource",
                    (ins), [{ return $_op->getOperand(0); }]>,
    InterfaceMethod<[{
      Reports each rule, and returns the result's layout given the source's,
      whose offset counts from a multiple of 8. Never asks for operand sizes.
    }], "::mlir::nd::ByteLayout", "mapLayout",
        (ins "::mlir::nd::ByteLayout":$layout, "::mlir::nd::Evaluator &":$evaluator)>,
    InterfaceMethod<[{
      Whether the op only picks whole elements by their indices, and so commutes
      with elementwise ops. On tensors, such an op maps layouts in any unit.
    }], "bool", "isIndexMap">];
}

def ND_ElementTensor : RankedTensorOf<[ND_Element]>;
def ND_StorageTensor : RankedTensorOf<[ND_StorageElement]>;
def ND_Array : AnyTypeOf<[ND_StorageTensor, ND_ViewType], "", "::mlir::ShapedType">;

// Integers that may each be an `index` value are held in one list, `integers`,
// where `ShapedType::kDynamic` stands for the next of the `dynamic` operands.
defvar ND_Integers = (ins Variadic<Index>:$dynamic, DenseI64ArrayAttr:$integers);

// An op that infers its type. `checkForm` refuses what no size could make
// right; everything else is a rule.
class ND_InferredOp<string mnemonic, list<Trait> traits = []>
    : ND_Op<mnemonic, traits # [Pure, InferTypeOpAdaptor, ND_SizedOpInterface]> {
  code commonDeclarations = [{
    static ::llvm::LogicalResult checkForm(Adaptor op, ::mlir::nd::EmitError error);
    ::mlir::nd::Sizes computeSizes(::mlir::nd::Evaluator &evaluator);
  }];
}

// An op that makes a new tensor.
class ND_TensorOp<string mnemonic, list<Trait> traits = []> : ND_InferredOp<mnemonic, traits> {
  let results = (outs ND_ElementTensor:$result);
  code declarations = "";
  let extraClassDeclaration = commonDeclarations # declarations # [{
    static ::mlir::nd::Sizes computeSizes(Adaptor op, ::mlir::nd::Evaluator &evaluator);
  }];
  // An expression over the adaptor `op`.
  code resultElement = "getElementTypeOrSelf(op.getOperands().front())";
  let extraClassDefinition = [{
    Sizes $cppClass::computeSizes(Evaluator &evaluator) {
      return computeSizes(Adaptor(*this), evaluator);
    }
    LogicalResult $cppClass::inferReturnTypes(MLIRContext *context, std::optional<Location> location,
                                              Adaptor op, SmallVectorImpl<Type> &types) {
      return inferTensor<$cppClass>(context, location, op, [&]() -> Type { return }] # resultElement # [{; }, types);
    }
  }];
}

#endif // ND_INTERFACES_TD
