#include "nd/Format/Module.h"

#include "nd/Support/Access.h"
#include "nd/Support/ArraySize.h"
#include "nd/Support/Box.h"
#include "nd/Support/Error.h"
#include "nd/Support/Layout.h"

#include <algorithm>

namespace ndopt {
namespace {

using schema::Opcode;

/// What one update of a parameter buffer can hold.
constexpr size_t kMaxParameters = 8192;

class FunctionValidator {
public:
  FunctionValidator(const schema::ModuleT &module,
                    const schema::FunctionT &function)
      : module(module), function(function) {}

  void run() {
    part = "argument";
    for (position = 0; position < function.arguments.size(); ++position)
      checkValue(*function.arguments[position]);
    part = "result";
    for (position = 0; position < function.results.size(); ++position) {
      checkValue(*function.results[position]);
      if (function.results[position]->kind == schema::ValueKind::View)
        refuse("is a view");
    }
    part = "step";
    for (position = 0; position < function.steps.size(); ++position)
      checkStep(*function.steps[position]);
    checkControlFlow();
  }

private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts &...parts) const {
    fail(ErrorKind::Value, "the module is invalid: ", part, " ", position,
         " of @", function.name, " ", parts...);
  }

  void checkIndex(std::string_view what, size_t index, size_t count) const {
    if (index >= count)
      refuse("names ", what, " ", index, ", but there are ", count);
  }

  void checkValue(const schema::ValueT &value) const {
    checkIndex("kind", static_cast<size_t>(value.kind),
               static_cast<size_t>(schema::ValueKind::MAX) + 1);
    checkIndex("element type", value.element, kElementTypes.size());
    checkIndex("access mode", value.access, kAccessNames.size());
    checkIndex("address space", value.space, kAddressSpaceNames.size());
    size_t rank = value.sizes.size();
    if (rank > kMaxArrayRank)
      refuse("has ", rank, " axes");
    if (!value.strides.empty() && value.strides.size() != rank)
      refuse("has ", rank, " sizes but ", value.strides.size(), " strides");
    for (int64_t size : value.sizes)
      if (size < 0 && size != kDynamic)
        refuse("has size ", size);
    size_t further = 2 * rank;
    if (value.kind == schema::ValueKind::Scalar)
      further = kElementTypes[value.element].bytes > 8 ? 1 : 0;
    checkIndex("register", value.first_register + further,
               function.registers.size());
  }

  /// Whether the step has as many operands and results as its opcode takes.
  bool hasRightCounts(const schema::StepT &step) const {
    size_t operands = step.operands.size();
    size_t results = step.results.size();
    size_t rank = step.index;
    switch (step.opcode) {
    case Opcode::Copy:
    case Opcode::Allocate:
    case Opcode::ReadBack:
      return operands == 1 && results == 1;
    case Opcode::Select:
      return operands == 3 && results == 1;
    case Opcode::SkipUnless:
    case Opcode::Free:
      return operands == 1 && results == 0;
    case Opcode::Launcher:
      return operands == 0;
    case Opcode::Call:
      return results == 0;
    case Opcode::Repeat:
      return operands == 0 && results == 0;
    case Opcode::Check:
      return operands >= 1 && results == 0;
    case Opcode::ConstantAddress:
    case Opcode::FaultAddress:
    case Opcode::SubgroupSize:
    case Opcode::ThreadRegisters:
      return operands == 0 && results == 1;
    case Opcode::Coalesce:
      return rank <= kMaxArrayRank && operands >= rank &&
             (operands - rank) % (rank + 1) == 0 && results == operands;
    case Opcode::Box: {
      auto shape = BoxShape::of(step.index, operands);
      return shape && results == shape->results();
    }
    case Opcode::Overlap:
      return operands >= 4 + 2 * rank && operands % 2 == 0 && results == 1;
    case Opcode::OverlapsItself:
      return operands >= 2 && operands % 2 == 0 && results == 1;
    case Opcode::Dispatch: {
      size_t fixed = size_t{1} + step.specializations + step.parameters;
      return operands >= fixed && (operands - fixed) % 3 == 0 && results == 0;
    }
    default:
      return operands == 2 && results == 1;
    }
  }

  void checkStep(const schema::StepT &step) const {
    checkIndex("opcode", static_cast<size_t>(step.opcode),
               static_cast<size_t>(Opcode::MAX) + 1);
    if (!hasRightCounts(step))
      refuse("is a ", schema::EnumNameOpcode(step.opcode), " with ",
             step.operands.size(), " operands and ", step.results.size(),
             " results");
    for (const auto *registers : {&step.operands, &step.results})
      for (uint32_t number : *registers)
        checkIndex("register", number, function.registers.size());

    for (uint32_t number : {step.bytes, step.work})
      if (number != 0)
        checkIndex("register", number, function.registers.size());
    if (step.lines != 0)
      checkIndex("message", step.lines - 1, function.messages.size());

    switch (step.opcode) {
    case Opcode::SkipUnless:
    case Opcode::Launcher:
      return checkIndex("step", position + step.index, function.steps.size());
    case Opcode::Call:
      return checkCall(step);
    case Opcode::Repeat:
      if (step.index > position)
        refuse("goes back ", step.index, " steps, to before the first");
      return;
    case Opcode::ReadBack:
      checkIndex("element type", step.index, kElementTypes.size());
      if (const ElementInfo &element = kElementTypes[step.index];
          element.isStorage() || element.kind == ElementKind::Float ||
          element.kind == ElementKind::Complex)
        refuse("reads back a ", element.numpyName,
               ", which is no integer of whole bytes");
      return;
    case Opcode::Check:
    case Opcode::FaultAddress:
      return checkIndex("message", step.index, function.messages.size());
    case Opcode::Allocate:
      return checkIndex("address space", step.index, kAddressSpaceNames.size());
    case Opcode::ConstantAddress:
      return checkIndex("constant", step.index, module.constants.size());
    case Opcode::Dispatch:
      if (step.parameters > kMaxParameters)
        fail(ErrorKind::Value, "a kernel of @", function.name,
             " has too many operands for its rank: it needs ", step.parameters,
             " parameters; the limit is ", kMaxParameters);
      return checkIndex("kernel", step.index, module.kernels.size());
    default:
      return;
    }
  }

  void checkCall(const schema::StepT &call) const {
    checkIndex("step", call.index, function.steps.size());
    const schema::StepT &launcher = *function.steps[call.index];
    if (launcher.opcode != Opcode::Launcher)
      refuse("calls step ", call.index, ", which is no launcher");
    if (call.operands.size() != launcher.results.size())
      refuse("passes ", call.operands.size(), " values to a launcher of ",
             launcher.results.size());
  }

  /// A launcher is entered only by a `Call`, and always returns.
  void checkControlFlow() {
    const auto &steps = function.steps;
    // For each step, the position after its `Launcher`, or 0 outside of any.
    std::vector<size_t> owners(steps.size() + 1);
    for (position = 0; position < steps.size(); ++position) {
      const schema::StepT &step = *steps[position];
      if (step.opcode != Opcode::Launcher && step.opcode != Opcode::Call &&
          step.opcode != Opcode::ReadBack && step.opcode != Opcode::Repeat)
        continue;
      if (owners[position] != 0)
        refuse("is a ", schema::EnumNameOpcode(step.opcode),
               " inside a launcher");
      if (step.opcode == Opcode::Launcher)
        std::fill_n(&owners[position + 1], step.index, position + 1);
    }
    for (position = 0; position < steps.size(); ++position) {
      if (steps[position]->opcode == Opcode::Repeat &&
          owners[position - steps[position]->index] != 0)
        refuse("goes back into a launcher");
      if (steps[position]->opcode != Opcode::SkipUnless)
        continue;
      size_t lastSkipped = position + steps[position]->index;
      if (owners[position] != 0 && owners[lastSkipped] != owners[position])
        refuse("skips out of its launcher");
      if (owners[position] == 0 && owners[lastSkipped + 1] != 0)
        refuse("skips into a launcher");
    }
  }

  const schema::ModuleT &module;
  const schema::FunctionT &function;
  std::string_view part;
  size_t position = 0;
};

bool canStandIn(const schema::FunctionT &a, const schema::FunctionT &b) {
  return a.results.size() == b.results.size() &&
         std::ranges::equal(
             a.arguments, b.arguments, [](const auto &x, const auto &y) {
               return x->kind == y->kind && x->element == y->element;
             });
}

} // namespace

void validateModule(const schema::ModuleT &module) {
  const auto &functions = module.functions;
  for (size_t index = 0; index < functions.size(); ++index) {
    const schema::FunctionT &function = *functions[index];
    FunctionValidator(module, function).run();
    size_t next = function.fallback;
    if (next != 0 && (next <= index || next >= functions.size() ||
                      !canStandIn(function, *functions[next])))
      fail(ErrorKind::Value, "the module is invalid: @", function.name,
           " cannot fall back on function ", next);
  }
}

} // namespace ndopt
