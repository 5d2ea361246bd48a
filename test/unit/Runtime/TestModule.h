#ifndef ND_TEST_UNIT_RUNTIME_TESTMODULE_H
#define ND_TEST_UNIT_RUNTIME_TESTMODULE_H

#include "../Errors.h"

#include "nd/Format/Module.h"
#include "nd/Runtime/Module.h"

namespace ndopt::test {

using Ints = std::vector<int32_t>;

/// Shared by tests.
const Device &device();

/// Runs `work(0)` to `work(count - 1)` at once.
void inThreads(int count, const std::function<void(int)> &work);

/// 0, 1, 2, ... as int32, on the host.
Array iota(const Array::Sizes &sizes);
Ints elements(const Array &array);

/// `to[i * toStride] = from[i * fromStride] + addend`, for int32. If
/// `indirect`, some parameters come through the parameter buffer.
schema::KernelT addKernel(bool indirect = false);

/// Writes a module by hand: one function, around `addKernel`.
class Plan {
public:
  /// The registers of a one-dimensional int32 array.
  struct Line {
    uint32_t address;
    uint32_t size;
    uint32_t stride;
  };

  Plan();

  uint32_t number(int64_t value);
  uint32_t step(schema::Opcode opcode, std::vector<uint32_t> operands,
                uint32_t index = 0);
  uint32_t message(std::string text);
  Line view(Access access, int64_t stride = kDynamic,
            AddressSpace space = AddressSpace::Global);
  Line allocate(uint32_t size);
  void add(Line from, Line to, int32_t addend);
  void result(Line line);
  Function load(const Device &on = device());

  schema::ModuleT module;

private:
  Line declare(std::vector<std::unique_ptr<schema::ValueT>> &values,
               schema::ValueT value);

  schema::FunctionT *function;
};

/// Returns its argument plus one.
Plan increment();

} // namespace ndopt::test

#endif // ND_TEST_UNIT_RUNTIME_TESTMODULE_H
