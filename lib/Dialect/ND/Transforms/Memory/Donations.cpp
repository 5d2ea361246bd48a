#include "Donations.h"

#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/GroupOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

namespace mlir::nd {

/// Whether the group reads of `donor` only the element that it writes.
static bool canOverwrite(const Group &group, const GroupOutput &output,
                         Value donor) {
  StridedArray overwritten = output.array;
  overwritten.base = donor;
  return llvm::all_of(group.inputs, [&](const GroupInput &input) {
    return input.array.base != donor || (group.isSafeInPlace(input, output) &&
                                         input.footprint == overwritten);
  });
}

DenseMap<Value, Value> findDonors(Block &block, ArrayRef<Group> groups,
                                  IntegerAnalysis &integers) {
  DenseMap<Value, const Group *> lastReaders;
  for (Value argument : block.getArguments())
    if (CallStageOp::isMarked(argument, CallStageOp::kDonatedAttrName))
      lastReaders[argument] = nullptr;
  DenseMap<Value, Value> donors;
  if (lastReaders.empty())
    return donors;

  DenseMap<Value, unsigned> writeCounts;
  for (const Group &group : groups) {
    for (const GroupInput &input : group.inputs)
      if (lastReaders.contains(input.array.base))
        lastReaders[input.array.base] = &group;
    for (const GroupOutput &output : group.outputs) {
      lastReaders.erase(output.array.base);
      ++writeCounts[output.array.base];
    }
  }
  DenseSet<Value> results;
  for (ResultOp result : block.getOps<ResultOp>())
    results.insert(result.getView());

  for (const Group &group : groups) {
    for (const GroupOutput &output : group.outputs) {
      auto temporary = output.array.base.getDefiningOp<TemporaryOp>();
      // It fits in what it overwrites if it is written whole.
      if (!temporary || !results.contains(temporary) ||
          writeCounts[temporary] != 1 || output.array.at.offset != 0 ||
          output.array.element != temporary.getType().getElementType() ||
          product(output.array.sizes) !=
              product(integers.getSyms(temporary.getSizes())))
        continue;
      for (const GroupInput &input : group.inputs) {
        Value donor = input.array.base;
        if (lastReaders.lookup(donor) == &group &&
            canOverwrite(group, output, donor)) {
          donors[temporary] = donor;
          lastReaders.erase(donor);
          break;
        }
      }
    }
  }
  return donors;
}

} // namespace mlir::nd
