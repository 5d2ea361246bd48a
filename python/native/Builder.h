// The compiler, as the bindings see it: no MLIR type appears here. Nothing in
// it locks; the interpreter's lock is held throughout.

#ifndef ND_PYTHON_BUILDER_H
#define ND_PYTHON_BUILDER_H

#include "nd/Format/File.h"
#include "nd/Runtime/Module.h"

#include <map>
#include <variant>

namespace ndopt::python {

struct Draft;

/// What the type of an array argument fixes along one axis. Calls that agree in
/// this share a program.
struct AxisClass {
  int64_t size;
  int64_t stride;
};

inline AxisClass classify(const Array &array, size_t axis) {
  int64_t stride = array.strides()[axis];
  if (array.sizes()[axis] == 1)
    return {1, 0};
  if (stride == info(array.type()).bytes)
    return {kDynamic, 1};
  return {kDynamic, stride == 0 ? 0 : kDynamic};
}

/// Writes `@main`, op by op. A diagnostic is thrown as an `Error`.
class Builder {
public:
  using Value = size_t;
  /// A unit, an integer, integers, or the name of a combiner or element type.
  using Attribute =
      std::variant<bool, int64_t, std::vector<int64_t>, std::string>;
  using Attributes = std::map<std::string, Attribute>;

  Builder();

  /// Of the ops and arguments that follow.
  void locate(const std::string &file, unsigned line);

  /// A read-only view of any array in the layout class of `array` or, if
  /// `isGeneral`, of any with its type and rank.
  Value addArray(const Array &array, bool isGeneral);
  /// `type` is NumPy's name for an element type, or "index".
  Value addScalar(const std::string &type);
  void allowWrites(Value argument);
  /// Makes the function refuse other sizes than those of `like`, and perhaps
  /// other strides.
  void fixLayout(Value argument, const Array &like, bool fixesStrides);

  /// With `element`, the result is like the first operand but for that type.
  /// Further results have the numbers after the one returned.
  Value create(const std::string &name, const std::vector<Value> &operands,
               const Attributes &attributes,
               const std::optional<std::string> &element);
  Value createIndex(int64_t value);
  Value createImmediate(const Scalar &value);
  Value createConstant(const Array &array);
  /// New memory in the shape of `tensor`, which it holds if it `isFilled`.
  Value createMemory(Value tensor, bool isFilled);
  /// Has the launch fail unless `condition` holds; `message` has a `{}` for
  /// each of `values`.
  void check(Value condition, const std::string &message,
             const std::vector<Value> &values);
  void finish(const std::vector<Value> &results);

  /// A block is filled first, and then given to a loop or a branch, or to none.
  /// An op may use a value of a block that does not enclose it, if the value
  /// can be computed again from what does; `finish` sees to that.
  using Block = size_t;
  using Values = std::vector<Value>;
  /// Also gives its arguments, which have the types and sizes of `likes`.
  std::pair<Block, Values> createBlock(const Values &likes);
  /// Where the ops that follow go; without a block, in the function's own.
  void appendTo(std::optional<Block> block);
  /// The first argument of `body` is the counter.
  Values createFor(Value lower, Value upper, const Values &initial, Block body,
                   const Values &next);
  Values createWhile(const Values &initial, Block test, Value condition,
                     Block body, const Values &next);
  Values createIf(Value condition, Block first, const Values &fromFirst,
                  Block second, const Values &fromSecond);

  /// Nothing for a size that is known only at launch.
  std::vector<std::optional<int64_t>> getShape(Value array) const;

  /// The scalar arguments that an index depends on, by position.
  std::vector<unsigned> findSources(Value index) const;
  /// Likewise the sizes of array arguments, each as a position and an axis.
  std::vector<std::vector<unsigned>> findAxes(Value index) const;
  /// Whether an index depends on a read-back, or on an integer that a loop or a
  /// branch carries.
  bool variesInCall(Value index) const;
  size_t countArguments() const;

  /// How many ops of each sort the function has, views and sizes apart.
  struct Census {
    /// Their results have the same bits however they are fused.
    int64_t exact = 0;
    /// Such as reductions, whose order depends on their kernel.
    int64_t roots = 0;
    /// Such as gathers, loops and hand-written kernels.
    int64_t others = 0;
  };
  Census takeCensus() const;

  const std::shared_ptr<Draft> &getDraft() const { return draft; }

private:
  std::shared_ptr<Draft> draft;
};

/// A finished function, and how to compile it.
class Compilation {
public:
  /// An empty `target` stands for the device's own.
  Compilation(const Builder &builder, const Device &device,
              const std::string &target, const std::string &leftover,
              bool fastmath);

  /// Compiles the plan now, and each kernel when it first runs. Errors and
  /// profiles call the function `name`.
  Function load(const std::string &name) const;
  /// Compiles every kernel.
  schema::ModuleT compile() const;
  /// The IR after "nd", "kernels", "plan", "gpu" or "spirv".
  std::string print(const std::string &stage) const;
  std::vector<std::string> getRemarks() const;

  /// How many kernels `load`ed functions have lowered, not found in a cache.
  static int64_t countLoweredKernels();

private:
  struct Settings;

  std::shared_ptr<Draft> draft;
  std::shared_ptr<const Settings> settings;
  Device device;
};

/// Adds the one function of `next` to `module`, as the fallback of its last.
void addFallback(schema::ModuleT &module, schema::ModuleT next);

/// By NumPy's name.
ElementType findElementType(std::string_view name);

} // namespace ndopt::python

#endif // ND_PYTHON_BUILDER_H
