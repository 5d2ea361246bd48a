#include "nd/Pipelines/Source.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "nd/Format/Module.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;

/// MLIR's parser recurses at each bracket, until the stack runs out.
static constexpr int kMaxNesting = 1000;

/// The position of the first bracket past that, or else `npos`.
static size_t findDeepBracket(StringRef text) {
  int depth = 0;
  for (size_t k = 0; k < text.size(); ++k) {
    StringRef rest = text.substr(k);
    if (rest.starts_with("//")) {
      k += rest.take_until([](char c) { return c == '\n'; }).size();
    } else if (rest.starts_with("->") || rest.starts_with("<=") ||
               rest.starts_with(">=")) {
      ++k;
    } else if (text[k] == '"') {
      for (++k; k < text.size() && text[k] != '"' && text[k] != '\n'; ++k)
        k += text[k] == '\\' ? 1 : 0;
    } else if (StringRef(")]}>").contains(text[k])) {
      depth = std::max(depth - 1, 0);
    } else if (StringRef("([{<").contains(text[k]) && ++depth > kMaxNesting) {
      return k;
    }
  }
  return StringRef::npos;
}

std::optional<std::string> nd::findDeepNesting(StringRef text) {
  size_t deep = findDeepBracket(text);
  if (deep == StringRef::npos)
    return std::nullopt;
  return ("line " + Twine(text.take_front(deep).count('\n') + 1) +
          " nests brackets more than " + Twine(kMaxNesting) + " deep")
      .str();
}

std::unique_ptr<llvm::MemoryBuffer> nd::openSource(StringRef path) {
  auto refuse = [&](const Twine &cause) {
    llvm::errs() << "error: cannot read '" << path << "': " << cause << "\n";
    return nullptr;
  };
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return refuse(file.getError().message());
  StringRef contents = (*file)->getBuffer();
  if (ndopt::isModule(
          std::as_bytes(std::span(contents.data(), contents.size()))))
    return refuse("expected MLIR, but found a compiled module");
  if (llvm::hasUTF16ByteOrderMark({contents.data(), contents.size()}))
    return refuse("it is in UTF-16; save it as UTF-8");
  bool hasByteOrderMark = contents.consume_front("\xEF\xBB\xBF");
  if (!isBytecode(**file))
    if (std::optional<std::string> problem = findDeepNesting(contents))
      return refuse(*problem);

  if (!hasByteOrderMark &&
      (*file)->getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap)
    return std::move(*file);
  // Resources in bytecode need the alignment that a mapped file has.
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      contents.size(), (*file)->getBufferIdentifier(), llvm::Align(4096));
  if (!copy)
    return refuse("out of memory");
  llvm::copy(contents, copy->getBufferStart());
  return copy;
}

void nd::guardParser(StringRef path, function_ref<void()> parse) {
  if (!llvm::CrashRecoveryContext().RunSafely(parse))
    llvm::report_fatal_error("MLIR's parser crashed on '" + path +
                             "', which may be damaged");
}
