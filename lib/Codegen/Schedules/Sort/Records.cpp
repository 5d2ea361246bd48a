#include "Records.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

Records nd::splitRecords(ArrayRef<DeviceInt> words, size_t count) {
  size_t size = words.size() / count;
  Records records;
  for (size_t step = 0; step < count; ++step)
    records.emplace_back(words.slice(step * size, size));
  return records;
}

Records nd::makeRecords(KernelBuilder &builder, int64_t count, size_t words,
                        function_ref<Words(const DeviceInt &)> make) {
  Batch batch(builder, count, static_cast<int64_t>(words));
  builder.loop(count, Unroll::Yes,
               [&](DeviceInt step) { batch.set(builder, step, make(step)); });
  Records records;
  for (int64_t step = 0; step < count; ++step)
    records.push_back(batch.get(builder, step));
  return records;
}

void nd::visitRecords(
    KernelBuilder &builder, const Records &records,
    function_ref<void(const DeviceInt &, const Words &)> visit) {
  Batch batch(builder, std::ssize(records), std::ssize(records.front()));
  batch.set(builder, 0, concatenate(records));
  builder.loop(std::ssize(records), Unroll::Yes,
               [&](DeviceInt step) { visit(step, batch.get(builder, step)); });
}

Records nd::trade(KernelBuilder &builder, Value memory, Records records,
                  Places to, Places from) {
  for (size_t word = 0; word < records.front().size(); ++word) {
    for (int64_t step = 0; step < std::ssize(records); ++step)
      builder.set(memory, to(step), records[step][word]);
    builder.barrier();
    for (int64_t step = 0; step < std::ssize(records); ++step)
      records[step][word] = builder.get(memory, from(step), 1).front();
    builder.barrier();
  }
  return records;
}
