#ifndef ND_LIB_RUNTIME_CORE_WRITELOG_H
#define ND_LIB_RUNTIME_CORE_WRITELOG_H

#include "Queue.h"

namespace ndopt::detail {

/// Which batches wrote which bytes of one allocation, so that a read of some of
/// them need not wait for writes to the rest.
class WriteLog {
public:
  /// Takes tickets in order.
  void add(Ticket ticket, int64_t begin, int64_t end) {
    std::scoped_lock lock(mutex);
    if (!recent.empty() && recent.back().ticket == ticket) {
      recent.back().begin = std::min(recent.back().begin, begin);
      recent.back().end = std::max(recent.back().end, end);
      return;
    }
    if (recent.size() == kMaxBatchesAhead) {
      whole = recent.front().ticket;
      recent.erase(recent.begin());
    }
    recent.push_back({ticket, begin, end});
  }

  void addWhole(Ticket ticket) {
    std::scoped_lock lock(mutex);
    whole = ticket;
    recent.clear();
  }

  Ticket lastWriteTo(int64_t begin, int64_t end) {
    std::scoped_lock lock(mutex);
    auto last =
        std::find_if(recent.rbegin(), recent.rend(), [&](const Write &write) {
          return write.begin < end && begin < write.end;
        });
    return last == recent.rend() ? whole : last->ticket;
  }

private:
  struct Write {
    Ticket ticket;
    int64_t begin;
    int64_t end;
  };

  std::mutex mutex;
  /// The last batch that counts as having written everything.
  Ticket whole = 0;
  std::vector<Write> recent;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_WRITELOG_H
