#include "Elements.h"

#include "Maths/Complex.h"
#include "Maths/Subroutines.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::nd::scalar {

using ndopt::Workaround;

Type carrierType(Type type) {
  if (type.isInteger(1) || !(type.isInteger() || isHalf(type)))
    return type;
  return IntegerType::get(type.getContext(),
                          type.getIntOrFloatBitWidth() > 32 ? 64 : 32);
}

Scalar fromWords(ArrayRef<Scalar> words, Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    size_t half = words.size() / 2;
    return join({fromWords(words.take_front(half), complex.getElementType()),
                 fromWords(words.drop_front(half), complex.getElementType())});
  }
  if (type.isInteger(1))
    return notEqual(words[0], 0);
  Scalar bits = words[0];
  if (words.size() == 2)
    bits = resize(bits, 64) | resize(words[1], 64) << 32;
  return isa<FloatType>(carrierType(type)) ? fromBits(bits) : bits;
}

Scalars toWords(Element x) {
  if (isa<ComplexType>(x.type)) {
    auto [re, im] = partsOf(x.carrier);
    Scalars words = toWords({re, re.type()});
    words.append(toWords({im, im.type()}));
    return words;
  }
  Scalar bits = bitsOf(x.carrier);
  if (bits.width() == 64)
    return {resize(bits, 32), resize(bits >> 32, 32)};
  return {resize(bits, 32)};
}

bool isNativeHalf(Emitter &emitter, Type type) {
  return type.isF16() && emitter.target.computesFloat(16);
}

/// The first of the elements of `type` that have the bits of `parts`. Going
/// through vectors needs no 16-bit integers.
static Scalar repack(ValueRange parts, Emitter &e, VectorType type) {
  auto packed = VectorType::get(static_cast<int64_t>(parts.size()),
                                parts.front().getType());
  Value vector =
      vector::FromElementsOp::create(e.builder, e.loc, packed, parts);
  vector = vector::BitCastOp::create(e.builder, e.loc, type, vector);
  return e.wrap(vector::ExtractOp::create(e.builder, e.loc, vector, 0));
}

Scalar conceal(Scalar x) {
  if (x.width() != 64 || x.constant() ||
      !x.emitter->target.needs(Workaround::ConcealLongFactors))
    return x;
  Scalars words = toWords({x, x.type()});
  return repack({words[0].value, words[1].value}, *x.emitter,
                VectorType::get(1, x.type()));
}

/// 0 or 1, but drivers cannot see that. NVIDIA's would turn logic on it into
/// logic on predicates, where it confuses the AND and the OR of a pair.
static Scalar concealedWord(Scalar boolean) {
  Emitter &e = *boolean.emitter;
  if (boolean.constant() || !e.target.needs(Workaround::ConcealBooleans))
    return resize(boolean, 32);
  return repack(resize(boolean, 64).value, e,
                VectorType::get(2, e.builder.getI32Type()));
}

/// The f16 that `fromNativeHalf` made `carrier` from, if it did.
static Value packedHalf(Value carrier) {
  auto extract = carrier.getDefiningOp<vector::ExtractOp>();
  auto cast = extract ? extract.getSource().getDefiningOp<vector::BitCastOp>()
                      : nullptr;
  auto parts =
      cast ? cast.getSource().getDefiningOp<vector::FromElementsOp>() : nullptr;
  if (!parts || parts.getNumOperands() != 2 ||
      !parts.getOperand(0).getType().isF16())
    return {};
  return parts.getOperand(0);
}

Scalar toNativeHalf(Scalar carrier) {
  Emitter &e = *carrier.emitter;
  Type half = e.builder.getF16Type();
  if (auto known = dyn_cast_if_present<IntegerAttr>(carrier.constant()))
    return e.constant(FloatAttr::get(
        half, APFloat(APFloat::IEEEhalf(), known.getValue().trunc(16))));
  if (Value original = packedHalf(carrier.value))
    return e.wrap(original);
  return repack(carrier.value, e, VectorType::get(2, half));
}

Scalar fromNativeHalf(Scalar half) {
  Emitter &e = *half.emitter;
  Type word = e.builder.getI32Type();
  if (auto known = dyn_cast_if_present<FloatAttr>(half.constant()))
    return e.constant(word, known.getValue().bitcastToAPInt().getZExtValue());
  return repack({half.value, half.like(0).value}, e, VectorType::get(1, word));
}

/// What separates f16's bits from those of the same number in f32.
static constexpr int kExtraBits = 23 - 10;
static constexpr int kExtraBias = (127 - 15) << 23;

/// Drops the low `count` bits, rounding to nearest even.
static Scalar roundOff(Scalar bits, int count) {
  return (bits + ((1 << (count - 1)) - 1) + ((bits >> count) & 1)) >> count;
}

static Scalar narrowToHalf(Scalar x, const Format &half) {
  Scalar size = magnitude(x);
  Scalar normal =
      atMost(roundOff(bitsOf(size) - kExtraBias, kExtraBits), half.infinity);
  // The last place of 0.5 is f16's smallest subnormal.
  Scalar subnormal = bitsOf(size + 0.5) - bitsOf(x.like(0.5));
  Scalar bits =
      select(isNan(x), half.nan, select(size < twoTo(-14), subnormal, normal));
  return bits | ((bitsOf(x) >> 16) & half.sign);
}

Scalar widen(Element x) {
  Scalar carrier = x.carrier;
  Emitter &e = *carrier.emitter;
  if (isNativeHalf(e, x.type))
    return toFloat(toNativeHalf(carrier), e.builder.getF32Type());
  if (x.type.isF16())
    return extendBits(carrier, x.type, e.builder.getF32Type());
  if (x.type.isBF16())
    return fromBits(carrier << 16);
  if (x.type.isInteger(1))
    return concealedWord(carrier);
  // Given shifts, NVIDIA's driver works in 16 bits, where it takes the negative
  // of -32768 for 32768.
  if (isSigned(x.type) && x.type.isInteger(16) &&
      e.target.needs(Workaround::ExtendShortsBySubtraction))
    return carrier - ((carrier & 0x8000) << 1);
  unsigned spare = carrier.width() - x.type.getIntOrFloatBitWidth();
  if (isSigned(x.type) && spare > 0)
    return shiftRightSigned(carrier << spare, spare);
  return carrier;
}

Scalar narrow(Scalar value, Type type, bool isExact) {
  if (isNativeHalf(*value.emitter, type)) {
    Scalar bits = fromNativeHalf(toFloat(value, type));
    // NVIDIA's driver cancels a narrowing against a later widening, even
    // through bitcasts and selects. Setting the sign again hides the pair.
    if (isExact ||
        !value.emitter->target.needs(Workaround::ConcealHalfRounding))
      return bits;
    return bits | ((bitsOf(value) >> 16) & Format(type).sign);
  }
  if (type.isF16())
    return narrowToHalf(value, Format(type));
  if (type.isBF16())
    return isExact ? bitsOf(value) >> 16
                   : select(eitherNan(value, value), Format(type).nan,
                            roundOff(bitsOf(value), 16));
  if (type.isInteger(1))
    return value.width() == 1 ? value : notEqual(value, 0);
  unsigned width = type.getIntOrFloatBitWidth();
  return width < value.width() ? value & llvm::maxUIntN(width) : value;
}

Scalar narrowResult(Scalar value, Type type, bool isScaled) {
  if (!type.isBF16() || !hasFma(value) || !mayFlush(value))
    return narrow(value, type);
  if (isScaled)
    return bitsOf(value) >> 16;
  // The sign, the exponent, and the last bit that stays. The product is just
  // under half a place if that bit is 0, and just over if it is 1. Unlike a sum
  // of integers, this one keeps a NaN.
  Scalar unit = fromBits(bitsOf(value) & 0xff810000);
  return bitsOf(mad(unit, 255 * twoTo(-16), value)) >> 16;
}

} // namespace mlir::nd::scalar
