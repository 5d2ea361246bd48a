// A device copies only runs of bytes. So a strided copy is cut into pieces that
// are runs on the device's side, and the host gathers or scatters each piece in
// staging memory, which mirrors the device's layout.

#include "Geometry.h"
#include "Profiling.h"
#include "State.h"

namespace ndopt {
namespace {

using namespace detail;

/// Small enough that the host's and the device's halves of a copy overlap.
constexpr int64_t kChunkBytes = int64_t{16} << 20;
constexpr size_t kChunksInFlight = 3;
constexpr size_t kMaxRegions = 4096;
constexpr int64_t kSmallReadBytes = int64_t{64} << 10;

/// The same elements in a device array, and in the array on the other side.
struct Piece {
  Layout<int64_t> device;
  Layout<int64_t> other;
  int64_t begin = 0;
  int64_t bytes = 0;
};

/// Pieces that travel together, `bytes` in all.
struct Chunk {
  std::vector<Piece> pieces;
  int64_t bytes = 0;
};

/// Halves an array along its widest axis until `isRun` accepts the pieces.
class Cutter {
public:
  using Test = std::function<bool(const Piece &, int64_t payloadBytes)>;
  using Sink = std::function<void(Chunk)>;

  static void run(const Array &device, const Array &other, const Test &isRun,
                  const Sink &sink) {
    Cutter cutter(elementBytes(device), isRun, sink);
    cutter.cut({device.layout(), other.layout()});
    sink(std::move(cutter.chunk));
  }

private:
  Cutter(int64_t unit, const Test &isRun, const Sink &sink)
      : unit(unit), isRun(isRun), sink(sink) {}

  void cut(Piece piece) {
    const Layout<int64_t> &layout = piece.device;
    auto [begin, end] = span(layout, unit);
    piece.begin = begin;
    piece.bytes = end - begin;
    if (isRun(piece, product(layout.sizes) * unit))
      return add(std::move(piece));
    size_t widest = 0;
    for (size_t axis = 1; axis < layout.rank(); ++axis)
      if (layout.sizes[axis] > 1 &&
          (layout.sizes[widest] == 1 ||
           std::abs(layout.strides[axis]) > std::abs(layout.strides[widest])))
        widest = axis;
    int64_t half = layout.sizes[widest] / 2;
    for (const Slice<int64_t> &range :
         {Slice<int64_t>{0, half}, Slice<int64_t>{half}})
      cut({slice(layout, widest, range), slice(piece.other, widest, range)});
  }

  void add(Piece piece) {
    if (!chunk.pieces.empty() && (chunk.bytes + piece.bytes > kChunkBytes ||
                                  chunk.pieces.size() == kMaxRegions))
      sink(std::exchange(chunk, {}));
    chunk.bytes += piece.bytes;
    chunk.pieces.push_back(std::move(piece));
  }

  int64_t unit;
  const Test &isRun;
  const Sink &sink;
  Chunk chunk;
};

Region region(const Lease &from, int64_t fromOffset, const Lease &to,
              int64_t toOffset, int64_t bytes) {
  return {from.address - from.block->address + fromOffset,
          to.address - to.block->address + toOffset, bytes};
}

void upload(DeviceState &device, const Array &from, const Array &to) {
  const std::byte *source = from.data() - from.layout().offset;
  Storage &target = to.storage();
  // Where host and device share memory, only work in flight calls for staging.
  if (const Block &block = *target.lease.block; block.hostToWrite) {
    requireUsableDriver();
    if (Ticket used = lastUse(to); used <= device.queue.poll()) {
      // Returns at once, unless the device is lost.
      device.wait(used);
      return copyOnHost(source, from.layout(),
                        block.hostToWrite + (target.address - block.address),
                        to.layout(), elementBytes(to));
    }
  }
  auto isRun = [](const Piece &piece, int64_t payload) {
    return piece.bytes == payload && payload <= kChunkBytes;
  };
  Cutter::run(to, from, isRun, [&](Chunk chunk) {
    Lease staging = device.pool.allocate(chunk.bytes, true);
    std::vector<Region> regions;
    for (int64_t place = 0; Piece &piece : chunk.pieces) {
      piece.device.offset += place - piece.begin;
      copyOnHost(source, piece.other, staging.host(), piece.device,
                 elementBytes(to));
      regions.push_back(
          region(staging, place, target.lease, piece.begin, piece.bytes));
      place += piece.bytes;
    }
    Queue::Recorder recorder(device.queue);
    recorder.copy(*staging.block, *target.lease.block, regions);
    markUsed(to, recorder.ticket(), true);
  });
}

void download(DeviceState &device, const Array &from, const Array &to) {
  std::byte *destination = to.mutableData() - to.layout().offset;
  Storage &source = from.storage();
  Ticket written = lastWrite(from);
  if (source.host) {
    device.wait(written);
    return copyOnHost(source.host, from.layout(), destination, to.layout(),
                      elementBytes(to));
  }
  bool overtakes = device.sideQueue && written < device.queue.newest() &&
                   from.count() * elementBytes(from) <= kSmallReadBytes &&
                   !source.wasLent;
  if (overtakes)
    device.wait(written);

  struct Transfer {
    Chunk chunk;
    Lease staging;
    Ticket ticket;
  };
  std::deque<Transfer> transfers;
  auto receive = [&] {
    const Transfer &oldest = transfers.front();
    if (!overtakes)
      device.wait(oldest.ticket);
    for (const Piece &piece : oldest.chunk.pieces)
      copyOnHost(oldest.staging.host(), piece.device, destination, piece.other,
                 elementBytes(to));
    transfers.pop_front();
  };
  auto isRun = [](const Piece &piece, int64_t payload) {
    return piece.bytes <= kChunkBytes && isDenseEnough(piece.bytes, payload);
  };
  Cutter::run(from, to, isRun, [&](Chunk chunk) {
    Lease staging = device.pool.allocate(chunk.bytes, true);
    std::vector<Region> regions;
    for (int64_t place = 0; Piece &piece : chunk.pieces) {
      piece.device.offset += place - piece.begin;
      regions.push_back(
          region(source.lease, piece.begin, staging, place, piece.bytes));
      place += piece.bytes;
    }
    Queue &queue = overtakes ? *device.sideQueue : device.queue;
    Queue::Recorder(queue).copy(*source.lease.block, *staging.block, regions);
    transfers.push_back({std::move(chunk), std::move(staging), queue.newest()});
    // The pool knows nothing of the side queue, so that work cannot be left.
    if (overtakes)
      queue.finish();
    else
      queue.flush();
    if (transfers.size() == kChunksInFlight)
      receive();
  });
  while (!transfers.empty())
    receive();
}

void copyOnDevice(DeviceState &device, const Array &from, const Array &to) {
  auto isRun = [](const Piece &piece, int64_t payload) {
    for (size_t axis = 0; axis < piece.device.rank(); ++axis)
      if (piece.device.sizes[axis] > 1 &&
          piece.device.strides[axis] != piece.other.strides[axis])
        return false;
    return piece.bytes == payload;
  };
  Storage &source = from.storage();
  Storage &target = to.storage();
  Cutter::run(to, from, isRun, [&](const Chunk &chunk) {
    std::vector<Region> regions;
    regions.reserve(chunk.pieces.size());
    for (const Piece &piece : chunk.pieces)
      regions.push_back(region(
          source.lease, piece.begin + piece.other.offset - piece.device.offset,
          target.lease, piece.begin, piece.bytes));
    Queue::Recorder recorder(device.queue);
    recorder.copy(*source.lease.block, *target.lease.block, regions);
    markUsed(from, recorder.ticket(), false);
    markUsed(to, recorder.ticket(), true);
    device.faults.track(
        recorder.ticket(),
        std::array<Use, 2>{{{&from, Access::Read}, {&to, Access::Write}}});
  });
}

/// A profile times a transfer alone: after earlier work, and to its end.
template <class Copy>
void transfer(DeviceState &device, std::string_view name, int64_t bytes,
              const Copy &copy) {
  if (!isProfiling())
    return copy();
  device.wait(device.queue.newest());
  ProfileSpan span(ProfileEvent::Kind::Transfer, name, {}, bytes);
  copy();
  device.wait(device.queue.newest());
}

} // namespace

void Array::copyTo(const Array &destination) const {
  if (destination.type() != type())
    fail(ErrorKind::Type, "cannot copy ", info(type()).numpyName, " to ",
         info(destination.type()).numpyName);
  if (destination.sizes() != sizes())
    fail(ErrorKind::Value, "cannot copy shape ", formatTuple(sizes()),
         " to shape ", formatTuple(destination.sizes()));
  if (!destination.isMutable())
    fail(ErrorKind::Value, "assignment destination is read-only");
  if (overlapsItself(footprintOf(destination)))
    fail(ErrorKind::Value, "assignment destination overlaps itself");
  int64_t bytes = count() * elementBytes(*this);
  if (bytes == 0)
    return;

  const Device *source = device();
  const Device *target = destination.device();
  if (source && target && *source != *target)
    return toHost().copyTo(destination);
  if (!source == !target &&
      overlap(footprintOf(*this), footprintOf(destination)) != Overlap::None)
    return (source ? toDevice(*source) : toHost()).copyTo(destination);

  if (source && !target)
    source->state().faults.requireSound(*this);
  if (target)
    target->state().faults.forget(destination);

  if (source && target) {
    transfer(source->state(), "on device", 2 * bytes,
             [&] { copyOnDevice(source->state(), *this, destination); });
  } else if (source) {
    transfer(source->state(), "to host", bytes,
             [&] { download(source->state(), *this, destination); });
    source->state().bytesDownloaded += bytes;
  } else if (destination.space() == AddressSpace::GlobalHost) {
    copyOnHost(shared->host, byteLayout,
               destination.mutableData() - destination.layout().offset,
               destination.layout(), elementBytes(*this));
  } else {
    transfer(target->state(), "to device", bytes,
             [&] { upload(target->state(), *this, destination); });
    target->state().bytesUploaded += bytes;
  }
}

} // namespace ndopt
