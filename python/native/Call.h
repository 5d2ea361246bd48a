#ifndef ND_PYTHON_CALL_H
#define ND_PYTHON_CALL_H

#include "Bindings.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace ndopt::python {

/// An array or a number among the arguments, at any depth.
struct Leaf {
  nb::object object;
  /// Null for a number.
  const Array *array = nullptr;
  /// What holds `array`, where `object` does not.
  nb::object standIn;
};

/// What calls must have in common to share a program.
struct Signature {
  /// Containers, types, layout classes, and the hashes of `statics`.
  llvm::SmallVector<int64_t, 32> words;
  /// Whatever is neither a container nor a leaf.
  llvm::SmallVector<nb::object, 4> statics;
  uint64_t hash = 0;

  bool operator==(const Signature &other) const;
};

/// The arguments of one call, taken apart.
class Call {
public:
  /// `keywords` may be null.
  Call(nb::handle positional, nb::handle keywords);

  llvm::SmallVector<Leaf, 8> leaves;
  Signature signature;
  DeviceHandle device{-1};

private:
  void add(nb::handle object);
  void addArray(nb::handle object, nb::object standIn);
  void addStatic(nb::handle object);
  void addType(nb::handle object);
};

/// A copy of nested tuples, lists and dicts, with everything else replaced in
/// the order of `Call::leaves`.
nb::object mapTree(nb::handle tree,
                   llvm::function_ref<nb::object(nb::handle)> replace);

} // namespace ndopt::python

#endif // ND_PYTHON_CALL_H
