#include "Atomics.h"

#include "Codegen/Builder/Accumulator.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

using namespace mlir;
using namespace mlir::nd;

bool nd::hasAtomicUpdate(Combiner kind, Type element) {
  return llvm::is_contained({Combiner::Add, Combiner::Min, Combiner::Max},
                            kind) &&
         (isa<IntegerType>(element) || element.isF32());
}

/// Works on the word that holds the element, and leaves its other bytes alone.
static void retryExchange(KernelBuilder &device, Combiner kind, Type element,
                          const IntExpr &value, const IntExpr &address) {
  int bytes = elementInfo(element).bytes;
  int64_t mask = (int64_t{1} << (8 * bytes)) - 1;
  IntExpr shift = (device.narrow(address) & 3) << 3;
  Value place = device.i64(address & -4);
  Value first =
      UpdateOp::create(device, Combiner::Or, device.i32(IntExpr(0)), place);
  Type i32 = device.getI32Type();
  auto retry = scf::WhileOp::create(device, i32, first);
  OpBuilder::InsertionGuard guard(device);
  IntExpr seen = device.wrap(
      Value(device.createBlock(&retry.getBefore(), {}, i32, device.getLoc())
                ->getArgument(0)));
  IntExpr old = (seen >> shift) & mask;
  IntExpr merged =
      device
          .toWords(createElementwise(device, device.getLoc(), mnemonicOf(kind),
                                     {device.fromWords(old, element),
                                      device.fromWords(value, element)}))
          .front();
  // A minimum or maximum soon stops changing, and then nobody contends.
  IntExpr found =
      device
          .update(
              merged != old, {seen},
              [&] {
                Value desired = device.i32(seen ^ ((old ^ merged) << shift));
                return device.wrap(ValueRange(
                    ExchangeOp::create(device, device.i32(seen), desired, place)
                        ->getResults()));
              })
          .front();
  scf::ConditionOp::create(device, (found != seen).getCondition(device),
                           device.i32(found));
  scf::YieldOp::create(
      device, device.createBlock(&retry.getAfter(), {}, i32, device.getLoc())
                  ->getArguments());
}

void nd::updateAtomically(KernelBuilder &device, const ndopt::Target &target,
                          Combiner kind, Type element, const Words &value,
                          const IntExpr &address) {
  SmallVector<Value> arguments = device.i32(value);
  arguments.push_back(device.i64(address));
  device.call(
      "atomic_" + StringRef(elementInfo(element).numpyName), arguments,
      [&](ArrayRef<IntExpr> words) {
        int bytes = elementInfo(element).bytes;
        bool isNative =
            element.isF32()
                ? kind == Combiner::Add &&
                      target.has(ndopt::Feature::ShaderBufferFloat32AtomicAdd)
                : bytes >= 4;
        if (isNative) {
          Type type =
              element.isF32() ? element : device.getIntegerType(8 * bytes);
          UpdateOp::create(
              device, kind, device.fromWords(words.drop_back(), type),
              device.i64(words.back()), element.isUnsignedInteger());
        } else {
          retryExchange(device, kind, element, words.front(), words.back());
        }
        return Words();
      });
}
