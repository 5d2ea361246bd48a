#include "nd/Format/Spirv.h"

#include "nd/Support/Error.h"

#include <algorithm>
#include <map>

namespace ndopt::detail::spirv {

std::vector<uint32_t> specialize(std::span<const uint32_t> binary,
                                 std::span<const uint32_t> values) {
  constexpr uint32_t kSpecId = 1;
  auto header = binary.first(std::min<size_t>(binary.size(), kHeaderWords));
  std::vector<uint32_t> result(header.begin(), header.end());
  std::map<uint32_t, uint32_t> valueOfId;
  for (auto rest = binary.subspan(header.size()); !rest.empty();) {
    uint32_t size = rest[0] >> 16;
    auto op = static_cast<Op>(rest[0] & 0xffff);
    if (size == 0 || size > rest.size())
      fail(ErrorKind::Value, "the module is invalid: a kernel is not SPIR-V");
    auto words = rest.first(size);
    rest = rest.subspan(size);
    if (op == Op::Decorate && size == 4 && words[2] == kSpecId &&
        words[3] < values.size())
      valueOfId[words[1]] = values[words[3]];
    else if (op == Op::SpecConstant && size == 4 &&
             valueOfId.contains(words[2]))
      result.insert(result.end(),
                    {(size << 16) | static_cast<uint32_t>(Op::Constant),
                     words[1], words[2], valueOfId[words[2]]});
    else
      result.insert(result.end(), words.begin(), words.end());
  }
  return result;
}

} // namespace ndopt::detail::spirv
