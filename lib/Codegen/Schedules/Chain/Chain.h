#ifndef ND_LIB_CODEGEN_SCHEDULES_CHAIN_CHAIN_H
#define ND_LIB_CODEGEN_SCHEDULES_CHAIN_CHAIN_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// For a contraction whose results are reduced along their rows, and then
/// perhaps contracted again, as in attention or a search for nearest points.
/// The matrix in the middle, the *scores*, is never stored.
///
/// The kernel's last kept axis has the scores' rows. Its three reduced axes are
/// their *columns*, the *terms* of each score, and the *lanes* of the second
/// product. A workgroup takes some rows, and makes a pass along them for each
/// reduction that needs the one before, computing the scores afresh.
///
/// Take `softmax(q @ k.T) @ v` in f16, of 4,096 tokens that are 64 wide. Each
/// of 64 workgroups keeps 64 rows of `q` in registers, and passes three times
/// over `k`, 32 tokens at a step: for the maxima, for the sums, and to multiply
/// the weights by `v`.
class ChainSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "chain";
  static SmallVector<ChainSchedule, 2> propose(const KernelSite &site);

  /// Whether a launch should take this kernel rather than those that it chains.
  /// The kernel cannot run otherwise. It is 0 for a body that it cannot take.
  static HostInt pays(const KernelSite &site, const HostInt &subgroupSize);

  void visit(Options &options) override {
    options.option("reads_rows", readsRows);
    options.option("reads_columns", readsColumns);
    options.option("reads_terms", readsTerms);
    options.option("reads_lanes", readsLanes);
    options.option("matrix_width", matrixWidth);
  }
  bool nestsReductions() const override { return true; }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

  /// For each operand, whether it varies along that axis.
  SmallVector<bool> readsRows, readsColumns, readsTerms, readsLanes;
  /// The most terms and lanes, if matrix units multiply; 0 if threads do.
  int64_t matrixWidth = 0;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_CHAIN_CHAIN_H
