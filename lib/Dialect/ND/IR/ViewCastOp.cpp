// Which changes of access mode, address space, sizes and strides a cast allows.

#include "OpSupport.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;
using ndopt::Access;
using ndopt::AddressSpace;

static bool narrows(Access from, Access to) {
  if (from == to)
    return true;
  if (to == Access::Atomic)
    return allowsLoad(from) && allowsStore(from);
  // Only a view that has the old contents can promise to preserve them.
  bool preserves = allowsStore(to) && !discardsContents(to);
  return (!allowsLoad(to) || allowsLoad(from)) &&
         (!allowsStore(to) || allowsStore(from)) &&
         (!preserves || !discardsContents(from));
}

/// SYCL's rule, which is symmetric.
static bool converts(AddressSpace from, AddressSpace to) {
  auto contains = [](AddressSpace outer, AddressSpace inner) {
    if (outer == AddressSpace::Generic)
      return inner != AddressSpace::Constant;
    return outer == AddressSpace::Global &&
           (inner == AddressSpace::GlobalDevice ||
            inner == AddressSpace::GlobalHost);
  };
  return from == to || contains(from, to) || contains(to, from);
}

LogicalResult ViewCastOp::verify() {
  OpError error = OpError::at(*this);
  ShapedType source = getSource().getType();
  ShapedType result = getResult().getType();
  if (failed(checkArray(source, error)) || failed(checkArray(result, error)))
    return failure();
  auto from = dyn_cast<ViewType>(source);
  auto to = dyn_cast<ViewType>(result);
  if (!from != !to || source.getRank() != result.getRank() ||
      source.getElementType() != result.getElementType())
    return error() << "expects two views or two tensors of one rank and "
                      "element type, but found "
                   << source << " and " << result;
  if (from && !narrows(from.getAccess(), to.getAccess()))
    return error() << "can only narrow the access mode, but found "
                   << StringRef(name(from.getAccess())) << " to "
                   << StringRef(name(to.getAccess()));
  if (from && !converts(from.getSpace(), to.getSpace()))
    return error() << "cannot cast address space "
                   << StringRef(name(from.getSpace())) << " to "
                   << StringRef(name(to.getSpace()));
  StaticEvaluator evaluator(error);
  mapLayout(getStaticLayout(source), evaluator);
  return evaluator.getStatus();
}

ByteLayout ViewCastOp::mapLayout(ByteLayout layout, Evaluator &evaluator) {
  ByteLayout asserted = getStaticLayout(getResult().getType());
  for (auto [axis, size, wanted] :
       llvm::enumerate(layout.sizes, asserted.sizes)) {
    if (!wanted.getConstant())
      continue;
    evaluator.require({size == wanted,
                       "expects size {} along axis {}, but found {}",
                       {wanted, static_cast<int64_t>(axis), size}});
    size = wanted;
  }
  auto view = dyn_cast<ViewType>(getResult().getType());
  if (!view)
    return layout;
  IntExpr bytes = getDeviceBytes(view.getElementType());
  if (view.isRowMajor())
    asserted = ndopt::rowMajor(layout.sizes, bytes);
  IntExpr empty = ndopt::product(layout.sizes) == 0;
  for (auto [axis, size, stride, wanted] :
       llvm::enumerate(layout.sizes, layout.strides, asserted.strides)) {
    if (!view.isRowMajor() && !wanted.getConstant())
      continue;
    evaluator.require(
        {(stride == wanted) | (size == 1) | empty,
         "expects stride {} along axis {}, but found {}",
         {wanted / bytes, static_cast<int64_t>(axis), stride / bytes},
         /*aboutStrides=*/true});
    stride = wanted;
  }
  return layout;
}

Sizes ViewCastOp::computeSizes(Evaluator &evaluator) {
  return computeViewSizes(*this, evaluator);
}
