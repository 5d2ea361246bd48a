// A `.ndm` file is refused, or else loads, and its plans can be followed.
// Kernels are code, so none is run. A loop that does not end must let itself be
// interrupted.

#include "Fuzzer.h"

#include "nd/Format/Module.h"
#include "nd/Runtime/Module.h"
#include "nd/Support/ArraySize.h"
#include "nd/Support/Error.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>

using namespace ndopt;

/// Makes the header's length and checksum true, to get past them.
static schema::ModuleT parseSealed(const uint8_t *data, size_t size) {
  constexpr size_t kHeaderBytes = 32;
  const auto *first = reinterpret_cast<const std::byte *>(data);
  std::vector<std::byte> file(first, first + size);
  if (size >= kHeaderBytes) {
    std::span payload = std::span(file).subspan(kHeaderBytes);
    std::array<uint64_t, 2> seal = {payload.size(), checksum(payload)};
    std::memcpy(&file[kHeaderBytes - sizeof(seal)], &seal, sizeof(seal));
  }
  return parseModule(file);
}

template <class T>
static void change(fuzz::Random &random, T &number) {
  number = static_cast<T>(random.integer());
}

template <class T>
static void change(fuzz::Random &random, std::vector<T> &numbers) {
  if (numbers.empty() || random.oneIn(8))
    numbers.resize(random.below(numbers.size() + 3));
  else if (random.oneIn(2))
    random.pick(numbers) = T(random.pick(numbers));
  else
    change(random, random.pick(numbers));
}

template <class... Fields>
static void changeOne(fuzz::Random &random, Fields &...fields) {
  size_t chosen = random.below(sizeof...(fields));
  ((chosen-- == 0 ? change(random, fields) : void()), ...);
}

/// Numbers drawn at large would seldom name a step, or hit one of the few that
/// lead elsewhere.
static void changeControlFlow(fuzz::Random &random,
                              schema::FunctionT &function) {
  using enum schema::Opcode;
  std::vector<schema::StepT *> jumps;
  for (const auto &step : function.steps)
    if (step->opcode == SkipUnless || step->opcode == Launcher ||
        step->opcode == Call || step->opcode == Repeat)
      jumps.push_back(step.get());
  if (jumps.empty())
    return;
  schema::StepT &jump = *random.pick(jumps);
  if (random.oneIn(2))
    *random.pick(function.steps) = jump;
  else if (random.oneIn(2))
    jump.index += random.below(5) - 2;
  else
    jump.index = random.below(function.steps.size() + 1);
}

static void changeFunction(fuzz::Random &random, schema::FunctionT &function) {
  auto &values = random.oneIn(2) ? function.arguments : function.results;
  if (!values.empty() && random.oneIn(4)) {
    schema::ValueT &value = *random.pick(values);
    changeOne(random, value.kind, value.element, value.sizes, value.strides,
              value.access, value.space, value.first_register);
  } else if (random.oneIn(4)) {
    changeControlFlow(random, function);
  } else if (!function.steps.empty() && !random.oneIn(3)) {
    schema::StepT &step = *random.pick(function.steps);
    changeOne(random, step.opcode, step.index, step.operands, step.results,
              step.specializations, step.parameters, step.lines);
  } else {
    change(random, function.registers);
  }
}

static void follow(const Function &function) {
  std::deque<Array> arrays;
  std::vector<Argument> arguments;
  for (const auto &value : function.schema().arguments) {
    auto type = static_cast<ElementType>(value->element);
    if (value->kind == schema::ValueKind::Scalar) {
      arguments.emplace_back(Scalar{type, {2}});
      continue;
    }
    Array::Sizes sizes = value->sizes;
    // Large enough for every schedule, where the rank allows.
    std::ranges::replace(sizes, kDynamic, sizes.size() <= 2 ? 301 : 5);
    constexpr int64_t kMostBytes = 1 << 19;
    if (checkedBytes(type, sizes) > kMostBytes)
      return;
    static std::array<int64_t, kMostBytes / 8> zeros;
    arguments.emplace_back(
        arrays.emplace_back(Array::wrap(zeros.data(), type, sizes)));
  }
  function.countDispatches(arguments);
}

static std::chrono::steady_clock::time_point deadline;

int LLVMFuzzerInitialize(int *, char ***) {
  setWaitHook([](const std::function<void()> &block) {
    if (std::chrono::steady_clock::now() > deadline)
      fail(ErrorKind::Runtime, "interrupted");
    block();
  });
  return 0;
}

/// With no kernel to compute a value, the plan goes on with its address.
static void removeReadBacks(schema::ModuleT &module) {
  for (const auto &function : module.functions)
    for (const auto &step : function->steps)
      if (step->opcode == schema::Opcode::ReadBack)
        step->opcode = schema::Opcode::Copy;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity,
                               unsigned seed) {
  fuzz::Random random(seed);
  if (random.oneIn(3))
    return LLVMFuzzerMutate(data, size, capacity);
  try {
    schema::ModuleT module = parseSealed(data, size);
    // Only the header of SPIR-V is ever read here.
    for (const auto &kernel : module.kernels)
      kernel->spirv.resize(5);
    if (!module.functions.empty())
      changeFunction(random, *random.pick(module.functions));
    Bytes file = serializeModule(module);
    size = std::min(file.data.size(), capacity);
    std::memcpy(data, file.data.data(), size);
    return size;
  } catch (const Error &) {
    return LLVMFuzzerMutate(data, size, capacity);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  schema::ModuleT contents;
  try {
    contents = parseSealed(data, size);
  } catch (const Error &) {
    return 0;
  }
  deadline = std::chrono::steady_clock::time_point::max();
  static const Device &device =
      *new Device(Device::open({.memoryLimit = 256 << 20}));
  deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
  removeReadBacks(contents);
  try {
    Module module(device, std::move(contents));
    for (const auto &function : module.schema().functions)
      follow(module.function(function->name));
  } catch (const Error &) {
    return 0;
  }
  return 0;
}
