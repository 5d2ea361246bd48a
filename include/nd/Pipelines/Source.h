#ifndef ND_PIPELINES_SOURCE_H
#define ND_PIPELINES_SOURCE_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::nd {

/// Says where `text` nests deeper than MLIR's parser can follow, if it does.
std::optional<std::string> findDeepNesting(llvm::StringRef text);

/// Opens MLIR text or bytecode, from standard input if `path` is "-", ready for
/// the parser. Says on standard error why it returns null.
std::unique_ptr<llvm::MemoryBuffer> openSource(llvm::StringRef path);

/// Reports a function with too many ops, sooner than MLIR could parse them. It
/// sees only ops that are written as they are printed.
llvm::LogicalResult verifyTextSize(MLIRContext &context,
                                   llvm::MemoryBufferRef source);

/// Upstream's parsers trust damaged bytecode, and a few typing errors. If the
/// process has enabled crash recovery, as our tools do, then a crash in
/// `parse`, or far too much time spent on bytecode, is a fatal error that names
/// the file.
void guardParser(llvm::MemoryBufferRef source,
                 llvm::function_ref<void()> parse);
/// For a `parse` that goes on to other work. Disables crash recovery.
void endParserGuard();

} // namespace mlir::nd

#endif // ND_PIPELINES_SOURCE_H
