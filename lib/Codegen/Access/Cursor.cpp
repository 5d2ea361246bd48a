#include "Cursor.h"

#include "Codegen/Tuning.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nd;
using namespace layout_class;

static constexpr int kScattered = kFolded | kSpreadOut;
static_assert(tuning::kLargestConstantStep + kStepBias <= kStepMask);
static_assert((tuning::kLongestFoldedRow + tuning::kAccessBytes) *
                  tuning::kLongestFoldedRow <
              1 << kPhaseBits);

static IntExpr hasStep(const IntExpr &layoutClass, int step) {
  return (layoutClass & (kStepMask | kScattered)) == step + kStepBias;
}

IntExpr layout_class::isUnalignedVector(const IntExpr &layoutClass) {
  return (hasStep(layoutClass, 1) | hasStep(layoutClass, -1)) &
         ((layoutClass & kAligned) == 0);
}

static std::string nameFor(StringRef action, const Vector &vector) {
  return llvm::formatv("{0}_{1}x{2}_{3}", action, vector.width, vector.bytes(),
                       elementInfo(vector.element).alignment());
}

bool Vector::readsPairs() const {
  return bytes() < 4 && width > 2 && bytes() * width <= tuning::kAccessBytes;
}

/// `words` are two vectors, and then the offset of the one wanted.
static Words cutFromPair(KernelBuilder &device, Words words) {
  IntExpr offset = words.pop_back_val();
  size_t size = words.size() / 2;
  for (size_t distance = size / 2; distance > 0; distance /= 2) {
    IntExpr moves = (offset & static_cast<int64_t>(4 * distance)) != 0;
    for (size_t k = 0; k < size + distance; ++k)
      words[k] = select(moves, words[k + distance], words[k]);
  }
  for (size_t k = 0; k < size; ++k)
    words[k] = device.narrow(device.join(words[k], words[k + 1]) >>
                             ((offset & 3) << 3));
  words.truncate(size);
  return words;
}

Words Vector::arrange(KernelBuilder &device, ArrayRef<IntExpr> requested,
                      const IntExpr &layoutClass) const {
  if (width == 1)
    return Words(requested);
  Words arguments = concatenate({Words(requested), {layoutClass}});
  return device.call(
      nameFor("arrange", *this), device.i32(arguments),
      [&](ArrayRef<IntExpr> raw) {
        Words words(raw.drop_back());
        if (readsPairs())
          words = cutFromPair(device, words);
        return device.update(hasStep(raw.back(), -1), words, [&] {
          Words lanes = unpack(words, bytes(), width);
          Words reversed;
          for (ArrayRef<IntExpr> rest = lanes; !rest.empty();
               rest = rest.drop_back(wordCount(element)))
            llvm::append_range(reversed, rest.take_back(wordCount(element)));
          return pack(reversed, bytes());
        });
      });
}

Words Cursor::call(
    KernelBuilder &device, StringRef action, ArrayRef<IntExpr> extra,
    function_ref<Words(const Cursor &, ArrayRef<IntExpr>)> body) const {
  Cursor inside = *this;
  std::array wide = {&inside.address, &inside.stride, &inside.jump};
  std::array narrow = {&inside.phase, &inside.reciprocal, &inside.layoutClass,
                       &inside.lanes.skipped, &inside.lanes.count};
  SmallVector<Value> values;
  for (IntExpr *field : wide)
    values.push_back(device.i64(*field));
  for (IntExpr *field : narrow)
    values.push_back(device.i32(*field));
  values.append(device.i32(extra));
  // One kernel may have runs of both kinds.
  return device.call(nameFor(action, vector) + (folds ? "_folded" : ""), values,
                     [&](ArrayRef<IntExpr> arguments) {
                       for (IntExpr *field :
                            llvm::concat<IntExpr *>(wide, narrow))
                         *field = arguments.consume_front();
                       return body(inside, arguments);
                     });
}

IntExpr Cursor::laneAddress(KernelBuilder &device, const IntExpr &lane) const {
  IntExpr result = address + device.widen(lane) * stride;
  if (!folds)
    return result;
  IntExpr periods = ((phase + lane - lanes.skipped) * reciprocal) >> kPhaseBits;
  return result + device.widen(periods) * jump;
}

/// In the order of memory, as a vector would be.
Words Cursor::readLanes(KernelBuilder &device) const {
  auto read = [&](const Cursor &at, ArrayRef<IntExpr>) {
    IntExpr flip =
        device.narrow(select(hasStep(at.layoutClass, -1), vector.width - 1, 0));
    Words zero(wordCount(vector.element), 0);
    Words elements;
    for (int place = 0; place < vector.width; ++place) {
      IntExpr lane = flip ^ place;
      // Skipping a load takes fewer registers than moving it.
      IntExpr from = mayFault ? at.nearestAddress(device, lane)
                              : at.laneAddress(device, lane);
      elements.append(
          device.update(mayFault ? 1 : at.lanes.has(lane), zero, [&] {
            return device.readElement(from, vector.element);
          }));
    }
    return pack(elements, vector.bytes());
  };
  Words words = call(device, "read_lanes", {}, read);
  words.resize(vector.requestedWords(), 0);
  return words;
}

Words Cursor::readWhole(KernelBuilder &device) const {
  int bytes = vector.bytes();
  int total = bytes * vector.width;
  return call(device, "read", {}, [&](const Cursor &at, ArrayRef<IntExpr>) {
    IntExpr lowest = select(hasStep(at.layoutClass, -1),
                            at.address - (total - bytes), at.address);
    auto readAligned = [&] {
      Words words = device.read(lowest, total, total);
      words.resize(vector.requestedWords(), 0);
      return words;
    };
    auto readPair = [&] {
      IntExpr first = lowest & -total;
      return concatenate({device.read(first, total, total),
                          device.read(first + total, total, total),
                          {device.narrow(lowest) & (total - bytes)}});
    };
    return device.choose(
        (at.layoutClass & (kAligned | kScattered)) == kAligned, readAligned,
        [&] {
          return device.choose(
              vector.readsPairs() ? isUnalignedVector(at.layoutClass) : 0,
              readPair, [&] { return at.readLanes(device); });
        });
  });
}

Words Cursor::read(KernelBuilder &device) const {
  return lanes.count.is(vector.width) ? readWhole(device) : readLanes(device);
}

void Cursor::writeLanes(KernelBuilder &device, const Words &packed) const {
  call(device, "write_lanes", packed,
       [&](const Cursor &at, ArrayRef<IntExpr> words) {
         Words elements = unpack(words, vector.bytes(), vector.width);
         size_t size = wordCount(vector.element);
         for (int lane = 0; lane < vector.width; ++lane)
           device.when(at.lanes.has(lane), [&] {
             device.writeElement(ArrayRef(elements).slice(lane * size, size),
                                 at.laneAddress(device, lane), vector.element);
           });
         return Words();
       });
}

void Cursor::writeWhole(KernelBuilder &device, const Words &packed) const {
  int total = vector.bytes() * vector.width;
  int least =
      std::max(elementInfo(vector.element).alignment(), std::min(total, 4));
  call(device, "write", packed, [&](const Cursor &at, ArrayRef<IntExpr> words) {
    IntExpr isAligned = (at.layoutClass & kAligned) != 0;
    IntExpr fitsWords =
        vector.bytes() >= 4
            ? 1
            : isAligned | ((device.narrow(at.address) & (least - 1)) == 0);
    device.either(
        hasStep(at.layoutClass, 1) & fitsWords,
        [&] {
          device.either(
              isAligned, [&] { device.write(words, at.address, total, total); },
              [&] { device.write(words, at.address, total, least); });
        },
        [&] { at.writeLanes(device, Words(words)); });
    return Words();
  });
}

void Cursor::write(KernelBuilder &device, const Words &packed) const {
  if (lanes.count.is(vector.width))
    writeWhole(device, packed);
  else
    writeLanes(device, packed);
}
