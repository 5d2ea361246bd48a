#ifndef ND_LIB_CODEGEN_SCHEDULES_SCHEDULE_H
#define ND_LIB_CODEGEN_SCHEDULES_SCHEDULE_H

#include "Codegen/Builder/KernelBuilder.h"
#include "Codegen/Builder/Launch.h"
#include "Options.h"
#include "nd/Conversion/Leftover.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

namespace mlir::nd {

/// One kernel under one schedule. The constructor works out its geometry
/// through a `Launch`, and `emit` writes its code.
class KernelWriter {
public:
  virtual ~KernelWriter() = default;
  virtual void emit(KernelBuilder &builder) = 0;

  int workgroupSize = 0;
};

/// What is known of a kernel where it stands, before its launcher.
struct KernelSite {
  const Signature &signature;
  Leftover leftover;
  /// Its loops before coalescing, where constants still show.
  function_ref<Nest()> getWrittenNest;
};

/// A way to spread a kernel's loops over threads, with the options that change
/// its code. Each subclass is listed in Schedule.cpp, and has besides:
///
///     static constexpr StringLiteral kName;
///     /// The options worth a kernel each, in order of preference.
///     static SmallVector<Subclass, 2> propose(const KernelSite &);
class Schedule {
public:
  virtual ~Schedule() = default;

  /// Shows each option to `options`, under its name in `nd.scheduled`.
  virtual void visit(Options &options) {}
  /// Whether it is for the kernels of `Signature::nestsReductions`, rather than
  /// for the others.
  virtual bool nestsReductions() const { return false; }
  /// Likewise for kernels with an `nd.aim`, whose outputs do not follow the
  /// loops.
  virtual bool aims() const { return false; }
  /// Whether it can run such a kernel at all, with these options. They may come
  /// from hand-written IR, so this is the place to check their range.
  virtual bool accepts(const Signature &signature) const = 0;
  /// Emits the host's test of whether to run it, if no earlier schedule does.
  virtual HostInt suits(ImplicitLocOpBuilder &builder,
                        const Signature &signature, const ndopt::Target &target,
                        const Nest &nest) = 0;
  /// On the host it follows `suits`.
  virtual std::unique_ptr<KernelWriter> lower(Launch &launch,
                                              const Nest &nest) const = 0;
};

/// A schedule that a kernel may take, and how `nd.scheduled` spells it.
struct Variant {
  StringAttr name;
  DictionaryAttr options;
  std::unique_ptr<Schedule> schedule;
};

/// In order of preference.
SmallVector<Variant> proposeVariants(const KernelSite &site);

/// Null, after an error at `op`, unless it names a schedule that can run it.
std::unique_ptr<Schedule> readSchedule(ScheduledOp op,
                                       const Signature &signature);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SCHEDULE_H
