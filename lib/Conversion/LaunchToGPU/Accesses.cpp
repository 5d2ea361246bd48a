#include "Accesses.h"

#include "Codegen/Access/Atomics.h"
#include "Codegen/Builder/Faults.h"
#include "Supported.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;
using Kind = LaunchParameter::Kind;

Accesses::Accesses(KernelBuilder &builder, gpu::GPUFuncOp kernel,
                   const LaunchParameters &parameters,
                   const ndopt::Target &target)
    : builder(builder), parameters(parameters), target(target) {
  for (BlockArgument argument : kernel.front().getArguments())
    if (isa<ViewType>(argument.getType()))
      addView(argument);
  for (BlockArgument memory : kernel.getWorkgroupAttributions())
    addAttribution(memory, ndopt::AddressSpace::Local);
  for (BlockArgument memory : kernel.getPrivateAttributions())
    addAttribution(memory, ndopt::AddressSpace::Private);
}

void Accesses::addView(BlockArgument view) {
  auto type = cast<ViewType>(view.getType());
  unsigned k = view.getArgNumber();
  Array array{k, type.getElementType(),
              parameters.read(builder, {Kind::Address, k})};
  SmallVector<int64_t> strides = type.getStaticStrides();
  for (int64_t axis : llvm::seq(type.getRank())) {
    auto read = [&](Kind kind, int64_t fixed) -> DeviceInt {
      return ShapedType::isDynamic(fixed)
                 ? parameters.read(builder, {kind, k, axis})
                 : fixed;
    };
    array.sizes.push_back(read(Kind::Size, type.getDimSize(axis)));
    array.strides.push_back(read(Kind::Stride, strides[axis]) *
                            elementInfo(array.element).bytes);
  }
  arrays[view] = std::move(array);
}

void Accesses::addAttribution(BlockArgument memory, ndopt::AddressSpace space) {
  auto type = cast<MemRefType>(memory.getType());
  Array array{memory.getArgNumber(), type.getElementType(), 0,
              builder.allocate(countWords(type), space)};
  llvm::append_range(array.sizes, type.getShape());
  for (int64_t stride : computeSuffixProduct(type.getShape()))
    array.strides.push_back(stride * wordCount(array.element));
  arrays[memory] = std::move(array);
}

Words Accesses::guard(const Array &array, ValueRange indices,
                      const Words &fallback,
                      function_ref<Words(const DeviceInt &)> access) {
  auto locate = [&] {
    DeviceInt place = array.address;
    for (auto [index, stride] : llvm::zip(builder.wrap(indices), array.strides))
      place = place + (array.words ? builder.narrow(index) : index) * stride;
    return access(place);
  };
  if (!parameters.has({Kind::FaultAddress}))
    return locate();

  // Taken as unsigned, a negative index is too large.
  Words fits;
  DeviceInt allFit = 1;
  for (auto [index, size] : llvm::zip(indices, array.sizes)) {
    fits.push_back(builder.wrap(builder.createOrFold<arith::CmpIOp>(
        arith::CmpIPredicate::ult, index, builder.i64(size))));
    allFit = fits.size() == 1 ? fits.back() : allFit & fits.back();
  }
  return builder.choose(allFit, locate, [&] {
    DeviceInt index = builder.wrap(indices.back());
    DeviceInt size = array.sizes.back();
    for (size_t axis = indices.size() - 1; axis-- > 0;) {
      index = select(fits[axis], index, builder.wrap(indices[axis]));
      size = select(fits[axis], size, array.sizes[axis]);
    }
    SmallVector<Value> values;
    for (const DeviceInt &value : {index, size, DeviceInt(array.argument)})
      values.push_back(builder.i64(value));
    builder.call("report", values, [&](ArrayRef<DeviceInt> reported) {
      reportFault(builder, parameters.read(builder, {Kind::FaultAddress}),
                  llvm::map_to_vector(reported, [&](const DeviceInt &value) {
                    return builder.i64(value);
                  }));
      return Words();
    });
    return fallback;
  });
}

Value Accesses::load(const Array &array, ValueRange indices) {
  size_t count = wordCount(array.element);
  Words words =
      guard(array, indices, Words(count, 0), [&](const DeviceInt &at) {
        return array.words ? builder.get(array.words, at, count)
                           : builder.readElement(at, array.element);
      });
  return builder.fromWords(words, array.element);
}

void Accesses::store(Value value, const Array &array, ValueRange indices) {
  guard(array, indices, {}, [&](const DeviceInt &at) {
    if (array.words)
      builder.set(array.words, at, builder.toWords(value));
    else
      builder.writeElement(builder.toWords(value), at, array.element);
    return Words();
  });
}

void Accesses::update(AtomicElementOp op) {
  const Array &array = arrays.at(op.getView());
  guard(array, op.getIndices(), {}, [&](const DeviceInt &at) {
    updateAtomically(builder, target, op.getKind(), array.element,
                     builder.toWords(op.getValue()), at);
    return Words();
  });
}

std::optional<Value> Accesses::lower(Operation *op) {
  if (auto dim = dyn_cast<DimOp>(op))
    return builder.i64(arrays.at(dim.getSource()).sizes[dim.getAxis()]);
  OperandRange operands = op->getOperands();
  if (isa<LoadElementOp, memref::LoadOp>(op))
    return load(arrays.at(operands[0]), operands.drop_front());
  if (isa<StoreElementOp, memref::StoreOp>(op))
    store(operands[0], arrays.at(operands[1]), operands.drop_front(2));
  else if (auto atomic = dyn_cast<AtomicElementOp>(op))
    update(atomic);
  else
    return std::nullopt;
  return Value();
}
