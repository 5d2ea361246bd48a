#include "KernelBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

using namespace mlir;
using namespace mlir::nd;

/// Vulkan has no longer vectors.
static constexpr int kWidestAccess = 16;

Words nd::concatenate(ArrayRef<Words> parts) {
  Words words;
  for (const Words &part : parts)
    words.append(part);
  return words;
}

Words nd::selectWords(const DeviceInt &condition, const Words &a,
                      const Words &b) {
  Words words;
  for (auto [x, y] : llvm::zip_equal(a, b))
    words.push_back(select(condition, x, y));
  return words;
}

Words nd::pack(ArrayRef<DeviceInt> lanes, int bytes) {
  if (bytes >= 4)
    return Words(lanes);
  Words words((lanes.size() * bytes + 3) / 4, 0);
  for (auto [lane, element] : llvm::enumerate(lanes))
    words[lane * bytes / 4] =
        words[lane * bytes / 4] |
        (element << static_cast<int64_t>(lane * bytes % 4 * 8));
  return words;
}

Words nd::unpack(ArrayRef<DeviceInt> words, int bytes, int width) {
  if (bytes >= 4)
    return Words(words);
  Words lanes;
  for (int64_t start = 0; start < int64_t{width} * bytes; start += bytes)
    lanes.push_back((words[start / 4] >> (start % 4 * 8)) &
                    ((1 << (bytes * 8)) - 1));
  return lanes;
}

Words KernelBuilder::wrap(ValueRange values) {
  return llvm::map_to_vector<4>(values,
                                [&](Value value) { return wrap(value); });
}

SmallVector<Value> KernelBuilder::i32(ArrayRef<DeviceInt> words) {
  return llvm::map_to_vector(words,
                             [&](const DeviceInt &word) { return i32(word); });
}

DeviceInt KernelBuilder::thread() {
  return narrow(
      wrap(gpu::ThreadIdOp::create(*this, gpu::Dimension::x).getResult()));
}

DeviceInt KernelBuilder::workgroup() {
  DeviceInt number = 0;
  for (gpu::Dimension axis :
       {gpu::Dimension::z, gpu::Dimension::y, gpu::Dimension::x}) {
    if (!number.is(0))
      number = number *
               narrow(wrap(gpu::GridDimOp::create(*this, axis).getResult()));
    number =
        number + narrow(wrap(gpu::BlockIdOp::create(*this, axis).getResult()));
  }
  return widen(number);
}

void KernelBuilder::when(const DeviceInt &condition,
                         function_ref<void()> body) {
  if (condition.getConstant()) {
    if (!condition.is(0))
      body();
    return;
  }
  auto branch = scf::IfOp::create(*this, condition.getCondition(*this),
                                  /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  body();
}

Words KernelBuilder::choose(const DeviceInt &condition,
                            function_ref<Words()> whenTrue,
                            function_ref<Words()> whenFalse) {
  if (condition.getConstant())
    return condition.is(0) ? whenFalse() : whenTrue();
  // The op's result count is known only once a branch has been built.
  auto draft =
      scf::IfOp::create(*this, TypeRange(), condition.getCondition(*this),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  setInsertionPointToEnd(draft.thenBlock());
  scf::YieldOp::create(*this, i32(whenTrue()));
  setInsertionPointToEnd(draft.elseBlock());
  scf::YieldOp::create(*this, i32(whenFalse()));
  setInsertionPointAfter(draft);
  auto branch = scf::IfOp::create(
      *this, draft.thenYield().getOperandTypes(), draft.getCondition(),
      /*addThenBlock=*/false, /*addElseBlock=*/false);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  branch.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return wrap(branch.getResults());
}

void KernelBuilder::either(const DeviceInt &condition,
                           function_ref<void()> whenTrue,
                           function_ref<void()> whenFalse) {
  auto withoutResults = [](function_ref<void()> body) {
    return [body] {
      body();
      return Words();
    };
  };
  choose(condition, withoutResults(whenTrue), withoutResults(whenFalse));
}

Words KernelBuilder::computeIf(const DeviceInt &condition,
                               const Words &fallback,
                               function_ref<Words()> whenTrue) {
  return choose(condition, whenTrue, [&] { return fallback; });
}

Words KernelBuilder::loop(const DeviceInt &count, const Words &carried,
                          Unroll unroll,
                          function_ref<Words(DeviceInt, const Words &)> body) {
  if (count.is(1))
    return body(0, carried);
  Value first = i32(DeviceInt(0));
  Value end = i32(count);
  Value step = i32(DeviceInt(1));
  auto op = scf::ForOp::create(*this, first, end, step, i32(carried),
                               [](OpBuilder &, Location, Value, ValueRange) {});
  if (unroll == Unroll::Yes)
    op->setDiscardableAttr(kUnrollAttrName, getUnitAttr());
  InsertionGuard guard(*this);
  setInsertionPointToEnd(op.getBody());
  Words next = body(wrap(op.getInductionVar()),
                    wrap(ValueRange(op.getRegionIterArgs())));
  scf::YieldOp::create(*this, i32(next));
  return wrap(op.getResults());
}

void KernelBuilder::loop(const DeviceInt &count, Unroll unroll,
                         function_ref<void(DeviceInt)> body) {
  loop(count, {}, unroll, [&](DeviceInt index, const Words &) {
    body(index);
    return Words();
  });
}

Words KernelBuilder::repeat(const Words &carried,
                            function_ref<Turn(const Words &)> body) {
  // The body stays out of the loop's header, where upstream's serializer gives
  // an inner loop the wrong predecessor.
  SmallVector<Value> first = i32(concatenate({{1}, carried}));
  SmallVector<Type> types(first.size(), getI32Type());
  auto op = scf::WhileOp::create(*this, ArrayRef(types).drop_front(), first);
  InsertionGuard guard(*this);
  auto enter = [&](Region &region, ArrayRef<Type> arguments) -> ValueRange {
    SmallVector<Location> places(arguments.size(), getLoc());
    return createBlock(&region, {}, arguments, places)->getArguments();
  };
  ValueRange state = enter(op.getBefore(), types);
  scf::ConditionOp::create(*this, wrap(state.front()).getCondition(*this),
                           state.drop_front());
  Turn turn = body(wrap(enter(op.getAfter(), ArrayRef(types).drop_front())));
  scf::YieldOp::create(*this, i32(concatenate({{turn.goesOn}, turn.carried})));
  return wrap(op.getResults());
}

Words KernelBuilder::call(const Twine &name, ValueRange arguments,
                          function_ref<Words(ArrayRef<DeviceInt>)> body) {
  std::string symbol = name.str();
  if (!resultCounts.contains(symbol)) {
    InsertionGuard guard(*this);
    setInsertionPointToEnd(module.getBody());
    auto function = func::FuncOp::create(
        *this, symbol, getFunctionType(arguments.getTypes(), {}));
    function.setPrivate();
    setInsertionPointToEnd(function.addEntryBlock());
    SmallVector<Value> results =
        i32(body(wrap(ValueRange(function.getArguments()))));
    func::ReturnOp::create(*this, results);
    function.setType(
        getFunctionType(arguments.getTypes(), ValueRange(results).getTypes()));
    resultCounts[symbol] = results.size();
  }
  SmallVector<Type> types(resultCounts[symbol], getI32Type());
  return wrap(
      func::CallOp::create(*this, symbol, types, arguments).getResults());
}

Words KernelBuilder::read(const DeviceInt &address, int bytes, int alignment) {
  if (int half = bytes / 2; bytes > kWidestAccess)
    return concatenate({read(address, half, std::min(alignment, half)),
                        read(address + half, half, std::min(alignment, half))});
  if (bytes <= 4)
    return {
        wrap(ReadOp::create(*this, getI32Type(), i64(address), bytes, alignment)
                 .getResult())};
  return fromVector(ReadOp::create(*this,
                                   VectorType::get(bytes / 4, getI32Type()),
                                   i64(address), bytes, alignment));
}

void KernelBuilder::write(ArrayRef<DeviceInt> words, const DeviceInt &address,
                          int bytes, int alignment) {
  if (int half = bytes / 2; bytes > kWidestAccess) {
    write(words.take_front(half / 4), address, half, std::min(alignment, half));
    return write(words.drop_front(half / 4), address + half, half,
                 std::min(alignment, half));
  }
  Value value = bytes > 4 ? toVector(words) : i32(words.front());
  WriteOp::create(*this, value, i64(address), bytes, alignment);
}

Words KernelBuilder::readElement(const DeviceInt &address, Type element) {
  return read(address, elementInfo(element).bytes,
              elementInfo(element).alignment());
}

void KernelBuilder::writeElement(ArrayRef<DeviceInt> words,
                                 const DeviceInt &address, Type element) {
  write(words, address, elementInfo(element).bytes,
        elementInfo(element).alignment());
}

Value KernelBuilder::allocate(int64_t words, ndopt::AddressSpace space) {
  return StagingOp::create(
      *this, ViewType::get(getContext(), {std::max<int64_t>(words, 1)},
                           getI32Type(), {}, ndopt::Access::ReadWrite, space));
}

Words KernelBuilder::get(Value memory, const DeviceInt &position, size_t count,
                         const DeviceInt &pitch) {
  Words words;
  for (int64_t k = 0; k < static_cast<int64_t>(count); ++k)
    words.push_back(wrap(
        GetOp::create(*this, getI32Type(), memory, i32(position + pitch * k))
            .getResult()));
  return words;
}

Words KernelBuilder::getElement(Value memory, const DeviceInt &position,
                                const DeviceInt &byte, int bytes) {
  Words words = get(memory, position, (bytes + 3) / 4);
  if (bytes < 4)
    words[0] = (words[0] >> (byte << 3)) & ((1 << (bytes * 8)) - 1);
  return words;
}

void KernelBuilder::set(Value memory, const DeviceInt &position,
                        ArrayRef<DeviceInt> words, const DeviceInt &pitch) {
  for (auto [k, word] : llvm::enumerate(words)) {
    Value value = i32(word);
    SetOp::create(*this, value, memory,
                  i32(position + pitch * static_cast<int64_t>(k)));
  }
}

void KernelBuilder::tally(Value memory, const DeviceInt &position,
                          const DeviceInt &amount) {
  Value value = i32(amount);
  TallyOp::create(*this, value, memory, i32(position));
}

Words KernelBuilder::getVector(Value memory, const DeviceInt &position) {
  return fromVector(GetVectorOp::create(*this, memory, i32(position)));
}

void KernelBuilder::setVector(Value memory, const DeviceInt &position,
                              ArrayRef<DeviceInt> words) {
  Value vector = toVector(words);
  SetVectorOp::create(*this, vector, memory, i32(position));
}

void KernelBuilder::barrier() { BarrierOp::create(*this, Fence::Local); }

Value KernelBuilder::toVector(ArrayRef<DeviceInt> words) {
  return vector::FromElementsOp::create(
      *this, VectorType::get(std::ssize(words), getI32Type()), i32(words));
}

Words KernelBuilder::fromVector(Value vector) {
  Words words;
  for (int64_t k = 0; k < cast<VectorType>(vector.getType()).getDimSize(0); ++k)
    words.push_back(
        wrap(vector::ExtractOp::create(*this, vector, k).getResult()));
  return words;
}

Value KernelBuilder::fromWords(ArrayRef<DeviceInt> words, Type element) {
  return FromWordsOp::create(*this, element, i32(words));
}

Words KernelBuilder::toWords(Value element) {
  return wrap(ValueRange(ToWordsOp::create(*this, element).getWords()));
}
