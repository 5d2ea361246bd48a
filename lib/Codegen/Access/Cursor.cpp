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
              1 << kPeriodBits);

DeviceInt layout_class::hasStep(const DeviceInt &layoutClass, int step) {
  return (layoutClass & (kStepMask | kScattered)) == step + kStepBias;
}

DeviceInt layout_class::isUnalignedVector(const DeviceInt &layoutClass) {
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
static Words cutFromPair(KernelBuilder &builder, Words words) {
  DeviceInt offset = words.pop_back_val();
  size_t size = words.size() / 2;
  for (size_t distance = size / 2; distance > 0; distance /= 2) {
    DeviceInt moves = (offset & static_cast<int64_t>(4 * distance)) != 0;
    for (size_t k = 0; k < size + distance; ++k)
      words[k] = select(moves, words[k + distance], words[k]);
  }
  for (size_t k = 0; k < size; ++k)
    words[k] = builder.narrow(builder.join(words[k], words[k + 1]) >>
                              ((offset & 3) << 3));
  words.truncate(size);
  return words;
}

Words Vector::arrange(KernelBuilder &builder, ArrayRef<DeviceInt> requested,
                      const DeviceInt &layoutClass) const {
  if (width == 1)
    return Words(requested);
  Words arguments = concatenate({Words(requested), {layoutClass}});
  return builder.call(
      nameFor("arrange", *this), builder.i32(arguments),
      [&](ArrayRef<DeviceInt> raw) {
        Words words(raw.drop_back());
        if (readsPairs())
          words = cutFromPair(builder, words);
        return builder.computeIf(hasStep(raw.back(), -1), words, [&] {
          Words lanes = unpack(words, bytes(), width);
          Words reversed;
          for (ArrayRef<DeviceInt> rest = lanes; !rest.empty();
               rest = rest.drop_back(wordCount(element)))
            llvm::append_range(reversed, rest.take_back(wordCount(element)));
          return pack(reversed, bytes());
        });
      });
}

Words Cursor::call(
    KernelBuilder &builder, StringRef action, ArrayRef<DeviceInt> extra,
    function_ref<Words(const Cursor &, ArrayRef<DeviceInt>)> body) const {
  Cursor inside = *this;
  std::array wide = {&inside.address, &inside.stride, &inside.jump};
  std::array narrow = {&inside.inPeriod, &inside.reciprocal,
                       &inside.layoutClass, &inside.lanes.skipped,
                       &inside.lanes.count};
  SmallVector<Value> values;
  for (DeviceInt *field : wide)
    values.push_back(builder.i64(*field));
  for (DeviceInt *field : narrow)
    values.push_back(builder.i32(*field));
  values.append(builder.i32(extra));
  // One kernel may have runs of both kinds.
  return builder.call(nameFor(action, vector) + (folds ? "_folded" : ""),
                      values, [&](ArrayRef<DeviceInt> arguments) {
                        for (DeviceInt *field :
                             llvm::concat<DeviceInt *>(wide, narrow))
                          *field = arguments.consume_front();
                        return body(inside, arguments);
                      });
}

DeviceInt Cursor::laneAddress(KernelBuilder &builder,
                              const DeviceInt &lane) const {
  DeviceInt result = address + builder.widen(lane) * stride;
  if (!folds)
    return result;
  DeviceInt periods =
      ((inPeriod + lane - lanes.skipped) * reciprocal) >> kPeriodBits;
  return result + builder.widen(periods) * jump;
}

/// In the order of memory, as a vector would be.
Words Cursor::readLanes(KernelBuilder &builder) const {
  auto read = [&](const Cursor &at, ArrayRef<DeviceInt>) {
    DeviceInt flip = builder.narrow(
        select(hasStep(at.layoutClass, -1), vector.width - 1, 0));
    Words zero(wordCount(vector.element), 0);
    Words elements;
    for (int place = 0; place < vector.width; ++place) {
      DeviceInt lane = flip ^ place;
      // Skipping a load takes fewer registers than moving it.
      DeviceInt from = mayFault ? at.nearestAddress(builder, lane)
                                : at.laneAddress(builder, lane);
      DeviceInt reads = select(hasStep(at.layoutClass, 0), place == 0 ? 1 : 0,
                               mayFault ? 1 : at.lanes.has(lane));
      elements.append(builder.computeIf(reads, zero, [&] {
        return builder.readElement(from, vector.element);
      }));
    }
    return pack(elements, vector.bytes());
  };
  Words words = call(builder, "read_lanes", {}, read);
  words.resize(vector.requestedWords(), 0);
  return words;
}

Words Cursor::readWhole(KernelBuilder &builder) const {
  int bytes = vector.bytes();
  int total = bytes * vector.width;
  return call(builder, "read", {}, [&](const Cursor &at, ArrayRef<DeviceInt>) {
    DeviceInt lowest = select(hasStep(at.layoutClass, -1),
                              at.address - (total - bytes), at.address);
    auto readAligned = [&] {
      Words words = builder.read(lowest, total, total);
      words.resize(vector.requestedWords(), 0);
      return words;
    };
    auto readPair = [&] {
      DeviceInt first = lowest & -total;
      return concatenate({builder.read(first, total, total),
                          builder.read(first + total, total, total),
                          {builder.narrow(lowest) & (total - bytes)}});
    };
    return builder.choose(
        (at.layoutClass & (kAligned | kScattered)) == kAligned, readAligned,
        [&] {
          return builder.choose(
              vector.readsPairs() ? isUnalignedVector(at.layoutClass) : 0,
              readPair, [&] { return at.readLanes(builder); });
        });
  });
}

Words Cursor::read(KernelBuilder &builder) const {
  return lanes.count.is(vector.width) ? readWhole(builder) : readLanes(builder);
}

void Cursor::writeLanes(KernelBuilder &builder, const Words &packed) const {
  call(builder, "write_lanes", packed,
       [&](const Cursor &at, ArrayRef<DeviceInt> words) {
         Words elements = unpack(words, vector.bytes(), vector.width);
         size_t size = wordCount(vector.element);
         for (int lane = 0; lane < vector.width; ++lane)
           builder.when(at.lanes.has(lane), [&] {
             builder.writeElement(ArrayRef(elements).slice(lane * size, size),
                                  at.laneAddress(builder, lane),
                                  vector.element);
           });
         return Words();
       });
}

void Cursor::writeWhole(KernelBuilder &builder, const Words &packed) const {
  int total = vector.bytes() * vector.width;
  int least =
      std::max(elementInfo(vector.element).alignment(), std::min(total, 4));
  call(builder, "write", packed,
       [&](const Cursor &at, ArrayRef<DeviceInt> words) {
         DeviceInt isAligned = (at.layoutClass & kAligned) != 0;
         DeviceInt fitsWords =
             vector.bytes() >= 4
                 ? 1
                 : isAligned |
                       ((builder.narrow(at.address) & (least - 1)) == 0);
         builder.either(
             hasStep(at.layoutClass, 1) & fitsWords,
             [&] {
               builder.either(
                   isAligned,
                   [&] { builder.write(words, at.address, total, total); },
                   [&] { builder.write(words, at.address, total, least); });
             },
             [&] { at.writeLanes(builder, Words(words)); });
         return Words();
       });
}

void Cursor::write(KernelBuilder &builder, const Words &packed) const {
  if (lanes.count.is(vector.width))
    writeWhole(builder, packed);
  else
    writeLanes(builder, packed);
}
