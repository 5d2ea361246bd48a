// Gives kernels a stand-in for each array that they cannot use where it is.
// Arrays that share written memory share it in their stand-ins too.

#include "Plan.h"
#include "Runtime/Core/Geometry.h"

#include "nd/Support/Rounding.h"

#include <numeric>

namespace ndopt::detail {
namespace {

/// Enough for any element, and for a vector of them.
constexpr int64_t kAlignment = 16;

int64_t modulo(int64_t value, int64_t period) {
  return (value % period + period) % period;
}

/// Whether kernels can take a step along the axis; they count in elements.
bool isWholeStride(const Array &array, size_t axis) {
  return array.sizes()[axis] <= 1 ||
         array.strides()[axis] % elementBytes(array) == 0;
}

bool hasWholeStrides(const Array &array) {
  for (size_t axis = 0; axis < array.rank(); ++axis)
    if (!isWholeStride(array, axis))
      return false;
  return true;
}

Span<int64_t> addressesOf(const Array &array) {
  auto [begin, end] = spanOf(array);
  return {array.storage().address + begin, array.storage().address + end};
}

/// Without the repeats along broadcast axes.
Array withoutRepeats(Array array) {
  for (size_t axis = 0; axis < array.rank(); ++axis)
    if (array.strides()[axis] == 0)
      array = array.slice(static_cast<int64_t>(axis), {0, 1});
  return array;
}

/// A compact layout, in elements, with the strides that `value` fixes.
Layout<int64_t> compactLayout(const schema::ValueT &value,
                              const Array::Sizes &sizes) {
  Layout<int64_t> layout{0, sizes, value.strides};
  layout.strides.resize(sizes.size(), kDynamic);
  __int128 extent = 1;
  auto cover = [&](size_t axis) {
    __int128 stride = layout.strides[axis];
    __int128 reach = max(sizes[axis] - 1, 0) * (stride < 0 ? -stride : stride);
    extent += reach;
    if (extent > kMaxArrayBytes)
      fail(ErrorKind::Value, "strides ", formatTuple(value.strides),
           " reach beyond any memory for shape ", formatTuple(sizes));
    if (stride < 0)
      layout.offset += static_cast<int64_t>(reach);
  };
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    if (layout.strides[axis] != kDynamic)
      cover(axis);
  for (size_t axis = sizes.size(); axis-- > 0;) {
    if (layout.strides[axis] == kDynamic) {
      layout.strides[axis] = static_cast<int64_t>(extent);
      cover(axis);
    }
  }
  return layout;
}

class Placement {
public:
  Placement(const Device &device, const schema::FunctionT &function,
            std::span<const Argument> arguments)
      : device(device), function(function), arguments(arguments),
        placed(arguments.size()) {}

  std::vector<std::optional<Array>> run() {
    for (const Group &group : findGroups()) {
      if (std::ranges::none_of(
              group, [&](size_t i) { return needsStandIn(arguments[i]); }))
        continue;
      for (size_t i : group)
        requirePlaceable(i);
      if (group.size() == 1)
        placeAlone(group.front());
      else if (std::ranges::all_of(
                   group, [&](size_t i) { return hasWholeStrides(array(i)); }))
        mirror(group);
      else
        spreadRecords(group);
    }
    return std::move(placed);
  }

private:
  /// Positions of arguments.
  using Group = std::vector<size_t>;

  const Array &array(size_t i) const { return *arguments[i].array; }
  const schema::ValueT &value(size_t i) const { return *function.arguments[i]; }
  Access access(size_t i) const { return accessOf(value(i)); }

  void requirePlaceable(size_t i) const {
    if (array(i).device() && *array(i).device() != device)
      refuse(ErrorKind::Value, function, i, "is on another device");
  }

  /// A tensor is a snapshot, so it need not stay aliased.
  bool mayAlias(size_t i, size_t j) const {
    return value(i).kind == schema::ValueKind::View &&
           value(j).kind == schema::ValueKind::View &&
           !array(i).device() == !array(j).device() &&
           overlap(footprintOf(array(i)), footprintOf(array(j))) !=
               Overlap::None;
  }

  /// Arrays that share memory which one of them writes; the rest stand alone.
  std::vector<Group> findGroups() const {
    Group left;
    for (size_t i = 0; i < arguments.size(); ++i)
      if (arguments[i].array)
        left.push_back(i);
    auto isWritten = [&](size_t i) { return access(i) != Access::Read; };
    std::vector<Group> groups;
    for (auto seed = std::ranges::find_if(left, isWritten); seed != left.end();
         seed = std::ranges::find_if(left, isWritten)) {
      Group &group = groups.emplace_back(1, *seed);
      left.erase(seed);
      for (size_t next = 0; next < group.size(); ++next) {
        auto joining = std::ranges::partition(left, [&](size_t i) {
          return !(isWritten(i) || isWritten(group[next])) ||
                 !mayAlias(i, group[next]);
        });
        group.insert(group.end(), joining.begin(), joining.end());
        left.erase(joining.begin(), joining.end());
      }
    }
    for (size_t i : left)
      groups.emplace_back(1, i);
    return groups;
  }

  /// Bytes that begin `lead` past a multiple of `kAlignment`.
  Array allocate(const Group &group, int64_t lead, int64_t bytes) const {
    bool onHost = std::ranges::any_of(group, [&](size_t i) {
      return static_cast<AddressSpace>(value(i).space) ==
             AddressSpace::GlobalHost;
    });
    return Array::allocate(device, ElementType::UInt8, {lead + bytes},
                           onHost ? AddressSpace::GlobalHost
                                  : AddressSpace::Global)
        .slice(0, {lead});
  }

  [[noreturn]] void refuseGroup(const Group &group) const {
    refuse(ErrorKind::Value, function, group.front(),
           "shares memory with argument ", group.back(),
           ", and the two cannot both be aligned; pass a copy of one");
  }

  /// What aligns every array if added to `offsets`; `preferred` if that does.
  int64_t findLead(const Group &group, const std::vector<int64_t> &offsets,
                   int64_t preferred) const {
    for (int64_t shift = 0; shift < kAlignment; ++shift) {
      int64_t lead = modulo(preferred + shift, kAlignment);
      if (std::ranges::equal(group, offsets, [&](size_t i, int64_t offset) {
            return (lead + offset) % info(array(i).type()).alignment() == 0;
          }))
        return lead;
    }
    refuseGroup(group);
  }

  /// Reproduces the bytes that the arrays span, shifted if that aligns them.
  void mirror(const Group &group) {
    Span<int64_t> all = addressesOf(array(group.front()));
    for (size_t i : group)
      all = {min(all.begin, addressesOf(array(i)).begin),
             max(all.end, addressesOf(array(i)).end)};
    std::vector<int64_t> offsets;
    for (size_t i : group)
      offsets.push_back(array(i).address() - all.begin);
    int64_t lead = findLead(group, offsets, all.begin);
    int64_t bytes = all.end - all.begin;
    Array memory = allocate(group, lead, bytes);

    const Array &first = array(group.front());
    int64_t start = all.begin - first.storage().address;
    if (!std::ranges::all_of(
            group, [&](size_t i) { return discardsContents(access(i)); }))
      (first.device() ? first.strided(ElementType::UInt8, {start, {bytes}, {1}})
                      : Array::wrap(first.storage().host + start,
                                    ElementType::UInt8, {bytes}))
          .copyTo(memory);
    for (size_t k = 0; size_t i : group)
      placed[i] = memory.strided(
          array(i).type(),
          {lead + offsets[k++], array(i).sizes(), array(i).strides()});
  }

  /// For fields of packed records, whose strides are no whole elements. The
  /// stand-in pads each record: of 5 bytes, say, to 16.
  void spreadRecords(const Group &group) {
    int64_t pitch = 0;
    int64_t origin = INT64_MAX;
    for (size_t i : group) {
      origin = min(origin, addressesOf(array(i)).begin);
      for (size_t axis = 0; axis < array(i).rank(); ++axis)
        if (!isWholeStride(array(i), axis))
          pitch = std::gcd(pitch, array(i).strides()[axis]);
    }
    // Arrays that skip records may start in any of them.
    std::optional<std::vector<Layout<int64_t>>> layouts;
    for (int64_t parts = 1; !layouts && parts <= pitch; ++parts)
      for (int64_t lead = 0;
           !layouts && pitch % parts == 0 && lead < pitch / parts; ++lead)
        layouts = spread(group, origin - lead, pitch / parts);
    if (!layouts)
      refuseGroup(group);

    std::vector<int64_t> offsets;
    int64_t bytes = 0;
    for (size_t k = 0; const Layout<int64_t> &layout : *layouts) {
      offsets.push_back(layout.offset);
      bytes = max(bytes, span(layout, elementBytes(array(group[k++]))).end);
    }
    int64_t lead = findLead(group, offsets, 0);
    Array memory = allocate(group, lead, bytes);
    for (size_t k = 0; size_t i : group) {
      Layout<int64_t> &layout = (*layouts)[k++];
      layout.offset += lead;
      Array standIn = memory.strided(array(i).type(), std::move(layout));
      if (overlapsItself(footprintOf(withoutRepeats(standIn))))
        refuseGroup(group);
      withoutRepeats(array(i)).copyTo(withoutRepeats(standIn));
      placed[i] = std::move(standIn);
    }
  }

  /// The layouts once records of `pitch` bytes from `origin` are padded;
  /// nothing if some array runs from one record into the next.
  std::optional<std::vector<Layout<int64_t>>>
  spread(const Group &group, int64_t origin, int64_t pitch) const {
    int64_t padded = roundUp(pitch, kAlignment);
    std::vector<Layout<int64_t>> layouts;
    for (size_t i : group) {
      int64_t offset = array(i).address() - origin;
      Layout<int64_t> within{offset % pitch, array(i).sizes(),
                             array(i).strides()};
      Layout<int64_t> &layout = layouts.emplace_back(within);
      layout.offset += offset / pitch * padded;
      for (size_t axis = 0; axis < layout.rank(); ++axis) {
        if (layout.strides[axis] % pitch != 0)
          continue;
        layout.strides[axis] = layout.strides[axis] / pitch * padded;
        within.strides[axis] = 0;
      }
      auto [begin, end] = span(within, elementBytes(array(i)));
      if (begin < 0 || end > pitch)
        return std::nullopt;
    }
    return layouts;
  }

  void placeAlone(size_t i) {
    const Array &original = array(i);
    int64_t unit = elementBytes(original);
    bool repeats = overlapsItself(footprintOf(original));
    bool hasRightStrides = stridesSuit(value(i), original);
    if (repeats && access(i) != Access::Read && !hasRightStrides)
      refuse(ErrorKind::Value, function, i, "is written, but overlaps itself");
    Span<int64_t> all = addressesOf(original);
    if (original.count() != 0 && hasRightStrides &&
        (repeats ||
         isDenseEnough(all.end - all.begin, original.count() * unit)))
      return mirror({i});

    Layout<int64_t> layout = compactLayout(value(i), original.sizes());
    Array memory =
        Array::allocate(device, original.type(), {span<int64_t>(layout, 1).end},
                        static_cast<AddressSpace>(value(i).space));
    layout.offset *= unit;
    for (size_t axis = 0; axis < layout.rank(); ++axis)
      layout.strides[axis] *= layout.sizes[axis] > 1 ? unit : 0;
    Array standIn = memory.strided(original.type(), std::move(layout));

    // Where the type fixes a stride of 0, the argument must have it too.
    Array from = original;
    Array to = standIn;
    for (int64_t axis = 0; axis < std::ssize(from.sizes()); ++axis) {
      if (from.strides()[axis] == 0 && to.strides()[axis] == 0) {
        from = from.slice(axis, {0, 1});
        to = to.slice(axis, {0, 1});
      }
    }
    // A row-major array that is only read is one that no reshape wrote through.
    bool showsLayout = function.needs_exact_strides &&
                       (access(i) != Access::Read || !value(i).strides.empty());
    if (overlapsItself(footprintOf(to)) || (showsLayout && !hasRightStrides))
      refuseLayout(function, i, original);
    if (!discardsContents(access(i)))
      from.copyTo(to);
    placed[i] = std::move(standIn);
  }

  const Device &device;
  const schema::FunctionT &function;
  std::span<const Argument> arguments;
  std::vector<std::optional<Array>> placed;
};

} // namespace

bool needsStandIn(const Argument &argument) {
  const Array *array = argument.array;
  return array &&
         (!array->device() ||
          (array->address() & (info(array->type()).alignment() - 1)) != 0 ||
          !hasWholeStrides(*array));
}

std::vector<std::optional<Array>>
placeArguments(const Device &device, const schema::FunctionT &function,
               std::span<const Argument> arguments) {
  return Placement(device, function, arguments).run();
}

} // namespace ndopt::detail
