#include "ContractionTuning.h"
#include "Narrow.h"
#include "Results.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

enum Phase : uint8_t { kMultiplying, kGathering };

class Contraction final : public KernelWriter {
public:
  Contraction(Launch &launch, const Nest &nest,
              const ContractionSchedule &schedule);
  void emit(KernelBuilder &builder) override;

private:
  HostInt estimateWork() const;

  const ContractionParts parts;
  ScalarBody body;
  const Geometry geometry;
  std::unique_ptr<Multiplier> multiplier;
  const Results results;
  DeviceInt phase;
};

} // namespace

Contraction::Contraction(Launch &launch, const Nest &nest,
                         const ContractionSchedule &schedule)
    : parts(launch.signature, schedule), body(launch, nest),
      geometry(launch, parts, nest),
      multiplier((parts.unit ? multiplyInMatrixUnits
                             : multiplyInThreads)(launch, geometry, body)),
      results(launch, geometry, body), phase(launch.phase()) {
  workgroupSize = geometry.grain.threads;
  multiplier->prepare(launch);
  launch.setWork(estimateWork());
  launch.dispatch(geometry.hostGroups * geometry.hostSlices, kMultiplying);
  launch.setWork(results.hostGatheringGroups * workgroupSize *
                 geometry.grain.storedWidth *
                 (geometry.hostSlices + launch.signature.costOfPoint()));
  launch.dispatch(results.hostGatheringGroups, kGathering);
}

/// The body is not taken apart for this, so each staged or stored element
/// counts as half of it.
HostInt Contraction::estimateWork() const {
  const Tiling<HostInt> &tiling = geometry.choice.host;
  HostInt rows = tiling.extent(geometry.grain, kLeft);
  HostInt columns = tiling.extent(geometry.grain, kRight);
  HostInt terms = geometry.hostSteps * tiling.depth;
  HostInt ofTile = rows * columns * terms * parts.termCost /
                       (parts.unit ? tuning::kMatrixSpeedup : 1) +
                   ((rows + columns) * terms + rows * columns) *
                       (parts.signature.costOfPoint() / 2);
  HostInt tiles = geometry.hostGroups * tiling.copies;
  return min(tiles, INT64_MAX / ofTile) * ofTile;
}

void Contraction::emit(KernelBuilder &builder) {
  Value local =
      builder.allocate(geometry.grain.words, ndopt::AddressSpace::Local);
  Known uniforms = body.uniforms(builder);
  auto multiply = [&] {
    geometry.assign(
        builder, builder.narrow(builder.workgroup()),
        [&](const Assignment &assignment) {
          multiplier->accumulate(builder, assignment, uniforms, local);
          results.store(builder, assignment, *multiplier, uniforms, local);
        });
  };
  builder.either(
      phase == kGathering, [&] { results.gather(builder, uniforms); },
      [&] { multiplier->enter(builder, uniforms, local, multiply); });
}

SmallVector<ContractionSchedule, 2>
ContractionSchedule::propose(const KernelSite &site) {
  const Signature &signature = site.signature;
  if (signature.keptRank < 2 || signature.reducedRank == 0)
    return {};
  SmallVector<unsigned> inputs = findTermInputs(signature);
  if (inputs.size() < 2)
    return {};
  // Results are stored along their columns, so those are tried first as the
  // axis along which the results are dense, or else as the last.
  SmallVector<HostAxis> axes = site.getWrittenNest().kept;
  llvm::erase_if(axes, [](const HostAxis &axis) { return axis.size.is(1); });
  std::ranges::reverse(axes);
  auto *dense = llvm::find_if(axes, [&](const HostAxis &axis) {
    return axis.strides.back().is(signature.operands.back().bytes());
  });
  if (dense != axes.end())
    std::rotate(axes.begin(), dense, dense + 1);
  auto findIgnoring = [&](const HostAxis &axis) {
    SmallVector<bool> ignoring(signature.operands.size(), false);
    for (unsigned number : inputs)
      ignoring[number] = axis.strides[number].is(0);
    return ignoring;
  };
  for (const HostAxis &columns : axes)
    for (const HostAxis &rows : axes) {
      ContractionSchedule inThreads;
      inThreads.ignoresRows = findIgnoring(rows);
      inThreads.ignoresColumns = findIgnoring(columns);
      if (inThreads.ignoresRows == inThreads.ignoresColumns ||
          !inThreads.accepts(signature))
        continue;
      ContractionSchedule inUnits = inThreads;
      inUnits.usesMatrixUnits = true;
      ContractionSchedule narrow = inThreads;
      narrow.isNarrow = true;
      return {narrow, inUnits, inThreads};
    }
  return {};
}

bool ContractionSchedule::accepts(const Signature &signature) const {
  ContractionParts parts(signature, *this);
  return parts.isUsable &&
         (isNarrow ? canMultiplyNarrowly(parts)
                   : !listTilings(parts, Grain(parts)).empty());
}

/// Whether the next row or column reads some of this one's elements again.
static HostInt slides(const Loops &loops, const Factor &factor, Side side) {
  if (!factor.lead)
    return 0;
  const HostAxis &terms = loops.depth.front();
  HostInt step = magnitude(terms.strides[*factor.lead]);
  HostInt shift = magnitude(loops.sides[side].front().strides[*factor.lead]);
  return (step <= shift) & (shift / terms.size < step);
}

HostInt ContractionSchedule::suits(ImplicitLocOpBuilder &,
                                   const Signature &signature,
                                   const ndopt::Target &, const Nest &nest) {
  using namespace tuning;
  // Indices are `i32`, even once tiles have rounded them up, and a thread
  // gathers no more slices than lavapipe lets it.
  constexpr int64_t kMostIndices = int64_t{1} << 26;
  constexpr int64_t kMostPlanes = int64_t{1} << 20;
  constexpr int64_t kMostResults = int64_t{1} << 34;
  constexpr int64_t kMostTerms = int64_t{1} << 48;
  ContractionParts parts(signature, *this);
  Loops loops(parts, nest);
  loops.depth.front().size = max(loops.depth.front().size, 1);
  HostInt rows = countElements(loops.sides[kLeft]);
  HostInt columns = countElements(loops.sides[kRight]);
  HostInt matrices = countElements(loops.batch);
  HostInt depth = countElements(nest.reduced);
  HostInt results = rows * columns * matrices;
  HostInt fits =
      (max(max(rows, columns), max(matrices, depth)) <= kMostIndices) &
      (depth / loops.depth.front().size <= kMostPlanes) &
      (results <= kMostResults) & (results * depth <= kMostTerms);

  HostInt side = min(rows, columns);
  HostInt paysIfThin = (side > 1) & (depth >= kFewestThinTerms) &
                       (slides(loops, parts.factors[kLeft], kLeft) == 0) &
                       (slides(loops, parts.factors[kRight], kRight) == 0);
  if (isNarrow)
    return fits & paysIfThin & (results * depth >= kFewestContractedTerms) &
           isNarrowProduct(parts, loops);
  // Matrix units have no smaller step, and no smaller tile.
  HostInt fillsUnits =
      !parts.unit ? 1
                  : (2 * loops.depth.front().size > parts.unit->depth) &
                        (max(rows, columns) >= parts.unit->columns);
  return fits & fillsUnits & (results * depth >= kFewestContractedTerms) &
         (rows * columns >= kFewestContractedResults) &
         ((side >= kThinSide) | paysIfThin);
}

std::unique_ptr<KernelWriter>
ContractionSchedule::lower(Launch &launch, const Nest &nest) const {
  if (isNarrow)
    return multiplyNarrowly(launch, nest, *this);
  return std::make_unique<Contraction>(launch, nest, *this);
}
