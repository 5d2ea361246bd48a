// Lanes that run over two axes, of which the faster is too short to fill
// vectors.
//
// Joined columns: both axes are kept, as in the sum down an image whose colours
// have their own weights. A vector is then of neighbouring columns, as usual.
//
// Channels: the short axis is kept, as in the mean of each colour of an image.
// A team takes the rows of all the channels. Each member's vectors lie a whole
// number of pixels apart, so a lane always has the same channel. It keeps a
// total of its own, and those are sorted into channels once, at the end.
//
// Shared columns: the short axis is reduced, as in the mean of each column of
// an image over its lines and colours. Each lane is taken for a column of its
// own. Neighbours that share a result meet in memory, as slices do.

#include "Codegen/Access/Arrangement.h"
#include "Codegen/Access/Columns.h"
#include "ReduceTuning.h"
#include "Team.h"

using namespace mlir;
using namespace mlir::nd;

HostInt Team::hasFurtherColumns(const Signature &signature, const Nest &nest) {
  if (nest.kept.size() < 2)
    return 0;
  return isFaster(nest.kept[1], nest.reduced.front(), findFullArrays(signature),
                  0) &
         (nest.kept[0].size * nest.kept[1].size >=
          tuning::kFewestJoinedColumns);
}

SmallVector<HostAxis> Team::joinColumns(const Nest &nest,
                                        Run::Layout &layout) const {
  SmallVector<unsigned> arrays = findFullArrays(signature);
  if (nest.kept.size() < 2 || layout.width == 1 || arrays.empty())
    return nest.kept;
  const HostInt &size = nest.kept[0].size;
  HostInt areDense = 0;
  for (unsigned number : arrays) {
    const HostInt &step = nest.kept[0].strides[number];
    areDense = areDense |
               ((step != 0) & (nest.kept[1].strides[number] == size * step));
  }
  Arrangement both(signature, nest);
  layout.fold = both.fold(
      hasFurtherColumns(signature, nest) &
      ((size < layout.width) | (areDense & (size <= tuning::kLongestFoldedRow) &
                                (size % layout.width != 0))));
  layout.axis = both.axes.front();
  return both.axes;
}

HostInt Team::paysToFold(const Signature &signature, const Nest &nest,
                         bool byColumns) {
  SmallVector<unsigned> arrays = findFullArrays(signature);
  if (arrays.empty())
    return 0;
  const HostAxis &kept = nest.kept.front();
  const HostAxis &reduced = nest.reduced.front();
  HostInt canFold = (kept.size > 1) & (reduced.size > 1) &
                    (kept.size * reduced.size <= INT32_MAX);
  HostInt keptIsFaster = liesByColumns(nest, arrays, 0);
  if (!byColumns)
    return canFold & keptIsFaster & (kept.size <= tuning::kMostChannels) &
           (hasFurtherColumns(signature, nest) == 0);
  return canFold & (keptIsFaster == 0) &
         (reduced.size < tuning::kShortestUnfoldedRow) &
         isFaster(kept, nest.reduced[1], arrays, 0) &
         (countElements(ArrayRef(nest.reduced).drop_front()) >=
          tuning::kFewestFoldedTerms);
}

Run::Layout Team::layOutFolded(Launch &launch, const Nest &nest,
                               Run::Layout layout) {
  // Folded lanes fetch one by one, and many of them would not fit in registers.
  if (!signature.body.getOps<FetchOp>().empty())
    layout.width = std::min(layout.width, tuning::kMostChannels);
  Arrangement both(signature, nest);
  both.axes = {byColumns ? nest.reduced.front() : nest.kept.front(),
               layout.axis};
  hostPeriod = both.axes.front().size;
  period = launch.specialization("period", hostPeriod);
  if (hasChannels()) {
    Run::Layout channels{tuning::kMostChannels,
                         signature.find(&Operand::perRow), both.axes.front(),
                         layout.addresses, layout.outer};
    DeviceAxis passed = launch.strides(channels.axis);
    passed.size = period;
    rowRun = Run(launch, channels, passed);
    hostCycle = select(layout.width % hostPeriod == 0, 1, hostPeriod);
    // Heads shift the channels: best not at all, and never between runs.
    layout.peels = layout.peels & (hostCycle > 1) &
                   (countElements(ArrayRef(nest.reduced).drop_front()) == 1);
  }
  layout.fold = both.fold(1);
  layout.axis = both.axes.front();
  return layout;
}

HostInt Team::countWorkers(const HostInt &count) const {
  if (!hasChannels())
    return count;
  HostInt unit =
      select(count >= tuning::kFewestPairedWorkers, 2, 1) * hostCycle;
  return count / unit * unit;
}

DeviceInt Team::channelOf(KernelBuilder &builder, int lane) const {
  DeviceInt first =
      (member + period) * run.width - run.peeledHead(builder, addresses);
  return (select(run.width % period == 0, 0, first) + lane) % period;
}

SmallVector<Known> Team::spreadChannels(KernelBuilder &builder) const {
  // In the body's order, so that the code is the same each time.
  SmallVector<Value> values(signature.body.getArguments());
  for (Operation &op : signature.body)
    llvm::append_range(values, op.getResults());
  SmallVector<Known> lanes(run.width, rows.front());
  for (auto [number, lane] : llvm::enumerate(lanes)) {
    DeviceInt own = channelOf(builder, static_cast<int>(number));
    for (int channel = 1; channel < rowCount(); ++channel) {
      DeviceInt isOwn = own == channel;
      for (Value value : values)
        if (lane.contains(value))
          lane[value] =
              selectWords(isOwn, rows[channel].at(value), lane.at(value));
    }
  }
  return lanes;
}

Words Team::mergeChannels(KernelBuilder &builder, const Accumulators &sums,
                          const Words &state) const {
  Accumulators single = sums.single();
  size_t size = single.words();
  // Lanes that are a period apart have one channel.
  SmallVector<Words> places(rowCount(), single.identity(builder));
  for (int lane = 0; lane < run.width; ++lane) {
    Words term(ArrayRef(state).slice(lane * size, size));
    for (int place = 0; place < std::min(lane + 1, rowCount()); ++place)
      places[place] = selectWords(
          lane % period == place,
          lane == place ? term : single.merge(builder, places[place], term),
          places[place]);
  }
  SmallVector<Words> channels(rowCount(), single.identity(builder));
  for (int place = 0; place < rowCount(); ++place) {
    DeviceInt own = channelOf(builder, place);
    DeviceInt counts = (place < period) & (isSpare() == 0);
    for (int channel = 0; channel < rowCount(); ++channel)
      channels[channel] = selectWords(counts & (own == channel), places[place],
                                      channels[channel]);
  }
  return concatenate(channels);
}

Words Team::gatherSharedColumns(KernelBuilder &builder,
                                const Accumulators &sums,
                                const DeviceInt &partials,
                                const DeviceInt &count, const DeviceInt &first,
                                const DeviceInt &republishes) {
  auto size = static_cast<int64_t>(sums.single().words());
  DeviceInt sharers = select(republishes, 1, period);
  DeviceInt limit = builder.narrow(count) * sharers;
  SmallVector<DeviceInt> offsets;
  for (int lane = 0; lane < run.width; ++lane) {
    DeviceInt column = builder.narrow(min(columns.start + lane, length - 1));
    offsets.push_back(
        (builder.widen(column - column % sharers) - columns.start) * 4 * size);
  }
  return sumInBlocks(
      builder, sums, ceilDiv(limit, members), [&](DeviceInt round) {
        DeviceInt number = round * members + member;
        return builder.computeIf(number < limit, sums.identity(builder), [&] {
          DeviceInt address =
              partialOf(partials, first + number / sharers, sums.words()) +
              builder.widen(number % sharers) * 4 * size;
          Words partial;
          for (const DeviceInt &offset : offsets)
            for (int64_t word = 0; word < size; ++word)
              partial.append(builder.read(address + offset + 4 * word, 4, 4));
          return partial;
        });
      });
}

void Team::storeSharedColumns(KernelBuilder &builder,
                              ArrayRef<unsigned> outputs,
                              ArrayRef<Known> results) const {
  SmallVector<PerOperand<DeviceInt>> places(run.width, addresses);
  run.withActive(builder, columns, [&](const ActiveLanes &active) {
    for (unsigned output : outputs)
      for (auto [place, address] : llvm::zip(
               places, run.laneAddresses(builder, columns, active, output)))
        place[output] = address;
    for (int lane = 0; lane < run.width; ++lane)
      builder.when(active.has(lane) &
                       ((builder.narrow(columns.start) + lane) % period == 0),
                   [&] {
                     storeElements(builder, signature, places[lane], outputs,
                                   results[lane]);
                   });
    return Words();
  });
}
