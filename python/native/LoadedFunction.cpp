// A trace needs the shapes of a loaded function's results, and has no arrays to
// call it on. So the runtime follows a copy of the plan that touches no memory,
// and returns the sizes.

#include "Launches.h"
#include "nd/Format/Module.h"
#include "nd/Support/Error.h"
#include "llvm/ADT/STLExtras.h"

namespace ndopt::python {

using schema::Opcode;

LoadedFunction::LoadedFunction(Module module, const Function &function)
    : module(std::move(module)) {
  while (&schema() != &function.schema())
    ++first;
}

const schema::FunctionT &LoadedFunction::schema() const {
  return *module.schema().functions[first];
}

static bool fits(int64_t declared, int64_t found) {
  return declared == kDynamic || declared == found;
}

/// Gives `query` an array's layout, at an address far from the others.
static void bindArray(schema::FunctionT &query, size_t position,
                      const Array &array) {
  const schema::ValueT &value = *query.arguments[position];
  auto refuse = [&](ErrorKind kind, const auto &...parts) {
    fail(kind, "argument ", position, " of @", query.name, " must ", parts...);
  };
  const ElementInfo &element = kElementTypes[value.element];
  if (array.type() != element.type)
    refuse(ErrorKind::Type, "be ", element.numpyName, ", but is ",
           info(array.type()).numpyName);
  if (!std::ranges::equal(value.sizes, array.sizes(), fits))
    refuse(ErrorKind::Value, "have shape ", formatTuple(value.sizes),
           ", but has ", formatTuple(array.sizes()));
  if (value.strides.empty() && array.count() != 0 && !array.isRowMajor())
    refuse(ErrorKind::Value, "be row-major, but has byte strides ",
           formatTuple(array.strides()));

  int64_t *registers = &query.registers[value.first_register];
  registers[0] = static_cast<int64_t>(position + 1) << 44;
  for (size_t axis = 0; axis < array.rank(); ++axis) {
    int64_t stride = array.strides()[axis] / element.bytes;
    int64_t declared = value.strides.empty() ? stride : value.strides[axis];
    if (array.count() != 0 && array.sizes()[axis] > 1 &&
        !fits(declared, stride))
      refuse(ErrorKind::Value, "have element strides ",
             formatTuple(value.strides), ", but has byte strides ",
             formatTuple(array.strides()));
    registers[1 + axis] = array.sizes()[axis];
    registers[1 + array.rank() + axis] =
        declared == kDynamic ? stride : declared;
  }
}

static void bindScalar(schema::FunctionT &query, size_t position,
                       const Scalar &scalar) {
  const schema::ValueT &value = *query.arguments[position];
  if (value.only >= 0 && std::cmp_not_equal(scalar.bits[0], value.only))
    fail(ErrorKind::Value, "@", query.name,
         " was not saved for these values of its boolean arguments");
  query.registers[value.first_register] = static_cast<int64_t>(scalar.bits[0]);
}

/// A function without arguments or effects that makes the same checks, and
/// returns each size of each result.
static schema::FunctionT makeQuery(schema::FunctionT query,
                                   std::span<const Argument> arguments) {
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    if (argument.array)
      bindArray(query, position, *argument.array);
    else
      bindScalar(query, position, argument.scalar);
  }
  query.arguments.clear();
  query.fallback = 0;

  // Skips count steps, so each leaves one in its place.
  uint32_t zero = query.registers.size();
  query.registers.push_back(0);
  for (const auto &step : query.steps) {
    if (step->opcode == Opcode::ReadBack || step->opcode == Opcode::Repeat)
      fail(ErrorKind::Type, "@", query.name,
           " loops or reads a value back, so it cannot be called under jit");
    if (!llvm::is_contained({Opcode::Allocate, Opcode::Free,
                             Opcode::ConstantAddress, Opcode::FaultAddress,
                             Opcode::Dispatch},
                            step->opcode))
      continue;
    step->opcode = Opcode::Copy;
    step->operands = {zero};
    step->results.resize(1, zero);
  }

  for (const auto &result : std::exchange(query.results, {})) {
    for (uint32_t axis = 0; axis < result->sizes.size(); ++axis) {
      auto &size =
          *query.results.emplace_back(std::make_unique<schema::ValueT>());
      size.kind = schema::ValueKind::Scalar;
      size.element = static_cast<uint8_t>(ElementType::Int64);
      size.first_register = result->first_register + 1 + axis;
    }
  }
  return query;
}

static std::vector<size_t>
findSizingScalars(const schema::FunctionT &function) {
  std::vector<bool> matters(function.registers.size());
  for (const auto &result : function.results)
    std::fill_n(matters.begin() + result->first_register + 1,
                result->sizes.size(), true);
  for (const auto &step : llvm::reverse(function.steps))
    if (llvm::any_of(step->results,
                     [&](uint32_t r) -> bool { return matters[r]; }))
      for (uint32_t operand : step->operands)
        matters[operand] = true;
  std::vector<size_t> positions;
  for (auto [position, argument] : llvm::enumerate(function.arguments))
    if (argument->kind == schema::ValueKind::Scalar &&
        matters[argument->first_register])
      positions.push_back(position);
  return positions;
}

LoadedFunction::Outcome
LoadedFunction::foresee(std::span<const Argument> arguments) const {
  const auto &functions = module.schema().functions;
  for (size_t index = first;; index = functions[index]->fallback) {
    const schema::FunctionT &function = *functions[index];
    std::vector<Array> sizes;
    try {
      schema::ModuleT query;
      query.functions.push_back(
          std::make_unique<schema::FunctionT>(makeQuery(function, arguments)));
      sizes = Module(module.device(), std::move(query)).function().call({});
    } catch (const Error &error) {
      if (error.kind() != ErrorKind::Value || function.fallback == 0)
        throw;
      continue;
    }
    Outcome outcome{index, {}, findSizingScalars(function)};
    auto next = sizes.begin();
    for (const auto &result : function.results) {
      std::vector<int64_t> shape(result->sizes.size());
      for (int64_t &size : shape)
        size = Scalar::load(ElementType::Int64, (next++)->data()).as<int64_t>();
      outcome.results.emplace_back(kElementTypes[result->element].numpyName,
                                   std::move(shape));
    }
    return outcome;
  }
}

} // namespace ndopt::python
