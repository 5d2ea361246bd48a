#include "Pool.h"

#include "nd/Support/Rounding.h"

#include <charconv>
#include <cstring>

#include <unistd.h>

namespace ndopt::detail {
namespace {

constexpr int64_t kAlignment = 256;
constexpr int64_t kMebibyte = int64_t{1} << 20;
constexpr int64_t kLargestSmallRange = kMebibyte;
constexpr int64_t kSmallBlock = 4 * kMebibyte;
constexpr int64_t kLargeBlock = 32 * kMebibyte;
/// Past this much host memory in the device's hands, callers wait for some.
constexpr int64_t kMaxRetiredBytes = 64 * kMebibyte;
/// Unused blocks are kept up to this size, or the peak in use if that is more.
constexpr int64_t kMinIdleBytes = 256 * kMebibyte;

int64_t rangeBytesFor(int64_t wanted) {
  return roundUp(std::clamp<int64_t>(wanted, 1, int64_t{1} << 60), kAlignment);
}

int64_t blockBytesFor(int64_t bytes) {
  return bytes <= kLargestSmallRange
             ? kSmallBlock
             : std::max(kLargeBlock, roundUp(bytes, 2 * kMebibyte));
}

/// Each block has room to align its first range.
bool isWholeBlock(const Range &range) {
  return range.bytes + kAlignment == range.block->bytes;
}

int64_t defaultLimit(const DeviceInfo &info) {
  const char *text = std::getenv("NDOPT_MEMORY_LIMIT");
  if (text && *text != '\0') {
    int64_t limit = 0;
    auto [end, status] = std::from_chars(text, text + std::strlen(text), limit);
    if (status != std::errc() || *end != '\0' || limit < 0)
      fail(ErrorKind::Value,
           "NDOPT_MEMORY_LIMIT must be a number of bytes, but is '", text, "'");
    return limit;
  }
  // A driver on the CPU never refuses; the process would be killed instead.
  return info.kind == DeviceKind::Cpu
             ? sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)
             : int64_t{1} << 56;
}

} // namespace

Lease::~Lease() {
  if (pool && driverIsUsable())
    pool->release(*this);
}

void Pool::Arena::insert(Range range) {
  auto next = byAddress.lower_bound(range.address);
  if (next != byAddress.begin()) {
    const Range &before = std::prev(next)->second;
    if (before.block == range.block &&
        before.address + before.bytes == range.address) {
      range.address = before.address;
      range.bytes += remove(before.address).bytes;
    }
  }
  if (next != byAddress.end() && next->second.block == range.block &&
      next->first == range.address + range.bytes)
    range.bytes += remove(next->first).bytes;
  bySize.emplace(range.bytes, range.address);
  byAddress.emplace(range.address, range);
}

Range Pool::Arena::remove(int64_t address) {
  Range range = byAddress.extract(address).mapped();
  bySize.erase({range.bytes, address});
  return range;
}

std::optional<Range> Pool::Arena::take(int64_t bytes) {
  auto fit = bySize.lower_bound({bytes, INT64_MIN});
  if (fit == bySize.end())
    return std::nullopt;
  Range range = remove(fit->second);
  if (range.bytes > bytes)
    insert({range.block, range.address + bytes, range.bytes - bytes,
            range.hostVisible});
  range.bytes = bytes;
  return range;
}

Pool::Pool(Gpu &gpu, Queue &queue, std::optional<int64_t> limit)
    : gpu(gpu), queue(queue), limit(limit ? *limit : defaultLimit(gpu.info())) {
}

Pool::Arena &Pool::arenaFor(int64_t bytes, bool hostVisible) {
  return arenas[(bytes > kLargestSmallRange ? 2 : 0) + (hostVisible ? 1 : 0)];
}

void Pool::reclaim(Ticket completed) {
  for (; !retired.empty() && retired.front().first <= completed;
       retired.pop_front()) {
    const Range &range = retired.front().second;
    retiredBytes -= range.bytes;
    arenaFor(range.bytes, true).insert(range);
  }
}

std::optional<Range> Pool::reuse(int64_t bytes, bool hostVisible) {
  if (hostVisible)
    reclaim(queue.completed());
  return arenaFor(bytes, hostVisible).take(bytes);
}

std::optional<Range> Pool::grow(int64_t bytes, int64_t blockBytes,
                                bool hostVisible) {
  if (blockBytes + kAlignment > limit - reserved)
    return std::nullopt;
  std::unique_ptr<Block> fresh =
      gpu.allocate(blockBytes + kAlignment, hostVisible);
  if (!fresh)
    return std::nullopt;
  const Block *block = blocks.emplace_back(std::move(fresh)).get();
  reserved += block->bytes;
  Arena &arena = arenaFor(bytes, hostVisible);
  arena.insert(
      {block, roundUp(block->address, kAlignment), blockBytes, hostVisible});
  return arena.take(bytes);
}

std::optional<Range> Pool::growUnlessWasteful(int64_t bytes, bool hostVisible) {
  int64_t idle = 0;
  for (const Arena &arena : arenas)
    for (const auto &[address, free] : arena.byAddress)
      idle += isWholeBlock(free) ? free.bytes : 0;
  if (idle > std::max(kMinIdleBytes, peakInUse))
    return std::nullopt;
  return grow(bytes, blockBytesFor(bytes), hostVisible);
}

Lease Pool::lease(const Range &range) {
  if (!range.hostVisible) {
    inUse += range.bytes;
    peakInUse = std::max(peakInUse, inUse);
  }
  return {*this, range};
}

Lease Pool::allocate(int64_t wanted, bool hostVisible) {
  requireUsableDriver();
  int64_t bytes = rangeBytesFor(wanted);
  std::unique_lock lock(mutex);
  std::optional<Range> range = reuse(bytes, hostVisible);
  while (!range && hostVisible && retiredBytes > kMaxRetiredBytes) {
    Ticket oldest = retired.front().first;
    lock.unlock();
    queue.wait(oldest);
    lock.lock();
    range = reuse(bytes, hostVisible);
  }
  if (!range)
    range = growUnlessWasteful(bytes, hostVisible);
  if (range)
    return lease(*range);

  lock.unlock();
  trim();
  lock.lock();
  range = reuse(bytes, hostVisible);
  if (!range)
    range = grow(bytes, blockBytesFor(bytes), hostVisible);
  if (!range)
    range = grow(bytes, bytes, hostVisible);
  if (range)
    return lease(*range);
  std::optional<std::string> exceeded =
      gpu.findExceededLimit(bytes + kAlignment);
  fail(ErrorKind::Memory, "out of ", hostVisible ? "host-visible" : "device",
       " memory: cannot allocate ", wanted, " bytes on ", gpu.info().name,
       ", where ", inUse, " of ", capacity(), " are in use",
       exceeded ? "; " + *exceeded : "");
}

Lease Pool::tryAllocate(int64_t wanted) {
  int64_t bytes = rangeBytesFor(wanted);
  std::scoped_lock lock(mutex);
  std::optional<Range> range = reuse(bytes, false);
  if (!range)
    range = growUnlessWasteful(bytes, false);
  return range ? lease(*range) : Lease();
}

void Pool::release(const Range &range) {
  std::scoped_lock lock(mutex);
  if (range.hostVisible) {
    retired.emplace_back(queue.newest(), range);
    retiredBytes += range.bytes;
  } else {
    inUse -= range.bytes;
    arenaFor(range.bytes, false).insert(range);
  }
}

void Pool::trim() {
  queue.wait(queue.newest());
  std::unique_lock lock(mutex);
  reclaim(queue.completed());
  std::vector<const Block *> unused;
  for (Arena &arena : arenas) {
    for (auto next = arena.byAddress.begin(); next != arena.byAddress.end();) {
      Range range = (next++)->second;
      if (!isWholeBlock(range))
        continue;
      arena.remove(range.address);
      reserved -= range.block->bytes;
      unused.push_back(range.block);
    }
  }
  lock.unlock();
  // Other threads may have used these blocks since the wait began.
  queue.finish();
  std::vector<std::unique_ptr<Block>> freed;
  lock.lock();
  for (std::unique_ptr<Block> &block : blocks)
    if (std::ranges::find(unused, block.get()) != unused.end())
      freed.push_back(std::move(block));
  std::erase(blocks, nullptr);
  // The driver may take milliseconds over each.
  lock.unlock();
}

void Pool::addTo(Statistics &statistics) {
  std::scoped_lock lock(mutex);
  statistics.bytesInUse = inUse;
  statistics.peakBytesInUse = peakInUse;
  statistics.bytesReserved = reserved;
}

} // namespace ndopt::detail
