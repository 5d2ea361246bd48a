#include "nd/Pipelines/Source.h"

#include "Dialect/ND/Transforms/Prepare/Supported.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/Format/Module.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <ctime>

using namespace mlir;

/// MLIR's parser recurses at each bracket, until the stack runs out.
static constexpr int kMaxNesting = 1000;

/// Calls `stops` with each position that is in no string or comment, and the
/// number of brackets that are open there. Gives the first that it stops at, or
/// else `npos`.
template <class Predicate>
static size_t scan(StringRef text, const Predicate &stops) {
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
    } else {
      if (llvm::is_contained({')', ']', '}', '>'}, text[k]))
        depth = std::max(depth - 1, 0);
      else if (llvm::is_contained({'(', '[', '{', '<'}, text[k]))
        ++depth;
      if (stops(k, depth))
        return k;
    }
  }
  return StringRef::npos;
}

std::optional<std::string> nd::findDeepNesting(StringRef text) {
  size_t deep =
      scan(text, [](size_t, int depth) { return depth > kMaxNesting; });
  if (deep == StringRef::npos)
    return std::nullopt;
  return ("line " + Twine(text.take_front(deep).count('\n') + 1) +
          " nests brackets more than " + Twine(kMaxNesting) + " deep")
      .str();
}

LogicalResult nd::verifyTextSize(MLIRContext &context,
                                 llvm::MemoryBufferRef source) {
  StringRef text = source.getBuffer();
  if (isBytecode(source) || text.size() < kMaxProgramOps)
    return success();
  context.getOrLoadDialect<NDDialect>();
  size_t start = 0;
  size_t count = 0;
  int bodyDepth = 0;
  scan(text, [&](size_t k, int depth) {
    StringRef rest = text.substr(k);
    if (rest.starts_with("func.func ")) {
      if (count > kMaxProgramOps)
        return true;
      start = k;
      count = 0;
      bodyDepth = depth + 1;
    } else if (depth == bodyDepth && rest.consume_front("= ") &&
               rest.starts_with("nd.")) {
      StringRef name = rest.take_while(
          [](char c) { return llvm::isAlnum(c) || c == '.' || c == '_'; });
      count += isArrayOp(OperationName(name, &context)) ? 1 : 0;
    }
    return false;
  });
  auto line = static_cast<unsigned>(text.take_front(start).count('\n') + 1);
  return verifyOpCount(
      FileLineColLoc::get(&context, source.getBufferIdentifier(), line, 1),
      count);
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

namespace {

/// Ends the process once this thread has computed for so long.
class Deadline {
public:
  Deadline(StringRef path, time_t seconds)
      : message("error: MLIR's reader is stuck on '" + path.str() +
                "', which may be damaged\n") {
    sigevent expiry{};
    expiry.sigev_notify = SIGEV_THREAD;
    expiry.sigev_value.sival_ptr = message.data();
    expiry.sigev_notify_function = [](sigval text) {
      std::fputs(static_cast<const char *>(text.sival_ptr), stderr);
      std::_Exit(EXIT_FAILURE);
    };
    itimerspec once{.it_value = {.tv_sec = seconds}};
    isSet = timer_create(CLOCK_THREAD_CPUTIME_ID, &expiry, &timer) == 0;
    if (isSet)
      timer_settime(timer, 0, &once, nullptr);
  }
  Deadline(const Deadline &) = delete;
  Deadline &operator=(const Deadline &) = delete;
  ~Deadline() {
    if (isSet)
      timer_delete(timer);
  }

private:
  std::string message;
  timer_t timer{};
  bool isSet = false;
};

thread_local std::optional<Deadline> deadline;

} // namespace

void nd::guardParser(llvm::MemoryBufferRef source, function_ref<void()> parse) {
  // Sound bytecode is read over ten times as fast.
  constexpr size_t kBytesPerSecond = 100'000;
  std::string path = source.getBufferIdentifier().str();
  bool survived = llvm::CrashRecoveryContext().RunSafely([&] {
    if (llvm::CrashRecoveryContext::GetCurrent() && isBytecode(source))
      deadline.emplace(path, 1 + (source.getBufferSize() / kBytesPerSecond));
    parse();
  });
  deadline.reset();
  if (!survived)
    llvm::report_fatal_error("MLIR's parser crashed on '" + Twine(path) +
                             "', which may be damaged");
}

void nd::endParserGuard() {
  deadline.reset();
  llvm::CrashRecoveryContext::Disable();
}
