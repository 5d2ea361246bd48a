#include "Faults.h"

#include "nd/Dialect/ND/IR/DeviceOps.h"

using namespace mlir;
using namespace mlir::nd;

void nd::reportFault(KernelBuilder &builder, const DeviceInt &record,
                     ValueRange reported) {
  DeviceInt wasSet = builder.wrap(UpdateOp::create(builder, Combiner::Or,
                                                   builder.i32(DeviceInt(1)),
                                                   builder.i64(record))
                                      .getResult());
  if (reported.empty())
    return;
  builder.when(wasSet == 0, [&] {
    int64_t isUnsigned = reported.front().getType().isUnsignedInteger() ? 1 : 0;
    builder.write({std::ssize(reported) | isUnsigned << 16}, record + 4, 4, 4);
    for (int64_t offset = 0; Value value : reported)
      builder.write(builder.toWords(value), record + (offset += 8), 8, 8);
  });
}
