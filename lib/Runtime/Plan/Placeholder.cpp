#include "nd/Runtime/Placeholder.h"

#include "Plan.h"
#include "nd/Support/Rounding.h"

namespace ndopt {

/// Aligned as the pool's are, and far from any real memory.
static int64_t makeUpAddress(int64_t bytes) {
  constexpr int64_t kAlignment = 256;
  constexpr uint64_t kRange = uint64_t{1} << 60;
  static std::atomic<uint64_t> used = 0;
  uint64_t start =
      used.fetch_add(roundUp(bytes + 1, kAlignment), std::memory_order_relaxed);
  return static_cast<int64_t>(kRange + start % kRange);
}

Array makePlaceholder(const Device &device, ElementType type,
                      const Array::Sizes &sizes) {
  int64_t bytes = checkedBytes(type, sizes);
  auto storage = std::make_shared<detail::Storage>(nullptr, bytes, nullptr);
  storage->device = device;
  storage->address = makeUpAddress(bytes);
  return {std::move(storage), type, rowMajor<int64_t>(sizes, info(type).bytes)};
}

void fillPlaceholder(const Array &placeholder, Array result) {
  if (result.type() != placeholder.type() ||
      result.sizes() != placeholder.sizes())
    fail(ErrorKind::Runtime, "a result of shape ", formatTuple(result.sizes()),
         " cannot fill a placeholder of shape ",
         formatTuple(placeholder.sizes()), ", or has another type");
  detail::Storage &to = placeholder.storage();
  detail::Storage &from = result.storage();
  to.lease = std::move(from.lease);
  to.host = from.host;
  to.address = from.address;
  to.suspects.entries = std::move(from.suspects.entries);
  to.suspects.any = from.suspects.any.load();
  to.lastUse = from.lastUse.load();
  to.writes.addWhole(to.lastUse);
}

int64_t countStorageBytes(const Array &array) { return array.storage().bytes; }

bool isUsableInPlace(const Array &array, const Device &device) {
  // Borrowed memory has users that its views do not count.
  return !detail::needsStandIn(array) && *array.device() == device &&
         !array.storage().owner;
}

bool isSuspect(const Array &array) { return array.storage().suspects.any; }

bool isSpoiled(const Array &array) {
  return !array.device()->state().faults.isSound(array);
}

int64_t findCapacity(const Device &device) {
  return device.state().pool.capacity();
}

void requireUsable(const Device &device) {
  detail::requireUsableDriver();
  device.state().gpu->requireAlive();
}

} // namespace ndopt
