// A `.npy` file is refused, or else gives an array that lies within it.

#include "Fuzzer.h"

#include "nd/Format/Npy.h"
#include "nd/Support/Error.h"

#include <algorithm>

using namespace ndopt;

static NpyArray parse(std::span<const std::byte> header,
                      std::span<const std::byte> elements = {}) {
  Bytes file = Bytes::allocate(header.size() + elements.size());
  std::ranges::copy(elements, std::ranges::copy(header, file.data.begin()).out);
  return parseNpy(file);
}

int LLVMFuzzerInitialize(int *, char ***) { return 0; }

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity,
                               unsigned) {
  return LLVMFuzzerMutate(data, size, capacity);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  NpyArray array{};
  try {
    array = parse(std::as_bytes(std::span(data, size)));
  } catch (const Error &) {
    return 0;
  }
  Span<int64_t> used = span<int64_t>(array.layout, info(array.type).bytes);
  fuzz::require(used.begin == 0 && used.end == std::ssize(array.elements.data),
                "the layout covers exactly the elements");
  std::string header = npyHeader(array.type, array.layout.sizes);
  NpyArray again = parse(std::as_bytes(std::span(header)), array.elements.data);
  fuzz::require(again.type == array.type &&
                    again.layout.sizes == array.layout.sizes,
                "a written header reads back");
  return 0;
}
