#ifndef ND_PYTHON_CALL_H
#define ND_PYTHON_CALL_H

#include "Bindings.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace ndopt::python {

/// What a walk over arguments makes of a Python object.
enum class Kind : uint8_t {
  Array,
  HostArray,
  /// Not a boolean, which is `Static`.
  Number,
  /// Or a named tuple.
  Tuple,
  List,
  Dict,
  /// Any other whose items the package can list.
  Container,
  /// An instance that is known by the attributes that a function reads, and by
  /// equality if it is hashable.
  Record,
  /// Likewise, and by its identity.
  Entity,
  /// Known by its value alone.
  Static
};

/// Each walk but the first two is over the value of an attribute.
enum class Walk : uint8_t {
  /// Of an eager operation, which looks inside no object.
  Operands,
  Arguments,
  Attribute,
  /// Numbers are static.
  Setting,
  /// NumPy arrays are too.
  Constant,
  /// So are arrays on a device, by their identity.
  Identity,
  /// Only asks whether the instance hides its class's method.
  Shadow
};

Kind getKind(nb::handle object, Walk walk = Walk::Arguments);

/// An array or a number among the arguments, at any depth.
struct Leaf {
  nb::object object;
  /// Null for a number.
  const Array *array = nullptr;
  /// What holds `array`, where `object` does not.
  nb::object wrapper;
};

/// What calls must have in common to share a program.
struct Signature {
  /// Containers, types, layout classes, and the hashes of `statics`.
  llvm::SmallVector<int64_t, 32> words;
  /// Whatever is neither a container nor a leaf.
  llvm::SmallVector<nb::object, 4> statics;

  uint64_t hash() const;
  bool operator==(const Signature &other) const;
};

/// The arguments that a call has by position, borrowed.
using Positional = llvm::ArrayRef<PyObject *>;

/// Of a tuple, or of a list that nobody will change.
llvm::SmallVector<PyObject *, 8> borrowItems(nb::handle sequence);

/// The arguments of one call, taken apart.
class Call {
public:
  /// `owners` are objects that the function is bound to. They and `keywords`
  /// may be null.
  Call(Walk walk, nb::handle owners, Positional positional,
       nb::handle keywords);

  /// Adds the leaves and nodes in an attribute of one of `nodes`, and gives the
  /// signature of that attribute alone.
  Signature reach(size_t node, nb::handle name, Walk walk);

  llvm::SmallVector<Leaf, 8> leaves;
  /// Whatever can be changed in place, each once.
  llvm::SmallVector<nb::object, 4> nodes;
  Signature signature;
  DeviceHandle device{-1};

private:
  void add(nb::handle object) { add(object, getKind(object, walk)); }
  void add(nb::handle object, Kind kind);
  /// Whether it is new.
  bool addNode(nb::handle object);
  void addItems(nb::handle sequence);
  void addEntries(nb::handle dict);
  void addArray(nb::handle object, nb::object wrapper);
  void addStatic(nb::handle object);
  void addIdentity(nb::handle object);
  void addType(nb::handle object);

  Walk walk;
  llvm::SmallDenseMap<PyObject *, size_t, 4> nodeNumbers;
  /// The first leaf of each array in an attribute, since weights may be tied.
  llvm::SmallDenseMap<PyObject *, size_t, 4> leafNumbers;
};

/// A copy of nested tuples, lists and dicts, with everything else replaced.
nb::object mapTree(nb::handle tree,
                   llvm::function_ref<nb::object(nb::handle)> replace);

} // namespace ndopt::python

#endif // ND_PYTHON_CALL_H
