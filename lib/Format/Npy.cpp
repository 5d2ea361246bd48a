#include "nd/Format/Npy.h"

#include "nd/Support/ArraySize.h"
#include "nd/Support/Error.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace ndopt {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// NumPy's code for a type, without the byte order.
std::string typeCode(const ElementInfo &element) {
  char kind = element.type == ElementType::BFloat16 || element.isStorage()
                  ? 'V'
                  : element.numpyName.front();
  return kind + std::to_string(element.bytes);
}

/// The other spellings that `numpy.dtype` takes on 64-bit Linux, by type code.
constexpr std::array<std::pair<std::string_view, std::string_view>, 16>
    kAliases{{
        {"b1", " ? bool_ "},
        {"i1", " b byte "},
        {"u1", " B ubyte V1 f1 "},
        {"i2", " h short "},
        {"u2", " H ushort "},
        {"i4", " i intc "},
        {"u4", " I uintc "},
        {"i8", " l q n p int int_ intp long longlong "},
        {"u8", " L Q N P uint uintp ulong ulonglong "},
        {"f2", " e half "},
        {"f4", " f single "},
        {"f8", " d double float "},
        {"c8", " F csingle "},
        {"c16", " D cdouble complex "},
        {"f16", " g longdouble float128 "},
        {"c32", " G clongdouble complex256 "},
    }};

const ElementInfo &typeOfCode(std::string_view spelling) {
  std::string_view code = spelling;
  for (auto [usual, others] : kAliases)
    if (spelling.find(' ') == std::string_view::npos &&
        others.find(" " + std::string(spelling) + " ") !=
            std::string_view::npos)
      code = usual;
  for (const ElementInfo &element : kElementTypes)
    if (typeCode(element) == code || element.numpyName == code)
      return element;
  if (code.starts_with('O'))
    fail(ErrorKind::Type, "object arrays are not supported");
  if (code.starts_with('U') || code.starts_with('S'))
    fail(ErrorKind::Type, "string arrays are not supported");
  if (code == "f16" || code == "c32")
    fail(ErrorKind::Type, "long double arrays are not supported");
  fail(ErrorKind::Type, "the dtype '", code, "' is not supported");
}

/// The Python dictionary at the head of a file.
class Header {
public:
  explicit Header(std::string_view text) : rest(text) {
    expect("{");
    while (!accept("}")) {
      std::string_view key = quoted();
      expect(":");
      if (key == "descr")
        readType();
      else if (key == "fortran_order")
        readOrder();
      else if (key == "shape")
        readShape();
      else
        malformed("descr, fortran_order or shape");
      accept(",");
    }
    if (!element || !hasOrder || !hasShape)
      malformed("descr, fortran_order and shape");
  }

  const ElementInfo *element = nullptr;
  bool bigEndian = false;
  bool columnMajor = false;
  std::vector<int64_t> sizes;

private:
  [[noreturn]] static void malformed(std::string_view expected) {
    fail(ErrorKind::Value, "the .npy header is malformed: expected ", expected);
  }

  bool accept(std::string_view token) {
    rest.remove_prefix(
        std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      malformed(token);
  }

  std::string_view quoted() {
    for (std::string_view quote : {"'", "\""}) {
      if (accept(quote)) {
        std::string_view text = rest.substr(0, rest.find(quote));
        rest.remove_prefix(text.size());
        expect(quote);
        return text;
      }
    }
    malformed("a string");
  }

  void readType() {
    if (accept("["))
      fail(ErrorKind::Type, "structured arrays are not supported");
    std::string_view code = quoted();
    bigEndian = code.starts_with('>');
    element = &typeOfCode(code.substr(code.find_first_of("<>|=") == 0 ? 1 : 0));
  }

  void readOrder() {
    hasOrder = true;
    columnMajor = accept("True");
    if (!columnMajor)
      expect("False");
  }

  void readShape() {
    hasShape = true;
    sizes.clear();
    expect("(");
    while (!accept(")")) {
      int64_t size = 0;
      auto [end, status] =
          std::from_chars(rest.data(), rest.data() + rest.size(), size);
      if (status != std::errc())
        malformed("a size");
      rest.remove_prefix(end - rest.data());
      sizes.push_back(size);
      // Python 2 marked long integers.
      accept("L");
      accept(",");
    }
  }

  std::string_view rest;
  bool hasOrder = false;
  bool hasShape = false;
};

} // namespace

NpyArray parseNpy(Bytes file) {
  std::string_view text(reinterpret_cast<const char *>(file.data.data()),
                        file.data.size());
  if (text.starts_with("PK"))
    fail(ErrorKind::Value,
         ".npz archives are not supported; save each array with numpy.save");
  if (!text.starts_with(kMagic))
    fail(ErrorKind::Value,
         text.empty() ? "the file is empty" : "not a .npy file");
  auto next = [&](size_t bytes, std::string_view part) {
    if (text.size() < bytes)
      fail(ErrorKind::Value, "the file is truncated: its ", part, " needs ",
           bytes, " bytes, but ", text.size(), " are left");
    std::string_view taken = text.substr(0, bytes);
    text.remove_prefix(bytes);
    return taken;
  };
  int version = static_cast<unsigned char>(
      next(kMagic.size() + 2, "header")[kMagic.size()]);
  if (version < 1 || version > 3)
    fail(ErrorKind::Value, ".npy format version ", version,
         " is not supported");
  std::string_view lengthBytes = next(version == 1 ? 2 : 4, "header");
  uint32_t length = 0;
  std::memcpy(&length, lengthBytes.data(), lengthBytes.size());
  Header header(next(length, "header"));

  const ElementInfo &element = *header.element;
  std::span<std::byte> elements = file.data.last(text.size());
  elements = elements.first(
      next(checkedBytes(element.type, header.sizes), "data").size());
  if (header.bigEndian)
    for (size_t part = 0; part < elements.size(); part += element.alignment())
      std::ranges::reverse(elements.subspan(part, element.alignment()));

  if (header.columnMajor)
    std::ranges::reverse(header.sizes);
  Layout<int64_t> layout = rowMajor<int64_t>(header.sizes, element.bytes);
  if (header.columnMajor) {
    std::ranges::reverse(layout.sizes);
    std::ranges::reverse(layout.strides);
  }
  return {element.type, std::move(layout), {elements, std::move(file.owner)}};
}

std::string npyHeader(ElementType type, const std::vector<int64_t> &sizes) {
  std::string text =
      "{'descr': '<" + typeCode(info(type)) +
      "', 'fortran_order': False, 'shape': " + formatTuple(sizes) + ", }";
  // Padded so that the elements start at a multiple of 64.
  size_t prefix = kMagic.size() + 4;
  text.append(63 - (prefix + text.size()) % 64, ' ').push_back('\n');
  std::string versionAndLength{1, 0, static_cast<char>(text.size()),
                               static_cast<char>(text.size() >> 8)};
  return std::string(kMagic) + versionAndLength + text;
}

} // namespace ndopt
