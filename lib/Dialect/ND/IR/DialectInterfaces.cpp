// What upstream's folder, inliner and bytecode ask of the dialect.

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/InliningUtils.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

struct Bytecode : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  /// Grows with each release that adds an op, or changes the stored form of one
  /// or of the view type.
  static constexpr uint64_t kVersion = 2;

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version <= kVersion)
      return std::make_unique<DialectVersion>();
    reader.emitError() << "this bytecode has version " << version
                       << " of the nd dialect, but this release reads up to "
                          "version "
                       << kVersion;
    return nullptr;
  }
};

} // namespace

void NDDialect::addDialectInterfaces() { addInterfaces<Bytecode, Inliner>(); }

Operation *NDDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                          Type type, Location location) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements)
    return arith::ConstantOp::materialize(builder, value, type, location);
  if (elements.getType() == type)
    return ConstantOp::create(builder, location, elements);
  if (elements.getType() ==
          RankedTensorType::get({}, getElementTypeOrSelf(type)) &&
      !isa<ShapedType>(type))
    return ImmediateOp::create(builder, location, type, elements);
  return nullptr;
}
