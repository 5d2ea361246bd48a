// A record is the words that a sort moves for one element. Each thread keeps
// several in registers, one for each *step*.

#ifndef ND_LIB_CODEGEN_SCHEDULES_SORT_RECORDS_H
#define ND_LIB_CODEGEN_SCHEDULES_SORT_RECORDS_H

#include "Codegen/Builder/KernelBuilder.h"

namespace mlir::nd {

using Records = SmallVector<Words, 16>;

/// The inverse of `concatenate`.
Records splitRecords(ArrayRef<DeviceInt> words, size_t count);

/// These two write their code once, in a loop for the driver to unroll.
Records makeRecords(KernelBuilder &builder, int64_t count, size_t words,
                    function_ref<Words(const DeviceInt &step)> make);
void visitRecords(
    KernelBuilder &builder, const Records &records,
    function_ref<void(const DeviceInt &step, const Words &)> visit);

/// Where in local memory the running thread's record of each step lies.
using Places = function_ref<DeviceInt(int64_t step)>;

/// The workgroup writes its records `to` local `memory`, and reads others
/// `from` it, one word of each at a time. No thread may be using the memory
/// before, and none is afterwards.
Records trade(KernelBuilder &builder, Value memory, Records records, Places to,
              Places from);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SORT_RECORDS_H
