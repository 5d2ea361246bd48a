#ifndef ND_LIB_RUNTIME_CORE_LOANS_H
#define ND_LIB_RUNTIME_CORE_LOANS_H

#include "Backend.h"
#include "Hazards.h"

#include <map>
#include <optional>
#include <set>

namespace ndopt::detail {

/// The memory that another API, such as CUDA, uses too. Only one API owns it at
/// a time, and the other never says when it needs it. So a batch acquires what
/// it touches, and releases that as it ends.
class Loans {
public:
  struct Loan {
    const Block *block;
    int64_t bytes;
    int borrowers = 0;
  };

  /// The same memory may be lent several times over, but none may overlap it.
  void begin(const Block &block, int64_t address, int64_t bytes);
  /// Gives the loan if that was its last borrower, and the caller must acquire
  /// its memory.
  std::optional<Loan> end(int64_t address);

  void acquire(Commands &commands, std::span<const Touch> touches);
  void releaseAll(Commands &commands);

private:
  std::map<int64_t, Loan> byAddress;
  /// The addresses of those that the open batch owns.
  std::set<int64_t> owned;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_LOANS_H
