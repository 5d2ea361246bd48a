// An attribute stores each element in whole little-endian bytes, at any
// address, with arbitrary bits above its width. The exception is `dense` of
// width 1, which packs eight to a byte, least significant first.

#include "nd/Dialect/ND/IR/ConstantData.h"

#include "OpSupport.h"
#include "mlir/IR/DialectResourceBlobManager.h"

#include <bit>
#include <cstring>

using namespace mlir;
using namespace mlir::nd;

static_assert(std::endian::native == std::endian::little);

static int64_t getStoredBytes(Type element) {
  if (auto integer = dyn_cast<IntegerType>(element))
    return llvm::divideCeil(integer.getWidth(), 8);
  return getDeviceBytes(element);
}

/// Whether stored bytes are device bytes.
static bool isVerbatim(Type element) {
  return !element.isInteger() ||
         element.getIntOrFloatBitWidth() == 8 * getDeviceBytes(element);
}

namespace {

/// The elements of a constant.
struct Stored {
  explicit Stored(ElementsAttr constant) : type(constant.getElementType()) {
    if (auto dense = dyn_cast<DenseElementsAttr>(constant)) {
      data = dense.getRawData();
      isSplat = dense.isSplat();
      isPacked = type.isInteger(1);
    } else {
      data = cast<DenseResourceElementsAttr>(constant).getData();
    }
    if (auto integer = dyn_cast<IntegerType>(type)) {
      width = integer.getWidth();
      isBool = integer.isSignlessInteger(1);
      isSigned = !isBool && !integer.isUnsigned();
    }
  }

  /// An integer element, extended to 64 bits.
  uint64_t getInteger(int64_t position) const {
    if (isSplat)
      position = 0;
    uint64_t bits = 0;
    if (isPacked)
      bits = (static_cast<uint8_t>(data[position / 8]) >> (position % 8)) & 1U;
    else
      std::memcpy(&bits, &data[position * bytes], bytes);
    if (isBool)
      return bits != 0;
    return isSigned ? llvm::SignExtend64(bits, width)
                    : bits & llvm::maskTrailingOnes<uint64_t>(width);
  }

  Type type;
  int64_t bytes = getStoredBytes(type);
  ArrayRef<char> data;
  unsigned width = 0;
  bool isSplat = false;
  bool isPacked = false;
  bool isBool = false;
  bool isSigned = false;
};

} // namespace

LogicalResult nd::verifyConstantData(ElementsAttr constant, EmitError error) {
  ShapedType type = constant.getShapedType();
  if (!isa<TensorType>(type) || !type.hasStaticShape())
    return error() << "expects a tensor of static shape, but found " << type;
  if (failed(checkArray(type, error)))
    return failure();
  if (isa<DenseIntOrFPElementsAttr>(constant))
    return success();
  auto resource = dyn_cast<DenseResourceElementsAttr>(constant);
  if (!resource)
    return error() << "expects dense numbers or a dense_resource";
  DenseResourceElementsHandle handle = resource.getRawHandle();
  if (!handle.getBlob())
    return error() << "expects data for resource '" << handle.getKey()
                   << "', but there is none";
  int64_t needed =
      type.getNumElements() * getStoredBytes(type.getElementType());
  if (static_cast<int64_t>(resource.getData().size()) != needed)
    return error() << "expects " << needed << " bytes for " << type
                   << ", but resource '" << handle.getKey() << "' holds "
                   << resource.getData().size();
  return success();
}

int64_t nd::getDeviceSize(ShapedType type) {
  return type.getNumElements() * getDeviceBytes(type.getElementType());
}

void nd::readDeviceBytes(ElementsAttr constant, MutableArrayRef<char> out,
                         int64_t firstByte) {
  Stored stored(constant);
  if (!isVerbatim(stored.type)) {
    int64_t bytes = getDeviceBytes(stored.type);
    int64_t position = firstByte / bytes;
    for (size_t done = 0; done < out.size(); done += bytes) {
      uint64_t integer = stored.getInteger(position++);
      std::memcpy(&out[done], &integer, bytes);
    }
  } else if (stored.isSplat) {
    for (char &byte : out)
      byte = stored.data[firstByte++ % stored.bytes];
  } else {
    llvm::copy(stored.data.slice(firstByte, out.size()), out.begin());
  }
}

DenseElementsAttr nd::getFromDeviceBytes(ShapedType type,
                                         ArrayRef<char> bytes) {
  Type element = type.getElementType();
  if (isVerbatim(element))
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  unsigned width = element.getIntOrFloatBitWidth();
  if (width == 1) {
    int mask = element.isSignlessInteger() ? -1 : 1;
    SmallVector<bool> flags = llvm::map_to_vector(
        bytes, [&](char byte) { return (byte & mask) != 0; });
    return DenseElementsAttr::get(type, ArrayRef(flags));
  }
  int64_t deviceBytes = getDeviceBytes(element);
  int64_t storedBytes = getStoredBytes(element);
  std::vector<char> raw(bytes.size() / deviceBytes * storedBytes);
  for (size_t k = 0; k < bytes.size() / deviceBytes; ++k) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[k * deviceBytes], deviceBytes);
    bits &= llvm::maskTrailingOnes<uint64_t>(width);
    std::memcpy(&raw[k * storedBytes], &bits, storedBytes);
  }
  return DenseElementsAttr::getFromRawBuffer(type, raw);
}

DenseElementsAttr nd::getSplatElement(ElementsAttr constant) {
  int64_t count = constant.getNumElements();
  if (count == 0)
    return {};
  Stored stored(constant);
  if (!stored.isSplat && isVerbatim(stored.type) &&
      stored.data.drop_front(stored.bytes) !=
          stored.data.drop_back(stored.bytes))
    return {};
  if (!stored.isSplat && !isVerbatim(stored.type))
    for (int64_t position = 1; position < count; ++position)
      if (stored.getInteger(position) != stored.getInteger(0))
        return {};
  SmallVector<char, 16> first(getDeviceBytes(stored.type));
  readDeviceBytes(constant, first);
  return getFromDeviceBytes(
      RankedTensorType::get({}, getDeviceType(stored.type)), first);
}
