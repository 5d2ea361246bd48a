#ifndef ND_SUPPORT_ELEMENTTYPE_H
#define ND_SUPPORT_ELEMENTTYPE_H

#include <array>
#include <cstdint>
#include <string_view>

namespace ndopt {

/// The types that arrays hold. Modules store these values.
enum class ElementType : uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
  // Storage types, which are only moved and cast. An element has a byte to
  // itself, as in Python's `ml_dtypes`.
  Int2,
  Int4,
  UInt2,
  UInt4,
  Float8E3M4,
  Float8E4M3,
  Float8E4M3B11FNUZ,
  Float8E4M3FN,
  Float8E4M3FNUZ,
  Float8E5M2,
  Float8E5M2FNUZ,
  Float8E8M0FNU,
  Float6E2M3FN,
  Float6E3M2FN,
  Float4E2M1FN,
};

enum class ElementKind : uint8_t { Bool, Signed, Unsigned, Float, Complex };

struct ElementInfo {
  ElementType type;
  ElementKind kind;
  int bytes;
  std::string_view numpyName;
  std::string_view mlirName;
  /// How many low bits of its byte a storage type uses; 0 for other types.
  int storedBits = 0;

  constexpr bool isStorage() const { return storedBits != 0; }
  constexpr int bits() const { return isStorage() ? storedBits : 8 * bytes; }
  /// What an element's address is a multiple of.
  constexpr int alignment() const {
    return kind == ElementKind::Complex ? bytes / 2 : bytes;
  }
};

inline constexpr std::array<ElementInfo, 30> kElementTypes = {{
    {ElementType::Bool, ElementKind::Bool, 1, "bool", "i1"},
    {ElementType::Int8, ElementKind::Signed, 1, "int8", "i8"},
    {ElementType::Int16, ElementKind::Signed, 2, "int16", "i16"},
    {ElementType::Int32, ElementKind::Signed, 4, "int32", "i32"},
    {ElementType::Int64, ElementKind::Signed, 8, "int64", "i64"},
    {ElementType::UInt8, ElementKind::Unsigned, 1, "uint8", "ui8"},
    {ElementType::UInt16, ElementKind::Unsigned, 2, "uint16", "ui16"},
    {ElementType::UInt32, ElementKind::Unsigned, 4, "uint32", "ui32"},
    {ElementType::UInt64, ElementKind::Unsigned, 8, "uint64", "ui64"},
    {ElementType::Float16, ElementKind::Float, 2, "float16", "f16"},
    {ElementType::BFloat16, ElementKind::Float, 2, "bfloat16", "bf16"},
    {ElementType::Float32, ElementKind::Float, 4, "float32", "f32"},
    {ElementType::Float64, ElementKind::Float, 8, "float64", "f64"},
    {ElementType::Complex64, ElementKind::Complex, 8, "complex64",
     "complex<f32>"},
    {ElementType::Complex128, ElementKind::Complex, 16, "complex128",
     "complex<f64>"},
    {ElementType::Int2, ElementKind::Signed, 1, "int2", "i2", 2},
    {ElementType::Int4, ElementKind::Signed, 1, "int4", "i4", 4},
    {ElementType::UInt2, ElementKind::Unsigned, 1, "uint2", "ui2", 2},
    {ElementType::UInt4, ElementKind::Unsigned, 1, "uint4", "ui4", 4},
    {ElementType::Float8E3M4, ElementKind::Float, 1, "float8_e3m4", "f8E3M4",
     8},
    {ElementType::Float8E4M3, ElementKind::Float, 1, "float8_e4m3", "f8E4M3",
     8},
    {ElementType::Float8E4M3B11FNUZ, ElementKind::Float, 1,
     "float8_e4m3b11fnuz", "f8E4M3B11FNUZ", 8},
    {ElementType::Float8E4M3FN, ElementKind::Float, 1, "float8_e4m3fn",
     "f8E4M3FN", 8},
    {ElementType::Float8E4M3FNUZ, ElementKind::Float, 1, "float8_e4m3fnuz",
     "f8E4M3FNUZ", 8},
    {ElementType::Float8E5M2, ElementKind::Float, 1, "float8_e5m2", "f8E5M2",
     8},
    {ElementType::Float8E5M2FNUZ, ElementKind::Float, 1, "float8_e5m2fnuz",
     "f8E5M2FNUZ", 8},
    {ElementType::Float8E8M0FNU, ElementKind::Float, 1, "float8_e8m0fnu",
     "f8E8M0FNU", 8},
    {ElementType::Float6E2M3FN, ElementKind::Float, 1, "float6_e2m3fn",
     "f6E2M3FN", 6},
    {ElementType::Float6E3M2FN, ElementKind::Float, 1, "float6_e3m2fn",
     "f6E3M2FN", 6},
    {ElementType::Float4E2M1FN, ElementKind::Float, 1, "float4_e2m1fn",
     "f4E2M1FN", 4},
}};

constexpr const ElementInfo &info(ElementType type) {
  return kElementTypes[static_cast<size_t>(type)];
}

} // namespace ndopt

#endif // ND_SUPPORT_ELEMENTTYPE_H
