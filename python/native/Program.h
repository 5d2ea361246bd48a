#ifndef ND_PYTHON_PROGRAM_H
#define ND_PYTHON_PROGRAM_H

#include "Call.h"

namespace ndopt::python {

/// One trace of a Python function: what it assumed about its call, and how
/// arguments and results pass between Python and the compiled function.
class Program {
public:
  /// Stands, among the traced results, for an object that each call makes.
  struct Output {
    enum class Kind : uint8_t { Result, Leaf, ViewOfLeaf };
    Kind kind;
    size_t index;
    /// A view laid out like the one wanted, `offset` bytes from the leaf.
    std::optional<Array> like;
    int64_t offset = 0;
  };

  explicit Program(const Call &call);

  const Signature &getSignature() const { return signature; }

  /// Gives a null object, having run nothing, if the trace does not hold for
  /// `call`. With `mustRun`, the reason is thrown instead.
  nb::object run(const Call &call, bool mustRun) const;

private:
  friend void bindPrograms(nb::module_ &module);

  /// A parameter of the compiled function: a leaf, or else `fixed`.
  struct Binding {
    std::optional<size_t> leaf;
    ElementType type;
    nb::object fixed;
  };

  bool assumptionsHold(const Call &call) const;
  nb::object launch(const Call &call) const;

  Signature signature;
  /// Those of the traced call's arrays.
  std::vector<Layout<int64_t>> layouts;
  bool sizesArePinned = false;
  bool stridesArePinned = false;
  std::vector<std::pair<size_t, nb::object>> pinnedNumbers;
  /// If set, takes the leaves and appends the numbers that the function
  /// computes from them, or gives None if it would take another branch.
  nb::object compute;
  std::vector<Binding> bindings;
  std::optional<Function> function;
  nb::object outputs;
};

} // namespace ndopt::python

#endif // ND_PYTHON_PROGRAM_H
