#include "ProbeKernels.h"

#include "nd/Format/Spirv.h"

#include <array>
#include <cstring>

namespace ndopt::detail::vulkan {
namespace {

using spirv::Op;
using Id = uint32_t;
using Words = std::vector<uint32_t>;

/// Writes what every probe has: its parameters, its thread and its answer.
class Assembler {
public:
  /// In the order of a binary.
  enum Section : uint8_t { Needs, Imports, Entry, Notes, Globals, Code };

  explicit Assembler(uint32_t threads);

  void add(Section section, Op op, const Words &operands) {
    Words &words = sections[section];
    words.push_back(static_cast<uint32_t>(operands.size() + 1) << 16 |
                    static_cast<uint32_t>(op));
    words.insert(words.end(), operands.begin(), operands.end());
  }
  /// For an instruction with a result but no type.
  Id define(Section section, Op op, Words operands = {}) {
    operands.insert(operands.begin(), bound);
    add(section, op, operands);
    return bound++;
  }
  Id value(Op op, Id type, Words operands, Section section = Code) {
    operands.insert(operands.begin(), {type, bound});
    add(section, op, operands);
    return bound++;
  }
  Id constant(uint32_t number) {
    return value(Op::Constant, u32, {number}, Globals);
  }
  Id parameter(uint32_t slot) {
    Id place = value(Op::AccessChain, slotPointer, {push, constant(slot)});
    return value(Op::Load, u64, {place});
  }
  Words finish(Id answer);

  static Words text(std::string_view characters) {
    Words words(characters.size() / 4 + 1);
    std::memcpy(words.data(), characters.data(), characters.size());
    return words;
  }

  Id main = 1;
  Id boolean = 0;
  Id u32 = 0;
  Id u64 = 0;
  Id thread = 0;

private:
  std::array<Words, Code + 1> sections;
  Id bound = 2;
  Id push = 0;
  Id slotPointer = 0;
};

Assembler::Assembler(uint32_t threads) {
  constexpr uint32_t kInput = 1;
  constexpr uint32_t kPushConstant = 9;
  constexpr uint32_t kBlock = 2;
  constexpr uint32_t kBuiltIn = 11;
  constexpr uint32_t kOffset = 35;
  constexpr uint32_t kLocalInvocationId = 27;
  constexpr uint32_t kGLCompute = 5;
  constexpr uint32_t kPhysicalStorageBuffer64 = 5348;
  constexpr uint32_t kGLSL450 = 1;
  constexpr uint32_t kSlots = 5;

  for (uint32_t capability :
       {spirv::Shader, spirv::Int64, spirv::PhysicalStorageBufferAddresses})
    add(Needs, Op::Capability, {capability});
  Id nothing = define(Globals, Op::TypeVoid);
  Id signature = define(Globals, Op::TypeFunction, {nothing});
  boolean = define(Globals, Op::TypeBool);
  u32 = define(Globals, Op::TypeInt, {32, 0});
  u64 = define(Globals, Op::TypeInt, {64, 0});
  auto variable = [&](uint32_t storage, Id type) {
    return value(Op::Variable,
                 define(Globals, Op::TypePointer, {storage, type}), {storage},
                 Globals);
  };

  Id slots = define(Globals, Op::TypeStruct, Words(kSlots, u64));
  add(Notes, Op::Decorate, {slots, kBlock});
  for (uint32_t slot = 0; slot < kSlots; ++slot)
    add(Notes, Op::MemberDecorate, {slots, slot, kOffset, 8 * slot});
  push = variable(kPushConstant, slots);
  slotPointer = define(Globals, Op::TypePointer, {kPushConstant, u64});
  Id triple = define(Globals, Op::TypeVector, {u32, 3});
  Id local = variable(kInput, triple);
  add(Notes, Op::Decorate, {local, kBuiltIn, kLocalInvocationId});

  add(Entry, Op::MemoryModel, {kPhysicalStorageBuffer64, kGLSL450});
  Words name = text("main");
  add(Entry, Op::EntryPoint, {kGLCompute, main, name[0], name[1], push, local});
  add(Entry, Op::ExecutionMode, {main, spirv::kLocalSize, threads, 1, 1});
  add(Code, Op::Function, {nothing, main, 0, signature});
  define(Code, Op::Label);
  thread =
      value(Op::CompositeExtract, u32, {value(Op::Load, triple, {local}), 0});
}

Words Assembler::finish(Id answer) {
  constexpr uint32_t kPhysicalStorageBuffer = 5349;
  constexpr uint32_t kAligned = 2;
  constexpr uint32_t kVersion = 0x00010500;

  Id offset =
      value(Op::UConvert, u64, {value(Op::IMul, u32, {thread, constant(4)})});
  Id pointer =
      value(Op::ConvertUToPtr,
            define(Globals, Op::TypePointer, {kPhysicalStorageBuffer, u32}),
            {value(Op::IAdd, u64, {parameter(0), offset})});
  Id word = value(Op::Select, u32, {answer, constant(1), constant(0)});
  add(Code, Op::Store, {pointer, word, kAligned, 4});
  add(Code, Op::Return, {});
  add(Code, Op::FunctionEnd, {});

  Words binary{spirv::kMagic, kVersion, 0, bound, 0};
  for (const Words &section : sections)
    binary.insert(binary.end(), section.begin(), section.end());
  return binary;
}

struct FloatControl {
  /// Its forms for 32 and 64 bits follow it.
  Feature of16;
  uint32_t capability;
  uint32_t mode;
};

constexpr std::array<FloatControl, 3> kFloatControls = {{
    {Feature::ShaderDenormPreserveFloat16, 4464, 4459},
    {Feature::ShaderSignedZeroInfNanPreserveFloat16, 4466, 4461},
    {Feature::ShaderRoundingModeRTEFloat16, 4467, 4462},
}};

} // namespace

Words makeFloatProbe(const Target &target, uint32_t width, FloatOp op) {
  constexpr uint32_t kFma = 50;
  constexpr uint32_t kNoContraction = 42;

  Assembler kernel(1);
  if (width != 32)
    kernel.add(Assembler::Needs, Op::Capability,
               {width == 16 ? spirv::Float16 : spirv::Float64});
  for (const FloatControl &control : kFloatControls) {
    if (!target.has(static_cast<Feature>(static_cast<uint32_t>(control.of16) +
                                         width / 32)))
      continue;
    kernel.add(Assembler::Needs, Op::Capability, {control.capability});
    kernel.add(Assembler::Entry, Op::ExecutionMode,
               {kernel.main, control.mode, width});
  }
  Id library = kernel.define(Assembler::Imports, Op::ExtInstImport,
                             Assembler::text("GLSL.std.450"));
  Id real = kernel.define(Assembler::Globals, Op::TypeFloat, {width});
  // Halves come in pairs, which need no 16-bit integers.
  if (width == 16)
    real = kernel.define(Assembler::Globals, Op::TypeVector, {real, 2});
  Id bits = width == 64 ? kernel.u64 : kernel.u32;
  auto bitsOf = [&](uint32_t slot) {
    Id whole = kernel.parameter(slot);
    return width == 64 ? whole : kernel.value(Op::UConvert, bits, {whole});
  };
  auto operand = [&](uint32_t slot) {
    return kernel.value(Op::Bitcast, real, {bitsOf(slot)});
  };
  Id a = operand(1);
  Id b = operand(2);
  Id result =
      op == FloatOp::Fma
          ? kernel.value(Op::ExtInst, real, {library, kFma, a, b, operand(3)})
          : kernel.value(op == FloatOp::Add ? Op::FAdd : Op::FMul, real,
                         {a, b});
  kernel.add(Assembler::Notes, Op::Decorate, {result, kNoContraction});
  Id found = kernel.value(Op::Bitcast, bits, {result});
  return kernel.finish(
      kernel.value(Op::IEqual, kernel.boolean, {found, bitsOf(4)}));
}

Words makeLaneProbe(uint32_t threads, uint32_t subgroupSize) {
  constexpr uint32_t kSubgroupScope = 3;

  Assembler kernel(threads);
  kernel.add(Assembler::Needs, Op::Capability, {spirv::GroupNonUniformShuffle});
  Id all = 0;
  for (uint32_t bit = 1; bit < subgroupSize; bit *= 2) {
    Id mask = kernel.constant(bit);
    Id found =
        kernel.value(Op::GroupNonUniformShuffleXor, kernel.u32,
                     {kernel.constant(kSubgroupScope), kernel.thread, mask});
    Id wanted = kernel.value(Op::BitwiseXor, kernel.u32, {kernel.thread, mask});
    Id agrees = kernel.value(Op::IEqual, kernel.boolean, {found, wanted});
    all = bit == 1
              ? agrees
              : kernel.value(Op::LogicalAnd, kernel.boolean, {all, agrees});
  }
  return kernel.finish(all);
}

} // namespace ndopt::detail::vulkan
