#include "nd/Support/ArraySize.h"

#include "nd/Support/Error.h"
#include "nd/Support/Layout.h"

namespace ndopt {

int64_t checkedBytes(ElementType type, const std::vector<int64_t> &sizes) {
  if (sizes.size() > kMaxArrayRank)
    fail(ErrorKind::Value, "an array has at most ", kMaxArrayRank,
         " dimensions, but found ", sizes.size());
  int64_t bytes = info(type).bytes;
  bool empty = false;
  for (int64_t size : sizes) {
    if (size < 0)
      fail(ErrorKind::Value,
           "negative dimensions are not allowed: ", formatTuple(sizes));
    empty |= size == 0;
    if (__builtin_mul_overflow(bytes, max(size, 1), &bytes) ||
        bytes > kMaxArrayBytes)
      fail(ErrorKind::Value, "array is too big: ", formatTuple(sizes), " of ",
           info(type).numpyName);
  }
  return empty ? 0 : bytes;
}

} // namespace ndopt
