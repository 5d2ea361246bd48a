#include "Bisect.h"

#include "Codegen/Tuning.h"
#include "OrderKey.h"
#include "Rows.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

class Bisect final : public KernelWriter {
public:
  Bisect(Launch &launch, const Nest &nest);
  void emit(KernelBuilder &builder) override;

private:
  Words search(KernelBuilder &builder, const Rows::Row &row);

  BisectOp op;
  OrderKey key;
  Rows rows;
  DeviceInt probes;
};

} // namespace

Bisect::Bisect(Launch &launch, const Nest &nest)
    : op(findOwner<BisectOp>(launch.signature)),
      key(op.getValue().getType(), /*descending=*/false), rows(launch, nest) {
  workgroupSize = tuning::workgroupSize(launch.target);
  HostInt hostProbes = bitWidth(rows.hostLength);
  probes = launch.parameter("probes", hostProbes);
  launch.setWork(rows.hostCount * (hostProbes + 1) *
                 launch.signature.costOfPoint());
  launch.dispatch(ceilDiv(rows.hostCount, workgroupSize));
}

/// The answer is one of `left` numbers from `first` on. Each probe keeps the
/// greater half of that count, so all threads take the same steps.
Words Bisect::search(KernelBuilder &builder, const Rows::Row &row) {
  auto keyAt = [&](const DeviceInt &position, Value value) {
    return flipSigns(
        key.of(builder, rows.compute(builder, row, position, value)));
  };
  Words wanted = keyAt(0, op.getValue());
  return builder.loop(
      builder.narrow(probes), {0, 0}, KernelBuilder::Unroll::No,
      [&](DeviceInt probe, const Words &state) {
        DeviceInt first = builder.join(state);
        DeviceInt left = (rows.length >> probe) + 1;
        DeviceInt middle = first + (left >> 1);
        Words found = keyAt(middle - 1, op.getElement());
        return builder.split(
            op.getRight()
                ? select(precedes(builder, wanted, found), first, middle)
                : select(precedes(builder, found, wanted), middle, first));
      });
}

void Bisect::emit(KernelBuilder &builder) {
  DeviceInt number = builder.workgroup() * workgroupSize + builder.thread();
  builder.when(number < rows.count, [&] {
    rows.start(builder);
    Rows::Row row = rows.find(builder, number);
    rows.store(builder, row, 0, {{op.getResult(), search(builder, row)}});
  });
}

SmallVector<BisectSchedule, 2> BisectSchedule::propose(const KernelSite &) {
  return {BisectSchedule()};
}

bool BisectSchedule::accepts(const Signature &signature) const {
  return findOwner<BisectOp>(signature) != nullptr;
}

HostInt BisectSchedule::suits(ImplicitLocOpBuilder &, const Signature &,
                              const ndopt::Target &, const Nest &) {
  return 1;
}

std::unique_ptr<KernelWriter> BisectSchedule::lower(Launch &launch,
                                                    const Nest &nest) const {
  return std::make_unique<Bisect>(launch, nest);
}
