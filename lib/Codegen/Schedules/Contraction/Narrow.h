// Products of floats with a few columns, which would leave most of any tile
// idle. Only the right factor is staged. A team of threads shares four rows:
// each reads pieces of them straight from memory, and keeps a sum for every row
// and column. The team adds those up at the end.
//
// Take f32 matrices of 100,000 x 512 and 512 x 3. Each of 8 threads reads 16 of
// a row's 128 pieces of 16 bytes, and keeps 12 sums. A workgroup of 256 threads
// then has 128 rows.

#ifndef ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_NARROW_H
#define ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_NARROW_H

#include "Loops.h"

namespace mlir::nd {

bool canMultiplyNarrowly(const ContractionParts &parts);
HostInt isNarrowProduct(const ContractionParts &parts, const Loops &loops);
std::unique_ptr<KernelWriter>
multiplyNarrowly(Launch &launch, const Nest &nest,
                 const ContractionSchedule &schedule);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_NARROW_H
