// The list of schedules.

#include "Codegen/Schedules/Box/Box.h"
#include "Codegen/Schedules/Chain/Chain.h"
#include "Codegen/Schedules/Contraction/Contraction.h"
#include "Codegen/Schedules/Fft/OnChip.h"
#include "Codegen/Schedules/Fft/Passes.h"
#include "Codegen/Schedules/Reduce/Reduce.h"
#include "Codegen/Schedules/Reduce/Scan.h"
#include "Codegen/Schedules/Scatter/Compress.h"
#include "Codegen/Schedules/Scatter/Scatter.h"
#include "Codegen/Schedules/Short/Short.h"
#include "Codegen/Schedules/Sort/Bisect.h"
#include "Codegen/Schedules/Sort/Bitonic.h"
#include "Codegen/Schedules/Sort/Radix.h"
#include "Codegen/Schedules/Stream/Stream.h"
#include "Codegen/Schedules/Tile/Tile.h"
#include "Codegen/Schedules/Window/Window.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"

using namespace mlir;
using namespace mlir::nd;

/// At launch, the first that accepts a kernel and suits its nest runs.
template <class Visit>
static void forEachSchedule(const Visit &visit) {
  visit(BoxSchedule());
  visit(TileSchedule());
  visit(StreamSchedule());
  visit(ContractionSchedule());
  visit(ShortSchedule());
  visit(WindowSchedule());
  visit(ReduceSchedule());
  visit(ScanSchedule());
  visit(ChainSchedule());
  visit(BitonicSchedule());
  visit(RadixSchedule());
  visit(BisectSchedule());
  visit(FftPassesSchedule());
  visit(FftSchedule());
  visit(ScatterSchedule());
  visit(CompressSchedule());
}

static bool isMeantFor(const Schedule &schedule, const Signature &signature) {
  return schedule.nestsReductions() == signature.nestsReductions() &&
         schedule.aims() == static_cast<bool>(findAim(signature.body));
}

SmallVector<Variant> nd::proposeVariants(const KernelSite &site) {
  MLIRContext *context = site.signature.body.getParentOp()->getContext();
  SmallVector<Variant> variants;
  forEachSchedule([&]<class Kind>(const Kind &kind) {
    if (!isMeantFor(kind, site.signature))
      return;
    for (Kind &schedule : Kind::propose(site)) {
      if (!schedule.accepts(site.signature))
        continue;
      OptionWriter options(context);
      schedule.visit(options);
      variants.push_back({StringAttr::get(context, Kind::kName), options.get(),
                          std::make_unique<Kind>(std::move(schedule))});
    }
  });
  return variants;
}

std::unique_ptr<Schedule> nd::readSchedule(ScheduledOp op,
                                           const Signature &signature) {
  std::unique_ptr<Schedule> schedule;
  SmallVector<StringRef> names;
  forEachSchedule([&]<class Kind>(const Kind &) {
    names.push_back(Kind::kName);
    if (Kind::kName == op.getSchedule())
      schedule = std::make_unique<Kind>();
  });
  auto error = [&] {
    return op.emitOpError() << "cannot run as '" << op.getSchedule() << "': ";
  };
  if (!schedule) {
    error() << "the schedules are " << names;
    return nullptr;
  }
  OptionReader options(op.getOptions());
  schedule->visit(options);
  if (std::string problem = options.getProblem(); !problem.empty())
    error() << problem;
  else if (!isMeantFor(*schedule, signature) || !schedule->accepts(signature))
    error() << "it takes no kernel of these ranks, operands and ops";
  else
    return schedule;
  return nullptr;
}
