#ifndef ND_SUPPORT_ARRAYSIZE_H
#define ND_SUPPORT_ARRAYSIZE_H

#include "nd/Support/ElementType.h"

#include <vector>

namespace ndopt {

/// NumPy's limit.
inline constexpr int kMaxArrayRank = 64;
/// Bounds sizes and their product, in which an empty axis counts as 1.
inline constexpr int64_t kMaxElements = int64_t{1} << 48;
/// No array spans more, so sums of sizes and offsets never overflow.
inline constexpr int64_t kMaxArrayBytes = int64_t{1} << 56;

/// The bytes of a row-major array; throws for sizes that no array can have.
int64_t checkedBytes(ElementType type, const std::vector<int64_t> &sizes);

} // namespace ndopt

#endif // ND_SUPPORT_ARRAYSIZE_H
