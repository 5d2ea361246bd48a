#include "Options.h"

using namespace mlir;
using namespace mlir::nd;

void OptionWriter::option(StringRef name, bool &value) {
  written.set(name, builder.getBoolAttr(value));
}

void OptionWriter::option(StringRef name, SmallVector<bool> &values) {
  written.set(name, builder.getDenseBoolArrayAttr(values));
}

void OptionWriter::option(StringRef name, Leftover &value) {
  written.set(
      name, builder.getStringAttr(value == Leftover::Peel ? "peel" : "shift"));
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

void OptionReader::option(StringRef name, Leftover &value) {
  auto found = dyn_cast_if_present<StringAttr>(unread.erase(name));
  if (!found || (found != "peel" && found != "shift"))
    return refuse(name, R"("peel" or "shift")");
  value = found == "peel" ? Leftover::Peel : Leftover::Shift;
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
