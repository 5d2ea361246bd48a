#include "Benchmark.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "nd/InitAll.h"
#include "nd/Pipelines/Compile.h"

#include <iomanip>
#include <random>

namespace ndopt::ndrun {
namespace {

constexpr int kMostCalls = 20;
constexpr double kBatchSeconds = 0.2;

/// For one call: the median of five batches.
Timing measure(const Device &device, const std::function<void()> &call) {
  call();
  Timing once = device.time(call);
  int calls = static_cast<int>(
      std::clamp<double>(kBatchSeconds / once.seconds, 1, kMostCalls));
  std::array<double, 5> seconds{};
  for (double &batch : seconds)
    batch = device
                .time([&] {
                  for (int i = 0; i < calls; ++i)
                    call();
                })
                .seconds;
  std::ranges::sort(seconds);
  return {seconds[seconds.size() / 2] / calls, once.bytesMoved};
}

/// Some drivers compress memory, so regular data would outrun the bus.
Array randomWords(const Device &device, int64_t count) {
  std::vector<uint32_t> words(min(count, int64_t{1} << 20));
  std::ranges::generate(words, std::mt19937(std::random_device()()));
  Array pattern =
      Array::wrap(words.data(), ElementType::Int32, {std::ssize(words)});
  Array array = Array::allocate(device, ElementType::Int32, {count});
  for (int64_t first = 0; first < count; first += pattern.count())
    pattern.slice(0, {0, count - first})
        .copyTo(array.slice(0, {first, first + pattern.count()}));
  return array;
}

Function identity(const Device &device) {
  mlir::DialectRegistry registry;
  mlir::nd::registerAllDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  auto source = mlir::parseSourceString<mlir::ModuleOp>(
      "func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> { return %x : "
      "tensor<?xi32> }",
      &context);
  std::optional<schema::ModuleT> module =
      mlir::nd::compile(*source, {.target = device.target()});
  if (!module)
    fail(ErrorKind::Runtime, "cannot compile the copy to compare with");
  return Module(device, *std::move(module)).function();
}

/// Bytes a second, read plus written: the better of a kernel's and the
/// driver's.
double copyRate(const Device &device, int64_t bytes) {
  Array from = randomWords(device, max(bytes / 8, 1));
  Function copy = identity(device);
  double byKernel = measure(device, [&] { copy.call({from}); }).seconds;
  double byDriver = measure(device, [&] { from.toDevice(device); }).seconds;
  return 8 * static_cast<double>(from.count()) / std::min(byKernel, byDriver);
}

} // namespace

void benchmark(std::ostream &out, const Device &device,
               const std::function<void()> &call,
               std::optional<int64_t> bytes) {
  Timing timing = measure(device, call);
  int64_t moved = bytes.value_or(timing.bytesMoved);
  out << std::fixed << std::setprecision(2)
      << "median time: " << timing.seconds * 1e6 << " us\n"
      << "bytes moved: " << moved << '\n';
  if (moved == 0)
    return;
  double rate = static_cast<double>(moved) / timing.seconds;
  double limit = copyRate(device, moved);
  out << "bandwidth: " << rate / 1e9 << " GB/s\n"
      << "copy bandwidth: " << limit / 1e9 << " GB/s\n"
      << "share of copy: " << std::setprecision(1) << 100 * rate / limit
      << "%\n";
}

} // namespace ndopt::ndrun
