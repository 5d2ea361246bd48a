#ifndef ND_LIB_CODEGEN_BUILDER_SCALARBODY_H
#define ND_LIB_CODEGEN_BUILDER_SCALARBODY_H

#include "Concealment.h"
#include "SmallIndices.h"

#include <map>

namespace mlir::nd {

/// The values of a kernel's body that have been computed at one index of its
/// nest, each as words. A reference is its address.
using Known = DenseMap<Value, Words>;

/// Gives each lane its share of `words` as `value`.
void distribute(ArrayRef<DeviceInt> words, Value value,
                MutableArrayRef<Known> lanes);
/// The inverse.
Words collect(Value value, ArrayRef<Known> lanes);

/// Evaluates parts of a kernel's body. Each part becomes a function, so one
/// copy of it serves every lane of full and partial vectors alike.
class ScalarBody {
public:
  ScalarBody(Launch &launch, const Nest &nest);

  /// The scalar inputs, and what follows from them alone.
  Known uniforms(KernelBuilder &builder);
  /// Adds `wanted` to `known`, which must hold all that they come from.
  void evaluate(KernelBuilder &builder, Known &known, ArrayRef<Value> wanted);
  /// Evaluates all that `known` determines, lest each lane repeat it.
  void hoist(KernelBuilder &builder, Known &known);
  /// The operands that `wanted` need beyond `known`.
  SmallVector<unsigned> missingInputs(const Known &known,
                                      ArrayRef<Value> wanted) const;
  /// Likewise the ops, in their order.
  SmallVector<Operation *> missingOps(const Known &known,
                                      ArrayRef<Value> wanted) const;

  /// The values on the way from the inputs to `wanted` that other ops use too.
  SmallVector<Value> sharedWithOthers(const Known &known,
                                      ArrayRef<Value> wanted) const;

  /// The values that `given` determines, that some of `drivers` affect, and
  /// that the rest of `body` uses.
  static SmallVector<Value> frontier(Block &body, const DenseSet<Value> &given,
                                     const DenseSet<Value> &drivers);

  const SmallIndices &getIndices() const { return indices; }

private:
  struct Part {
    llvm::SetVector<Value> leaves;
    DenseSet<Operation *> ops;
  };
  static void grow(Part &part, const Known &known, ArrayRef<Value> roots);
  void addFaults(Part &part, const Known &known) const;
  Words emit(KernelBuilder &builder, const Part &part, ArrayRef<Value> wanted,
             ArrayRef<DeviceInt> words);

  Block &body;
  Concealment concealment;
  SmallIndices indices;
  SmallVector<std::pair<Value, SmallVector<DeviceInt, 2>>> scalars;
  llvm::MapVector<Operation *, DeviceInt> faultAddresses;
  std::map<std::vector<void *>, size_t> partNumbers;
};

/// Adds the one element of each of `inputs` at `addresses` to `known`.
void loadElements(KernelBuilder &builder, const Signature &signature,
                  const PerOperand<DeviceInt> &addresses,
                  ArrayRef<unsigned> inputs, Known &known);

/// Writes the one element of each of `outputs` in `known` to `addresses`.
void storeElements(KernelBuilder &builder, const Signature &signature,
                   const PerOperand<DeviceInt> &addresses,
                   ArrayRef<unsigned> outputs, const Known &known);

/// How many words hold `value` of a kernel's body.
size_t wordsIn(Value value);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_SCALARBODY_H
