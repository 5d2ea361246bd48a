// When the window schedule applies, and what it stages.

#include "WindowParts.h"

#include "Codegen/Builder/Arithmetic.h"
#include "March.h"
#include "nd/Dialect/ND/IR/ConstantData.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

using namespace mlir;
using namespace mlir::nd;

/// The op, if `value` is `where(mask, other, 0)`.
static Operation *asMasking(Value value) {
  Operation *op = findDefinition("nd.where", value);
  auto zero = op ? op->getOperand(2).getDefiningOp<ImmediateOp>() : nullptr;
  if (!zero)
    return nullptr;
  std::vector<char> bytes(elementInfo(zero.getType()).bytes);
  readDeviceBytes(zero.getValue(), bytes);
  return llvm::all_of(bytes, [](char byte) { return byte == 0; }) ? op
                                                                  : nullptr;
}

/// The masked factor of a masked product.
static Operation *maskedFactorOf(Value term) {
  Operation *outer = asMasking(term);
  Operation *product =
      outer ? findDefinition("nd.mul", outer->getOperand(1)) : nullptr;
  for (Value factor : product ? product->getOperands() : ValueRange())
    if (Operation *inner = asMasking(factor);
        inner && inner->getOperand(0) == outer->getOperand(0))
      return inner;
  return nullptr;
}

Operation *nd::productIn(const Accumulator &sum) {
  if (sum.kind != Combiner::Add || sum.type != sum.result().getType() ||
      isa<IntegerType>(sum.type))
    return nullptr;
  Value term = sum.inputs().front();
  return findDefinition("nd.mul", maskedFactorOf(term)
                                      ? term.getDefiningOp()->getOperand(1)
                                      : term);
}

bool nd::needsCareAtNaN(const Accumulator &sum) {
  Operation *product = productIn(sum);
  return product && (product->getResult(0) != sum.inputs().front() ||
                     (isa<ComplexType>(sum.type) &&
                      !product->hasAttr(kBasicRangeAttrName)));
}

/// Whether `value` is only the mask of a product, which is summed without it
/// from a factor that is among `staged`.
static bool isSpareMask(Value value, ArrayRef<Value> staged) {
  return llvm::all_of(value.getUsers(), [&](Operation *user) {
    if (user->getNumResults() != 1 || user->getOperand(0) != value)
      return false;
    Value result = user->getResult(0);
    if (llvm::is_contained(staged, result))
      return true;
    Operation *factor = maskedFactorOf(result);
    return factor && llvm::is_contained(staged, factor->getResult(0)) &&
           llvm::all_of(result.getUsers(), [](Operation *sum) {
             return isa<CombineOp>(sum) && productIn(Accumulator(sum));
           });
  });
}

WindowParts::WindowParts(const Signature &signature,
                         const WindowSchedule &schedule)
    : byColumns(schedule.byColumns) {
  ArrayRef<bool> stays = schedule.stays;
  DenseSet<Value> uniform;
  SmallVector<unsigned> termInputs;
  for (const Accumulators &pass : groupIntoPasses(signature.body))
    termInputs.append(signature.findInputs(pass.inputs()));
  for (auto [number, operand] : llvm::enumerate(signature.operands)) {
    if (operand.isOutput && !operand.perRow)
      return;
    if (operand.isOutput)
      continue;
    if (operand.isFull())
      (stays[number] ? tapInputs : slidingInputs).push_back(number);
    else if (byColumns && !stays[number] &&
             llvm::is_contained(termInputs, number))
      slidingInputs.push_back(number);
    else if (operand.isArray())
      (stays[number] ? uniformInputs : outputInputs).push_back(number);
    if (!operand.isFull() && (stays[number] || !operand.isArray()))
      uniform.insert(operand.value);
  }
  resultInputs = outputInputs;
  for (unsigned number : signature.findInputs(
           signature.valuesOf(signature.find(&Operand::isOutput))))
    if (llvm::is_contained(slidingInputs, number))
      resultInputs.push_back(number);
  auto staged = [&](ArrayRef<unsigned> inputs, int64_t &words) {
    DenseSet<Value> drivers(llvm::from_range, signature.valuesOf(inputs));
    DenseSet<Value> given = uniform;
    given.insert_range(drivers);
    SmallVector<Value> values =
        ScalarBody::frontier(signature.body, given, drivers);
    llvm::erase_if(values, [all = values](Value value) {
      return isSpareMask(value, all);
    });
    for (Value value : values)
      words += static_cast<int64_t>(wordsIn(value));
    return values;
  };
  samples = staged(slidingInputs, sampleWords);
  taps = staged(tapInputs, tapWords);
  inputsOfTaps = signature.findInputs(taps);

  // Terms may use nothing that belongs to one output.
  DenseSet<Value> ofOutput(llvm::from_range, signature.valuesOf(outputInputs));
  DenseSet<Value> ofSample(llvm::from_range, signature.valuesOf(slidingInputs));
  DenseSet<Value> ofTap(llvm::from_range, signature.valuesOf(tapInputs));
  auto reads = [](Operation &op, const DenseSet<Value> &values) {
    return llvm::any_of(op.getOperands(),
                        [&](Value value) { return values.contains(value); });
  };
  for (Operation &op : signature.body) {
    bool usesOutput = reads(op, ofOutput);
    if (op.hasTrait<OwnsRowTrait>() || (isa<CombineOp>(op) && usesOutput))
      return;
    // Outputs past the end compute on stale samples, which must steer no read.
    if (isa<FetchOp, FaultOp>(op) && reads(op, ofSample) && reads(op, ofTap))
      return;
    for (DenseSet<Value> *values : {&ofSample, &ofTap})
      if (!isa<CombineOp>(op) && reads(op, *values))
        values->insert_range(op.getResults());
    if (isa<CombineOp>(op))
      stateWords += static_cast<int64_t>(combines.emplace_back(&op).words());
    if (isa<CombineOp>(op) || usesOutput)
      ofOutput.insert_range(op.getResults());
  }
  while (mostOutputs > 1 && localWords() > tuning::kWindowWords)
    mostOutputs -= 2;
  auto *first = llvm::find_if(slidingInputs, [&](unsigned number) {
    const Operand &operand = signature.operands[number];
    return operand.isFull() && operand.role != Role::Ramp;
  });
  isUsable = !combines.empty() && localWords() <= tuning::kWindowWords &&
             first != slidingInputs.end();
  lead = isUsable ? *first : 0;
}

Words WindowParts::addTerm(KernelBuilder &builder, ScalarBody &body,
                           const Words &state, Known known) const {
  Words next;
  for (const Accumulator &sum : combines) {
    Words own(ArrayRef(state).slice(next.size(), sum.words()));
    Operation *product = productIn(sum);
    bool fuses =
        product && !known.contains(product->getResult(0)) &&
        body.missingInputs(known, SmallVector<Value>(product->getOperands()))
            .empty();
    body.evaluate(builder, known,
                  fuses ? SmallVector<Value>(product->getOperands())
                        : sum.inputs());
    next.append(fuses ? multiplyAdd(builder, sum.type, own,
                                    known.at(product->getOperand(0)),
                                    known.at(product->getOperand(1)))
                      : sum.merge(builder, own, sum.term(builder, known)));
  }
  return next;
}

static HostInt divide(const HostInt &stride, const HostInt &step) {
  return stride / select(step == 0, 1, step);
}

WindowAxes::WindowAxes(const WindowParts &parts, const Nest &nest)
    : columns{1, PerOperand<HostInt>(nest.addresses.size(), 0)},
      outputs(nest.kept.front()), taps(nest.reduced.front()),
      addresses(nest.addresses), outer(ArrayRef(nest.kept).drop_front()) {
  unsigned lead = parts.lead;
  // Coalescing turns an axis for whichever operand comes first.
  HostInt isBackward = (outputs.strides[lead] < 0) ^ (taps.strides[lead] < 0);
  for (auto [address, stride] : llvm::zip(addresses, taps.strides)) {
    address = address + select(isBackward, (taps.size - 1) * stride, 0);
    stride = select(isBackward, 0 - stride, stride);
  }
  if (parts.byColumns)
    findColumns(lead);
  decimation = divide(outputs.strides[lead], taps.strides[lead]);
}

/// Coalescing may have made one axis of the columns and the outputs.
void WindowAxes::findColumns(unsigned lead) {
  columns = outputs;
  HostInt period = max(divide(taps.strides[lead], columns.strides[lead]), 1);
  HostInt isFound = (columns.size > period) & (columns.size % period == 0);
  outputs.size = select(isFound, columns.size / period, 1);
  for (HostInt &stride : outputs.strides)
    stride = stride * period;
  columns.size = select(isFound, period, columns.size);
  for (HostAxis &axis : outer) {
    HostInt takes = (isFound == 0) & (axis.strides[lead] == taps.strides[lead]);
    outputs = selectAxis(takes, axis, outputs);
    axis.size = select(takes, 1, axis.size);
    isFound = isFound | takes;
  }
}

HostInt WindowAxes::slides(const WindowParts &parts) const {
  HostInt result =
      (decimation > 0) & (decimation < taps.size) &
      (decimation <= (parts.byColumns ? 1 : tuning::kLargestDecimation));
  for (unsigned number : parts.slidingInputs)
    result = result & (outputs.strides[number] ==
                       select(result, decimation, 0) * taps.strides[number]);
  for (unsigned number :
       llvm::concat<const unsigned>(parts.tapInputs, parts.uniformInputs))
    result =
        result & ((outputs.strides[number] | columns.strides[number]) == 0);
  return result;
}

HostInt WindowAxes::countRowsAbreast(const WindowParts &parts,
                                     const HostInt &perThread) const {
  if (parts.byColumns || outer.empty())
    return 1;
  // A workgroup stages one set of taps.
  HostInt canShare = (taps.size <= tuning::kWindowTapBlock);
  for (unsigned number : parts.inputsOfTaps)
    canShare = canShare & (outer.front().strides[number] == 0);
  // A thread's idle outputs read past the end of the row.
  HostInt samples = (outputs.size + perThread) * decimation + taps.size;
  HostInt threads = max(ceilDiv(outputs.size, perThread),
                        ceilDiv(outputs.size * decimation, parts.mostOutputs));
  HostInt most = min(parts.planeSize() / max(samples, 1),
                     tuning::kWindowThreads / max(threads, 1));
  return select(canShare,
                powerOfTwoCeiling(min(most / 2 + 1, outer.front().size),
                                  tuning::kMostWindowRowsAbreast),
                1);
}

/// Only for a window as written, so that other reductions of columns have no
/// more to test at launch. What ignores it, but not the columns, is a sample.
static std::optional<WindowSchedule>
proposeByColumns(const Signature &signature, const Nest &written) {
  WindowSchedule window;
  window.byColumns = true;
  bool overlaps = false;
  for (auto [number, operand] : llvm::enumerate(signature.operands)) {
    window.stays.push_back(
        llvm::all_of(written.kept, [&](const HostAxis &axis) {
          return axis.strides[number].is(0);
        }));
    for (const HostAxis &outputs : written.kept)
      for (const HostAxis &taps : written.reduced)
        overlaps |= !taps.strides[number].is(0) &&
                    !taps.strides[number].is(operand.unit()) &&
                    taps.strides[number].isSameAs(outputs.strides[number]);
  }
  return overlaps && written.kept.size() > 1 ? std::optional(window)
                                             : std::nullopt;
}

SmallVector<WindowSchedule, 2> WindowSchedule::propose(const KernelSite &site) {
  if (site.signature.reducedRank == 0)
    return {};
  Nest written = site.getWrittenNest();
  SmallVector<WindowSchedule, 2> windows;
  for (const HostAxis &candidate : written.kept) {
    WindowSchedule window;
    for (const HostInt &stride : candidate.strides)
      window.stays.push_back(stride.is(0));
    WindowParts parts(site.signature, window);
    if (!parts.isUsable ||
        llvm::any_of(windows, [&](const WindowSchedule &other) {
          return other.stays == window.stays;
        }))
      continue;
    // Rows that lie one after another, as most do, cannot overlap.
    unsigned first = parts.lead;
    if (llvm::all_of(written.reduced, [&](const HostAxis &axis) {
          return axis.strides[first].is(0) ||
                 candidate.strides[first].isSameAs(axis.size *
                                                   axis.strides[first]);
        }))
      continue;
    windows.push_back(window);
  }
  if (std::optional<WindowSchedule> window =
          proposeByColumns(site.signature, written)) {
    windows.push_back(*window);
    windows.back().marches = true;
    windows.push_back(*window);
  }
  return windows;
}

bool WindowSchedule::accepts(const Signature &signature) const {
  if (signature.reducedRank == 0 || stays.size() != signature.operands.size())
    return false;
  WindowParts parts(signature, *this);
  return parts.isUsable && (!marches || canMarch(signature, parts));
}

HostInt WindowSchedule::suits(ImplicitLocOpBuilder &,
                              const Signature &signature, const ndopt::Target &,
                              const Nest &nest) {
  using namespace tuning;
  WindowParts parts(signature, *this);
  WindowAxes axes(parts, nest);
  if (marches)
    return shouldMarch(parts, axes, nest) & axes.slides(parts);
  int64_t mostTaps = std::min<int64_t>(
      kMostWindowTaps, signature.mostEvaluations() / parts.mostOutputs);
  HostInt fits =
      (axes.taps.size >= kFewestWindowTaps) &
      (countElements(nest.reduced) <= mostTaps) &
      (countElements(ArrayRef(nest.reduced).drop_front()) <= kMostWindowRows) &
      (axes.outputs.size *
           min(axes.countRowsAbreast(parts, 1), kMostCountedRows) >=
       (byColumns ? kFewestColumnOutputs : kFewestWindowOutputs));
  return fits & axes.slides(parts);
}
