#ifndef ND_LIB_CODEGEN_BUILDER_KERNELNAME_H
#define ND_LIB_CODEGEN_BUILDER_KERNELNAME_H

#include "mlir/IR/Operation.h"
#include "nd/Support/Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace mlir::nd {

/// `prefix`, then a hash of `kernel` and its target. Caches find a kernel by
/// its name alone.
inline StringAttr nameByContents(StringRef prefix, Operation *kernel,
                                 const ndopt::Target &target) {
  std::string text = target.str();
  llvm::raw_string_ostream stream(text);
  kernel->print(stream, OpPrintingFlags().useLocalScope().assumeVerified());
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
  return StringAttr::get(kernel->getContext(),
                         prefix + "_" + llvm::utohexstr(hash.high64, true, 16) +
                             llvm::utohexstr(hash.low64, true, 16));
}

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_KERNELNAME_H
