#include "Deferrable.h"

#include "nd/Format/Module.h"

namespace ndopt::python::deferral {

bool writesArgument(const Function &function, size_t position) {
  const schema::ValueT &value = *function.schema().arguments[position];
  return value.kind == schema::ValueKind::View &&
         static_cast<Access>(value.access) != Access::Read;
}

static int64_t takeNumber() {
  static int64_t taken = 0;
  return taken++;
}

Deferrable::Deferrable(Function function, Device device, nb::object recipe,
                       bool hasRoot)
    : function(std::move(function)), device(std::move(device)),
      recipe(std::move(recipe)), hasRoot(hasRoot), number(takeNumber()),
      nameHash(std::hash<std::string>()(this->function.schema().name)) {
  for (size_t i = 0; i < this->function.schema().arguments.size(); ++i)
    writes.push_back(writesArgument(this->function, i));
}

ForecastRef Deferrable::foresee(std::span<const Argument> arguments) {
  decltype(Forecast::key) key;
  for (const auto &[array, scalar] : arguments) {
    if (array) {
      for (size_t axis = 0; axis < array->rank(); ++axis) {
        key.push_back(array->sizes()[axis]);
        key.push_back(array->strides()[axis]);
      }
      continue;
    }
    // A plan only passes floats on.
    ElementKind kind = info(scalar.type).kind;
    if (kind != ElementKind::Float && kind != ElementKind::Complex)
      key.push_back(static_cast<int64_t>(scalar.bits[0]));
  }
  for (const auto &known : forecasts)
    if (known && areEqual(known->key, key))
      return known;

  auto forecast = llvm::makeIntrusiveRefCnt<Forecast>();
  forecast->key = std::move(key);
  for (const Argument &argument : arguments)
    if (argument.array)
      forecast->elements = max(forecast->elements, argument.array->count());
  const auto &declared = function.schema().results;
  for (Array::Sizes &sizes : function.foresee(arguments)) {
    auto type =
        static_cast<ElementType>(declared[forecast->results.size()]->element);
    forecast->resultBytes += checkedBytes(type, sizes);
    forecast->elements = max(forecast->elements, product(sizes));
    forecast->results.emplace_back(type, std::move(sizes));
  }
  return forecasts[oldest++ % forecasts.size()] = std::move(forecast);
}

} // namespace ndopt::python::deferral
