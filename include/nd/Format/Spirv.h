#ifndef ND_FORMAT_SPIRV_H
#define ND_FORMAT_SPIRV_H

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

/// The little of SPIR-V that we read or write without MLIR, with the
/// specification's names and numbers.
namespace ndopt::detail::spirv {

inline constexpr uint32_t kMagic = 0x07230203;
inline constexpr uint32_t kHeaderWords = 5;
/// The header's word that every id is less than.
inline constexpr uint32_t kBoundWord = 3;

enum class Op : uint16_t {
  ExtInstImport = 11,
  ExtInst = 12,
  MemoryModel = 14,
  EntryPoint = 15,
  ExecutionMode = 16,
  Capability = 17,
  TypeVoid = 19,
  TypeBool = 20,
  TypeInt = 21,
  TypeFloat = 22,
  TypeVector = 23,
  TypeStruct = 30,
  TypePointer = 32,
  TypeFunction = 33,
  Constant = 43,
  SpecConstant = 50,
  Function = 54,
  FunctionEnd = 56,
  Variable = 59,
  Load = 61,
  Store = 62,
  AccessChain = 65,
  Decorate = 71,
  MemberDecorate = 72,
  CompositeExtract = 81,
  UConvert = 113,
  ConvertUToPtr = 120,
  Bitcast = 124,
  IAdd = 128,
  FAdd = 129,
  IMul = 132,
  FMul = 133,
  LogicalAnd = 167,
  Select = 169,
  IEqual = 170,
  BitwiseXor = 198,
  Label = 248,
  Return = 253,
  GroupNonUniformShuffleXor = 346,
};

enum Capability : uint32_t {
  Shader = 1,
  Kernel = 6,
  Float16 = 9,
  Float64 = 10,
  Int64 = 11,
  Int64Atomics = 12,
  GroupNonUniform = 61,
  GroupNonUniformShuffle = 65,
  GroupNonUniformQuad = 68,
  BFloat16TypeKHR = 5116,
  PhysicalStorageBufferAddresses = 5347,
  CooperativeMatrixKHR = 6022,
  AtomicFloat32AddEXT = 6033,
};

inline constexpr uint32_t kLocalSize = 17;

/// What a binary declares before its code.
struct Declarations {
  explicit Declarations(std::span<const uint32_t> binary) {
    for (size_t next = kHeaderWords; next < binary.size();) {
      auto op = static_cast<Op>(binary[next] & 0xffff);
      size_t size = binary[next] >> 16;
      if (size < 2 || size > binary.size() - next || op == Op::Function)
        return;
      std::span<const uint32_t> words = binary.subspan(next, size);
      if (op == Op::Capability) {
        capabilities.push_back(words[1]);
        usesSubgroups |=
            (words[1] >= GroupNonUniform && words[1] <= GroupNonUniformQuad) ||
            words[1] == CooperativeMatrixKHR;
      }
      if (op == Op::ExecutionMode && size == 6 && words[2] == kLocalSize)
        workgroupSize = words[3];
      next += size;
    }
  }

  bool has(Capability capability) const {
    return std::ranges::find(capabilities, capability) != capabilities.end();
  }

  std::vector<uint32_t> capabilities;
  bool usesSubgroups = false;
  /// Along x.
  uint32_t workgroupSize = 0;
};

/// Makes a plain constant of each specialization constant that has a value: the
/// one at the position of its `SpecId`.
std::vector<uint32_t> specialize(std::span<const uint32_t> binary,
                                 std::span<const uint32_t> values);

} // namespace ndopt::detail::spirv

#endif // ND_FORMAT_SPIRV_H
