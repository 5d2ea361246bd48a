#include "Options.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nd;

void OptionWriter::option(StringRef name, bool &value) {
  written.set(name, builder.getBoolAttr(value));
}

void OptionWriter::option(StringRef name, SmallVector<bool> &values) {
  written.set(name, builder.getDenseBoolArrayAttr(values));
}

void OptionWriter::option(StringRef name, int64_t &value) {
  written.set(name, builder.getI64IntegerAttr(value));
}

void OptionWriter::flag(StringRef name, bool &isSet) {
  if (isSet)
    written.set(name, builder.getUnitAttr());
}

void OptionWriter::keyword(StringRef name, size_t &choice,
                           ArrayRef<StringRef> keywords) {
  written.set(name, builder.getStringAttr(keywords[choice]));
}

void OptionReader::option(StringRef name, bool &value) {
  auto found = dyn_cast_if_present<BoolAttr>(unread.erase(name));
  if (!found)
    return refuse(name, "true or false");
  value = found.getValue();
}

void OptionReader::option(StringRef name, SmallVector<bool> &values) {
  auto found = dyn_cast_if_present<DenseBoolArrayAttr>(unread.erase(name));
  if (!found)
    return refuse(name, "an array of i1");
  values.assign(found.asArrayRef());
}

void OptionReader::option(StringRef name, int64_t &value) {
  auto found = dyn_cast_if_present<IntegerAttr>(unread.erase(name));
  if (!found || !found.getType().isSignlessInteger(64))
    return refuse(name, "an i64");
  value = found.getInt();
}

void OptionReader::flag(StringRef name, bool &isSet) {
  Attribute found = unread.erase(name);
  if (found && !isa<UnitAttr>(found))
    return refuse(name, "a name alone");
  isSet = static_cast<bool>(found);
}

void OptionReader::keyword(StringRef name, size_t &choice,
                           ArrayRef<StringRef> keywords) {
  auto found = dyn_cast_if_present<StringAttr>(unread.erase(name));
  if (!found || !llvm::is_contained(keywords, found.strref()))
    return refuse(name, '"' + llvm::join(keywords, "\" or \"") + '"');
  choice = llvm::find(keywords, found.strref()) - keywords.begin();
}

void OptionReader::refuse(StringRef name, StringRef expected) {
  if (problem.empty())
    problem = ("it expects option '" + name + "' to be " + expected).str();
}

std::string OptionReader::getProblem() const {
  if (!problem.empty() || unread.empty())
    return problem;
  return ("it has no option '" + unread.begin()->getName().strref() + "'")
      .str();
}
