// Scatters that add floats, in fixed point, where addition is associative.
//
// A float is a mantissa times two to its *position*, counted from the least
// subnormal. A sum is a row of 64-bit *limbs*, whose units lie `spacing`
// positions apart. A term is shifted by less than that and added to one limb.
// Limbs overlap, and have room for every term, so no carry is passed on until
// the end, when the sum is rounded once.
//
// Take 2^26 terms of f32. A limb's 63 bits are 26 of headroom, 24 of mantissa
// and up to 13 of shift, so the spacing is 14 and 19 limbs cover all 254
// positions. 1.0 is 2^23 at position 126, which adds 2^23 << 0 to limb 9.
//
// Where so many limbs would cost more than the terms do, a first look finds
// each element's greatest position, and the limbs cover only a window below
// that. It is so wide that all the bits that fall out are worth less than a
// sixteenth of the greatest term's last one.

#include "Arbiter.h"
#include "Codegen/Builder/Arithmetic.h"
#include "ScatterTuning.h"
#include "Table.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

/// Lest a small scatter have one limb with most of the range.
constexpr int64_t kLeastHeadroom = 16;
/// A longer mantissa is added as two pieces.
constexpr int64_t kMostPieceBits = 63 - ScatterOp::kMostAddedFloatBits;

/// What limbs cannot tell. A NaN counts as both infinities.
enum Mark : uint8_t {
  kPlusInfinity = 1,
  kMinusInfinity = 2,
  kNaN = 3,
  /// Set only if some element holds -0, which any other term would end.
  kNotMinusZero = 4
};

/// The layout of f32 or f64.
struct Format {
  explicit Format(FloatType type)
      : type(type), precision(type.getFPMantissaWidth()),
        signBit(type.getWidth() - 1),
        lastPosition((int64_t{1} << (type.getWidth() - precision)) - 3),
        pieces(llvm::divideCeilSigned(precision, kMostPieceBits)),
        pieceBits(llvm::divideCeilSigned(precision, pieces)) {}

  int64_t infinity() const { return (lastPosition + 2) << (precision - 1); }
  /// From a term's position to that of its highest piece.
  int64_t reach() const { return (pieces - 1) * pieceBits; }

  FloatType type;
  int64_t precision;
  int64_t signBit;
  int64_t lastPosition;
  int64_t pieces;
  int64_t pieceBits;
};

/// A float taken apart. One that is not finite has only `marks`.
struct Term {
  /// An `i64`; the others are `i32` or conditions.
  DeviceInt mantissa;
  DeviceInt position;
  DeviceInt isNegative;
  DeviceInt isMinusZero;
  DeviceInt marks;
};

/// An `i64` to add to a limb.
struct Share {
  DeviceInt limb;
  DeviceInt amount;
};

/// What a thread knows of a sum that it finishes.
struct Sum {
  DeviceInt cell;
  DeviceInt base;
  /// Of the element's old value.
  SmallVector<Share, 2> shares;
  /// All other limbs are zero.
  DeviceInt first;
  DeviceInt last;
};

/// Each real number of each slot has a *cell*: a sum, its marks, and its top,
/// which is one more than its greatest position.
class FloatSums final : public Arbiter {
public:
  FloatSums(Launch &launch, const Updates &updates);

  void take(KernelBuilder &builder, const DeviceInt &phase,
            const Update &update) const override;
  void takeItem(KernelBuilder &builder, const DeviceInt &phase,
                const DeviceInt &item) const override;

private:
  DeviceInt addressOfLimb(const DeviceInt &cell, const DeviceInt &limb) const {
    return limbs + (limb * cells + cell) * 8;
  }
  DeviceInt addressOfMarks(const DeviceInt &cell) const {
    return marks + cell * 4;
  }
  DeviceInt addressOfTop(const DeviceInt &cell) const {
    return addressOfMarks(cells + cell);
  }
  /// Of a word that says whether any element holds -0.
  DeviceInt addressOfAlert() const { return addressOfTop(cells); }
  DeviceInt addressOfPart(const DeviceInt &offset,
                          const DeviceInt &part) const {
    return updates.addressOf(offset) + part * elementInfo(real).bytes;
  }

  Term takeApart(KernelBuilder &builder, const Words &words) const;
  Term readOld(KernelBuilder &builder, const DeviceInt &address) const;
  void noteMinusZero(KernelBuilder &builder, const Term &old) const;
  DeviceInt getBase(KernelBuilder &builder, const DeviceInt &cell) const;
  SmallVector<Share, 2> share(KernelBuilder &builder, const Term &term,
                              const DeviceInt &base) const;
  void add(KernelBuilder &builder, const DeviceInt &cell, const Term &term,
           const DeviceInt &copy) const;

  using DigitVisitor = function_ref<Words(
      const DeviceInt &digit, const DeviceInt &position, const Words &state)>;
  Words visitDigits(KernelBuilder &builder, const Sum &sum,
                    const DeviceInt &negates, const Words &start,
                    DigitVisitor visit) const;
  DeviceInt round(KernelBuilder &builder, const Sum &sum) const;
  void finish(KernelBuilder &builder, const DeviceInt &cell,
              const DeviceInt &address) const;

  ndopt::Target target;
  /// The element's type, or that of its two parts.
  Type real;
  int64_t parts;
  Format format;
  Table table;
  DeviceInt isExact;
  DeviceInt cells;
  DeviceInt limbCount;
  DeviceInt spacing;
  DeviceInt perSpacing;
  DeviceInt copies;
  DeviceInt limbs;
  DeviceInt marks;
};

} // namespace

static Type getReal(Type element) {
  auto complex = dyn_cast<ComplexType>(element);
  return complex ? complex.getElementType() : element;
}

static DeviceInt readWide(KernelBuilder &builder, const DeviceInt &address) {
  Words words = builder.read(address, 8, 8);
  return builder.join(words[0], words[1]);
}

static DeviceInt shiftRightSigned(const DeviceInt &wide,
                                  const DeviceInt &bits) {
  DeviceInt signs = 0 - (wide >> 63);
  return ((wide ^ signs) >> bits) ^ signs;
}

FloatSums::FloatSums(Launch &launch, const Updates &updates)
    : Arbiter(updates), target(launch.target),
      real(getReal(updates.getElement())),
      parts(real == updates.getElement() ? 1 : 2),
      format(real.isF64() ? cast<FloatType>(real)
                          : Float32Type::get(real.getContext())),
      table(launch, updates) {
  const HostInt &terms = updates.hostCount;
  HostInt headroom = min(max(bitWidth(max(terms, 1) - 1), kLeastHeadroom),
                         ScatterOp::kMostAddedFloatBits);
  HostInt hostSpacing = 64 - format.pieceBits - headroom;
  HostInt hostCells = max(table.hostSlots, 1) * parts;
  HostInt allLimbs = (format.lastPosition + format.reach()) / hostSpacing + 1;
  HostInt hostIsExact =
      table.hostIsDense &
      (hostCells * allLimbs <=
       max(terms * (tuning::kMostLimbsPerTerm * parts), tuning::kFewLimbs));
  // Two pieces of each term may lose bits, and the window ends at a position.
  HostInt window = headroom + 1 + 4 + 1 + format.reach();
  HostInt hostLimbs =
      select(hostIsExact, allLimbs, ceilDiv(window, hostSpacing));
  HostInt inCopy = hostCells * hostLimbs;
  HostInt most = min(min(tuning::kWantedSums / hostCells, terms / 2 / inCopy),
                     tuning::kMostSumCopies);
  HostInt hostCopies = 1 << bitWidth(most / 2);

  isExact = launch.specialization("is_exact", hostIsExact) != 0;
  cells = launch.parameter("cells", hostCells);
  limbCount = launch.parameter("limb_count", hostLimbs);
  spacing = launch.parameter("spacing", hostSpacing);
  perSpacing =
      launch.parameter("per_spacing", (1 << kPeriodBits) / hostSpacing + 1);
  copies = launch.parameter("copies", hostCopies);
  HostInt limbBytes = inCopy * hostCopies * 8;
  limbs = table.allocate(launch, limbBytes + (2 * hostCells + 1) * 4);
  marks = limbs + launch.parameter("limb_bytes", limbBytes);
  passes = {{kClear, table.hostClearedItems},
            {kSurvey, select(hostIsExact, table.hostSlots, 0)},
            {kFirstLook, hostIsExact == 0},
            {kUpdate, 1},
            {kFold, select(hostCopies > 1, inCopy * hostCopies, 0)},
            {kFinish, table.hostSlots}};
}

Term FloatSums::takeApart(KernelBuilder &builder, const Words &words) const {
  Words wide = convert(builder, words, real, format.type);
  DeviceInt bits = builder.join(wide[0], wide.size() > 1 ? wide[1] : 0);
  DeviceInt isNegative = (bits >> format.signBit) != 0;
  DeviceInt size = bits & static_cast<int64_t>(llvm::maxUIntN(format.signBit));
  DeviceInt isFinite = size < format.infinity();
  DeviceInt finite = select(isFinite, size, 0);
  DeviceInt position =
      max(builder.narrow(finite >> (format.precision - 1)) - 1, 0);
  DeviceInt ofInfinity = builder.narrow(isNegative) + kPlusInfinity;
  return {.mantissa =
              finite - (builder.widen(position) << (format.precision - 1)),
          .position = position,
          .isNegative = isNegative,
          .isMinusZero = isNegative & (size == 0),
          .marks = select(isFinite, 0,
                          select(size > format.infinity(), kNaN, ofInfinity))};
}

Term FloatSums::readOld(KernelBuilder &builder,
                        const DeviceInt &address) const {
  return takeApart(builder, builder.readElement(address, real));
}

void FloatSums::noteMinusZero(KernelBuilder &builder, const Term &old) const {
  builder.when(old.isMinusZero,
               [&] { updateWord(builder, Combiner::Or, 1, addressOfAlert()); });
}

/// The position of limb 0's unit.
DeviceInt FloatSums::getBase(KernelBuilder &builder,
                             const DeviceInt &cell) const {
  return builder.computeIf(isExact == 0, {0}, [&] {
    DeviceInt top = readWord(builder, addressOfTop(cell)) + format.reach();
    return Words{max(top - builder.narrow(limbCount * spacing), 0)};
  })[0];
}

SmallVector<Share, 2> FloatSums::share(KernelBuilder &builder, const Term &term,
                                       const DeviceInt &base) const {
  SmallVector<Share, 2> shares;
  for (int64_t low = 0; low < format.precision; low += format.pieceBits) {
    DeviceInt piece =
        builder.narrow(term.mantissa >> low) & ((1 << format.pieceBits) - 1);
    DeviceInt position = term.position + low - base;
    piece = select(isExact, piece, piece >> min(max(0 - position, 0), 31));
    position = max(position, 0);
    DeviceInt limb = (position * builder.narrow(perSpacing)) >> kPeriodBits;
    DeviceInt amount = builder.widen(piece)
                       << (position - limb * builder.narrow(spacing));
    shares.push_back({limb, select(term.isNegative, 0 - amount, amount)});
  }
  return shares;
}

void FloatSums::add(KernelBuilder &builder, const DeviceInt &cell,
                    const Term &term, const DeviceInt &copy) const {
  DeviceInt isWatched =
      (readWord(builder, addressOfAlert()) != 0) & (term.isMinusZero == 0);
  DeviceInt seen = select(isWatched, term.marks | kNotMinusZero, term.marks);
  builder.when(seen, [&] {
    updateWord(builder, Combiner::Or, seen, addressOfMarks(cell));
  });
  for (const Share &part : share(builder, term, getBase(builder, cell)))
    builder.when(part.amount, [&] {
      addWide(builder, target, part.amount,
              addressOfLimb(cell, copy * limbCount + part.limb));
    });
}

void FloatSums::take(KernelBuilder &builder, const DeviceInt &phase,
                     const Update &update) const {
  DeviceInt slot = table.find(builder, update.offset);
  size_t words = wordCount(real);
  for (int64_t part = 0; part < parts; ++part) {
    DeviceInt cell = slot * parts + part;
    Term term = takeApart(
        builder, Words(ArrayRef(update.value).slice(part * words, words)));
    builder.either(
        phase == kFirstLook,
        [&] {
          Term old = readOld(builder, addressOfPart(update.offset, part));
          noteMinusZero(builder, old);
          updateWord(builder, Combiner::Max,
                     max(term.position, old.position) + 1, addressOfTop(cell));
        },
        [&] { add(builder, cell, term, builder.thread() & (copies - 1)); });
  }
}

/// Passes the carries on, and visits the digits of the sum or its negative from
/// the lowest up. The last is all that is carried out, and has the sign.
Words FloatSums::visitDigits(KernelBuilder &builder, const Sum &sum,
                             const DeviceInt &negates, const Words &start,
                             DigitVisitor visit) const {
  DeviceInt mask = (1 << spacing) - 1;
  auto positionOf = [&](const DeviceInt &limb) {
    return sum.base + limb * builder.narrow(spacing);
  };
  auto signedly = [&](const DeviceInt &x) { return select(negates, 0 - x, x); };
  Words end = builder.loop(
      sum.last + 1 - sum.first, concatenate({{0, 0}, start}), Unroll::No,
      [&](DeviceInt turn, const Words &state) {
        DeviceInt limb = sum.first + turn;
        DeviceInt held =
            signedly(readWide(builder, addressOfLimb(sum.cell, limb)));
        // A limb may be full, so only its lowest digit meets the carry.
        DeviceInt low = (held & mask) + builder.join(state[0], state[1]);
        for (const Share &part : sum.shares)
          low = low + select(part.limb == limb, signedly(part.amount), 0);
        DeviceInt carry =
            shiftRightSigned(held, spacing) + shiftRightSigned(low, spacing);
        return concatenate({builder.split(carry),
                            visit(low & mask, positionOf(limb),
                                  Words(ArrayRef(state).drop_front(2)))});
      });
  return visit(builder.join(end[0], end[1]), positionOf(sum.last + 1),
               Words(ArrayRef(end).drop_front(2)));
}

/// The bits of the nearest float, as an `i64`.
DeviceInt FloatSums::round(KernelBuilder &builder, const Sum &sum) const {
  DeviceInt isNegative =
      visitDigits(builder, sum, 0, {0},
                  [&](const DeviceInt &digit, const DeviceInt &,
                      const Words &) { return Words{digit < 0}; })[0];
  Words highest = visitDigits(
      builder, sum, isNegative, {0, 0, 0},
      [&](const DeviceInt &digit, const DeviceInt &position, const Words &old) {
        return selectWords(
            digit != 0, concatenate({builder.split(digit), {position}}), old);
      });
  DeviceInt length =
      builder.narrow(bitWidth(builder.join(highest[0], highest[1])));
  DeviceInt unit = max(highest[2] + length - format.precision, 0);
  // The mantissa, a bit for a half, and one for anything less.
  Words kept = visitDigits(
      builder, sum, isNegative, {0, 0},
      [&](const DeviceInt &digit, const DeviceInt &position, const Words &old) {
        DeviceInt left = min(max(position - unit + 2, 0), 63);
        DeviceInt right = min(max(unit - 2 - position, 0), 63);
        DeviceInt rest = digit >> right;
        return builder.split(builder.join(old[0], old[1]) | (rest << left) |
                             builder.widen((rest << right) != digit));
      });
  DeviceInt extended = builder.join(kept[0], kept[1]);
  DeviceInt size = (builder.widen(unit) << (format.precision - 1)) +
                   ((extended + 1 + ((extended >> 2) & 1)) >> 2);
  return select(unit > format.lastPosition, format.infinity(), size) |
         (builder.widen(isNegative) << format.signBit);
}

void FloatSums::finish(KernelBuilder &builder, const DeviceInt &cell,
                       const DeviceInt &address) const {
  Words used = builder.loop(
      builder.narrow(limbCount), {INT32_MAX, -1}, Unroll::No,
      [&](DeviceInt limb, const Words &range) {
        return selectWords(readWide(builder, addressOfLimb(cell, limb)) != 0,
                           {min(range[0], limb), limb}, range);
      });
  DeviceInt seen = readWord(builder, addressOfMarks(cell));
  builder.when((used[1] >= 0) | (seen != 0), [&] {
    Term old = readOld(builder, address);
    Sum sum{.cell = cell,
            .base = getBase(builder, cell),
            .first = used[0],
            .last = used[1]};
    sum.shares = share(builder, old, sum.base);
    for (const Share &part : sum.shares) {
      DeviceInt counts = part.amount != 0;
      sum.first = select(counts, min(sum.first, part.limb), sum.first);
      sum.last = select(counts, max(sum.last, part.limb), sum.last);
    }
    sum.first = min(sum.first, sum.last + 1);

    DeviceInt all = (seen | old.marks) & kNaN;
    DeviceInt special =
        format.infinity() |
        (builder.widen(all == kNaN) << (format.precision - 2)) |
        (builder.widen(all == kMinusInfinity) << format.signBit);
    Words words = builder.split(select(all != 0, special, round(builder, sum)));
    words.truncate(wordCount(format.type));
    builder.writeElement(convert(builder, words, format.type, real), address,
                         real);
  });
}

void FloatSums::takeItem(KernelBuilder &builder, const DeviceInt &phase,
                         const DeviceInt &item) const {
  builder.when(phase == kClear, [&] { table.clear(builder, item); });
  builder.when(phase == kFold, [&] {
    DeviceInt inCopy = cells * limbCount;
    DeviceInt copy = item & (copies - 1);
    DeviceInt limb = item >> bitWidth(copies - 1);
    builder.when((copy != 0) & (limb < inCopy), [&] {
      DeviceInt held = readWide(builder, limbs + (copy * inCopy + limb) * 8);
      builder.when(held,
                   [&] { addWide(builder, target, held, limbs + limb * 8); });
    });
  });
  builder.when((phase == kSurvey) | (phase == kFinish), [&] {
    table.withElement(builder, item, [&](const DeviceInt &offset) {
      builder.loop(parts, Unroll::No, [&](DeviceInt part) {
        DeviceInt address = addressOfPart(offset, part);
        builder.either(
            phase == kSurvey,
            [&] { noteMinusZero(builder, readOld(builder, address)); },
            [&] { finish(builder, item * parts + part, address); });
      });
    });
  });
}

std::unique_ptr<Arbiter> nd::sumFloats(Launch &launch, const Updates &updates) {
  return std::make_unique<FloatSums>(launch, updates);
}
