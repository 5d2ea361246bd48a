#include "Rows.h"

using namespace mlir;
using namespace mlir::nd;

Rows::Rows(Launch &launch, const Nest &nest)
    : hostCount(countElements(nest.kept)),
      hostLength(nest.reduced.front().size),
      count(launch.parameter("rows", hostCount)),
      length(launch.parameter("row_length", hostLength)),
      signature(launch.signature), body(launch, nest),
      addresses(launch.addresses(nest)), grid(launch, {}, nest.kept),
      keptAxes(launch.strides(nest.kept)),
      rowAxis(launch.strides(nest.reduced.front())) {
  for (unsigned number : signature.find(&Operand::isFull)) {
    int unit = signature.operands[number].unit();
    DeviceInt isDense = launch.specialization(
        {"is_dense", number}, nest.reduced.front().strides[number] == unit);
    rowAxis.strides[number] = select(isDense, unit, rowAxis.strides[number]);
  }
}

void Rows::start(KernelBuilder &builder) { uniforms = body.uniforms(builder); }

Rows::Row Rows::find(KernelBuilder &builder, const DeviceInt &number) const {
  return advance(addresses, keptAxes, grid.coordinates(builder, number));
}

void Rows::evaluate(KernelBuilder &builder, const PerOperand<DeviceInt> &place,
                    ArrayRef<Value> wanted, Known &known) {
  loadElements(builder, signature, place, body.missingInputs(known, wanted),
               known);
  body.evaluate(builder, known, wanted);
}

Words Rows::compute(KernelBuilder &builder, const Row &row,
                    const DeviceInt &position, Value value) {
  Known known = uniforms;
  evaluate(builder, advance(row, rowAxis, position), value, known);
  return known.at(value);
}

void Rows::store(KernelBuilder &builder, const Row &row,
                 const DeviceInt &position, const Known &results) {
  Known known = uniforms;
  known.insert_range(results);
  PerOperand<DeviceInt> place = advance(row, rowAxis, position);
  SmallVector<unsigned> outputs = signature.find(&Operand::isOutput);
  evaluate(builder, place, signature.valuesOf(outputs), known);
  storeElements(builder, signature, place, outputs, known);
}
