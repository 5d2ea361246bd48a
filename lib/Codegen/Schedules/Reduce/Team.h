#ifndef ND_LIB_CODEGEN_SCHEDULES_REDUCE_TEAM_H
#define ND_LIB_CODEGEN_SCHEDULES_REDUCE_TEAM_H

#include "Codegen/Access/Exchange.h"
#include "Codegen/Access/Grid.h"
#include "Codegen/Access/Margins.h"
#include "Codegen/Access/Run.h"
#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// Those that have every axis, and are in memory.
SmallVector<unsigned> findFullArrays(const Signature &signature);

/// What the schedules that use a `Team` have in common.
class TeamSchedule : public Schedule {
public:
  void visit(Options &options) override {
    options.option("by_columns", byColumns);
  }
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;

  /// Whether a vector's lanes lie along a kept axis, in separate rows.
  bool byColumns = false;
};

/// The threads that reduce or scan one row together: a team and its members.
///
/// A vector's lanes lie along the row, or else `byColumns`: in neighbouring
/// rows, which the team then takes at once. Each member requests a batch of
/// vectors at a time, for as many rounds as it takes. A long row is cut into
/// slices, each with a team of its own; slices meet only through memory,
/// between dispatches.
///
/// Where the fastest axis is too short to fill vectors, the lanes may be
/// folded: they run on over the next axis. TeamFolds.cpp has the details.
class Team {
public:
  struct Lanes {
    /// Whether most of their way is along a kept axis.
    bool byColumns = false;
    /// Whether they first cross a short axis of the other kind.
    bool fold = false;
    int most = INT_MAX;
  };

  /// The kernel goes over its rows `passes` times. `batched` are the inputs
  /// that the first pass needs; they stay in registers if one round covers a
  /// row, or if slices are to be so short that it does, `inOneRound`.
  Team(Launch &launch, const Nest &nest, Lanes lanes, ScalarBody &body,
       SmallVector<unsigned> batched, int passes, bool inOneRound = false);

  /// Whether lanes should be folded, `byColumns` or not.
  static HostInt paysToFold(const Signature &signature, const Nest &nest,
                            bool byColumns);

  /// Whether lanes are separate rows.
  const bool byColumns;
  const int workgroupSize;
  /// Whether rows are cut into slices.
  HostInt hostIsSliced;
  /// Whether they are too many for each to gather the totals of all.
  HostInt hostHasManySlices;
  /// Workgroups for one slice of every row, and for all slices.
  HostInt hostGroupsPerSlice;
  HostInt hostGroups;
  /// In a row.
  HostInt hostSlices;
  /// Slices in a row, and the one that this workgroup takes.
  DeviceInt slices;
  DeviceInt slice;
  /// The number of the running thread's team.
  DeviceInt team;
  /// The body's values that are the same all along a row, such as finished
  /// totals: one set for each row that the team takes.
  SmallVector<Known> rows;

  int width() const { return run.width; }
  int rowCount() const { return rowRun.width; }

  /// Passes the address of memory for each slice's total of `sums`, and one
  /// more.
  DeviceInt allocatePartials(Launch &launch, const Accumulators &sums) const;

  /// `group`, or its like from the other end of `hostGroups` if `goesBack`.
  DeviceInt order(const DeviceInt &group, const DeviceInt &goesBack) const {
    return select(goesBack & (group < groups), groups - 1 - group, group);
  }
  /// Runs `work` if `group` was asked for, after filling `rows`.
  void enter(KernelBuilder &builder, const DeviceInt &group,
             function_ref<void()> work);

  /// One vector of one member.
  struct Step {
    Chunk chunk;
    /// False past the end of the row.
    DeviceInt exists;
    /// Its number in the batch.
    DeviceInt number;
  };
  using Visitor = function_ref<Words(const Step &, const Words &)>;

  /// Gives each lane its row of `rows` as they are now, for the steps to come.
  void beginPass(KernelBuilder &builder);
  /// Visits a batch in order, threading a state through. All members take
  /// each step together.
  Words visitBatch(KernelBuilder &builder, const DeviceInt &round,
                   const DeviceInt &isFirstPass, const Words &start,
                   Visitor visit);
  /// For each lane of a step that exists, the values that `rows` and earlier
  /// passes give.
  SmallVector<Known> recall(KernelBuilder &builder, const Step &step);
  /// Adds `wanted` to those lanes.
  void compute(KernelBuilder &builder, const Step &step, ArrayRef<Value> wanted,
               MutableArrayRef<Known> lanes);
  /// Each lane's state of `sums`, with that lane's term alone.
  Words terms(KernelBuilder &builder, const Step &step,
              const Accumulators &sums, ArrayRef<Known> lanes);
  /// This member's part of `sums` over the slice. If `carries`, later passes
  /// follow in the same dispatch.
  Words accumulate(KernelBuilder &builder, const Accumulators &sums,
                   const DeviceInt &isFirstPass, bool carries);

  /// Merges every member's `state`. The whole workgroup must get here.
  Exchange::Merged merge(KernelBuilder &builder, const Accumulators &sums,
                         const Words &state, bool wantsPrefix = false) const {
    return exchange.merge(
        builder, {members, member, byColumns ? workgroupSize / members : 1},
        sums, state, wantsPrefix);
  }

  /// Stores total `number` of the array at `partials`.
  void publish(KernelBuilder &builder, const DeviceInt &partials,
               const DeviceInt &number, const Words &total);
  /// This member's part of `count` totals, from number `first` on. Unless they
  /// are to be published again, they include the lanes that share a row.
  Words gather(KernelBuilder &builder, const Accumulators &sums,
               const DeviceInt &partials, const DeviceInt &count,
               const DeviceInt &first = 0, const DeviceInt &republishes = 0);

  /// Stores the full-shaped outputs of a step.
  void store(KernelBuilder &builder, const Step &step, ArrayRef<Known> lanes);
  /// Computes and stores the outputs that have one element for each row.
  void storeRows(KernelBuilder &builder);

  /// Rounds in a slice.
  DeviceInt rounds;

private:
  /// The first `filled` steps of a row end inside it.
  void divide(Launch &launch, const HostInt &hostSteps, const HostInt &filled,
              int passes, bool inOneRound);
  Batch allocateBatch(KernelBuilder &builder, int64_t words) const;
  Step locate(KernelBuilder &builder, const DeviceInt &round,
              const DeviceInt &number);
  Words sumInBlocks(KernelBuilder &builder, const Accumulators &sums,
                    const DeviceInt &count,
                    function_ref<Words(DeviceInt)> term);
  DeviceInt partialOf(const DeviceInt &partials, const DeviceInt &number,
                      size_t words) const;

  // TeamFolds.cpp
  /// Whether the second kept axis is also faster than the row.
  static HostInt hasFurtherColumns(const Signature &signature,
                                   const Nest &nest);
  /// Returns the kept axes, of which the first may now cover the second.
  SmallVector<HostAxis> joinColumns(const Nest &nest,
                                    Run::Layout &layout) const;
  bool hasChannels() const { return folds && !byColumns; }
  bool hasSharedColumns() const { return folds && byColumns; }
  Run::Layout layOutFolded(Launch &launch, const Nest &nest,
                           Run::Layout layout);
  /// How many of `count` members take steps.
  HostInt countWorkers(const HostInt &count) const;
  /// Such a member repeats the steps of another, but adds and stores nothing.
  DeviceInt isSpare() const {
    return hasChannels() ? (workers != members) & (member >= workers) : 0;
  }
  DeviceInt channelOf(KernelBuilder &builder, int lane) const;
  SmallVector<Known> spreadChannels(KernelBuilder &builder) const;
  /// From a state for each lane to one for each channel.
  Words mergeChannels(KernelBuilder &builder, const Accumulators &sums,
                      const Words &state) const;
  Words gatherSharedColumns(KernelBuilder &builder, const Accumulators &sums,
                            const DeviceInt &partials, const DeviceInt &count,
                            const DeviceInt &first,
                            const DeviceInt &republishes);
  void storeSharedColumns(KernelBuilder &builder, ArrayRef<unsigned> outputs,
                          ArrayRef<Known> results) const;

  const bool folds;
  const Signature &signature;
  ScalarBody &body;
  SmallVector<unsigned> batched;
  int64_t batchWords = 0;
  int64_t largestBatch = 1;

  Run run;
  Margins margins;
  /// Across the team's rows.
  Run rowRun;
  /// The size of the short axis that folded lanes cross.
  HostInt hostPeriod = 1;
  DeviceInt period = 1;
  /// After this many vectors along a row, lanes have the same channels again.
  HostInt hostCycle = 1;
  Exchange exchange;
  Grid teamGrid;
  Grid stepGrid;
  Grid groupGrid;
  SmallVector<DeviceAxis> teamAxes;
  SmallVector<DeviceAxis> stepAxes;
  PerOperand<DeviceInt> addresses;
  HostInt hostTeams;
  /// How many teams in a row have columns that lie side by side.
  HostInt hostNeighbours;
  DeviceInt teams;
  DeviceInt steps;
  /// Of the run.
  DeviceInt length;
  DeviceInt groups;
  // Specialization constants.
  DeviceInt members;
  /// The first members, which share the steps between them.
  DeviceInt workers;
  DeviceInt batch;
  DeviceInt hasOneRound;
  /// Every member has the steps of a batch before `endWhole`, and from
  /// `firstWhole` on they are whole vectors.
  DeviceInt firstWhole;
  DeviceInt endWhole;

  // Of the running thread.
  DeviceInt member;
  /// A team past the last repeats it, to meet the barriers, but stores nothing.
  DeviceInt isReal;
  Chunk columns;
  /// Each lane's row.
  SmallVector<Known> laneRows;
  Batch requests;
  /// Values of earlier passes.
  llvm::MapVector<Value, Batch> carried;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_REDUCE_TEAM_H
