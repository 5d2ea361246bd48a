#ifndef ND_FORMAT_NPY_H
#define ND_FORMAT_NPY_H

#include "nd/Format/File.h"
#include "nd/Support/ElementType.h"
#include "nd/Support/Layout.h"

namespace ndopt {

/// The array in a `.npy` file, in this machine's byte order.
struct NpyArray {
  ElementType type;
  /// In bytes; row-major or column-major.
  Layout<int64_t> layout;
  Bytes elements;
};

/// Reads versions 1 to 3, reusing the memory of `file`. NumPy saves bfloat16
/// as two raw bytes, so that is how they are read. It saves every storage type
/// as one raw byte, which is read as uint8.
NpyArray parseNpy(Bytes file);

/// What precedes row-major elements in a `.npy` file.
std::string npyHeader(ElementType type, const std::vector<int64_t> &sizes);

} // namespace ndopt

#endif // ND_FORMAT_NPY_H
