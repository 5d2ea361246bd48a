#ifndef ND_TOOLS_COMMON_PROCESS_H
#define ND_TOOLS_COMMON_PROCESS_H

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/ErrorHandling.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace ndopt {

/// Makes errors of what would otherwise kill a tool: a file that grows past its
/// limit, LLVM running out of memory, and a crash under `guardParser`.
/// Comes after `llvm::InitLLVM`, which has handlers of its own.
inline void failInsteadOfCrashing() {
  std::signal(SIGXFSZ, SIG_IGN);
  llvm::CrashRecoveryContext::Enable();
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    bool isParsing = llvm::CrashRecoveryContext::GetCurrent() != nullptr;
    std::fprintf(stderr, "error: %s%s\n", reason,
                 isParsing ? "; the input may be damaged" : "");
    std::_Exit(EXIT_FAILURE);
  });
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    std::fputs("error: out of memory; the input is too large, or damaged\n",
               stderr);
    std::_Exit(EXIT_FAILURE);
  });
}

} // namespace ndopt

#endif // ND_TOOLS_COMMON_PROCESS_H
