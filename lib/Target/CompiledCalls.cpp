#include "CompiledCalls.h"

#include "nd/Support/Error.h"
#include "nd/Target/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::nd;
namespace schema = ndopt::schema;
using schema::Opcode;

static Type getElementType(MLIRContext *context, const schema::ValueT &value) {
  return fromElementType(context,
                         static_cast<ndopt::ElementType>(value.element));
}

static Type getPassedTypeOf(Type element, const schema::ValueT &argument) {
  if (argument.kind == schema::ValueKind::Scalar)
    return element;
  auto access = argument.kind == schema::ValueKind::View
                    ? static_cast<ndopt::Access>(argument.access)
                    : ndopt::Access::Read;
  return ViewType::get(element.getContext(), argument.sizes, element,
                       argument.strides, access);
}

Type nd::getPassedType(MLIRContext *context, const schema::ValueT &argument) {
  return getPassedTypeOf(getElementType(context, argument), argument);
}

/// By now, storage types have been lowered.
static Type getLoweredElement(CallCompiledOp call,
                              const schema::ValueT &value) {
  return getDeviceType(getElementType(call.getContext(), value));
}

static LogicalResult verifyTypes(CallCompiledOp call,
                                 const schema::FunctionT &function) {
  if (call.getArguments().size() != function.arguments.size() ||
      call.getOutputs().size() != function.results.size())
    return call.emitOpError() << "expects " << function.arguments.size()
                              << " arguments and " << function.results.size()
                              << " outputs, as @" << function.name << " has";
  for (auto [k, given, argument] :
       llvm::enumerate(call.getArguments().getTypes(), function.arguments))
    if (Type wanted =
            getPassedTypeOf(getLoweredElement(call, *argument), *argument);
        given != wanted)
      return call.emitOpError()
             << "passes " << given << " as argument " << k << ", but @"
             << function.name << " takes " << wanted;
  for (auto [k, given, result] :
       llvm::enumerate(call.getOutputs().getTypes(), function.results)) {
    Type element = getLoweredElement(call, *result);
    if (std::cmp_not_equal(cast<ViewType>(given).getRank(),
                           result->sizes.size()) ||
        getElementTypeOrSelf(given) != element)
      return call.emitOpError()
             << "expects output " << k << " to have " << result->sizes.size()
             << " axes of " << element << ", but found " << given;
  }
  return success();
}

/// The `Allocate` step that a result's address is always copied from.
static const schema::StepT *findAllocation(const schema::FunctionT &function,
                                           const schema::ValueT &result) {
  Register address = result.first_register;
  for (const auto &step : llvm::reverse(function.steps)) {
    auto sets = [&](const auto &other) {
      return llvm::is_contained(other->results, address);
    };
    if (!sets(step))
      continue;
    if (llvm::count_if(function.steps, sets) != 1)
      return nullptr;
    if (step->opcode != Opcode::Copy)
      return step->opcode == Opcode::Allocate ? step.get() : nullptr;
    address = step->operands.front();
  }
  return nullptr;
}

/// Sets the registers of `argument`, which lie `base` further on in the plan.
static void bind(PlanWriter &plan, const schema::ValueT &argument,
                 const ArrayRegisters &given, Register base) {
  Register next = base + argument.first_register;
  auto set = [&](Register value) {
    plan.append(Opcode::Copy, value).results = {next++};
  };
  set(given.address);
  if (argument.kind == schema::ValueKind::Scalar) {
    if (ndopt::kElementTypes[argument.element].bytes > 8)
      set(given.address + 1);
    return;
  }
  llvm::for_each(given.sizes, set);
  // Strides that do not matter still get the values that the type promises.
  Registers strides = given.strides;
  Register pitch = plan.constant(1);
  for (size_t axis = strides.size(); axis-- > 0;) {
    if (argument.strides.empty()) {
      strides[axis] = pitch;
      pitch = plan.compute(Opcode::Mul, {pitch, given.sizes[axis]});
    } else if (ShapedType::isStatic(argument.strides[axis])) {
      strides[axis] = plan.constant(argument.strides[axis]);
    }
  }
  llvm::for_each(strides, set);
}

CompiledCalls::Callee *CompiledCalls::open(CallCompiledOp call) {
  const void *key = call.getContentsAttr().getAsOpaquePointer();
  if (auto known = callees.find(key); known != callees.end())
    return &known->second;
  StringRef contents = call.getContents();
  try {
    Callee callee{ndopt::parseModule(std::as_bytes(
                      std::span(contents.data(), contents.size()))),
                  "_" + llvm::utohexstr(llvm::xxh3_64bits(contents), true, 16)};
    for (const auto &kernel : callee.module.kernels)
      if (kernel->spirv.empty())
        ndopt::fail(ndopt::ErrorKind::Value, "a kernel has no code");
    return &callees.emplace(key, std::move(callee)).first->second;
  } catch (const ndopt::Error &error) {
    call.emitOpError() << "cannot read its module: " << error.what();
    return nullptr;
  }
}

void CompiledCalls::relocate(schema::StepT &step, PlanWriter &plan,
                             Callee &callee, const schema::FunctionT &function,
                             size_t firstStep) {
  if (step.lines != 0)
    step.lines = plan.message(function.messages[step.lines - 1]) + 1;
  if (step.opcode == Opcode::Check || step.opcode == Opcode::FaultAddress) {
    step.index = plan.message(function.messages[step.index]);
  } else if (step.opcode == Opcode::Call) {
    step.index += firstStep;
  } else if (step.opcode == Opcode::Dispatch) {
    auto [entry, isNew] =
        callee.kernels.try_emplace(step.index, module.kernels.size());
    if (isNew)
      module.kernels.emplace_back(std::move(callee.module.kernels[step.index]))
          ->name += callee.suffix;
    step.index = entry->second;
  } else if (step.opcode == Opcode::ConstantAddress) {
    auto [entry, isNew] =
        callee.constants.try_emplace(step.index, module.constants.size());
    if (isNew)
      module.constants.push_back(
          std::move(callee.module.constants[step.index]));
    step.index = entry->second;
  }
}

LogicalResult CompiledCalls::append(PlanWriter &plan, CallCompiledOp call,
                                    ArrayRef<ArrayRegisters> operands,
                                    StringRef place) {
  Callee *callee = open(call);
  if (!callee)
    return failure();
  if (call.getFunction() >= callee->module.functions.size())
    return call.emitOpError()
           << "names function " << call.getFunction() << ", but there are "
           << callee->module.functions.size();
  const schema::FunctionT &function =
      *callee->module.functions[call.getFunction()];
  if (failed(verifyTypes(call, function)))
    return failure();
  // Its kernels would run before the sizes of its outputs have been checked.
  if (llvm::any_of(function.steps, [](const auto &step) {
        return step->opcode == Opcode::ReadBack ||
               step->opcode == Opcode::Repeat;
      }))
    return call.emitOpError() << "cannot call @" << function.name
                              << ", which loops or reads a value back";
  ArrayRef<ArrayRegisters> outputs =
      operands.take_back(function.results.size());
  DenseMap<const schema::StepT *, Register> outputAddresses;
  for (auto [k, result, output] : llvm::enumerate(function.results, outputs)) {
    const schema::StepT *allocation = findAllocation(function, *result);
    if (!allocation ||
        !outputAddresses.try_emplace(allocation, output.address).second)
      return call.emitOpError() << "expects result " << k << " of @"
                                << function.name << " to be a new array";
  }

  Register base = plan.constants(function.registers);
  for (auto [argument, given] : llvm::zip(function.arguments, operands))
    bind(plan, *argument, given, base);
  size_t firstStep = plan.countSteps();
  for (const auto &original : function.steps) {
    schema::StepT &step = plan.append(original->opcode, {});
    step = *original;
    for (Register &number : llvm::concat<Register>(step.operands, step.results))
      number += base;
    for (Register *number : {&step.bytes, &step.work})
      *number += *number != 0 ? base : 0;
    relocate(step, plan, *callee, function, firstStep);
    if (auto output = outputAddresses.find(original.get());
        output != outputAddresses.end()) {
      step.opcode = Opcode::Copy;
      step.operands = {output->second};
    }
  }

  uint32_t complaint = plan.message(
      (place + (place.empty() ? "" : ": ") +
       "a compiled function gives a size of {}, but its output has {}")
          .str());
  for (auto [result, output] : llvm::zip(function.results, outputs))
    for (auto [found, room] :
         llvm::zip(registersOf(*result).sizes, output.sizes))
      plan.append(Opcode::Check,
                  {plan.compute(Opcode::Equal, {base + found, room}),
                   base + found, room},
                  complaint);
  return success();
}
