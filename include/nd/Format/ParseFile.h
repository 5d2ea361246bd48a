#ifndef ND_FORMAT_PARSEFILE_H
#define ND_FORMAT_PARSEFILE_H

#include "nd/Format/File.h"
#include "nd/Support/Error.h"

namespace ndopt {

/// Reads a file and parses it, naming it in any error.
template <class Parse>
auto parseFile(const std::string &path, Parse parse) {
  Bytes file = readFile(path);
  try {
    return parse(std::move(file));
  } catch (const Error &error) {
    fail(error.kind(), path, ": ", error.what());
  }
}

} // namespace ndopt

#endif // ND_FORMAT_PARSEFILE_H
