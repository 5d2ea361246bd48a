#include "OrderKey.h"

using namespace mlir;
using namespace mlir::nd;
using ndopt::ElementKind;

static int64_t lowBits(int count) {
  return static_cast<int64_t>(llvm::maskTrailingOnes<uint64_t>(count));
}

static int64_t topBit(int width) {
  return static_cast<int64_t>(uint64_t{1} << (width - 1));
}

OrderKey::OrderKey(Type element, bool descending, int positionBits)
    : info(elementInfo(element)), descending(descending),
      numberBits(8 * info.alignment()), partBits(numberBits) {
  if (!isFloat() || positionBits == 0)
    return;
  gap = int64_t{2} << positionBits;
  // Wider floats have that many NaNs to spare.
  if (numberBits == 16)
    ++partBits;
}

int64_t OrderKey::infinity() const {
  if (numberBits == 16)
    return info.type == ndopt::ElementType::Float16 ? 0x7C00 : 0x7F80;
  return numberBits == 32 ? 0x7F800000 : int64_t{0x7FF} << 52;
}

int64_t OrderKey::flippedBits() const {
  int64_t all = info.kind == ElementKind::Bool ? 1 : lowBits(numberBits);
  return (descending ? all : 0) ^
         (info.kind == ElementKind::Signed ? topBit(numberBits) : 0);
}

DeviceInt OrderKey::ofFloat(KernelBuilder &builder, const DeviceInt &number,
                            const DeviceInt &position) const {
  int64_t middle = topBit(partBits);
  DeviceInt size = number & lowBits(numberBits - 1);
  DeviceInt sign = number >> (numberBits - 1);
  DeviceInt key = select(descending ? sign == 0 : sign != 0, middle - size,
                         size + (middle + gap - 1));
  DeviceInt tie = 0;
  if (gap > 1) {
    tie = builder.narrow(position) * 2 + sign;
    key = select(size == 0, tie + middle, key);
  }
  return select(size > infinity(), tie + (lowBits(partBits) - (gap - 1)), key);
}

/// Numbers with a NaN part go by the other part, in two runs after all others.
Words OrderKey::ofComplex(KernelBuilder &builder,
                          ArrayRef<DeviceInt> element) const {
  size_t half = element.size() / 2;
  DeviceInt re = ofFloat(builder, builder.join(element.take_front(half)), 0);
  DeviceInt im = ofFloat(builder, builder.join(element.take_back(half)), 0);
  DeviceInt major = select(re == -1, re, select(im == -1, -2, re));
  DeviceInt minor = select(im == -1, re, im);
  return concatenate({builder.split(minor, half), builder.split(major, half)});
}

Words OrderKey::of(KernelBuilder &builder, const Words &element,
                   const DeviceInt &position) const {
  auto compute = [&](ArrayRef<DeviceInt> in) {
    if (isComplex())
      return ofComplex(builder, in.drop_back());
    DeviceInt number = builder.join(in.drop_back());
    if (info.kind == ElementKind::Bool)
      number = builder.narrow(number != 0);
    return builder.split(isFloat() ? ofFloat(builder, number, in.back())
                                   : number ^ flippedBits(),
                         words());
  };
  return builder.call("key", builder.i32(concatenate({element, {position}})),
                      compute);
}

Words OrderKey::greatestElement() const {
  int64_t bits = lowBits(numberBits);
  if (info.kind == ElementKind::Bool)
    bits = 1;
  if (isFloat() || isComplex())
    return Words((info.bytes + 3) / 4, lowBits(std::min(numberBits, 32)));
  bits ^= flippedBits();
  Words element = {bits & lowBits(32)};
  if (numberBits == 64)
    element.push_back((bits >> 32) & lowBits(32));
  return element;
}

Words OrderKey::toElement(KernelBuilder &builder, const Words &key) const {
  DeviceInt number = builder.join(key);
  if (!isFloat())
    return builder.split(number ^ flippedBits(), words());
  DeviceInt offset = number - topBit(partBits);
  DeviceInt size =
      select(offset < 0, 0 - offset, max(offset, gap - 1) - (gap - 1));
  DeviceInt isBelow = offset >> (32 * static_cast<int64_t>(words()) - 1);
  DeviceInt sign =
      select(size == 0, offset & 1, descending ? isBelow ^ 1 : isBelow);
  return builder.split(size | (sign << (numberBits - 1)), words());
}

DeviceInt OrderKey::isNaN(KernelBuilder &builder, const Words &key) const {
  return isFloat() ? builder.join(key) - topBit(partBits) >= infinity() + gap
                   : 0;
}

DeviceInt OrderKey::positionOfNaN(const Words &key) const {
  return (key.front() & (gap - 1)) >> 1;
}

Words nd::flipSigns(Words number) {
  for (int64_t k = std::ssize(number) - 1; k >= 0; k -= 2)
    number[k] = number[k] ^ topBit(32);
  return number;
}

DeviceInt nd::precedes(KernelBuilder &builder, ArrayRef<DeviceInt> a,
                       ArrayRef<DeviceInt> b) {
  DeviceInt left = builder.join(a.take_back(2));
  DeviceInt right = builder.join(b.take_back(2));
  if (a.size() <= 2)
    return left < right;
  return select(left == right,
                precedes(builder, a.drop_back(2), b.drop_back(2)),
                left < right);
}
