#include "Geometry.h"
#include "State.h"

#include "nd/Format/File.h"

namespace ndopt {

using detail::Storage;

namespace {

/// Refuses what would overflow, and zeroes huge strides that are never taken.
Span<int64_t> checkedSpan(ElementType type, Layout<int64_t> &layout) {
  checkedBytes(type, layout.sizes);
  if (layout.strides.size() != layout.rank())
    fail(ErrorKind::Value, "strides ", formatTuple(layout.strides),
         " do not match shape ", formatTuple(layout.sizes));
  auto exceeds = [](int64_t value, int64_t most) {
    return value > most || value < -most;
  };
  bool tooFar = exceeds(layout.offset, kMaxArrayBytes);
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    if (!exceeds(layout.strides[axis],
                 kMaxArrayBytes / max(layout.sizes[axis], 1)))
      continue;
    tooFar |= layout.sizes[axis] > 1;
    if (layout.sizes[axis] <= 1)
      layout.strides[axis] = 0;
  }
  if (tooFar)
    fail(ErrorKind::Value, "offset ", layout.offset, " and strides ",
         formatTuple(layout.strides), " reach beyond any memory for shape ",
         formatTuple(layout.sizes));
  return span<int64_t>(layout, info(type).bytes);
}

} // namespace

Array Array::allocate(ElementType type, const Sizes &sizes) {
  Bytes memory = Bytes::allocate(checkedBytes(type, sizes));
  return wrap(memory.data.data(), type, sizes, {}, std::move(memory.owner));
}

Array Array::allocate(const Device &device, ElementType type,
                      const Sizes &sizes, AddressSpace space) {
  if (space == AddressSpace::Local || space == AddressSpace::Private)
    fail(ErrorKind::Value, name(space), " memory exists only inside kernels");
  int64_t bytes = checkedBytes(type, sizes);
  detail::Lease lease =
      device.state().pool.allocate(bytes, space == AddressSpace::GlobalHost);
  return {std::make_shared<Storage>(device, std::move(lease), bytes), type,
          rowMajor<int64_t>(sizes, info(type).bytes)};
}

Array Array::wrap(void *data, ElementType type, const Sizes &sizes,
                  const Sizes &strides, std::shared_ptr<void> owner) {
  checkedBytes(type, sizes);
  Layout<int64_t> layout = rowMajor<int64_t>(sizes, info(type).bytes);
  if (!strides.empty())
    layout.strides = strides;
  auto [begin, end] = checkedSpan(type, layout);
  layout.offset = -begin;
  return {std::make_shared<Storage>(static_cast<std::byte *>(data) + begin,
                                    end - begin, std::move(owner)),
          type, std::move(layout)};
}

Array Array::wrap(const void *data, ElementType type, const Sizes &sizes,
                  const Sizes &strides, std::shared_ptr<void> owner) {
  return wrap(const_cast<void *>(data), type, sizes, strides, std::move(owner))
      .immutable();
}

Array Array::strided(ElementType type, Layout<int64_t> layout) const {
  auto [begin, end] = checkedSpan(type, layout);
  if (begin != end && (begin < 0 || end > shared->bytes))
    fail(ErrorKind::Value, "the view leaves its buffer: it spans bytes ", begin,
         " to ", end, " of ", shared->bytes);
  return {shared, type, std::move(layout), writable};
}

Array Array::immutable() const {
  return {shared, elementType, byteLayout, false};
}

bool Array::isRowMajor() const {
  int64_t expected = info(elementType).bytes;
  bool matches = true;
  for (size_t axis = rank(); axis-- > 0;) {
    matches &= sizes()[axis] == 1 || strides()[axis] == expected;
    expected *= sizes()[axis];
  }
  return matches || expected == 0;
}

const Device *Array::device() const {
  return shared->device ? &*shared->device : nullptr;
}

AddressSpace Array::space() const {
  return !shared->device || shared->lease.hostVisible
             ? AddressSpace::GlobalHost
             : AddressSpace::GlobalDevice;
}

int64_t Array::address() const { return shared->address + byteLayout.offset; }

const std::byte *Array::data() const {
  if (space() != AddressSpace::GlobalHost)
    fail(ErrorKind::Value,
         "the array is in device memory; copy it to the host first");
  if (const Device *owner = device()) {
    owner->state().wait(detail::lastWrite(*this));
    owner->state().faults.requireSound(*this);
  }
  return shared->host + byteLayout.offset;
}

std::byte *Array::mutableData() const {
  if (!writable)
    fail(ErrorKind::Value, "the array is read-only");
  const std::byte *first = data();
  if (const Device *owner = device())
    owner->state().wait(detail::lastUse(*this));
  return const_cast<std::byte *>(first);
}

void detail::markUsed(const Array &array, Ticket ticket, bool writes) {
  Storage &storage = array.storage();
  storage.lastUse.store(ticket, std::memory_order_release);
  if (!writes)
    return;
  auto [begin, end] = spanOf(array);
  if (end - begin == storage.bytes)
    storage.writes.addWhole(ticket);
  else
    storage.writes.add(ticket, begin, end);
}

detail::Ticket detail::lastWrite(const Array &array) {
  // In a forked child, the log's lock may be held for ever.
  requireUsableDriver();
  if (array.device()->state().hasAliases)
    return lastUse(array);
  auto [begin, end] = spanOf(array);
  return array.storage().writes.lastWriteTo(begin, end);
}

detail::Ticket detail::lastUse(const Array &array) {
  const DeviceState &device = array.device()->state();
  return device.hasAliases ? device.queue.newest()
                           : array.storage().lastUse.load();
}

Array Array::toHost() const {
  Array result = allocate(elementType, sizes());
  copyTo(result);
  return result;
}

Array Array::toDevice(const Device &device, AddressSpace space) const {
  Array result = allocate(device, elementType, sizes(), space);
  copyTo(result);
  return result;
}

Scalar Array::at(const Sizes &indices) const {
  if (indices.size() != rank())
    fail(ErrorKind::Index, "array is ", rank(), "-dimensional, but ",
         indices.size(), " were indexed");
  Array element = *this;
  for (int64_t axis = std::ssize(indices); axis-- > 0;)
    element = element.index(axis, indices[axis]);
  Scalar scalar{elementType};
  element.copyTo(wrap(scalar.bits.data(), elementType, {}));
  return scalar;
}

} // namespace ndopt
