// The bytes of constants. Nothing else knows how attributes store elements.
//
// "Device bytes" are row-major and little-endian, with each element widened to
// its `getDeviceType`: a boolean is one byte, 0 or 1, and an odd integer is
// extended by its signedness. Constants given here have passed
// `verifyConstantData`, as that of a verified `nd.constant` has.

#ifndef ND_DIALECT_ND_IR_CONSTANTDATA_H
#define ND_DIALECT_ND_IR_CONSTANTDATA_H

#include "mlir/IR/BuiltinAttributes.h"
#include "nd/Dialect/ND/IR/NDDialect.h"

namespace mlir::nd {

/// Checks the kind of attribute, its type, and the size of a resource's blob.
LogicalResult verifyConstantData(ElementsAttr constant, EmitError error);

/// How many device bytes a tensor of this static type has.
int64_t getDeviceSize(ShapedType type);

/// Fills `out`, which needs no alignment, with the device bytes from
/// `firstByte` on. Both ends lie between elements or their complex parts.
void readDeviceBytes(ElementsAttr constant, MutableArrayRef<char> out,
                     int64_t firstByte = 0);

/// The constant of a static `type` with these device bytes, or with those of
/// one element everywhere. Any byte but 0 is true.
DenseElementsAttr getFromDeviceBytes(ShapedType type, ArrayRef<char> bytes);

/// The one element that fills a constant, as a rank-0 tensor of its device type
/// (what `nd.immediate` takes). Null if elements differ or there are none.
DenseElementsAttr getSplatElement(ElementsAttr constant);

} // namespace mlir::nd

#endif // ND_DIALECT_ND_IR_CONSTANTDATA_H
