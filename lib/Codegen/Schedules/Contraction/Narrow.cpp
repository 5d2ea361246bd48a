#include "Narrow.h"

#include "Codegen/Access/Exchange.h"
#include "Codegen/Access/Pieces.h"
#include "Codegen/Builder/Arithmetic.h"
#include "ContractionTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

/// Of a team, whose members trade half of them at a time.
static constexpr int kRows = 4;
static constexpr int kColumns = tuning::kMostNarrowColumns;

namespace {

class Narrow final : public KernelWriter {
public:
  Narrow(Launch &launch, const Nest &nest, const ContractionSchedule &schedule);
  void emit(KernelBuilder &builder) override;

private:
  HostInt divide(Launch &launch, const Loops &loops);
  void stage(KernelBuilder &builder, const DeviceInt &firstTerm);
  Words getFactor(KernelBuilder &builder, Side side, Known known);
  Words addTerm(KernelBuilder &builder, const Words &states,
                const DeviceInt &step, const DeviceInt &lane,
                const DeviceInt &term);
  Words addBatch(KernelBuilder &builder, const Words &states,
                 const DeviceInt &firstTerm);
  Words addUpTeam(KernelBuilder &builder, Words states) const;
  void store(KernelBuilder &builder, const FlatAxes::Place &place,
             const Words &totals);
  /// Builds `next` for the states of the columns that exist, in each row.
  Words forEachColumn(KernelBuilder &builder, Words states,
                      function_ref<Words(int, int, const Words &)> next) const;

  const Signature &signature;
  const ContractionParts parts;
  const Accumulator &sum;
  const int words;
  ScalarBody body;
  Exchange exchange;
  /// Of local memory.
  int64_t vectors;
  PerOperand<DeviceInt> addresses;
  FlatAxes rows, matrices;
  DeviceAxis columns, depth;
  Grid grid;
  DeviceInt groups;
  /// Of the left factor's inputs: each row's piece, for each step of a batch.
  std::vector<Pieces> sources;
  // Specialization constants.
  DeviceInt members;
  /// Terms in a piece, and pieces of a row that a thread requests at once.
  DeviceInt piece, batch;
  /// Terms that are staged at a time.
  DeviceInt block;

  // Of the running thread.
  Value local;
  Known uniforms;
  DeviceInt member;
  std::array<PerOperand<DeviceInt>, kRows> rowStarts;
};

} // namespace

Narrow::Narrow(Launch &launch, const Nest &nest,
               const ContractionSchedule &schedule)
    : signature(launch.signature), parts(signature, schedule),
      sum(parts.sums.members.front()), words(static_cast<int>(sum.words())),
      body(launch, nest), addresses(launch.addresses(nest)) {
  workgroupSize = tuning::workgroupSize(launch.target);
  exchange = Exchange(launch, workgroupSize);
  // Half is left for the exchange.
  vectors = std::min<int64_t>(
      tuning::kNarrowVectors,
      llvm::bit_floor<uint64_t>(launch.target.maxWorkgroupBytes / 2 / 16));
  Loops loops(parts, nest);
  rows = FlatAxes(launch, loops.sides[kLeft], kRows, [&](unsigned number) {
    return parts.ignores(number, kLeft);
  });
  matrices = FlatAxes(launch, loops.batch, 1, [](unsigned) { return false; });
  columns = launch.strides(loops.sides[kRight].front());
  columns.size =
      launch.specialization("columns", loops.sides[kRight].front().size);
  depth = launch.strides(loops.depth.front());
  depth.size = launch.parameter("terms", loops.depth.front().size);
  HostInt teams = workgroupSize / divide(launch, loops);
  grid = Grid(launch,
              {ceilDiv(rows.hostCount, teams * kRows), matrices.hostCount}, {});
  groups = launch.parameter("groups", grid.hostCount);
  launch.dispatch(grid.hostCount);
}

/// Returns the members of a team.
HostInt Narrow::divide(Launch &launch, const Loops &loops) {
  using namespace tuning;
  const HostAxis &terms = loops.depth.front();
  Pieces::Layout layout{terms, loops.addresses, loops.sides[kLeft]};
  layout.outer.append(loops.batch);
  const Factor &factor = parts.factors[kLeft];
  unsigned lead = factor.lead.value_or(0);
  HostInt hostPiece = min(Pieces::countLanes(signature, layout, lead),
                          kAccessBytes / signature.operands[lead].bytes());
  piece = launch.specialization("piece", hostPiece);
  for (unsigned number : factor.inputs)
    sources.emplace_back(launch, layout, number, hostPiece, piece,
                         depth.strides[number]);

  // Teams grow to read whole cache lines, and then to fill the device.
  HostInt pieceBytes = hostPiece * signature.operands[lead].bytes();
  HostInt wanted = max(kNarrowLineBytes / pieceBytes,
                       kWantedNarrowThreads * kRows /
                           max(rows.hostCount * matrices.hostCount, 1));
  HostInt hostMembers =
      max(powerOfTwoCeiling(
              min(wanted, terms.size / hostPiece / kFewestNarrowPieces),
              kMostNarrowMembers),
          kRows);
  HostInt hostBlock =
      vectors / powerOfTwoCeiling(
                    ceilDiv(loops.sides[kRight].front().size * words, 4), 4);
  hostMembers = min(hostMembers, hostBlock / hostPiece);
  members = launch.specialization("members", hostMembers);
  block = launch.specialization("block", hostBlock);
  batch = launch.specialization(
      "batch", min(max(min(kNarrowBatchBytes / pieceBytes, kMostNarrowBatch) /
                           (sources.size() > 1 ? 2 : 1),
                       1),
                   hostBlock / (hostMembers * hostPiece)));
  return hostMembers;
}

Words Narrow::getFactor(KernelBuilder &builder, Side side, Known known) {
  Value value = parts.factors[side].values.front();
  body.evaluate(builder, known, value);
  return convert(builder, known.at(value), value.getType(), sum.type);
}

/// Each vector holds some columns of one term. Those of the same columns, and
/// the same lane of a piece, are neighbours, as are the threads that read them.
void Narrow::stage(KernelBuilder &builder, const DeviceInt &firstTerm) {
  DeviceInt count = min(depth.size - firstTerm, block);
  builder.barrier();
  builder.loop(ceilDiv(count, workgroupSize), Unroll::No, [&](DeviceInt round) {
    DeviceInt term = round * workgroupSize + builder.thread();
    builder.when(term < count, [&] {
      PerOperand<DeviceInt> starts =
          advance(addresses, depth, firstTerm + term);
      Words factors = forEachColumn(
          builder, Words(int64_t{kColumns} * words, 0),
          [&](int, int column, const Words &) {
            Known known = uniforms;
            loadElements(builder, signature,
                         advance(starts, columns, DeviceInt(column)),
                         parts.factors[kRight].inputs, known);
            return getFactor(builder, kRight, known);
          });
      DeviceInt position = term % piece * (block / piece) + term / piece;
      for (int64_t k = 0; k < kColumns * words / 4; ++k)
        builder.when(columns.size * words > 4 * k, [&] {
          builder.setVector(local, position + block * k,
                            ArrayRef(factors).slice(4 * k, 4));
        });
    });
  });
  builder.barrier();
}

Words Narrow::forEachColumn(
    KernelBuilder &builder, Words states,
    function_ref<Words(int, int, const Words &)> next) const {
  int height = static_cast<int>(states.size()) / (kColumns * words);
  for (int column = 0; column < kColumns; ++column) {
    auto place = [&](int row) {
      return MutableArrayRef(states).slice(
          static_cast<size_t>(row * kColumns + column) * words, words);
    };
    Words old;
    for (int row = 0; row < height; ++row)
      llvm::append_range(old, place(row));
    Words fresh = builder.computeIf(columns.size > column, old, [&] {
      Words results;
      for (int row = 0; row < height; ++row)
        results.append(next(row, column, llvm::to_vector<4>(place(row))));
      return results;
    });
    for (int row = 0; row < height; ++row)
      llvm::copy(ArrayRef(fresh).slice(static_cast<size_t>(row) * words, words),
                 place(row).begin());
  }
  return states;
}

Words Narrow::addTerm(KernelBuilder &builder, const Words &states,
                      const DeviceInt &step, const DeviceInt &lane,
                      const DeviceInt &term) {
  Words right;
  DeviceInt position = lane * (block / piece) + term % block / piece;
  for (int64_t k = 0; k < kColumns * words / 4; ++k)
    right.append(
        builder.computeIf(columns.size * words > 4 * k, Words(4, 0), [&] {
          return builder.getVector(local, position + block * k);
        }));
  std::array<Words, kRows> left;
  for (int row = 0; row < kRows; ++row) {
    Known known = uniforms;
    for (const Pieces &source : sources)
      known[source.operand.value] =
          source.get(builder, step * kRows + row, lane);
    left[row] = getFactor(builder, kLeft, known);
  }
  return forEachColumn(
      builder, states, [&](int row, int column, const Words &state) {
        return multiplyAdd(builder, sum.type, state, left[row],
                           Words(ArrayRef(right).slice(
                               static_cast<size_t>(column) * words, words)));
      });
}

Words Narrow::addBatch(KernelBuilder &builder, const Words &states,
                       const DeviceInt &firstTerm) {
  auto getTerm = [&](const DeviceInt &step) {
    return firstTerm + (step * members + member) * piece;
  };
  // Past the end, the last piece is read again: a branch would part the loads.
  builder.loop(batch, Unroll::Yes, [&](DeviceInt step) {
    DeviceInt term = min(getTerm(step), depth.size - piece);
    for (const Pieces &source : sources)
      for (int row = 0; row < kRows; ++row)
        source.request(builder, step * kRows + row,
                       rowStarts[row][source.number] +
                           builder.widen(term) * source.stride);
  });
  builder.when(firstTerm % block == 0, [&] { stage(builder, firstTerm); });
  return builder.loop(
      batch, states, Unroll::Yes, [&](DeviceInt step, const Words &outer) {
        return builder.computeIf(getTerm(step) < depth.size, outer, [&] {
          return builder.loop(piece, outer, Unroll::Yes,
                              [&](DeviceInt lane, const Words &inner) {
                                return addTerm(builder, inner, step, lane,
                                               getTerm(step));
                              });
        });
      });
}

/// Gives each member the totals of row `member % kRows`.
Words Narrow::addUpTeam(KernelBuilder &builder, Words states) const {
  auto trade = [&](const Words &kept, const Words &sent, const DeviceInt &bit) {
    return forEachColumn(
        builder, kept, [&](int row, int column, const Words &own) {
          size_t first = static_cast<size_t>(row * kColumns + column) * words;
          return sum.merge(
              builder, own,
              exchange.swap(builder, ArrayRef(sent).slice(first, words), bit));
        });
  };
  for (int bit = kRows / 2; bit > 0; bit /= 2) {
    Words low(ArrayRef(states).take_front(states.size() / 2));
    Words high(ArrayRef(states).take_back(states.size() / 2));
    DeviceInt isHigh = (member & bit) != 0;
    states = trade(selectWords(isHigh, high, low),
                   selectWords(isHigh, low, high), bit);
  }
  return builder.loop(llvm::Log2_32(tuning::kMostNarrowMembers / kRows), states,
                      Unroll::Yes, [&](DeviceInt level, const Words &part) {
                        DeviceInt bit = kRows << level;
                        return builder.computeIf(bit < members, part, [&] {
                          return trade(part, part, bit);
                        });
                      });
}

/// The members that have a row's totals share its columns.
void Narrow::store(KernelBuilder &builder, const FlatAxes::Place &place,
                   const Words &totals) {
  DeviceInt row = member % kRows;
  DeviceInt sharers = members / kRows;
  builder.loop(ceilDiv(columns.size, sharers), Unroll::No, [&](DeviceInt turn) {
    DeviceInt column = turn * sharers + member / kRows;
    Words total(ArrayRef(totals).take_front(words));
    for (int64_t other = 1; other < kColumns; ++other)
      total = selectWords((columns.size > other) & (column == other),
                          Words(ArrayRef(totals).slice(other * words, words)),
                          total);
    builder.when(
        place.exists & (row < place.lanes) & (column < columns.size), [&] {
          PerOperand<DeviceInt> at = advance(
              place.addresses, {rows.axes.front(), columns}, {row, column});
          Known known = uniforms;
          loadElements(builder, signature, at,
                       signature.find([](const Operand &o) {
                         return o.isArray() && o.perRow && !o.isOutput;
                       }),
                       known);
          parts.sums.finish(builder, total, known);
          SmallVector<unsigned> results = signature.find(&Operand::isOutput);
          body.evaluate(builder, known, signature.valuesOf(results));
          storeElements(builder, signature, at, results, known);
        });
  });
}

void Narrow::emit(KernelBuilder &builder) {
  local = builder.allocate(4 * vectors, ndopt::AddressSpace::Local);
  for (Pieces &source : sources)
    source.allocate(builder, int64_t{tuning::kMostNarrowBatch} * kRows);
  depth.size = builder.narrow(depth.size);
  DeviceInt group = builder.workgroup();
  builder.when(group < groups, [&] {
    SmallVector<DeviceInt> at = grid.coordinates(builder, group);
    uniforms = body.uniforms(builder);
    addresses =
        matrices.locate(builder, addresses, builder.narrow(at[1])).addresses;
    member = builder.thread() % members;
    DeviceInt team =
        (builder.narrow(at[0]) * workgroupSize + builder.thread()) / members;
    FlatAxes::Place place =
        rows.locate(builder, addresses, team * kRows, kRows);
    for (int row = 0; row < kRows; ++row)
      rowStarts[row] = advance(place.addresses, rows.axes.front(),
                               min(place.lanes - 1, row));

    DeviceInt inBatch = batch * members * piece;
    Words states =
        builder.loop(ceilDiv(depth.size, inBatch),
                     Accumulators({sum}, kRows * kColumns).identity(builder),
                     Unroll::No, [&](DeviceInt round, const Words &before) {
                       return addBatch(builder, before, round * inBatch);
                     });
    store(builder, place, addUpTeam(builder, states));
  });
}

bool nd::canMultiplyNarrowly(const ContractionParts &parts) {
  const Factor &factor = parts.factors[kLeft];
  return parts.isProduct && !parts.unit &&
         isa<FloatType>(parts.sums.members.front().type) && factor.lead &&
         factor.inputs.size() <= tuning::kMostNarrowInputs;
}

HostInt nd::isNarrowProduct(const ContractionParts &parts, const Loops &loops) {
  using namespace tuning;
  if (parts.isEmulated)
    return 0;
  const HostAxis &terms = loops.depth.front();
  const HostInt &columns = loops.sides[kRight].front().size;
  HostInt rows = countElements(loops.sides[kLeft]);
  unsigned lead = parts.factors[kLeft].lead.value_or(0);
  return (columns > 1) & (columns <= kColumns) &
         (countElements(loops.sides[kRight]) == columns) &
         (countElements(loops.depth) == terms.size) &
         (terms.size >= kFewestThinTerms) & (terms.size <= kMostSliceTerms) &
         (terms.strides[lead] == parts.signature.operands[lead].bytes()) &
         (rows >= kFewestNarrowRowsInMatrix) &
         (rows * countElements(loops.batch) >= kFewestNarrowRows);
}

std::unique_ptr<KernelWriter>
nd::multiplyNarrowly(Launch &launch, const Nest &nest,
                     const ContractionSchedule &schedule) {
  return std::make_unique<Narrow>(launch, nest, schedule);
}
