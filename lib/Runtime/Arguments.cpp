// Holds arguments against a function's type, and brings host arrays to it.

#include "Geometry.h"
#include "Plan.h"

namespace ndopt::detail {
namespace {

template <class... Parts>
[[noreturn]] void refuse(ErrorKind kind, const schema::FunctionT &function,
                         size_t position, const Parts &...parts) {
  const std::string &location = function.arguments[position]->location;
  fail(kind, location, location.empty() ? "" : ": ", "argument ", position,
       " of @", function.name, " ", parts...);
}

bool fits(int64_t declared, int64_t found) {
  return declared == kDynamic || declared == found;
}

/// Whether the array's address and strides are ones that `value` allows.
bool suits(const schema::ValueT &value, const Array &array) {
  if (array.count() == 0)
    return true;
  const ElementInfo &element = info(array.type());
  if (array.address() % element.alignment() != 0)
    return false;
  if (value.strides.empty())
    return array.isRowMajor();
  for (size_t axis = 0; axis < array.rank(); ++axis) {
    int64_t stride = array.strides()[axis];
    if (array.sizes()[axis] > 1 &&
        (stride % element.bytes != 0 ||
         !fits(value.strides[axis], stride / element.bytes)))
      return false;
  }
  return true;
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
    std::vector<size_t> views;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!arguments[i].array || array(i).device())
        continue;
      // A tensor is a snapshot, so it need not stay aliased.
      if (value(i).kind == schema::ValueKind::View && array(i).count() != 0)
        views.push_back(i);
      else
        placeAlone(i);
    }
    std::ranges::sort(views, {}, [&](size_t i) { return hostSpan(i).begin; });
    for (auto first = views.begin(); first != views.end();) {
      Span<int64_t> all = hostSpan(*first);
      auto last = first + 1;
      for (; last != views.end() && hostSpan(*last).begin < all.end; ++last)
        all.end = max(all.end, hostSpan(*last).end);
      std::span<const size_t> group(first, last);
      if (group.size() > 1 && std::ranges::any_of(group, [&](size_t i) {
            return access(i) != Access::Read;
          }))
        mirror(group, all);
      else
        for (size_t i : group)
          placeAlone(i);
      first = last;
    }
    return std::move(placed);
  }

private:
  const Array &array(size_t i) const { return *arguments[i].array; }
  const schema::ValueT &value(size_t i) const { return *function.arguments[i]; }
  Access access(size_t i) const { return accessOf(value(i)); }
  AddressSpace space(size_t i) const {
    return static_cast<AddressSpace>(value(i).space);
  }

  Span<int64_t> hostSpan(size_t i) const {
    auto [begin, end] = spanOf(array(i));
    return {array(i).storage().address + begin,
            array(i).storage().address + end};
  }

  /// Reproduces a span of host memory on the device, alignment included.
  void mirror(std::span<const size_t> group, Span<int64_t> all) {
    bool onHost = std::ranges::any_of(
        group, [&](size_t i) { return space(i) == AddressSpace::GlobalHost; });
    int64_t lead = all.begin % 16;
    int64_t bytes = all.end - all.begin;
    Array memory = Array::allocate(device, ElementType::UInt8, {lead + bytes},
                                   onHost ? AddressSpace::GlobalHost
                                          : AddressSpace::Global);
    const Storage &first = array(group.front()).storage();
    if (!std::ranges::all_of(
            group, [&](size_t i) { return discardsContents(access(i)); }))
      Array::wrap(first.host + (all.begin - first.address), ElementType::UInt8,
                  {bytes})
          .copyTo(memory.slice(0, {lead}));
    for (size_t i : group)
      placed[i] = memory.strided(array(i).type(),
                                 {array(i).address() - all.begin + lead,
                                  array(i).sizes(), array(i).strides()});
  }

  void placeAlone(size_t i) {
    const Array &host = array(i);
    int64_t unit = elementBytes(host);
    bool repeats = overlapsItself(footprintOf(host));
    if (repeats && access(i) != Access::Read && !suits(value(i), host))
      refuse(ErrorKind::Value, function, i, "is written, but overlaps itself");
    Span<int64_t> all = hostSpan(i);
    if (host.count() != 0 && suits(value(i), host) &&
        (repeats || isDenseEnough(all.end - all.begin, host.count() * unit)))
      return mirror({&i, 1}, all);

    Layout<int64_t> layout = compactLayout(value(i), host.sizes());
    if (overlapsItself({0, 1, layout.sizes, layout.strides}))
      refuse(ErrorKind::Value, function, i, "must have element strides ",
             formatTuple(value(i).strides), ", but has byte strides ",
             formatTuple(host.strides()));
    Array memory = Array::allocate(device, host.type(),
                                   {span<int64_t>(layout, 1).end}, space(i));
    layout.offset *= unit;
    for (size_t axis = 0; axis < layout.rank(); ++axis)
      layout.strides[axis] *= layout.sizes[axis] > 1 ? unit : 0;
    Array standIn = memory.strided(host.type(), std::move(layout));
    if (!discardsContents(access(i)))
      host.copyTo(standIn);
    placed[i] = std::move(standIn);
  }

  const Device &device;
  const schema::FunctionT &function;
  std::span<const Argument> arguments;
  std::vector<std::optional<Array>> placed;
};

} // namespace

void checkArguments(const schema::FunctionT &function,
                    std::span<const Argument> arguments) {
  if (arguments.size() != function.arguments.size())
    fail(ErrorKind::Type, "@", function.name, " takes ",
         function.arguments.size(), " arguments, but ", arguments.size(),
         " were given");
  for (size_t i = 0; i < arguments.size(); ++i) {
    const schema::ValueT &value = *function.arguments[i];
    const Array *array = arguments[i].array;
    if ((value.kind == schema::ValueKind::Scalar) != !array)
      refuse(ErrorKind::Type, function, i,
             array ? "must be a scalar, but is an array"
                   : "must be an array, but is a scalar");
    const ElementInfo &found =
        info(array ? array->type() : arguments[i].scalar.type);
    if (const ElementInfo &wanted = kElementTypes[value.element];
        wanted.type != found.type)
      refuse(ErrorKind::Type, function, i, "must be ", wanted.numpyName, " (",
             wanted.mlirName, "), but is ", found.numpyName);
    if (!array)
      continue;
    if (!std::ranges::equal(value.sizes, array->sizes(), fits))
      refuse(ErrorKind::Value, function, i, "must have shape ",
             formatTuple(value.sizes), ", but has ",
             formatTuple(array->sizes()));
    if (accessOf(value) != Access::Read && !array->isMutable())
      refuse(ErrorKind::Value, function, i, "has access ",
             name(accessOf(value)), ", but the array is read-only");
  }
}

void bindArguments(const Device &device, const schema::FunctionT &function,
                   std::span<const Argument> arguments, int64_t *registers) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const schema::ValueT &value = *function.arguments[i];
    int64_t *slots = registers + value.first_register;
    const ElementInfo &element = kElementTypes[value.element];
    if (!arguments[i].array) {
      slots[0] = 0;
      std::memcpy(slots, arguments[i].scalar.bits.data(), element.bytes);
      continue;
    }
    const Array &array = *arguments[i].array;
    if (*array.device() != device)
      refuse(ErrorKind::Value, function, i, "is on another device");
    auto space = static_cast<AddressSpace>(value.space);
    if ((space == AddressSpace::GlobalHost ||
         space == AddressSpace::GlobalDevice) &&
        space != array.space())
      refuse(ErrorKind::Value, function, i, "must be in ", name(space),
             " memory, but is in ", name(array.space()));
    if (!suits(value, array))
      refuse(ErrorKind::Value, function, i, "must be aligned and ",
             value.strides.empty()
                 ? "row-major"
                 : "have element strides " + formatTuple(value.strides),
             ", but has shape ", formatTuple(array.sizes()), ", byte strides ",
             formatTuple(array.strides()), " and byte offset ",
             array.layout().offset);

    // Strides that do not matter still get the values that the type promises.
    size_t rank = array.rank();
    slots[0] = array.address();
    int64_t pitch = 1;
    for (size_t axis = rank; axis-- > 0;) {
      int64_t declared = value.strides.empty() ? pitch : value.strides[axis];
      slots[1 + axis] = array.sizes()[axis];
      slots[1 + rank + axis] = declared == kDynamic
                                   ? array.strides()[axis] / element.bytes
                                   : declared;
      pitch *= array.sizes()[axis];
    }
  }
}

std::vector<std::optional<Array>>
placeArguments(const Device &device, const schema::FunctionT &function,
               std::span<const Argument> arguments) {
  return Placement(device, function, arguments).run();
}

} // namespace ndopt::detail
