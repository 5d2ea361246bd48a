#include "nd/Dialect/ND/IR/NDDialect.h"

using namespace mlir;
using ndopt::ElementKind;

static std::optional<std::pair<ElementKind, unsigned>> kindAndBits(Type type) {
  if (type.isSignlessInteger(1))
    return {{ElementKind::Bool, 8}};
  if (auto integer = dyn_cast<IntegerType>(type);
      integer && !integer.isSigned())
    return {{integer.isUnsigned() ? ElementKind::Unsigned : ElementKind::Signed,
             integer.getWidth()}};
  if (isa<Float16Type, Float32Type, Float64Type>(type))
    return {{ElementKind::Float, type.getIntOrFloatBitWidth()}};
  if (auto complex = dyn_cast<ComplexType>(type);
      complex && isa<Float32Type, Float64Type>(complex.getElementType()))
    return {{ElementKind::Complex,
             2 * complex.getElementType().getIntOrFloatBitWidth()}};
  return std::nullopt;
}

std::optional<ndopt::ElementType> nd::toElementType(Type type) {
  if (type.isBF16())
    return ndopt::ElementType::BFloat16;
  auto wanted = kindAndBits(type);
  for (const ndopt::ElementInfo &info : ndopt::kElementTypes)
    if (!info.isStorage() && wanted == std::pair(info.kind, 8U * info.bytes))
      return info.type;
  return std::nullopt;
}

std::optional<ndopt::ElementType> nd::toArrayElementType(Type type) {
  if (!isStorageType(type))
    return toElementType(type);
  for (const ndopt::ElementInfo &info : ndopt::kElementTypes)
    if (info.isStorage() &&
        fromElementType(type.getContext(), info.type) == type)
      return info.type;
  return std::nullopt;
}

static Type getStorageFloat(MLIRContext *context, ndopt::ElementType type) {
  switch (type) {
  case ndopt::ElementType::Float8E3M4:
    return Float8E3M4Type::get(context);
  case ndopt::ElementType::Float8E4M3:
    return Float8E4M3Type::get(context);
  case ndopt::ElementType::Float8E4M3B11FNUZ:
    return Float8E4M3B11FNUZType::get(context);
  case ndopt::ElementType::Float8E4M3FN:
    return Float8E4M3FNType::get(context);
  case ndopt::ElementType::Float8E4M3FNUZ:
    return Float8E4M3FNUZType::get(context);
  case ndopt::ElementType::Float8E5M2:
    return Float8E5M2Type::get(context);
  case ndopt::ElementType::Float8E5M2FNUZ:
    return Float8E5M2FNUZType::get(context);
  case ndopt::ElementType::Float8E8M0FNU:
    return Float8E8M0FNUType::get(context);
  case ndopt::ElementType::Float6E2M3FN:
    return Float6E2M3FNType::get(context);
  case ndopt::ElementType::Float6E3M2FN:
    return Float6E3M2FNType::get(context);
  case ndopt::ElementType::Float4E2M1FN:
    return Float4E2M1FNType::get(context);
  default:
    llvm_unreachable("not a float of at most 8 bits");
  }
}

static Type floatOfBytes(MLIRContext *context, int bytes) {
  if (bytes == 2)
    return Float16Type::get(context);
  if (bytes == 4)
    return Float32Type::get(context);
  return Float64Type::get(context);
}

Type nd::fromElementType(MLIRContext *context, ndopt::ElementType type) {
  if (type == ndopt::ElementType::BFloat16)
    return BFloat16Type::get(context);
  const ndopt::ElementInfo &info = ndopt::info(type);
  switch (info.kind) {
  case ElementKind::Bool:
    return IntegerType::get(context, 1);
  case ElementKind::Signed:
    return IntegerType::get(context, info.bits());
  case ElementKind::Unsigned:
    return IntegerType::get(context, info.bits(), IntegerType::Unsigned);
  case ElementKind::Float:
    return info.isStorage() ? getStorageFloat(context, type)
                            : floatOfBytes(context, info.bytes);
  case ElementKind::Complex:
    return ComplexType::get(floatOfBytes(context, info.bytes / 2));
  }
  llvm_unreachable("every kind is handled");
}

bool nd::isStorageType(Type type) {
  Type device = getDeviceType(type);
  return device && device != type;
}

Type nd::getDeviceType(Type type) {
  if (toElementType(type))
    return type;
  if (isa<FloatType>(type) && type.getIntOrFloatBitWidth() <= 8)
    return IntegerType::get(type.getContext(), 8, IntegerType::Unsigned);
  auto integer = dyn_cast<IntegerType>(type);
  if (!integer || integer.getWidth() == 0 || integer.getWidth() > 64)
    return {};
  return IntegerType::get(
      type.getContext(), std::max(8U, llvm::bit_ceil(integer.getWidth())),
      integer.isUnsigned() ? IntegerType::Unsigned : IntegerType::Signless);
}

const ndopt::ElementInfo &nd::elementInfo(Type type) {
  if (auto element = toArrayElementType(type))
    return ndopt::info(*element);
  llvm::report_fatal_error("not an element type of the nd dialect");
}
