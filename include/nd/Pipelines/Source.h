#ifndef ND_PIPELINES_SOURCE_H
#define ND_PIPELINES_SOURCE_H

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::nd {

/// Says where `text` nests deeper than MLIR's parser can follow, if it does.
std::optional<std::string> findDeepNesting(llvm::StringRef text);

/// Opens MLIR text or bytecode, from standard input if `path` is "-", ready for
/// the parser. Says on standard error why it returns null.
std::unique_ptr<llvm::MemoryBuffer> openSource(llvm::StringRef path);

/// Upstream's parsers trust damaged bytecode, and a few typing errors. If the
/// process has enabled crash recovery, as our tools do, a crash in `parse`
/// becomes a fatal error that names the file.
void guardParser(llvm::StringRef path, llvm::function_ref<void()> parse);

} // namespace mlir::nd

#endif // ND_PIPELINES_SOURCE_H
