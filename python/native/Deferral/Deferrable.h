#ifndef ND_PYTHON_DEFERRAL_DEFERRABLE_H
#define ND_PYTHON_DEFERRAL_DEFERRABLE_H

#include "Bindings.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/SmallVector.h"

namespace ndopt::python::deferral {

/// What a call gives, and has been found not to refuse.
struct Forecast : llvm::RefCountedBase<Forecast> {
  /// The sizes, strides and integers that it holds for.
  llvm::SmallVector<int64_t, 12> key;
  std::vector<std::pair<ElementType, Array::Sizes>> results;
  int64_t resultBytes = 0;
  /// Of its largest operand or result.
  int64_t elements = 0;
};
/// These counts need not be atomic, under the interpreter's lock.
using ForecastRef = llvm::IntrusiveRefCntPtr<const Forecast>;

/// Quicker than `==` for a handful of numbers, since that calls `memcmp`.
inline bool areEqual(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b) {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return x == y; });
}

/// The program of an eager operation whose calls may be recorded. It has no
/// loop, reads nothing back, and meets no fault.
class Deferrable : public llvm::RefCountedBase<Deferrable> {
public:
  Deferrable(Function function, Device device, nb::object recipe, bool hasRoot);

  /// Throws what the call would.
  ForecastRef foresee(std::span<const Argument> arguments);

  const Function function;
  const Device device;
  /// The package's account of how to trace it again.
  const nb::object recipe;
  /// Whether the bits of its results may depend on what it is fused with.
  const bool hasRoot;
  /// No other has had it.
  const int64_t number;
  /// The same in every process, which `number` is not.
  const uint64_t nameHash;
  /// Whether it may write each argument.
  llvm::SmallVector<bool, 8> writes;

private:
  std::array<ForecastRef, 8> forecasts;
  size_t oldest = 0;
};
using DeferrableRef = llvm::IntrusiveRefCntPtr<Deferrable>;

/// Whether a call may write its argument at `position`.
bool writesArgument(const Function &function, size_t position);

} // namespace ndopt::python::deferral

#endif // ND_PYTHON_DEFERRAL_DEFERRABLE_H
