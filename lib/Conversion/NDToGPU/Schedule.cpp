#include "Schedule.h"

#include "Atomics.h"
#include "TileShape.h"

using namespace mlir;
using namespace mlir::nd;

SmallVector<Variant> nd::chooseSchedules(ImplicitLocOpBuilder &builder,
                                         const Signature &signature,
                                         const ndopt::Target &target,
                                         ArrayRef<WindowOptions> windows,
                                         const Nest &nest, Leftover leftover) {
  if (signature.reducedRank == 0) {
    SmallVector<Variant> variants;
    if (nest.kept.size() >= 2 && !signature.atomic) {
      TileShape tile(signature, nest);
      IntExpr boxes = fitsBox(signature) ? tile.prefersBox() : 0;
      if (!boxes.is(0))
        variants.push_back(boxVariant(builder, signature, target, nest, boxes));
      variants.push_back({"tile", tile.suits() & tile.maySplit(), {1}});
      variants.push_back({"tile", tile.suits(), {0}});
    }
    variants.push_back({"stream", 1, {static_cast<int64_t>(leftover)}});
    return variants;
  }
  SmallVector<Variant> variants;
  for (const WindowOptions &stays : windows)
    variants.push_back(windowVariant(signature, stays, nest));
  StringRef name =
      signature.body.getOps<PrefixOp>().empty() ? "reduce" : "scan";
  variants.push_back({name, suitsColumns(signature, nest), {1}});
  variants.push_back({name, 1, {0}});
  return variants;
}

std::unique_ptr<Schedule> nd::makeSchedule(StringRef name, Launch &launch,
                                           const Nest &nest) {
  const Signature &signature = launch.signature;
  bool reduces = signature.reducedRank > 0;
  bool scans = !signature.body.getOps<PrefixOp>().empty();
  size_t options = launch.options.size();
  if (signature.atomic &&
      (name != "stream" ||
       !llvm::all_of(signature.operands, [&](const Operand &operand) {
         return !operand.isOutput ||
                hasAtomicUpdate(*signature.atomic, operand.element);
       })))
    return nullptr;
  if (name == "stream" && !reduces && options == 1)
    return makeStream(launch, nest);
  if (name == "tile" && !reduces && signature.keptRank >= 2 && options == 1)
    return makeTile(launch, nest);
  if (name == "box" && fitsBox(signature) && options == 0)
    return makeBox(launch, nest);
  if (name == (scans ? "scan" : "reduce") && reduces && options == 1)
    return scans ? makeScan(launch, nest) : makeReduce(launch, nest);
  if (name == "window" && reduces && options == signature.operands.size())
    return makeWindow(launch, nest);
  return nullptr;
}
