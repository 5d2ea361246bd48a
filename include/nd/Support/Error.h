#ifndef ND_SUPPORT_ERROR_H
#define ND_SUPPORT_ERROR_H

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace ndopt {

/// Each is named after the Python exception that it becomes; `File` is OSError.
enum class ErrorKind : uint8_t { Value, Index, Type, Memory, File, Runtime };

/// What everything outside the compiler throws.
class Error : public std::runtime_error {
public:
  Error(ErrorKind kind, const std::string &message)
      : std::runtime_error(message), errorKind(kind) {}

  ErrorKind kind() const { return errorKind; }

private:
  ErrorKind errorKind;
};

/// Throws an `Error` whose message is `parts`, streamed in order.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind,
                                                 const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(kind, message.str());
}

/// As Python writes a tuple: "(3, 4)", "(3,)". `kDynamic` is "?".
std::string formatTuple(const std::vector<int64_t> &values);

} // namespace ndopt

#endif // ND_SUPPORT_ERROR_H
