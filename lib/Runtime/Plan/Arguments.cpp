// Holds arguments against a function's type.

#include "Plan.h"
#include "Runtime/Core/Geometry.h"

namespace ndopt::detail {

static bool fits(int64_t declared, int64_t found) {
  return declared == kDynamic || declared == found;
}

bool stridesSuit(const schema::ValueT &value, const Array &array) {
  if (array.count() == 0)
    return true;
  const ElementInfo &element = info(array.type());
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

void refuseLayout(const schema::FunctionT &function, size_t position,
                  const Array &array) {
  const schema::ValueT &value = *function.arguments[position];
  refuse(ErrorKind::Value, function, position, "must ",
         value.strides.empty()
             ? "be row-major"
             : "have element strides " + formatTuple(value.strides),
         ", but has shape ", formatTuple(array.sizes()), " and byte strides ",
         formatTuple(array.strides()));
}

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
    if (!stridesSuit(value, array))
      refuseLayout(function, i, array);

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

} // namespace ndopt::detail
