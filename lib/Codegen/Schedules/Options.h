#ifndef ND_LIB_CODEGEN_SCHEDULES_OPTIONS_H
#define ND_LIB_CODEGEN_SCHEDULES_OPTIONS_H

#include "mlir/IR/Builders.h"

namespace mlir::nd {

/// Carries a schedule's options to or from the attributes of `nd.scheduled`.
class Options {
public:
  virtual ~Options() = default;
  virtual void option(StringRef name, bool &value) = 0;
  virtual void option(StringRef name, SmallVector<bool> &values) = 0;
  virtual void option(StringRef name, int64_t &value) = 0;
  /// Written as its name alone, and left out unless it is set.
  virtual void flag(StringRef name, bool &isSet) = 0;
  /// An enum that counts from 0, written as the keyword at that place.
  template <class Enum>
  void option(StringRef name, Enum &value, ArrayRef<StringRef> keywords) {
    auto choice = static_cast<size_t>(value);
    keyword(name, choice, keywords);
    value = static_cast<Enum>(choice);
  }

private:
  virtual void keyword(StringRef name, size_t &choice,
                       ArrayRef<StringRef> keywords) = 0;
};

class OptionWriter final : public Options {
public:
  explicit OptionWriter(MLIRContext *context) : builder(context) {}
  void option(StringRef name, bool &value) override;
  void option(StringRef name, SmallVector<bool> &values) override;
  void option(StringRef name, int64_t &value) override;
  void flag(StringRef name, bool &isSet) override;

  DictionaryAttr get() { return written.getDictionary(builder.getContext()); }

private:
  void keyword(StringRef name, size_t &choice,
               ArrayRef<StringRef> keywords) override;

  Builder builder;
  NamedAttrList written;
};

class OptionReader final : public Options {
public:
  explicit OptionReader(DictionaryAttr options) : unread(options) {}
  void option(StringRef name, bool &value) override;
  void option(StringRef name, SmallVector<bool> &values) override;
  void option(StringRef name, int64_t &value) override;
  void flag(StringRef name, bool &isSet) override;

  /// Empty unless an option was missing, of the wrong kind, or never asked for.
  std::string getProblem() const;

private:
  void keyword(StringRef name, size_t &choice,
               ArrayRef<StringRef> keywords) override;
  void refuse(StringRef name, StringRef expected);

  NamedAttrList unread;
  std::string problem;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_OPTIONS_H
