#ifndef ND_TOOLS_COMMON_MODULEFILE_H
#define ND_TOOLS_COMMON_MODULEFILE_H

#include "nd/Format/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ndopt {

/// Whether a program is a compiled module, by its first bytes or by its name.
/// A pipe can be read only once, so there the name decides.
inline bool isModuleFile(llvm::StringRef path) {
  if (path.ends_with(".ndm"))
    return true;
  if (!llvm::sys::fs::is_regular_file(path))
    return false;
  auto start =
      llvm::MemoryBuffer::getFileSlice(path, /*MapSize=*/16, /*Offset=*/0);
  return start && isModule(std::as_bytes(std::span((*start)->getBufferStart(),
                                                   (*start)->getBufferSize())));
}

} // namespace ndopt

#endif // ND_TOOLS_COMMON_MODULEFILE_H
