#include "Geometry.h"
#include "State.h"

namespace ndopt::detail {
namespace {

/// Past this many, the suspects of an allocation become one that covers them.
constexpr size_t kMaxSuspects = 256;
constexpr size_t kMaxUnreported = 256;

struct Report {
  std::string message;
  bool wasThrown = false;
};

/// Unlike a thread's id, never passes to another thread.
const std::shared_ptr<char> &identifyThread() {
  thread_local auto token = std::make_shared<char>();
  return token;
}

} // namespace

struct Verdict {
  Ticket ticket = 0;
  std::weak_ptr<char> thread;
  /// Both are dropped when it is settled.
  std::vector<Fault> faults;
  std::vector<std::shared_ptr<Verdict>> causes;
  bool isSettled = false;
  /// The earliest fault, if there was any.
  std::shared_ptr<Report> report;
};

namespace {

[[noreturn]] void throwReport(Report &report) {
  report.wasThrown = true;
  fail(ErrorKind::Index, report.message);
}

std::shared_ptr<Report> read(const Fault &fault) {
  struct {
    uint32_t isSet;
    uint16_t count;
    uint16_t isFirstUnsigned;
    std::array<int64_t, Fault::kMaxValues> values;
  } record{};
  static_assert(sizeof(record) == Fault::kBytes);
  std::memcpy(&record, fault.record.host(), sizeof(record));
  if (record.isSet == 0)
    return nullptr;
  size_t count = std::min<size_t>(record.count, Fault::kMaxValues);
  return std::make_shared<Report>(
      fillMessage(fault.message, std::span(record.values).first(count),
                  record.isFirstUnsigned != 0));
}

Footprint footprintOf(const Layout<int64_t> &layout, int64_t elementBytes) {
  return {layout.offset, elementBytes, layout.sizes, layout.strides};
}

template <class Test>
void dropSuspects(Suspects &suspects, const Test &test) {
  std::erase_if(suspects.entries, test);
  suspects.any = !suspects.entries.empty();
}

void dropCleared(Suspects &suspects) {
  dropSuspects(suspects, [](const Suspects::Entry &entry) {
    return entry.verdict->isSettled && !entry.verdict->report;
  });
}

/// Cuts the dense suspects that straddle either end of `cut`.
void splitSuspects(Suspects &suspects, Span<int64_t> cut) {
  for (int64_t seam : {cut.begin, cut.end}) {
    for (size_t i = 0, count = suspects.entries.size(); i < count; ++i) {
      auto [layout, bytes, verdict] = suspects.entries[i];
      auto [begin, end] = span(layout, bytes);
      if (seam <= begin || end <= seam ||
          end - begin != product(layout.sizes) * bytes)
        continue;
      suspects.entries[i] = {{begin, {seam - begin}, {1}}, 1, verdict};
      suspects.entries.push_back({{seam, {end - seam}, {1}}, 1, verdict});
    }
  }
}

void dropOverwritten(const Array &array) {
  auto [begin, end] = spanOf(array);
  bool isDense = end - begin == array.count() * elementBytes(array);
  if (isDense)
    splitSuspects(array.storage().suspects, {begin, end});
  dropSuspects(array.storage().suspects, [&](const Suspects::Entry &entry) {
    Span<int64_t> bytes = span(entry.layout, entry.elementBytes);
    if (isDense)
      return begin <= bytes.begin && bytes.end <= end;
    return entry.layout.offset == array.layout().offset &&
           entry.layout.sizes == array.sizes() &&
           entry.layout.strides == array.strides() &&
           entry.elementBytes <= elementBytes(array);
  });
}

void addVerdictsOn(const Array &array,
                   std::vector<std::shared_ptr<Verdict>> &verdicts) {
  Suspects &suspects = array.storage().suspects;
  dropCleared(suspects);
  for (const auto &[layout, bytes, verdict] : suspects.entries)
    if (std::ranges::find(verdicts, verdict) == verdicts.end() &&
        overlap(footprintOf(layout, bytes),
                footprintOf(array.layout(), elementBytes(array))) !=
            Overlap::None)
      verdicts.push_back(verdict);
}

} // namespace

bool Fault::isSet() const { return read(*this) != nullptr; }

std::string fillMessage(std::string message, std::span<const int64_t> values,
                        bool isFirstUnsigned) {
  // From the end, because the location at the front may hold braces too.
  size_t hole = message.size();
  for (size_t i = values.size();
       i-- > 0 && (hole = message.rfind("{}", hole)) != std::string::npos;)
    message.replace(hole, 2,
                    i == 0 && isFirstUnsigned
                        ? std::to_string(static_cast<uint64_t>(values[i]))
                        : std::to_string(values[i]));
  return message;
}

// One by one, since a long chain of causes would be freed recursively.
Faults::~Faults() {
  for (const auto &verdict : pending)
    verdict->causes.clear();
}

void Faults::settle(Ticket completed) {
  for (; !pending.empty() && pending.front()->ticket <= completed;
       pending.pop_front()) {
    Verdict &verdict = *pending.front();
    for (const auto &cause : std::exchange(verdict.causes, {}))
      if (!verdict.report)
        verdict.report = cause->report;
    bool isInherited = verdict.report != nullptr;
    for (const Fault &fault : std::exchange(verdict.faults, {}))
      if (!verdict.report)
        verdict.report = read(fault);
    verdict.isSettled = true;
    if (isInherited || !verdict.report)
      continue;
    std::erase_if(unreported, [](const auto &other) {
      return other->report->wasThrown || other->thread.expired();
    });
    if (unreported.size() < kMaxUnreported)
      unreported.push_back(pending.front());
  }
}

std::shared_ptr<Verdict> Faults::combine(Ticket ticket, Verdicts causes,
                                         std::vector<Fault> faults) {
  if (faults.empty() && causes.size() <= 1)
    return causes.empty() ? nullptr : causes.front();
  return pending.emplace_back(std::make_shared<Verdict>(
      ticket, identifyThread(), std::move(faults), std::move(causes)));
}

void Faults::suspect(const Array &array, Ticket ticket,
                     std::shared_ptr<Verdict> verdict) {
  Suspects &suspects = array.storage().suspects;
  dropCleared(suspects);
  suspects.entries.push_back(
      {array.layout(), elementBytes(array), std::move(verdict)});
  suspects.any = true;
  if (suspects.entries.size() <= kMaxSuspects)
    return;
  Span<int64_t> all = spanOf(array);
  Verdicts causes;
  for (Suspects::Entry &entry : suspects.entries) {
    auto [begin, end] = span(entry.layout, entry.elementBytes);
    all = {min(all.begin, begin), max(all.end, end)};
    causes.push_back(std::move(entry.verdict));
  }
  suspects.entries = {{{all.begin, {all.end - all.begin}, {1}},
                       1,
                       combine(ticket, std::move(causes))}};
}

std::shared_ptr<Verdict> Faults::track(Ticket ticket, std::span<const Use> uses,
                                       std::vector<Fault> faults) {
  if (faults.empty() && std::ranges::none_of(uses, [](const Use &use) {
        return use.array->storage().suspects.any.load();
      }))
    return nullptr;
  std::scoped_lock lock(mutex);
  settle(queue.completed());
  Verdicts causes;
  for (auto [array, access] : uses)
    if (!discardsContents(access))
      addVerdictsOn(*array, causes);
  std::shared_ptr<Verdict> verdict =
      combine(ticket, std::move(causes), std::move(faults));
  for (auto [array, access] : uses)
    if (discardsContents(access))
      dropOverwritten(*array);
  for (auto [array, access] : uses)
    if (verdict && access != Access::Read && array->count() != 0)
      suspect(*array, ticket, verdict);
  return verdict;
}

void Faults::requireSound(const Verdict &verdict) {
  queue.wait(verdict.ticket);
  std::scoped_lock lock(mutex);
  settle(verdict.ticket);
  if (verdict.report)
    throwReport(*verdict.report);
}

Faults::Verdicts Faults::findVerdicts(const Array &array) {
  if (!array.storage().suspects.any)
    return {};
  requireUsableDriver();
  std::scoped_lock lock(mutex);
  Verdicts verdicts;
  addVerdictsOn(array, verdicts);
  return verdicts;
}

void Faults::requireSound(const Array &array) {
  for (const auto &verdict : findVerdicts(array))
    requireSound(*verdict);
}

bool Faults::isSound(const Array &array) {
  return std::ranges::none_of(findVerdicts(array), [&](const auto &verdict) {
    queue.wait(verdict->ticket);
    std::scoped_lock lock(mutex);
    settle(verdict->ticket);
    return verdict->report != nullptr;
  });
}

void Faults::forget(const Array &array) {
  if (!array.storage().suspects.any)
    return;
  requireUsableDriver();
  std::scoped_lock lock(mutex);
  dropOverwritten(array);
}

void Faults::throwUnreported() {
  std::scoped_lock lock(mutex);
  settle(queue.completed());
  std::shared_ptr<Report> first;
  std::erase_if(unreported, [&](const auto &verdict) {
    if (verdict->thread.lock() != identifyThread())
      return false;
    if (!first && !verdict->report->wasThrown)
      first = verdict->report;
    return true;
  });
  if (first)
    throwReport(*first);
}

} // namespace ndopt::detail
