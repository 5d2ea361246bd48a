#include "Batch.h"

#include "Cuts.h"
#include "Tuning.h"
#include "nd/Format/Module.h"
#include "nd/Runtime/Placeholder.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <unordered_map>

namespace ndopt::python::deferral {
namespace {

void fill(Buffer &buffer, Array result) {
  fillPlaceholder(buffer.array, std::move(result));
  buffer.isPlaceholder = false;
}

/// By the operation's own program.
void runAlone(Step &step) {
  const Function &function = step.operation->function;
  llvm::SmallVector<Array, 2> views;
  views.reserve(step.operands.size());
  llvm::SmallVector<Argument, 4> arguments;
  const Operand *operand = step.operands.begin();
  const Scalar *scalar = step.scalars.begin();
  for (const auto &parameter : function.schema().arguments) {
    if (parameter->kind == schema::ValueKind::Scalar) {
      arguments.emplace_back(*scalar++);
      continue;
    }
    arguments.emplace_back(operand->view
                               ? views.emplace_back(operand->toArray())
                               : operand->buffer->array);
    ++operand;
  }
  std::vector<Array> results;
  {
    llvm::SaveAndRestore<const std::string *> lines(attributedLines,
                                                    &step.line);
    results = function.call(arguments);
  }
  for (auto [buffer, result] : llvm::zip_equal(step.results, results))
    fill(*buffer, std::move(result));
  step.clear();
}

bool isSameView(const Operand &a, const Operand &b) {
  if (a.buffer != b.buffer || !a.view || !b.view)
    return a.buffer == b.buffer && a.view == b.view;
  auto fields = [](const View &view) {
    return std::tie(view.type, view.isMutable, view.layout.offset,
                    view.layout.sizes, view.layout.strides);
  };
  return fields(*a.view) == fields(*b.view);
}

/// What is known of a sequence of steps, whatever its sizes and numbers.
struct History {
  int64_t runs = 0;
  /// Null until it has been fused.
  nb::object function;
  /// Whether the compiler refused it, as it may a program beyond a limit.
  bool isRefused = false;
};

class Histories {
public:
  /// Never destroyed, because it holds Python's objects.
  static Histories &get() {
    static auto *histories = new Histories;
    return *histories;
  }

  std::shared_ptr<History> find(const std::vector<int64_t> &key) {
    if (auto found = all.find(key); found != all.end())
      return found->second;
    // Freeing a function can run any Python code, so that comes last.
    std::vector<std::shared_ptr<History>> forgotten;
    if (all.size() >= kMostCountedBatches || compiled >= kMostCompiledBatches)
      forgotten = forget();
    return all[key] = std::make_shared<History>();
  }

  void noteCompilation() { ++compiled; }

private:
  /// All that are only counted, and the compiled ones if there are too many.
  std::vector<std::shared_ptr<History>> forget() {
    bool keepsCompiled = compiled < kMostCompiledBatches;
    std::vector<std::shared_ptr<History>> forgotten;
    for (auto &[key, history] : all)
      if (!keepsCompiled || !history->function.is_valid())
        forgotten.push_back(std::move(history));
    std::erase_if(all, [](const auto &entry) { return !entry.second; });
    compiled = all.size();
    return forgotten;
  }

  struct Hash {
    size_t operator()(const std::vector<int64_t> &key) const {
      return llvm::hash_combine_range(key);
    }
  };

  std::unordered_map<std::vector<int64_t>, std::shared_ptr<History>, Hash> all;
  size_t compiled = 0;
};

/// Consecutive steps as one function. It takes arrays in memory and numbers,
/// and gives the results that have views or that later steps use.
class Batch {
public:
  Batch(std::span<Step> all, Range range)
      : steps(all.subspan(range.begin, range.size())) {
    key.reserve(8 * steps.size());
    sources.reserve(2 * steps.size());
    size_t resultCount = 0;
    for (const Step &step : steps) {
      addStep(step);
      for (const BufferRef &result : step.results) {
        result->resultNumber = resultCount++;
        bool isOutput = result->mustBeStored || result->lastUse >= range.end;
        key.push_back(isOutput ? 1 : 0);
        if (isOutput)
          outputs.push_back(result.get());
      }
    }
  }

  bool isLarge() const {
    return llvm::any_of(steps, std::mem_fn(&Step::isLarge));
  }

  /// Gives false, having run nothing, if the steps are better run apart.
  bool tryRun() {
    std::shared_ptr<History> history = Histories::get().find(key);
    ++history->runs;
    if (history->isRefused || !isWorthCompiling(*history) || couldSpreadFault())
      return false;
    if (!history->function.is_valid()) {
      history->function = fuse();
      Histories::get().noteCompilation();
    }
    nb::object results;
    try {
      results = call(history->function);
    } catch (const nb::python_error &error) {
      // Each step has passed its checks, so these are not the user's mistakes.
      bool isRefusal =
          llvm::any_of(std::array{PyExc_ValueError, PyExc_TypeError,
                                  PyExc_IndexError, PyExc_OverflowError},
                       [&](PyObject *type) { return error.matches(type); });
      // Apart, each step can free an operand before the next needs a result.
      if (!isRefusal && !error.matches(PyExc_MemoryError))
        throw;
      history->isRefused = isRefusal;
      return false;
    }
    for (auto [position, output] : llvm::enumerate(outputs))
      fill(*output, nb::cast<const Array &>(results[position]));
    for (Step &step : steps)
      step.clear();
    return true;
  }

private:
  /// An array in memory, a number, or else a size.
  using Input = std::variant<const Operand *, nb::handle, int64_t>;

  /// The key and `sources` say where each argument of the step comes from: an
  /// input's position or, if negative, result number `~source`.
  void addStep(const Step &step) {
    key.push_back(step.operation->number);
    auto add = [&](int64_t source) {
      key.push_back(source);
      sources.push_back(source);
    };
    for (const Operand &operand : step.operands) {
      writes |= operand.isWritten;
      if (!operand.buffer->isPlaceholder) {
        add(findInput(operand));
        continue;
      }
      add(~static_cast<int64_t>(operand.buffer->resultNumber));
      const Route *route = routeOf(operand);
      key.push_back(route ? 1 : 0);
      if (!route)
        continue;
      route->appendKey(key);
      for (int64_t size : operand.view->layout.sizes)
        if (route->isReshape && size != 1)
          add(addInput(size));
    }
    // The turns of a loop share a number that stays the same object.
    for (auto [position, number] : llvm::enumerate(step.numbers)) {
      auto [entry, isNew] = numberInputs.try_emplace(
          {step.operation->number, position, number.ptr()}, inputs.size());
      if (isNew)
        addInput(nb::handle(number));
      add(entry->second);
    }
  }

  static const Route *routeOf(const Operand &operand) {
    return operand.buffer->isPlaceholder && operand.view
               ? &operand.view->route.value()
               : nullptr;
  }

  int64_t addInput(Input input) {
    inputs.push_back(input);
    return std::ssize(inputs) - 1;
  }

  int64_t findInput(const Operand &operand) {
    for (auto [position, input] : llvm::enumerate(inputs))
      if (auto *other = std::get_if<const Operand *>(&input);
          other && isSameView(operand, **other))
        return static_cast<int64_t>(position);
    return addInput(&operand);
  }

  /// Only steps without a root are ever small, so the answer changes no bits.
  bool isWorthCompiling(const History &history) const {
    return isLarge() ||
           (history.runs > 1 &&
            history.runs * (std::ssize(steps) - 1) >= kCallsWorthCompiling);
  }

  /// A call spoils all that it writes if any of its inputs is spoiled, which is
  /// right only if it writes one thing that depends on them all.
  bool couldSpreadFault() const {
    if (outputs.size() == 1 && !writes)
      return false;
    return llvm::any_of(inputs, [&](const Input &input) {
      const auto *operand = std::get_if<const Operand *>(&input);
      // Small steps take less time than a wait does.
      return operand && isSuspect((*operand)->buffer->array) &&
             (!isLarge() || isSpoiled((*operand)->toArray()));
    });
  }

  nb::object fuse() const {
    nb::list described;
    for (const Step &step : steps) {
      nb::list routes;
      for (const Operand &operand : step.operands) {
        const Route *route = routeOf(operand);
        routes.append(route ? nb::object(route->describe()) : nb::none());
      }
      described.append(nb::make_tuple(step.operation->recipe, routes));
    }
    nb::list numbers;
    for (const Buffer *output : outputs)
      numbers.append(output->resultNumber);
    return fuseSteps(described, sources, numbers);
  }

  nb::object call(nb::handle function) const {
    nb::list arguments;
    for (const Input &input : inputs) {
      if (const auto *operand = std::get_if<const Operand *>(&input))
        arguments.append(toPython((*operand)->toArray()));
      else if (const auto *number = std::get_if<nb::handle>(&input))
        arguments.append(*number);
      else
        arguments.append(std::get<int64_t>(input));
    }
    llvm::SmallSetVector<llvm::StringRef, 8> lines;
    for (const Step &step : steps)
      if (!step.line.empty())
        lines.insert(step.line);
    std::string text = llvm::join(lines, "\n");
    llvm::SaveAndRestore<const std::string *> attribution(attributedLines,
                                                          &text);
    // A function that is being traced may have caused this to run.
    llvm::SaveAndRestore<PyObject *> trace(currentTrace, nullptr);
    return checked(
        PyObject_CallObject(function.ptr(), nb::tuple(arguments).ptr()));
  }

  std::span<Step> steps;
  /// Equal for batches that can share a function.
  std::vector<int64_t> key;
  std::vector<int64_t> sources;
  std::vector<Input> inputs;
  llvm::SmallDenseMap<std::tuple<int64_t, size_t, PyObject *>, int64_t, 8>
      numberInputs;
  std::vector<Buffer *> outputs;
  bool writes = false;
};

void runStatement(std::span<Step> steps, Range range) {
  if (range.size() > 1 && Batch(steps, range).tryRun())
    return;
  for (Step &step : steps.subspan(range.begin, range.size()))
    runAlone(step);
}

} // namespace

void runSteps(std::span<Step> steps, size_t count) {
  if (count == 1)
    return runAlone(steps.front());
  std::vector<Range> statements = findStatements(steps, count);
  for (std::span<const Range> rest = statements; !rest.empty();) {
    std::span<const Range> merged = rest.first(countMergeable(steps, rest));
    rest = rest.subspan(merged.size());
    Range all{merged.front().begin, merged.back().end};
    if (merged.size() > 1 && Batch(steps, all).tryRun())
      continue;
    for (Range statement : merged)
      runStatement(steps, statement);
  }
}

} // namespace ndopt::python::deferral
