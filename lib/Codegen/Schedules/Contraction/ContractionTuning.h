#ifndef ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_CONTRACTIONTUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_CONTRACTIONTUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

/// Smaller products are over before a tile's first step is.
constexpr int64_t kFewestContractedTerms = 1 << 18;
/// Fewer results to a matrix would leave most of the smallest tile idle.
constexpr int kFewestContractedResults = 48;
/// With fewer rows or columns than this, staging pays only for this many terms
/// a result, and not where a window slides.
constexpr int kThinSide = 8;
constexpr int kFewestThinTerms = 16;
/// Axes of the rows, or of the columns, beyond this many count as a batch.
constexpr int kMostSideAxes = 3;
/// A shorter reduced axis gives way to the longest as the one that is staged.
constexpr int kShortestStagedAxis = 16;

/// A narrow product has so few columns, and enough rows to fill the device.
constexpr int kMostNarrowColumns = 8;
constexpr int kFewestNarrowRows = 4096;
constexpr int kFewestNarrowRowsInMatrix = 64;
constexpr int kMostNarrowInputs = 4;
/// Of local memory, for its right factor.
constexpr int kNarrowVectors = 1024;
/// Its teams grow until they read this much of a row at once, and there are
/// this many threads, as long as each member has about this many pieces.
constexpr int kNarrowLineBytes = 128;
constexpr int64_t kWantedNarrowThreads = 1 << 17;
constexpr int kFewestNarrowPieces = 4;
constexpr int kMostNarrowMembers = 32;
/// What a thread requests of each row before it waits: in bytes, and in pieces.
constexpr int kNarrowBatchBytes = 32;
constexpr int kMostNarrowBatch = 8;

constexpr int kContractionThreads = 128;
constexpr int kContractionSubgroups = 4;
/// Local memory: for elements of one word, for wider ones, and for matrix
/// units.
constexpr int kContractionWords = 5120;
constexpr int kWideContractionWords = 4352;
constexpr int kMatrixUnitWords = 9216;
/// Words that a thread holds of its results, and of the next step's operands
/// with their addresses.
constexpr int kMostSumWords = 128;
constexpr int kMostRequestedWords = 96;
/// Each result of a thread is a copy of the term for the driver to compile, so
/// their costs may add up to this.
constexpr int kMostUnrolledCost = 512;

/// Consecutive workgroups go this far down before they move across, so that
/// those that run together share operands in the cache.
constexpr int kRowTilesInBand = 16;

/// Terms are sliced until each multiprocessor has two workgroups, but no finer
/// than this many steps. Lavapipe's limit on loops bounds a slice's terms.
constexpr int kFewestSliceSteps = 8;
constexpr int kMostSliceTerms = 16384;

/// A rough model of a large GPU, by which tiles are chosen. Times are in cycles
/// of one multiprocessor.
constexpr int kMultiprocessors = 132;
constexpr int kAdditionsInCycle = 128;
constexpr int kMatrixProductsInCycle = 1024;
constexpr int kStagedBytesInCycle = 40;
constexpr int kStoredWordsInCycle = 4;
constexpr int kMemoryLatency = 700;
constexpr int kDispatchLatency = 5000;

/// Operands are first rewritten in the order of the matrix units' registers if
/// each element would then serve this many products; unaligned ones, sooner.
constexpr int kFewestPackedUses = 1600;
constexpr int kFewestUnalignedPackedUses = 256;
/// Larger copies could cost a user memory that is better spent.
constexpr int64_t kMostPackedBytes = int64_t{1} << 30;
/// Steps that one workgroup rewrites.
constexpr int kPackedSteps = 4;
/// Products on rewritten operands that are requested while one runs.
constexpr int kPackedAhead = 2;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_CONTRACTIONTUNING_H
