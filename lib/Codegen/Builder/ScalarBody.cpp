#include "ScalarBody.h"

#include "Faults.h"
#include "mlir/IR/IRMapping.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"

using namespace mlir;
using namespace mlir::nd;

size_t nd::wordsIn(Value value) {
  return isa<ViewType>(value.getType()) ? 2 : wordCount(value.getType());
}

void nd::distribute(ArrayRef<DeviceInt> words, Value value,
                    MutableArrayRef<Known> lanes) {
  for (auto [lane, known] : llvm::enumerate(lanes))
    known[value] = Words(words.slice(lane * wordsIn(value), wordsIn(value)));
}

Words nd::collect(Value value, ArrayRef<Known> lanes) {
  return concatenate(llvm::map_to_vector(
      lanes, [&](const Known &known) { return known.at(value); }));
}

void nd::loadElements(KernelBuilder &builder, const Signature &signature,
                      const PerOperand<DeviceInt> &addresses,
                      ArrayRef<unsigned> inputs, Known &known) {
  for (unsigned number : inputs) {
    const Operand &operand = signature.operands[number];
    known[operand.value] =
        operand.isMemory()
            ? builder.readElement(addresses[number], operand.element)
            : builder.split(addresses[number]);
  }
}

void nd::storeElements(KernelBuilder &builder, const Signature &signature,
                       const PerOperand<DeviceInt> &addresses,
                       ArrayRef<unsigned> outputs, const Known &known) {
  for (unsigned number : outputs) {
    const Operand &operand = signature.operands[number];
    builder.writeElement(known.at(operand.value), addresses[number],
                         operand.element);
  }
}

ScalarBody::ScalarBody(Launch &launch, const Nest &nest)
    : body(launch.signature.body), concealment(launch), indices(launch, nest) {
  for (auto [number, operand] : llvm::enumerate(launch.signature.operands)) {
    if (operand.isArray())
      continue;
    scalars.push_back(
        {operand.value,
         {launch.parameter({"bits", number}, nest.addresses[number])}});
    if (operand.bytes() > 8)
      scalars.back().second.push_back(
          launch.parameter({"high_bits", number}, nest.highBits[number]));
  }
  for (FaultOp fault : body.getOps<FaultOp>())
    faultAddresses[fault] = launch.faultAddress(fault);
}

Known ScalarBody::uniforms(KernelBuilder &builder) {
  Known known;
  for (auto &[value, halves] : scalars) {
    Words words;
    for (const DeviceInt &half : halves)
      words.append(builder.split(half));
    words.truncate(wordsIn(value));
    known[value] = words;
  }
  hoist(builder, known);
  return known;
}

void ScalarBody::grow(Part &part, const Known &known, ArrayRef<Value> roots) {
  SmallVector<Value> pending(roots);
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (!op || known.contains(value) || worksAlongRow(op))
      part.leaves.insert(value);
    else if (part.ops.insert(op).second)
      llvm::append_range(pending, op->getOperands());
  }
}

/// A fault has no result to be wanted by, so it joins each part that reads
/// something that it reads, once it can be decided.
void ScalarBody::addFaults(Part &part, const Known &known) const {
  for (Operation *fault : faultAddresses.keys()) {
    Part own;
    grow(own, known, llvm::to_vector(fault->getOperands()));
    bool related =
        own.leaves.empty() || llvm::any_of(own.leaves, [&](Value leaf) {
          return part.leaves.contains(leaf);
        });
    if (!related || !llvm::all_of(own.leaves, [&](Value leaf) {
          return known.contains(leaf);
        }))
      continue;
    part.leaves.insert_range(own.leaves);
    part.ops.insert_range(own.ops);
    part.ops.insert(fault);
  }
}

SmallVector<unsigned> ScalarBody::missingInputs(const Known &known,
                                                ArrayRef<Value> wanted) const {
  Part part;
  grow(part, known, wanted);
  SmallVector<unsigned> numbers;
  for (BlockArgument argument : body.getArguments())
    if (part.leaves.contains(argument) && !known.contains(argument))
      numbers.push_back(argument.getArgNumber());
  return numbers;
}

SmallVector<Operation *> ScalarBody::missingOps(const Known &known,
                                                ArrayRef<Value> wanted) const {
  Part part;
  grow(part, known, wanted);
  return llvm::filter_to_vector(
      llvm::make_pointer_range(body),
      [&](Operation *op) { return part.ops.contains(op); });
}

SmallVector<Value> ScalarBody::sharedWithOthers(const Known &known,
                                                ArrayRef<Value> wanted) const {
  Part part;
  grow(part, known, wanted);
  DenseSet<Value> varying(llvm::from_range, part.leaves);
  SmallVector<Value> shared;
  for (Operation &op : body) {
    if (!part.ops.contains(&op) ||
        llvm::none_of(op.getOperands(),
                      [&](Value value) { return varying.contains(value); }))
      continue;
    varying.insert_range(op.getResults());
    if (llvm::any_of(op.getUsers(), [&](Operation *user) {
          return !part.ops.contains(user) && !isa<CombineOp>(user);
        }))
      shared.push_back(op.getResult(0));
  }
  return shared;
}

static Value fetch(KernelBuilder &builder, FetchOp op, const IRMapping &values,
                   const SmallIndices &indices) {
  Type element = op.getType();
  Words words = builder.computeIf(
      builder.wrap(values.lookup(Value(op.getCondition()))),
      Words(wordCount(element), 0), [&] {
        DeviceInt offset =
            indices.shorten(
                builder, builder.wrap(values.lookup(Value(op.getOffset())))) *
            elementInfo(element).bytes;
        return builder.readElement(
            builder.wrap(values.lookup(Value(op.getPlace()))) + offset,
            element);
      });
  return builder.fromWords(words, element);
}

Words ScalarBody::emit(KernelBuilder &builder, const Part &part,
                       ArrayRef<Value> wanted, ArrayRef<DeviceInt> words) {
  IRMapping values;
  for (Value leaf : part.leaves) {
    Type type =
        isa<ViewType>(leaf.getType()) ? builder.getI64Type() : leaf.getType();
    values.map(leaf, builder.fromWords(words.take_front(wordsIn(leaf)), type));
    words = words.drop_front(wordsIn(leaf));
  }
  for (Operation &op : body) {
    if (!part.ops.contains(&op))
      continue;
    if (auto read = dyn_cast<FetchOp>(op)) {
      values.map(read.getResult(), fetch(builder, read, values, indices));
    } else if (auto fault = dyn_cast<FaultOp>(op)) {
      builder.when(builder.wrap(values.lookup(op.getOperand(0))), [&] {
        reportFault(builder, builder.reread(faultAddresses[&op]),
                    llvm::map_to_vector(fault.getValues(), [&](Value value) {
                      return values.lookup(value);
                    }));
      });
    } else {
      builder.clone(op, values);
      if (op.getNumResults() == 1)
        values.map(op.getResult(0), indices.apply(builder, &op, values));
      for (Value value : op.getResults())
        values.map(value,
                   concealment.apply(builder, value, values.lookup(value)));
    }
  }
  Words results;
  for (Value value : wanted)
    results.append(builder.toWords(values.lookup(value)));
  return results;
}

void ScalarBody::evaluate(KernelBuilder &builder, Known &known,
                          ArrayRef<Value> wanted) {
  llvm::SetVector<Value> missing;
  for (Value value : wanted)
    if (!known.contains(value))
      missing.insert(value);
  if (missing.empty())
    return;
  Part part;
  grow(part, known, missing.getArrayRef());
  addFaults(part, known);

  std::vector<void *> key;
  for (Value value : llvm::concat<const Value>(part.leaves, missing))
    key.push_back(value.getAsOpaquePointer());
  // The last leaf of one part may be the first result of another.
  key.insert(key.begin() + part.leaves.size(), nullptr);
  size_t number =
      partNumbers.try_emplace(key, partNumbers.size()).first->second;
  Words arguments;
  for (Value leaf : part.leaves)
    arguments.append(known.at(leaf));
  Words results =
      builder.call("body" + Twine(number), builder.i32(arguments),
                   [&](ArrayRef<DeviceInt> words) {
                     return emit(builder, part, missing.getArrayRef(), words);
                   });
  ArrayRef<DeviceInt> rest = results;
  for (Value value : missing) {
    known[value] = Words(rest.take_front(wordsIn(value)));
    rest = rest.drop_front(wordsIn(value));
  }
}

SmallVector<Value> ScalarBody::frontier(Block &body,
                                        const DenseSet<Value> &given,
                                        const DenseSet<Value> &drivers) {
  DenseSet<Value> determined = given;
  DenseSet<Value> driven = drivers;
  llvm::SetVector<Value> result;
  for (Operation &op : body) {
    bool local = !worksAlongRow(&op) && !isa<AimOp, YieldOp>(op);
    if (local && llvm::all_of(op.getOperands(), [&](Value value) {
          return determined.contains(value);
        })) {
      determined.insert_range(op.getResults());
      if (llvm::any_of(op.getOperands(),
                       [&](Value value) { return driven.contains(value); }))
        driven.insert_range(op.getResults());
      continue;
    }
    for (Value value : op.getOperands())
      if (determined.contains(value) && driven.contains(value))
        result.insert(value);
  }
  return SmallVector<Value>(result.getArrayRef());
}

void ScalarBody::hoist(KernelBuilder &builder, Known &known) {
  DenseSet<Value> given(llvm::from_range, known.keys());
  evaluate(builder, known, frontier(body, given, given));
}
