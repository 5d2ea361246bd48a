#ifndef ND_LIB_CODEGEN_BUILDER_FAULTS_H
#define ND_LIB_CODEGEN_BUILDER_FAULTS_H

#include "KernelBuilder.h"

namespace mlir::nd {

/// Fills the fault's record that Module.fbs describes with these 64-bit
/// integers, if no other thread was first.
void reportFault(KernelBuilder &builder, const DeviceInt &record,
                 ValueRange reported);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_FAULTS_H
