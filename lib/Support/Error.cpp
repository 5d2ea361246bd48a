#include "nd/Support/Error.h"

#include "nd/Support/Layout.h"

std::string ndopt::formatTuple(const std::vector<int64_t> &values) {
  std::string text = "(";
  for (int64_t value : values) {
    if (text.size() > 1)
      text += ", ";
    text += value == kDynamic ? "?" : std::to_string(value);
  }
  return text + (values.size() == 1 ? ",)" : ")");
}
