#ifndef ND_LIB_CODEGEN_SCHEDULES_SHORT_SHORTTUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_SHORT_SHORTTUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

constexpr int kShortThreads = 128;
constexpr int kMostShortLanes = 8;
/// Elements side by side in a lane. With more, neighbouring threads would read
/// too far apart.
constexpr int kWidestShortLane = 12;
constexpr int kMostChannels = 7;
/// What a thread holds: of one operand, in elements, and of all, in words.
constexpr int kMostShortElements = 128;
constexpr int kMostShortWords = 200;
/// Each element is a copy of the body for the driver to compile.
constexpr int kMostShortCost = 8192;
constexpr int kMostShortOperands = 8;
/// With fewer lanes along an axis, too many threads would have leftovers.
constexpr int kFewestShortLanes = 64;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_SHORT_SHORTTUNING_H
