#ifndef ND_CONVERSION_GPUTOSPIRV_H
#define ND_CONVERSION_GPUTOSPIRV_H

#include "mlir/Pass/Pass.h"

namespace mlir::nd {

/// Attributes of a converted `gpu.module`: what its pipeline needs.
inline constexpr llvm::StringLiteral kFeaturesAttrName = "features";
inline constexpr llvm::StringLiteral kWorkgroupSizeAttrName = "workgroup_size";
inline constexpr llvm::StringLiteral kWorkgroupBytesAttrName =
    "workgroup_bytes";
inline constexpr llvm::StringLiteral kPushSlotsAttrName = "push_slots";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nd/Conversion/GPUToSPIRV.h.inc"

} // namespace mlir::nd

#endif // ND_CONVERSION_GPUTOSPIRV_H
