#ifndef ND_LIB_CODEGEN_SCHEDULES_BOX_BOXTUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_BOX_BOXTUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

/// A tile with less of its area inside the array gives way to a box.
constexpr int kLeastTilePercent = 65;
/// Smaller arrays take less time than a box's longer launch.
constexpr int kFewestBoxedElements = 1 << 16;
/// Local memory for a box's images. Four fit in the 64 KiB that NVIDIA's driver
/// seems to give a multiprocessor.
constexpr int kBoxBytes = 15360;
/// Starting a run of memory costs about as much as moving this many bytes.
constexpr int kSourceRunWorth = 48;
constexpr int kDestinationRunWorth = 96;
constexpr int kMostBoxTrips = 32;
/// A workgroup takes up to so many boxes in turn, if that leaves so many
/// workgroups.
constexpr int kMostBoxRepeats = 8;
constexpr int kFewestRepeatingWorkgroups = 1024;
/// Vectors that a thread copies of one image.
constexpr int kMostBoxRounds = 6;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_BOX_BOXTUNING_H
