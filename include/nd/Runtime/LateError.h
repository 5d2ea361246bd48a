#ifndef ND_RUNTIME_LATEERROR_H
#define ND_RUNTIME_LATEERROR_H

#include "nd/Support/Error.h"

namespace ndopt {

/// The error of a call that may have written to its arguments already, as one
/// with a loop or a read-back can. No other function can be tried in its place.
class LateError : public Error {
public:
  explicit LateError(const Error &error) : Error(error) {}
};

} // namespace ndopt

#endif // ND_RUNTIME_LATEERROR_H
