#ifndef ND_LIB_CODEGEN_ACCESS_ATOMICS_H
#define ND_LIB_CODEGEN_ACCESS_ATOMICS_H

#include "Codegen/Builder/KernelBuilder.h"

namespace mlir::nd {

/// Atomically combines a word without a sign into an address. Gives the old.
DeviceInt updateWord(KernelBuilder &builder, Combiner kind,
                     const DeviceInt &word, const DeviceInt &address);

/// Whether `updateAtomically` can take this combination at all.
bool hasAtomicUpdate(Combiner kind, Type element);

/// Combines `value` into the element at `address`, with the device's own
/// instruction if it has one, and otherwise by retrying an exchange.
void updateAtomically(KernelBuilder &builder, const ndopt::Target &target,
                      Combiner kind, Type element, const Words &value,
                      const DeviceInt &address);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_ATOMICS_H
