#ifndef ND_LIB_CODEGEN_SCHEDULES_SHORT_SHORTTUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_SHORT_SHORTTUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

constexpr int kShortThreads = 128;
constexpr int kMostShortLanes = 8;
/// Elements side by side in a lane. With more, neighbouring threads would read
/// too far apart.
constexpr int kWidestShortLane = 12;
/// ...or this many for each channel, of which other schedules waste more.
constexpr int kWidestPool = 4;
/// A thread takes fewer lanes rather than a run of more bytes than this. Runs
/// that are read element by element are shorter.
constexpr int kLongestShortRun = 64;
constexpr int kLongestUnalignedRun = 16;
constexpr int kLongestFetchedRun = 16;
constexpr int kMostPooledChannels = 7;
/// What a thread holds: of one operand, in elements, and of all, in words.
constexpr int kMostShortElements = 128;
constexpr int kMostShortWords = 200;
/// Each element is a copy of the body for the driver to compile.
constexpr int kMostShortCost = 8192;
constexpr int kMostShortOperands = 10;
/// Fewer rows are not worth the longer compilation.
constexpr int kFewestShortRows = 64;
constexpr int kFewestShortLanes = 8;
/// Along a shorter axis, too many threads would have leftovers.
constexpr int kFewestRaggedLanes = 64;

/// A run is relayed if it takes more stores and more words than the first two,
/// and the patch has no more words than the last.
constexpr int kMostDirectStores = 2;
constexpr int kMostDirectWords = 4;
constexpr int kMostRelayedWords = 16;

/// Windows of more taps are staged, if their outputs fill a workgroup.
constexpr int kMostUnstagedTaps = 12;
constexpr int kFewestStagedOutputs = 256;
/// With more taps than this, it pays even for rows that must share one.
constexpr int kMostTapsOfShortRows = 24;
constexpr int kFewestOutputsOfLongWindows = 16;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_SHORT_SHORTTUNING_H
