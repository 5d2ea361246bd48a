// The reads that a body makes for itself, with `nd.fetch`. A vector makes them
// all before it computes with any, so that they wait for memory together. Most
// vectors of a padded or joined array lie within one part: those test only
// their first and last lane, and read a vector at a time.

#include "Codegen/Tuning.h"
#include "Run.h"

using namespace mlir;
using namespace mlir::nd;

/// Elements that a vector may fetch if that code is to be written twice, and in
/// a reduction, which repeats it further. Lavapipe's time to compile grows far
/// faster than a kernel's loads.
static constexpr size_t kMostFetchedTwice = 32;
static constexpr size_t kMostReducedTwice = 16;

static Value stripCast(Value value) {
  Operation *cast = findDefinition("nd.cast", value);
  return cast && value.getType().isInteger(64) ? cast->getOperand(0) : value;
}

/// The number of the ramp, if `op` compares one with a scalar.
static std::optional<unsigned> findTestedRamp(const Signature &signature,
                                              Operation *op) {
  if (!llvm::is_contained({"less", "greater_equal"},
                          op->getName().stripDialect()))
    return std::nullopt;
  auto ramp = dyn_cast<BlockArgument>(stripCast(op->getOperand(0)));
  auto bound = dyn_cast<BlockArgument>(stripCast(op->getOperand(1)));
  if (!ramp || !bound ||
      signature.operands[ramp.getArgNumber()].role != Role::Ramp ||
      signature.operands[bound.getArgNumber()].isArray())
    return std::nullopt;
  return ramp.getArgNumber();
}

/// Whether a test of a ramp has one answer in all lanes, given those in the
/// first and the last. Without a sign, only what passes `less` is one range.
static DeviceInt holdsThroughout(Value test, const DeviceInt &first,
                                 const DeviceInt &last) {
  Operation *op = test.getDefiningOp();
  if (!op->getOperand(0).getType().isUnsignedInteger())
    return first == last;
  return findDefinition("nd.less", test) ? (first & last) != 0 : 0;
}

static std::array<Value, 2> getSteering(FetchOp op) {
  return {op.getOffset(), op.getCondition()};
}

static SmallVector<FetchOp> findFetches(ArrayRef<Operation *> ops) {
  SmallVector<FetchOp> fetches;
  for (Operation *op : ops)
    if (auto fetch = dyn_cast<FetchOp>(op))
      fetches.push_back(fetch);
  return fetches;
}

Words Run::requestFetch(KernelBuilder &builder, const SmallIndices &indices,
                        FetchOp op, ArrayRef<Known> lanes,
                        const DeviceInt &mayBeVector) const {
  Vector vector{op.getType(), width};
  int total = vector.bytes() * width;
  int alignment = std::min(total, tuning::kAccessBytes);
  auto get = [&](const Known &lane, Value value) {
    return builder.join(lane.at(value));
  };
  auto locate = [&](const Known &lane) {
    return get(lane, op.getPlace()) +
           indices.shorten(builder, get(lane, op.getOffset())) * vector.bytes();
  };
  DeviceInt first = locate(lanes.front());
  DeviceInt isVector =
      mayBeVector &
      layout_class::hasStep(
          classes[cast<BlockArgument>(op.getPlace()).getArgNumber()], 1) &
      ((builder.narrow(first) & (alignment - 1)) == 0);
  for (const Known &lane : lanes.drop_front())
    isVector =
        isVector &
        indices.areEqual(builder, get(lane, op.getOffset()),
                         get(lanes.front(), op.getOffset())) &
        (get(lane, op.getCondition()) == get(lanes.front(), op.getCondition()));

  auto readIf = [&](const Known &lane, size_t size,
                    function_ref<Words()> read) {
    return builder.computeIf(get(lane, op.getCondition()), Words(size, 0),
                             read);
  };
  size_t size = wordCount(vector.element);
  Words words = builder.choose(
      isVector,
      [&] {
        Words packed = readIf(lanes.front(), vector.packedWords(), [&] {
          return builder.read(first, total, alignment);
        });
        packed.resize(size * width, 0);
        return packed;
      },
      [&] {
        return concatenate(llvm::map_to_vector(lanes, [&](const Known &lane) {
          return readIf(lane, size, [&] {
            return builder.readElement(locate(lane), vector.element);
          });
        }));
      });
  words.push_back(isVector);
  return words;
}

void Run::fetchAll(KernelBuilder &builder, ScalarBody &body,
                   ArrayRef<Value> wanted, MutableArrayRef<Known> lanes,
                   const DeviceInt &mayBeVector) const {
  // Each turn takes those whose places depend on no other.
  while (true) {
    SmallVector<FetchOp> ready;
    SmallVector<Value> steering;
    for (FetchOp op : findFetches(body.missingOps(lanes.front(), wanted)))
      if (findFetches(body.missingOps(lanes.front(), getSteering(op)))
              .empty()) {
        ready.push_back(op);
        llvm::append_range(steering, getSteering(op));
      }
    if (ready.empty())
      return;
    // All at once, or each would repeat the others' checks of their indices.
    for (Known &lane : lanes)
      body.evaluate(builder, lane, steering);
    auto requests = llvm::map_to_vector(ready, [&](FetchOp op) {
      return requestFetch(builder, body.getIndices(), op, lanes, mayBeVector);
    });
    for (auto [op, words] : llvm::zip(ready, requests)) {
      DeviceInt isVector = words.pop_back_val();
      int bytes = elementInfo(op.getType()).bytes;
      distribute(builder.computeIf(bytes < 4 ? isVector : 0, words,
                                   [&] { return unpack(words, bytes, width); }),
                 op, lanes);
    }
  }
}

void Run::fetch(KernelBuilder &builder, const Chunk &chunk, ScalarBody &body,
                ArrayRef<Value> wanted, MutableArrayRef<Known> lanes) const {
  SetVector<Value> results;
  for (FetchOp op : findFetches(body.missingOps(lanes.front(), wanted)))
    results.insert(op);
  if (results.empty() || width == 1)
    return;
  SmallVector<Value> tests;
  DeviceInt areSteady = 1;
  for (Operation *op : body.missingOps(lanes.front(), results.getArrayRef()))
    if (std::optional<unsigned> ramp = findTestedRamp(*signature, op)) {
      tests.push_back(op->getResult(0));
      areSteady = areSteady & layout_class::hasStep(classes[*ramp], 0);
    }
  SmallVector<unsigned> inputs =
      body.missingInputs(lanes.front(), results.getArrayRef());
  DeviceInt isWhole = isInside(builder, chunk, 0);
  DeviceInt mayBeVector = sharesTests | areSteady;
  if (tests.empty() || results.size() * width > (signature->reducedRank == 0
                                                     ? kMostFetchedTwice
                                                     : kMostReducedTwice)) {
    load(builder, chunk, inputs, lanes);
    return fetchAll(builder, body, wanted, lanes, isWhole & mayBeVector);
  }
  results.insert_range(
      body.sharedWithOthers(lanes.front(), results.getArrayRef()));

  auto locate = [&](const ActiveLanes &active) {
    SmallVector<Known> copies(lanes.begin(), lanes.end());
    for (unsigned number : inputs)
      distribute(laneWords(builder, chunk, active, number),
                 signature->operands[number].value, copies);
    return copies;
  };
  auto finish = [&](MutableArrayRef<Known> copies,
                    const DeviceInt &triesVectors) {
    fetchAll(builder, body, results.getArrayRef(), copies, triesVectors);
    for (Known &lane : copies)
      body.evaluate(builder, lane, results.getArrayRef());
    return concatenate(llvm::map_to_vector(
        results, [&](Value value) { return collect(value, copies); }));
  };
  const ActiveLanes all{chunk.start, 0, width};
  Words disagrees = builder.computeIf(isWhole & sharesTests, {0}, [&] {
    SmallVector<Known> ends = locate(all);
    body.evaluate(builder, ends.front(), tests);
    body.evaluate(builder, ends.back(), tests);
    DeviceInt agrees = 1;
    for (Value test : tests)
      agrees = agrees & holdsThroughout(test, ends.front().at(test)[0],
                                        ends.back().at(test)[0]);
    return Words{agrees == 0};
  });
  Words words = builder.choose(
      isWhole & (disagrees[0] == 0),
      [&] {
        SmallVector<Known> copies = locate(all);
        for (Known &lane : copies) {
          body.evaluate(builder, lane, tests);
          for (Value test : tests)
            lane[test] = selectWords(sharesTests, copies.front().at(test),
                                     lane.at(test));
        }
        return finish(copies, mayBeVector);
      },
      [&] {
        SmallVector<Known> copies = locate(activeLanes(builder, chunk));
        return finish(copies, 0);
      });
  for (ArrayRef<DeviceInt> rest = words; Value value : results) {
    distribute(rest, value, lanes);
    rest = rest.drop_front(wordsIn(value) * width);
  }
}
