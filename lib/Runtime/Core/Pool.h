#ifndef ND_LIB_RUNTIME_CORE_POOL_H
#define ND_LIB_RUNTIME_CORE_POOL_H

#include "Queue.h"

#include <map>
#include <set>

namespace ndopt::detail {

class Pool;

/// Part of a block, aligned to 256.
struct Range {
  const Block *block = nullptr;
  int64_t address = 0;
  int64_t bytes = 0;
  bool hostVisible = false;

  /// Null unless the block is mapped.
  std::byte *host() const {
    return block->host ? block->host + (address - block->address) : nullptr;
  }
};

/// A range that returns to its pool. Commands that use it must have been
/// recorded by then, but need not have run.
class Lease : public Range {
public:
  Lease() = default;
  /// Memory that belongs to no pool.
  explicit Lease(const Range &range) : Range(range) {}
  Lease(Pool &pool, const Range &range) : Range(range), pool(&pool) {}
  Lease(Lease &&other) noexcept
      : Range(other), pool(std::exchange(other.pool, nullptr)) {}
  Lease &operator=(Lease &&other) noexcept {
    std::swap<Range>(*this, other);
    std::swap(pool, other.pool);
    return *this;
  }
  ~Lease();

private:
  Pool *pool = nullptr;
};

/// Best-fit allocation from large blocks. Device memory is reused at once,
/// since the queue orders its old and new users. Memory that the host writes is
/// reused only when the device has finished with it.
class Pool {
public:
  Pool(Gpu &gpu, Queue &queue, std::optional<int64_t> limit);

  /// May wait for the device, when memory is short.
  Lease allocate(int64_t bytes, bool hostVisible);
  /// Device memory, or an empty lease where `allocate` would wait.
  Lease tryAllocate(int64_t bytes);
  /// Waits for the device, and frees every block that nothing uses.
  void trim();
  /// The most bytes that it can ever hand out.
  int64_t capacity() const { return std::min(limit, gpu.info().memoryBytes); }
  void addTo(Statistics &statistics);

private:
  friend class Lease;

  /// Free ranges, by size and by address.
  struct Arena {
    std::set<std::pair<int64_t, int64_t>> bySize;
    std::map<int64_t, Range> byAddress;

    void insert(Range range);
    Range remove(int64_t address);
    std::optional<Range> take(int64_t bytes);
  };

  Arena &arenaFor(int64_t bytes, bool hostVisible);
  std::optional<Range> reuse(int64_t bytes, bool hostVisible);
  std::optional<Range> grow(int64_t bytes, int64_t blockBytes,
                            bool hostVisible);
  std::optional<Range> growUnlessWasteful(int64_t bytes, bool hostVisible);
  void reclaim(Ticket completed);
  void release(const Range &range);
  Lease lease(const Range &range);

  Gpu &gpu;
  Queue &queue;
  int64_t limit;

  std::mutex mutex;
  std::vector<std::unique_ptr<Block>> blocks;
  /// Small ranges have arenas of their own, so that they never pin a large
  /// block.
  std::array<Arena, 4> arenas;
  std::deque<std::pair<Ticket, Range>> retired;
  int64_t retiredBytes = 0;
  int64_t reserved = 0;
  int64_t inUse = 0;
  int64_t peakInUse = 0;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_POOL_H
