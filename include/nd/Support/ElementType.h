#ifndef ND_SUPPORT_ELEMENTTYPE_H
#define ND_SUPPORT_ELEMENTTYPE_H

#include <array>
#include <cstdint>
#include <string_view>

namespace ndopt {

/// The types that arrays compute on. Modules store these values.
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
};

enum class ElementKind : uint8_t { Bool, Signed, Unsigned, Float, Complex };

struct ElementInfo {
  ElementType type;
  ElementKind kind;
  int bytes;
  std::string_view numpyName;
  std::string_view mlirName;

  /// What an element's address is a multiple of.
  constexpr int alignment() const {
    return kind == ElementKind::Complex ? bytes / 2 : bytes;
  }
};

inline constexpr std::array<ElementInfo, 15> kElementTypes = {{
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
}};

constexpr const ElementInfo &info(ElementType type) {
  return kElementTypes[static_cast<size_t>(type)];
}

} // namespace ndopt

#endif // ND_SUPPORT_ELEMENTTYPE_H
