#ifndef ND_PYTHON_PROGRAM_H
#define ND_PYTHON_PROGRAM_H

#include "Call.h"
#include "Deferral/Deferral.h"

namespace ndopt::python {

/// One trace of a Python function: what it assumed about its call, and how
/// arguments and results pass between Python and the compiled function.
class Program {
public:
  /// Stands, among the traced results, for an object that each call has.
  struct Output {
    enum class Kind : uint8_t { Result, Slot, Node };
    Kind kind;
    /// A slot is a leaf or, if negative, the value `~index` of `compute`.
    int64_t index;
  };

  explicit Program(const Call &call) : signature(call.signature) {}

  const Signature &getSignature() const { return signature; }

  /// Gives a null object, having run nothing, if the trace does not hold for
  /// `call`, whose signature is this one's.
  nb::object tryRun(const Call &call) const;
  /// For a call that has reached every attribute already. Gives a null object
  /// if `compute` takes another branch.
  nb::object run(const Call &call) const;

  /// Lists each object that it holds, for Python's collector.
  template <class Visit>
  void visitObjects(const Visit &visit) {
    llvm::for_each(signature.statics, visit);
    for (Reach &reach : reaches)
      llvm::for_each(reach.signature.statics, visit);
    for (Binding &binding : bindings)
      visit(binding.fixed);
    for (Watch &watch : watches) {
      visit(watch.holder);
      visit(watch.value);
    }
    for (nb::object *object : {&compute, &outputs, &notes})
      visit(*object);
  }

private:
  friend void bindPrograms(nb::module_ &module);

  /// A parameter of the compiled function: a slot, or else `fixed`.
  struct Binding {
    std::optional<int64_t> slot;
    ElementType type;
    nb::object fixed;
  };

  /// An attribute that the function read.
  struct Reach {
    size_t node;
    nb::object name;
    Walk walk;
    Signature signature;
  };

  /// A variable whose value is frozen into the trace.
  struct Watch {
    /// A closure's cell, or else a mapping in which it has the key `name`.
    nb::object holder;
    nb::object name;
    nb::object value;
  };

  bool reachAll(Call &call) const;
  bool assumptionsHold(const Call &call) const;
  void noticeRebinding() const;
  /// Runs the function, or records that it is to run.
  void launch(const Call &call, std::span<const Argument> arguments,
              llvm::SmallVectorImpl<nb::object> &results) const;

  Signature signature;
  std::vector<Reach> reaches;
  /// Those of the traced call's arrays.
  std::vector<Layout<int64_t>> layouts;
  bool sizesArePinned = false;
  bool stridesArePinned = false;
  /// Leaves and axes whose sizes are pinned even if the others are not.
  std::vector<std::pair<size_t, size_t>> pinnedAxes;
  std::vector<std::pair<size_t, nb::object>> pinnedNumbers;
  /// For nodes that must be the very object: what gives it, if it is alive.
  std::vector<std::pair<size_t, nb::object>> pinnedNodes;
  /// Each loses its holder once it has been found changed.
  mutable std::vector<Watch> watches;
  /// If set, takes the leaves and gives the values that the function computes
  /// from them, or None if it would take another branch.
  nb::object compute;
  std::vector<Binding> bindings;
  std::optional<Function> function;
  /// Null unless its calls may be deferred.
  deferral::DeferrableRef deferrable;
  /// Whether it is deferred work itself, which waits for no other.
  bool isBatch = false;
  nb::object outputs;
  /// Set if `outputs` is just this one of the results.
  std::optional<int64_t> soleResult;
  /// The package's account of the trace; it has `report_rebinding`.
  nb::object notes;
};

/// Lets Python's collector see through a class that has `visitObjects`.
template <class T>
int traverseSlot(PyObject *self, visitproc visit, void *argument) {
  int result = visit(reinterpret_cast<PyObject *>(Py_TYPE(self)), argument);
  if (nb::inst_ready(self))
    nb::inst_ptr<T>(self)->visitObjects([&](nb::object &object) {
      if (result == 0 && object.is_valid())
        result = visit(object.ptr(), argument);
    });
  return result;
}

template <class T>
int clearSlot(PyObject *self) {
  if (nb::inst_ready(self))
    nb::inst_ptr<T>(self)->visitObjects(
        [](nb::object &object) { std::exchange(object, {}); });
  return 0;
}

} // namespace ndopt::python

#endif // ND_PYTHON_PROGRAM_H
