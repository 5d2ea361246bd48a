// A profile as text.

#include "nd/Runtime/Profile.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <iomanip>
#include <map>
#include <sstream>

namespace ndopt {
namespace {

/// The first `kNumericColumns` are aligned to the right.
using Row = std::array<std::string, 8>;
constexpr size_t kNumericColumns = 4;

struct Total {
  const ProfileEvent *first = nullptr;
  int64_t count = 0;
  int64_t bytes = 0;
  double seconds = 0;
};

std::string formatFixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

/// Such as "model.py:3,4 layers.py:20".
std::string formatLines(const std::vector<std::string> &lines) {
  std::string text;
  std::string previous;
  for (const std::string &line : lines) {
    size_t colon = line.rfind(':');
    std::string file = line.substr(0, colon);
    if (file == previous)
      text += "," + line.substr(colon + 1);
    else
      text += (text.empty() ? "" : " ") +
              std::filesystem::path(line).filename().string();
    previous = file;
  }
  return text;
}

/// Cuts the hash that ends a kernel's name.
std::string shorten(const std::string &name) {
  constexpr size_t kHashDigits = 32;
  constexpr size_t kShownDigits = 6;
  size_t hash = name.rfind('_') + 1;
  bool isHashed = hash != 0 && name.size() - hash == kHashDigits;
  return isHashed ? name.substr(0, hash + kShownDigits) : name;
}

Row formatRow(const Total &total) {
  const ProfileEvent &event = *total.first;
  bool hasRate = total.bytes != 0 && total.seconds > 0;
  return {formatFixed(total.seconds * 1e6, 1),
          std::to_string(total.count),
          total.bytes != 0 ? std::to_string(total.bytes) : "",
          hasRate
              ? formatFixed(
                    static_cast<double>(total.bytes) / total.seconds / 1e9, 2)
              : "",
          std::string(name(event.kind)),
          shorten(event.name),
          formatLines(event.lines),
          event.note};
}

std::vector<Total> addUp(std::span<const ProfileEvent> events) {
  auto key = [](const ProfileEvent &event) {
    return std::tie(event.kind, event.name, event.lines, event.note);
  };
  std::map<decltype(key(events.front())), size_t> positions;
  std::vector<Total> totals;
  for (const ProfileEvent &event : events) {
    auto [entry, isNew] = positions.try_emplace(key(event), totals.size());
    Total &total = isNew ? totals.emplace_back(&event) : totals[entry->second];
    ++total.count;
    total.bytes += event.bytes;
    total.seconds += event.seconds;
  }
  std::ranges::sort(totals, std::greater(), &Total::seconds);
  return totals;
}

} // namespace

std::string formatProfile(std::span<const ProfileEvent> events) {
  std::vector<Row> rows{
      {"time/us", "count", "bytes", "GB/s", "kind", "name", "source", "note"}};
  for (const Total &total : addUp(events))
    rows.push_back(formatRow(total));
  std::array<size_t, std::tuple_size_v<Row>> widths{};
  for (const Row &row : rows)
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());

  std::string table;
  for (const Row &row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      std::string padding(widths[column] - row[column].size(), ' ');
      table += column < kNumericColumns ? padding + row[column]
                                        : row[column] + padding;
      table += "  ";
    }
    table.erase(table.find_last_not_of(' ') + 1);
    table += '\n';
  }
  return table;
}

} // namespace ndopt
