#ifndef ND_LIB_CODEGEN_SCHEDULES_OPTIONS_H
#define ND_LIB_CODEGEN_SCHEDULES_OPTIONS_H

#include "mlir/IR/Builders.h"
#include "nd/Conversion/Leftover.h"

namespace mlir::nd {

/// Carries a schedule's options to or from the attributes of `nd.scheduled`.
class Options {
public:
  virtual ~Options() = default;
  virtual void option(StringRef name, bool &value) = 0;
  virtual void option(StringRef name, SmallVector<bool> &values) = 0;
  virtual void option(StringRef name, Leftover &value) = 0;
};

class OptionWriter final : public Options {
public:
  explicit OptionWriter(MLIRContext *context) : builder(context) {}
  void option(StringRef name, bool &value) override;
  void option(StringRef name, SmallVector<bool> &values) override;
  void option(StringRef name, Leftover &value) override;

  DictionaryAttr get() { return written.getDictionary(builder.getContext()); }

private:
  Builder builder;
  NamedAttrList written;
};

class OptionReader final : public Options {
public:
  explicit OptionReader(DictionaryAttr options) : unread(options) {}
  void option(StringRef name, bool &value) override;
  void option(StringRef name, SmallVector<bool> &values) override;
  void option(StringRef name, Leftover &value) override;

  /// Empty unless an option was missing, of the wrong kind, or never asked for.
  std::string getProblem() const;

private:
  void refuse(StringRef name, StringRef expected);

  NamedAttrList unread;
  std::string problem;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_OPTIONS_H
