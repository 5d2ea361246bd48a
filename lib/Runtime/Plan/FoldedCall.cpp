#include "FoldedCall.h"

#include "Runtime/Core/Faults.h"
#include "nd/Support/Error.h"
#include "nd/Support/Layout.h"

namespace ndopt {
namespace detail {

using Kind = FoldedPlan::Buffer::Kind;

/// Of turns, and of buffers.
constexpr int64_t kMost = 1 << 16;
constexpr int kBufferBits = 44;
constexpr const char *kIrregular = "its steps depend on where its arrays are";

[[noreturn]] static void giveUp(std::string_view reason) {
  fail(ErrorKind::Runtime, reason);
}

/// Each buffer moves between the trials by an amount of its own, which is no
/// sum or difference of others.
static int64_t addressOf(size_t buffer, int64_t trial) {
  auto number = static_cast<int64_t>(buffer) + 1;
  return (number << kBufferBits) +
         (trial * ((int64_t{1} << 61) + (number * 256)));
}

/// Likewise for the bits of a scalar, which are negative numbers.
static int64_t bitsOf(size_t argument, size_t word, int64_t trial) {
  return -static_cast<int64_t>((2 * argument) + word + 1) * (trial + 1);
}

int64_t FoldedCall::addBuffer(const FoldedPlan::Buffer &buffer) {
  if (buffer.bytes < 0 || buffer.bytes >> (kBufferBits - 1) != 0 ||
      std::ssize(plan.buffers) >= kMost)
    giveUp("it needs too much memory, or too many buffers");
  plan.buffers.push_back(buffer);
  return addressOf(plan.buffers.size() - 1, trial);
}

int64_t FoldedCall::shareBuffer(const FoldedPlan::Buffer &buffer) {
  for (size_t k = 0; k < plan.buffers.size(); ++k)
    if (plan.buffers[k].kind == buffer.kind &&
        plan.buffers[k].index == buffer.index)
      return addressOf(k, trial);
  return addBuffer(buffer);
}

size_t FoldedCall::findBuffer(int64_t address) const {
  auto buffer = static_cast<size_t>(((address >> kBufferBits) - 1) % kMost);
  if (buffer >= plan.buffers.size() || addressOf(buffer, trial) != address)
    giveUp(kIrregular);
  return buffer;
}

int64_t FoldedCall::constantAddress(uint32_t index) {
  return shareBuffer(
      {Kind::Constant, std::ssize(module->constants[index]->bytes), index});
}

int64_t FoldedCall::addFault(const schema::StepT &step) {
  return shareBuffer({Kind::Fault, Fault::kBytes, step.index});
}

int64_t FoldedCall::allocate(int64_t bytes, AddressSpace space) {
  auto fitting = freed.lower_bound(bytes);
  if (fitting == freed.end() || fitting->first / 2 > bytes)
    return addBuffer({Kind::Temporary, bytes});
  return addressOf(freed.extract(fitting).mapped(), trial);
}

void FoldedCall::free(int64_t address) {
  size_t buffer = findBuffer(address);
  freed.emplace(plan.buffers[buffer].bytes, buffer);
}

void FoldedCall::addDispatch(const schema::StepT &step,
                             std::span<const int64_t> operands, int64_t bytes,
                             int64_t work, uint32_t lines) {
  if (operands[0] <= 0)
    return;
  auto constants = operands.subspan(1, step.specializations);
  auto parameters = operands.subspan(1 + step.specializations, step.parameters);
  plan.dispatches.push_back({step.index,
                             operands[0],
                             {constants.begin(), constants.end()},
                             {parameters.begin(), parameters.end()}});
}

int64_t FoldedCall::readBack(int64_t address, ElementType type) {
  giveUp("it reads a value back from the device");
}

void FoldedCall::endTurn() {
  if (++turns > kMost)
    giveUp("its loops take more than 65536 turns");
}

void FoldedCall::bindArgument(uint32_t position, int64_t *slots) {
  const schema::ValueT &value = *function->arguments[position];
  const ElementInfo &element = kElementTypes[value.element];
  std::string name = "argument " + std::to_string(position);
  if (value.kind == schema::ValueKind::Scalar) {
    // A plan only passes floats on, but may compute with any other number.
    if (element.kind != ElementKind::Float &&
        element.kind != ElementKind::Complex)
      giveUp(name + " is an integer or a boolean, which may decide a step");
    for (int64_t word = 0; word * 8 < element.bytes; ++word)
      slots[word] = bitsOf(position, word, trial);
    return;
  }
  if (std::ranges::count(value.sizes, kDynamic) != 0 ||
      std::ranges::count(value.strides, kDynamic) != 0)
    giveUp(name + " has dynamic sizes or strides");
  size_t rank = value.sizes.size();
  int64_t count = 1;
  int64_t before = 0;
  int64_t after = 1;
  for (size_t axis = rank; axis-- > 0;) {
    int64_t stride = value.strides.empty() ? count : value.strides[axis];
    slots[1 + axis] = value.sizes[axis];
    slots[1 + rank + axis] = stride;
    int64_t reach = 0;
    if (__builtin_mul_overflow(value.sizes[axis] - 1, stride, &reach) ||
        __builtin_mul_overflow(count, value.sizes[axis], &count) ||
        reach / (int64_t{1} << kBufferBits) != 0)
      giveUp(name + " is too large");
    (stride < 0 ? before : after) += std::abs(reach);
  }
  int64_t unit = count == 0 ? 0 : element.bytes;
  slots[0] =
      (before * unit) + addBuffer({Kind::Argument, (before + after) * unit,
                                   position, before * unit});
}

FoldedPlan FoldedCall::run() {
  std::vector<int64_t> registers = function->registers;
  for (uint32_t k = 0; k < function->arguments.size(); ++k)
    bindArgument(k, &registers[function->arguments[k]->first_register]);
  registers = follow(std::move(registers));
  for (const auto &value : function->results) {
    if (value->kind == schema::ValueKind::Scalar)
      giveUp("it returns a scalar");
    const int64_t *slots = &registers[value->first_register];
    plan.results.push_back(
        {findBuffer(slots[0]), {slots + 1, slots + 1 + value->sizes.size()}});
  }
  return plan;
}

FoldedPlan::Parameter FoldedCall::identify(int64_t first,
                                           int64_t second) const {
  if (first == second)
    return first;
  if (first < 0) {
    auto number = static_cast<size_t>(-(first + 1));
    if (number / 2 < function->arguments.size() &&
        second == bitsOf(number / 2, number % 2, 1))
      return FoldedPlan::ScalarWord{number / 2, number % 2};
    giveUp(kIrregular);
  }
  // The nearest, since a kernel may be given an address before a buffer.
  auto buffer =
      static_cast<size_t>((((first >> (kBufferBits - 1)) + 1) / 2) - 1);
  if (buffer >= plan.buffers.size() ||
      second != first - addressOf(buffer, 0) + addressOf(buffer, 1))
    giveUp(kIrregular);
  return FoldedPlan::Address{buffer, first - addressOf(buffer, 0)};
}

} // namespace detail

FoldedPlan foldPlan(const schema::ModuleT &module,
                    const schema::FunctionT &function, int64_t subgroupSize) {
  detail::FoldedCall call(module, function, subgroupSize, 0);
  FoldedPlan plan = call.run();
  FoldedPlan moved =
      detail::FoldedCall(module, function, subgroupSize, 1).run();
  auto areAlike = [](const auto &a, const auto &b) {
    return a.kernel == b.kernel && a.workgroups == b.workgroups &&
           a.specializations == b.specializations &&
           a.parameters.size() == b.parameters.size();
  };
  if (!std::ranges::equal(plan.dispatches, moved.dispatches, areAlike))
    detail::giveUp(detail::kIrregular);
  for (size_t k = 0; k < plan.dispatches.size(); ++k) {
    auto &parameters = plan.dispatches[k].parameters;
    for (size_t slot = 0; slot < parameters.size(); ++slot)
      parameters[slot] = call.identify(
          std::get<int64_t>(parameters[slot]),
          std::get<int64_t>(moved.dispatches[k].parameters[slot]));
  }
  return plan;
}

} // namespace ndopt
