#ifndef ND_TOOLS_NDRUN_TEXT_H
#define ND_TOOLS_NDRUN_TEXT_H

#include "nd/Runtime/Array.h"

/// Numbers and arrays as people write and read them.
namespace ndopt::ndrun {

/// Reads 3, -1.5e3, inf, true or 1+2j; gives nothing unless `type` can hold it.
std::optional<Scalar> parseScalar(std::string_view text, ElementType type);

/// As NumPy prints it: nested, and abridged if it is large.
void print(std::ostream &out, const Array &hostArray);

} // namespace ndopt::ndrun

#endif // ND_TOOLS_NDRUN_TEXT_H
