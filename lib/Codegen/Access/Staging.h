// Layouts of local memory, through which a workgroup reads once what several of
// its threads need, or reads in one order what it uses in another.

#ifndef ND_LIB_CODEGEN_ACCESS_STAGING_H
#define ND_LIB_CODEGEN_ACCESS_STAGING_H

#include "Codegen/Builder/ScalarBody.h"

namespace mlir::nd {

/// Some values of a kernel's body, at each of up to `capacity` positions. Each
/// word of each value has an array of its own, so threads at neighbouring
/// positions use different banks.
struct StagedValues {
  /// The `threads` of the workgroup share positions 0 to `count` - 1, and store
  /// what `compute` knows of each. A barrier must follow before any `read`.
  void fill(KernelBuilder &builder, int threads, const DeviceInt &count,
            function_ref<Known(const DeviceInt &position)> compute) const;
  /// One thread's part of that.
  void write(KernelBuilder &builder, const DeviceInt &position,
             const Known &known) const;
  /// Adds the values at `position` to `known`.
  void read(KernelBuilder &builder, const DeviceInt &position,
            Known &known) const;

  SmallVector<Value> values;
  /// From `KernelBuilder::allocate`. Starting at word `base`, each value takes
  /// `capacity` times its `wordsIn`.
  Value memory;
  int64_t base = 0;
  int64_t capacity = 0;
};

/// A matrix of `rows` x `columns` elements of `bytes` each, stored by rows and
/// read down its columns, `width` rows to a thread. A word is skipped after
/// each such group of rows if neighbouring threads would otherwise read the
/// same few banks. The host uses it to find the room needed, and the device for
/// places.
template <class Int>
struct SkewedMatrix {
  SkewedMatrix(int bytes, int width, const Int &columns, const Int &rows)
      : groupRows(std::max(width, 4 / bytes)),
        groupWords(columns * (int64_t{groupRows} * bytes / 4)),
        isSkewed((groupWords & 7) == 0), words(rows * columns * bytes / 4) {}

  /// Where `word` of the dense matrix lies.
  Int skewed(const Int &word) const {
    return word + select(isSkewed, word / groupWords, 0);
  }

  int groupRows;
  Int groupWords;
  Int isSkewed;
  /// Of the dense matrix.
  Int words;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_STAGING_H
