#include "Text.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Error.h"

#include <charconv>

namespace ndopt::ndrun {
namespace {

using llvm::APFloat;

constexpr int64_t kMostPrinted = 1000;
constexpr int64_t kEdgeItems = 3;

/// Of a float, or of each part of a complex number.
const llvm::fltSemantics &semanticsOf(const ElementInfo &element) {
  switch (element.type) {
  case ElementType::Float8E3M4:
    return APFloat::Float8E3M4();
  case ElementType::Float8E4M3:
    return APFloat::Float8E4M3();
  case ElementType::Float8E4M3B11FNUZ:
    return APFloat::Float8E4M3B11FNUZ();
  case ElementType::Float8E4M3FN:
    return APFloat::Float8E4M3FN();
  case ElementType::Float8E4M3FNUZ:
    return APFloat::Float8E4M3FNUZ();
  case ElementType::Float8E5M2:
    return APFloat::Float8E5M2();
  case ElementType::Float8E5M2FNUZ:
    return APFloat::Float8E5M2FNUZ();
  case ElementType::Float8E8M0FNU:
    return APFloat::Float8E8M0FNU();
  case ElementType::Float6E2M3FN:
    return APFloat::Float6E2M3FN();
  case ElementType::Float6E3M2FN:
    return APFloat::Float6E3M2FN();
  case ElementType::Float4E2M1FN:
    return APFloat::Float4E2M1FN();
  default:
    break;
  }
  if (element.alignment() == 2)
    return element.type == ElementType::Float16 ? APFloat::IEEEhalf()
                                                : APFloat::BFloat();
  return element.alignment() == 4 ? APFloat::IEEEsingle()
                                  : APFloat::IEEEdouble();
}

template <class Int>
bool parseInteger(std::string_view text, Int most, Scalar &scalar) {
  Int value = 0;
  auto [end, status] =
      std::from_chars(text.data(), text.data() + text.size(), value);
  scalar = Scalar::load(scalar.type, &value);
  return status == std::errc() && end == text.data() + text.size() &&
         (value < 0 ? ~value : value) <= most;
}

/// False if the small format `to` has nothing like `value`.
bool narrow(APFloat &value, const llvm::fltSemantics &to) {
  if ((value.isNaN() && !APFloat::semanticsHasNaN(to)) ||
      (value.isInfinity() && !APFloat::semanticsHasInf(to)) ||
      (value.isZero() && !APFloat::semanticsHasZero(to)) ||
      (value.isNegative() && !APFloat::semanticsHasSignedRepr(to)))
    return false;
  bool isInexact = false;
  value.convert(to, APFloat::rmNearestTiesToEven, &isInexact);
  return true;
}

bool parsePart(std::string_view text, int64_t part, Scalar &scalar) {
  const ElementInfo &element = info(scalar.type);
  APFloat value(element.isStorage() ? APFloat::IEEEdouble()
                                    : semanticsOf(element));
  if (text.starts_with('+'))
    text.remove_prefix(1);
  if (llvm::errorToBool(
          value.convertFromString(text, APFloat::rmNearestTiesToEven)
              .takeError()))
    return false;
  if (element.isStorage() && !narrow(value, semanticsOf(element)))
    return false;
  uint64_t bits = value.bitcastToAPInt().getZExtValue();
  std::memcpy(reinterpret_cast<std::byte *>(scalar.bits.data()) +
                  part * element.alignment(),
              &bits, element.alignment());
  return true;
}

bool parseComplex(std::string_view text, Scalar &scalar) {
  if (!text.ends_with('j'))
    return parsePart(text, 0, scalar);
  text.remove_suffix(1);
  for (size_t sign = 1; sign < text.size(); ++sign)
    if ((text[sign] == '+' || text[sign] == '-') &&
        std::tolower(text[sign - 1]) != 'e')
      return parsePart(text.substr(0, sign), 0, scalar) &&
             parsePart(text.substr(sign), 1, scalar);
  return parsePart(text, 1, scalar);
}

/// The shortest text that reads back as the same f32 or f64.
std::string formatPart(const ElementInfo &element, const std::byte *first) {
  uint64_t bits = 0;
  std::memcpy(&bits, first, element.alignment());
  APFloat value(semanticsOf(element),
                llvm::APInt(64, bits).trunc(
                    APFloat::getSizeInBits(semanticsOf(element))));
  if (value.isNaN())
    return "nan";
  std::array<char, 32> text{};
  if (element.alignment() == 8)
    std::to_chars(text.begin(), text.end(), value.convertToDouble());
  else
    std::to_chars(text.begin(), text.end(),
                  static_cast<float>(value.convertToDouble()));
  return text.data();
}

std::string formatElement(const ElementInfo &element, const std::byte *first) {
  uint64_t bits = Scalar::load(element.type, first).bits[0];
  if (element.kind == ElementKind::Bool)
    return bits != 0 ? "True" : "False";
  if (element.kind == ElementKind::Unsigned)
    return std::to_string(bits & llvm::maxUIntN(element.bits()));
  if (element.kind == ElementKind::Signed)
    return std::to_string(llvm::SignExtend64(bits, element.bits()));
  if (element.kind == ElementKind::Float)
    return formatPart(element, first);
  std::string imaginary = formatPart(element, first + element.alignment());
  return formatPart(element, first) + (imaginary.starts_with('-') ? "" : "+") +
         imaginary + "j";
}

void printNested(std::ostream &out, const Array &array, size_t depth,
                 bool abridged) {
  if (array.rank() == 0) {
    out << formatElement(info(array.type()), array.data());
    return;
  }
  std::string separator =
      array.rank() == 1 ? ", " : ",\n" + std::string(depth + 1, ' ');
  int64_t size = array.count() == 0 ? 0 : array.sizes()[0];
  out << '[';
  for (int64_t i = 0; i < size; ++i) {
    out << (i == 0 ? "" : separator);
    if (abridged && i == kEdgeItems && size > 2 * kEdgeItems) {
      out << "..." << separator;
      i = size - kEdgeItems;
    }
    printNested(out, array.index(0, i), depth + 1, abridged);
  }
  out << ']';
}

} // namespace

std::optional<Scalar> parseScalar(std::string_view text, ElementType type) {
  Scalar scalar{type};
  int unused = 64 - info(type).bits();
  bool valid = false;
  switch (info(type).kind) {
  case ElementKind::Bool:
    scalar.bits[0] = text == "1" || text == "true" || text == "True" ? 1 : 0;
    valid = scalar.bits[0] != 0 || text == "0" || text == "false" ||
            text == "False";
    break;
  case ElementKind::Signed:
    valid = parseInteger<int64_t>(text, INT64_MAX >> unused, scalar);
    scalar.bits[0] &= UINT64_MAX >> unused;
    break;
  case ElementKind::Unsigned:
    valid = parseInteger<uint64_t>(text, UINT64_MAX >> unused, scalar);
    break;
  case ElementKind::Float:
    valid = parsePart(text, 0, scalar);
    break;
  case ElementKind::Complex:
    valid = parseComplex(text, scalar);
    break;
  }
  return valid ? std::optional(scalar) : std::nullopt;
}

void print(std::ostream &out, const Array &hostArray) {
  printNested(out, hostArray, 0, hostArray.count() > kMostPrinted);
  out << '\n';
}

} // namespace ndopt::ndrun
