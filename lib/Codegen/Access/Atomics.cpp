#include "Atomics.h"

#include "Dialect/ND/IR/Combiners.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

using namespace mlir;
using namespace mlir::nd;

DeviceInt nd::updateWord(KernelBuilder &builder, Combiner kind,
                         const DeviceInt &word, const DeviceInt &address) {
  Value value = builder.i32(word);
  return builder.wrap(UpdateOp::create(builder, kind, value,
                                       builder.i64(address),
                                       /*isUnsigned=*/true)
                          .getResult());
}

bool nd::hasAtomicUpdate(Combiner kind, Type element) {
  return llvm::is_contained({Combiner::Add, Combiner::Min, Combiner::Max},
                            kind) &&
         (isa<IntegerType>(element) || element.isF32());
}

/// Works on the word that holds the element, and leaves its other bytes alone.
static void retryExchange(KernelBuilder &builder, Combiner kind, Type element,
                          const DeviceInt &value, const DeviceInt &address) {
  int bytes = elementInfo(element).bytes;
  int64_t mask = (int64_t{1} << (8 * bytes)) - 1;
  DeviceInt shift = (builder.narrow(address) & 3) << 3;
  DeviceInt place = address & -4;
  auto attempt = [&](const Words &state) {
    const DeviceInt &seen = state.front();
    DeviceInt old = (seen >> shift) & mask;
    DeviceInt merged = builder
                           .toWords(createElementwise(
                               builder, builder.getLoc(), mnemonicOf(kind),
                               {builder.fromWords(old, element),
                                builder.fromWords(value, element)}))
                           .front();
    // A minimum or maximum soon stops changing, and then nobody contends.
    Words found = builder.computeIf(merged != old, state, [&] {
      Value desired = builder.i32(seen ^ ((old ^ merged) << shift));
      return builder.wrap(
          ValueRange(ExchangeOp::create(builder, builder.i32(seen), desired,
                                        builder.i64(place))
                         ->getResults()));
    });
    return KernelBuilder::Turn{found.front() != seen, found};
  };
  builder.repeat({updateWord(builder, Combiner::Or, 0, place)}, attempt);
}

void nd::updateAtomically(KernelBuilder &builder, const ndopt::Target &target,
                          Combiner kind, Type element, const Words &value,
                          const DeviceInt &address) {
  SmallVector<Value> arguments = builder.i32(value);
  arguments.push_back(builder.i64(address));
  builder.call(
      "atomic_" + stringifyCombiner(kind) + "_" +
          StringRef(elementInfo(element).numpyName),
      arguments, [&](ArrayRef<DeviceInt> words) {
        int bytes = elementInfo(element).bytes;
        bool isNative =
            element.isF32()
                ? kind == Combiner::Add &&
                      target.has(ndopt::Feature::ShaderBufferFloat32AtomicAdd)
                : bytes >= 4;
        if (isNative) {
          Type type =
              element.isF32() ? element : builder.getIntegerType(8 * bytes);
          UpdateOp::create(
              builder, kind, builder.fromWords(words.drop_back(), type),
              builder.i64(words.back()), element.isUnsignedInteger());
        } else {
          retryExchange(builder, kind, element, words.front(), words.back());
        }
        return Words();
      });
}
