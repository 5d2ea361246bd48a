#include "Parameters.h"

#include "nd/Dialect/ND/IR/DeviceOps.h"

using namespace mlir;
using namespace mlir::nd;
using Kind = LaunchParameter::Kind;

std::string LaunchParameter::name() const {
  std::string owner = "argument" + std::to_string(argument);
  switch (kind) {
  case Kind::Grid:
    return "grid" + std::to_string(part);
  case Kind::FaultAddress:
    return "fault_address";
  case Kind::Address:
    return owner + "_address";
  case Kind::Size:
    return owner + "_size" + std::to_string(part);
  case Kind::Stride:
    return owner + "_stride" + std::to_string(part);
  case Kind::Bits:
    return owner + (part == 0 ? "_bits" : "_high_bits");
  }
  llvm_unreachable("every kind is handled");
}

LaunchParameters::LaunchParameters(LaunchOp launch) {
  for (int64_t axis : llvm::seq<int64_t>(std::ssize(launch.getGrid())))
    slots.push_back({Kind::Grid, 0, axis});
  for (unsigned k = 0; Type type : launch.getArguments().getTypes()) {
    if (auto view = dyn_cast<ViewType>(type)) {
      slots.push_back({Kind::Address, k});
      SmallVector<int64_t> strides = view.getStaticStrides();
      for (int64_t axis : llvm::seq(view.getRank())) {
        if (view.isDynamicDim(axis))
          slots.push_back({Kind::Size, k, axis});
        if (ShapedType::isDynamic(strides[axis]))
          slots.push_back({Kind::Stride, k, axis});
      }
    } else {
      slots.push_back({Kind::Bits, k, 0});
      if (!type.isIndex() && elementInfo(type).bytes > 8)
        slots.push_back({Kind::Bits, k, 1});
    }
    ++k;
  }
  // Last, since it is seldom read, and later slots may be slower to reach.
  if (!launch.getUnchecked())
    slots.push_back({Kind::FaultAddress});
}

DeviceInt LaunchParameters::read(KernelBuilder &builder,
                                 LaunchParameter parameter) const {
  uint64_t slot = llvm::find(slots, parameter) - slots.begin();
  return builder.wrap(ParameterOp::create(builder, slot).getResult());
}
