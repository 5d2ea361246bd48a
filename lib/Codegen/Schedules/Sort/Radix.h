#ifndef ND_LIB_CODEGEN_SCHEDULES_SORT_RADIX_H
#define ND_LIB_CODEGEN_SCHEDULES_SORT_RADIX_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// A radix sort for `nd.order`, with a pass for each byte of the key from the
/// least significant. A pass takes four dispatches, so that no workgroup waits
/// for another: one counts the digits of each tile, two add up those counts,
/// and one sorts each tile by the digit and moves its runs to their places.
///
/// Take one row of 2^26 f32: four passes over 13,798 tiles of 4,864. If a tile
/// has 19 elements with the digit 7, they go side by side, after all the row's
/// elements with a lesser digit, and after the 7s of earlier tiles. The first
/// pass computes the elements and the last the outputs; in between, records go
/// back and forth between two temporaries.
class RadixSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "radix";
  static SmallVector<RadixSchedule, 2> propose(const KernelSite &site);

  void visit(Options &options) override {
    options.option("long_rows", hasLongRows);
  }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

  /// Whether a position takes two words.
  bool hasLongRows = false;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SORT_RADIX_H
