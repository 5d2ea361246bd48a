#ifndef ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_CONTRACTION_H
#define ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_CONTRACTION_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// For a reduction whose results form a matrix, and whose terms come from
/// operands that ignore its rows or its columns, as those of a matrix product
/// do. A workgroup takes a tile of results. For a few steps along the reduced
/// axes at a time, it computes what depends on one side alone into local
/// memory, and its threads then combine every pair in registers.
///
/// Take f32 matrices of 4,096 a side. Each of 1,024 workgroups has 128 x 128
/// results, and each of its 128 threads keeps 8 x 16 of them. A step reads
/// 128 x 8 elements of each matrix from memory, and each of those then serves
/// 128 products. With 32 x 32 results and 2^20 terms in each, the terms would
/// be cut into slices instead, and a second dispatch would add up their sums.
class ContractionSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "contraction";
  static SmallVector<ContractionSchedule, 2> propose(const KernelSite &site);

  void visit(Options &options) override {
    options.option("ignores_rows", ignoresRows);
    options.option("ignores_columns", ignoresColumns);
    options.option("matrix_units", usesMatrixUnits);
    options.flag("narrow", isNarrow);
  }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

  /// For each operand that the terms read, whether it is the same in every row
  /// of the results, and in every column.
  SmallVector<bool> ignoresRows, ignoresColumns;
  /// Whether subgroups multiply cooperative matrices.
  bool usesMatrixUnits = false;
  /// Whether teams of threads take whole rows instead; see Narrow.h.
  bool isNarrow = false;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_CONTRACTION_H
