#ifndef ND_LIB_CODEGEN_SCHEDULES_SCATTER_SCATTERTUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_SCATTER_SCATTERTUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

constexpr int kScatterThreads = 128;
/// Each lane is a copy of the code that makes an update.
constexpr int kMostScatteredLanes = 4;
/// Vectors that a thread requests together, where it may wait for little else.
constexpr int kScatterBatch = 4;

/// A table has a slot for each element of a destination that is this small, or
/// has at most this many elements for each update. Otherwise it is hashed.
constexpr int kSmallDestination = 1 << 13;
constexpr int kMostSlotsPerUpdate = 4;
/// Elements whose offsets differ only in this many bits get adjacent slots.
constexpr int kAdjacentSlotBits = 5;

/// Words of local memory in which a workgroup adds up integers.
constexpr int kTallyWords = 4096;
/// Batches that each of its threads takes, at most.
constexpr int kTallyRounds = 16;
/// It takes fewer if that leaves the device fewer workgroups than this.
constexpr int kFewestTallyGroups = 2048;
/// Fewer updates, in all or for each element, go straight to the destination.
constexpr int kFewestTallied = 1 << 14;
constexpr int kFewestTalliedPerElement = 16;

/// Sums of floats are exact if that takes at most this many 64-bit integers, in
/// all or for each term.
constexpr int kFewLimbs = 1 << 16;
constexpr int kMostLimbsPerTerm = 2;
/// Few sums are kept in up to this many copies, so that fewer terms meet at one
/// address, until there are this many sums.
constexpr int kMostSumCopies = kScatterThreads;
constexpr int kWantedSums = 1 << 16;

/// Words of elements that each thread of a compression stages.
constexpr int kCompressedWords = 16;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_SCATTER_SCATTERTUNING_H
