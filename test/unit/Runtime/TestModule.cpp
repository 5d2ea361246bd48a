#include "TestModule.h"

#include <spirv-tools/libspirv.hpp>

#include <latch>
#include <numeric>
#include <thread>

namespace ndopt::test {

using schema::Opcode;

const Device &device() {
  static const Device device = Device::open();
  return device;
}

void inThreads(int count, const std::function<void(int)> &work) {
  std::latch ready(count);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < count; ++thread)
    threads.emplace_back([&, thread] {
      ready.arrive_and_wait();
      EXPECT_NO_THROW(work(thread));
    });
}

Array iota(const Array::Sizes &sizes) {
  Array array = Array::allocate(ElementType::Int32, sizes);
  auto *first = reinterpret_cast<int32_t *>(array.mutableData());
  std::iota(first, first + array.count(), 0);
  return array;
}

Ints elements(const Array &array) {
  Ints values(array.count());
  array.copyTo(Array::wrap(values.data(), ElementType::Int32, array.sizes()));
  return values;
}

/// Up to the definitions of %count, %from, %fromStride, %to and %toStride, and
/// of the workgroup's number, %i. If `indirect`, %rest stands for %to and
/// %toStride.
static std::string vulkanPrologue(bool indirect) {
  std::string text = R"(
    OpCapability Shader
    OpCapability Int64
    OpCapability PhysicalStorageBufferAddresses
    OpMemoryModel PhysicalStorageBuffer64 GLSL450
    OpEntryPoint GLCompute %main "main" %push %group %groups
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %group BuiltIn WorkgroupId
    OpDecorate %groups BuiltIn NumWorkgroups
    OpDecorate %addend SpecId 0
    OpDecorate %Slots ArrayStride 8
    OpDecorate %Push Block
    OpMemberDecorate %Push 0 Offset 0
    %void = OpTypeVoid  %Main = OpTypeFunction %void  %bool = OpTypeBool
    %u32 = OpTypeInt 32 0  %u64 = OpTypeInt 64 0  %u32x3 = OpTypeVector %u32 3
    %c0 = OpConstant %u32 0  %c1 = OpConstant %u32 1  %c2 = OpConstant %u32 2
    %c3 = OpConstant %u32 3  %c4 = OpConstant %u32 4  %c5 = OpConstant %u32 5
    %eight = OpConstant %u64 8  %addend = OpSpecConstant %u32 0
    %Slots = OpTypeArray %u64 %c5  %Push = OpTypeStruct %Slots
    %PushPointer = OpTypePointer PushConstant %Push
    %SlotPointer = OpTypePointer PushConstant %u64
    %InputPointer = OpTypePointer Input %u32x3
    %WordPointer = OpTypePointer PhysicalStorageBuffer %u32
    %LongPointer = OpTypePointer PhysicalStorageBuffer %u64
    %push = OpVariable %PushPointer PushConstant
    %group = OpVariable %InputPointer Input  %groups = OpVariable %InputPointer Input
    %main = OpFunction %void None %Main  %entry = OpLabel
    %id = OpLoad %u32x3 %group  %grid = OpLoad %u32x3 %groups
    %x = OpCompositeExtract %u32 %id 0  %y = OpCompositeExtract %u32 %id 1
    %z = OpCompositeExtract %u32 %id 2  %nx = OpCompositeExtract %u32 %grid 0
    %ny = OpCompositeExtract %u32 %grid 1  %plane = OpIMul %u32 %ny %z
    %rows = OpIAdd %u32 %plane %y  %row = OpIMul %u32 %nx %rows
    %flat = OpIAdd %u32 %row %x  %i = OpUConvert %u64 %flat
    %s0 = OpAccessChain %SlotPointer %push %c0 %c0  %count = OpLoad %u64 %s0
    %s1 = OpAccessChain %SlotPointer %push %c0 %c1  %from = OpLoad %u64 %s1
    %s2 = OpAccessChain %SlotPointer %push %c0 %c2  %fromStride = OpLoad %u64 %s2
    %s3 = OpAccessChain %SlotPointer %push %c0 %c3
  )";
  return text + (indirect ? "%rest = OpLoad %u64 %s3" : R"(
    %to = OpLoad %u64 %s3
    %s4 = OpAccessChain %SlotPointer %push %c0 %c4  %toStride = OpLoad %u64 %s4
  )");
}

/// Likewise.
static std::string openCLPrologue(bool indirect) {
  std::string text = R"(
    OpCapability Kernel  OpCapability Addresses  OpCapability Int64
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %main "nd_main" %group
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %group BuiltIn WorkgroupId
    OpDecorate %addend SpecId 0
    %void = OpTypeVoid  %bool = OpTypeBool
    %u32 = OpTypeInt 32 0  %u64 = OpTypeInt 64 0  %u64x3 = OpTypeVector %u64 3
    %eight = OpConstant %u64 8  %addend = OpSpecConstant %u32 0
    %InputPointer = OpTypePointer Input %u64x3
    %WordPointer = OpTypePointer CrossWorkgroup %u32
    %LongPointer = OpTypePointer CrossWorkgroup %u64
    %group = OpVariable %InputPointer Input
    %Main = OpTypeFunction %void %u64 %u64 %u64 %u64 )";
  text += indirect ? "" : "%u64";
  text += R"(
    %main = OpFunction %void None %Main
    %count = OpFunctionParameter %u64  %from = OpFunctionParameter %u64
    %fromStride = OpFunctionParameter %u64
  )";
  text += indirect ? "%rest = OpFunctionParameter %u64" : R"(
    %to = OpFunctionParameter %u64  %toStride = OpFunctionParameter %u64
  )";
  return text + R"(
    %entry = OpLabel
    %id = OpLoad %u64x3 %group  %i = OpCompositeExtract %u64 %id 0
  )";
}

schema::KernelT addKernel(bool indirect) {
  const char *chosen = std::getenv("NDOPT_DEVICE");
  bool isOpenCL = chosen && std::string_view(chosen) == "opencl";
  std::string text =
      isOpenCL ? openCLPrologue(indirect) : vulkanPrologue(indirect);
  if (indirect)
    text += R"(
    %next = OpIAdd %u64 %rest %eight
    %r0 = OpConvertUToPtr %LongPointer %rest  %to = OpLoad %u64 %r0 Aligned 8
    %r1 = OpConvertUToPtr %LongPointer %next  %toStride = OpLoad %u64 %r1 Aligned 8
  )";
  text += R"(
    %inside = OpULessThan %bool %i %count
    OpSelectionMerge %done None  OpBranchConditional %inside %body %done
    %body = OpLabel
    %a0 = OpIMul %u64 %i %fromStride  %a1 = OpIAdd %u64 %from %a0
    %b0 = OpIMul %u64 %i %toStride  %b1 = OpIAdd %u64 %to %b0
    %a = OpConvertUToPtr %WordPointer %a1  %b = OpConvertUToPtr %WordPointer %b1
    %old = OpLoad %u32 %a Aligned 4  %new = OpIAdd %u32 %old %addend
    OpStore %b %new Aligned 4
    OpBranch %done  %done = OpLabel  OpReturn  OpFunctionEnd
  )";
  schema::KernelT kernel{
      .name = "add", .workgroup_size = 1, .push_slots = indirect ? 4U : 5U};
  if (isOpenCL)
    kernel.features = {"opencl"};
  spvtools::SpirvTools tools(isOpenCL ? SPV_ENV_UNIVERSAL_1_1
                                      : SPV_ENV_VULKAN_1_2);
  EXPECT_TRUE(tools.Assemble(text, &kernel.spirv));
  return kernel;
}

Plan::Plan()
    : function(module.functions.emplace_back(new schema::FunctionT).get()) {
  function->name = "f";
  module.kernels.push_back(std::make_unique<schema::KernelT>(addKernel()));
}

uint32_t Plan::number(int64_t value) {
  function->registers.push_back(value);
  return function->registers.size() - 1;
}

uint32_t Plan::step(Opcode opcode, std::vector<uint32_t> operands,
                    uint32_t index) {
  auto &added = function->steps.emplace_back(new schema::StepT{
      .opcode = opcode, .index = index, .operands = std::move(operands)});
  uint32_t result = number(0);
  if (opcode != Opcode::Check && opcode != Opcode::Free &&
      opcode != Opcode::SkipUnless && opcode != Opcode::Dispatch)
    added->results = {result};
  return result;
}

uint32_t Plan::message(std::string text) {
  function->messages.push_back(std::move(text));
  return function->messages.size() - 1;
}

Plan::Line Plan::declare(std::vector<std::unique_ptr<schema::ValueT>> &values,
                         schema::ValueT value) {
  Line line{number(0), number(0), number(0)};
  value.element = static_cast<uint8_t>(ElementType::Int32);
  value.sizes = {kDynamic};
  value.first_register = line.address;
  values.push_back(std::make_unique<schema::ValueT>(std::move(value)));
  return line;
}

Plan::Line Plan::view(Access access, int64_t stride, AddressSpace space) {
  return declare(function->arguments, {.kind = schema::ValueKind::View,
                                       .strides = {stride},
                                       .access = static_cast<uint8_t>(access),
                                       .space = static_cast<uint8_t>(space)});
}

Plan::Line Plan::allocate(uint32_t size) {
  return {step(Opcode::Allocate, {step(Opcode::Mul, {size, number(4)})}), size,
          number(1)};
}

void Plan::add(Line from, Line to, int32_t addend) {
  std::vector<uint32_t> operands{to.size, number(addend), to.size};
  std::vector<uint32_t> ranges;
  for (auto [line, access] :
       {std::pair(from, Access::Read), std::pair(to, Access::Write)}) {
    uint32_t stride = step(Opcode::Mul, {line.stride, number(4)});
    uint32_t reach =
        step(Opcode::Mul, {stride, step(Opcode::Sub, {to.size, number(1)})});
    uint32_t last = step(Opcode::Add, {line.address, reach});
    operands.insert(operands.end(), {line.address, stride});
    ranges.insert(ranges.end(),
                  {step(Opcode::Min, {line.address, last}),
                   step(Opcode::Add,
                        {step(Opcode::Max, {line.address, last}), number(4)}),
                   number(static_cast<int64_t>(access))});
  }
  operands.insert(operands.end(), ranges.begin(), ranges.end());
  step(Opcode::Dispatch, operands);
  function->steps.back()->specializations = 1;
  function->steps.back()->parameters = 5;
}

void Plan::result(Line line) {
  Line declared = declare(function->results, {});
  for (auto [from, to] : {std::pair(line.address, declared.address),
                          std::pair(line.size, declared.size)}) {
    step(Opcode::Copy, {from});
    function->steps.back()->results = {to};
  }
}

Function Plan::load(const Device &on) {
  return Module(on, serializeModule(module).data).function();
}

Plan increment() {
  Plan plan;
  Plan::Line x = plan.view(Access::Read);
  Plan::Line y = plan.allocate(x.size);
  plan.add(x, y, 1);
  plan.result(y);
  return plan;
}

} // namespace ndopt::test
