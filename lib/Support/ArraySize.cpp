#include "nd/Support/ArraySize.h"

#include "nd/Support/Error.h"
#include "nd/Support/Layout.h"

namespace ndopt {

int64_t checkedBytes(ElementType type, const std::vector<int64_t> &sizes) {
  if (sizes.size() > kMaxArrayRank)
    fail(ErrorKind::Value, "an array has at most ", kMaxArrayRank,
         " dimensions, but found ", sizes.size());
  int64_t count = 1;
  bool empty = false;
  for (int64_t size : sizes) {
    if (size < 0)
      fail(ErrorKind::Value,
           "negative dimensions are not allowed: ", formatTuple(sizes));
    empty |= size == 0;
    if (__builtin_mul_overflow(count, max(size, 1), &count) ||
        count > kMaxElements)
      fail(ErrorKind::Value, "array is too big: ", formatTuple(sizes), " of ",
           info(type).numpyName, " has more than 2^48 elements");
  }
  return empty ? 0 : count * info(type).bytes;
}

} // namespace ndopt
