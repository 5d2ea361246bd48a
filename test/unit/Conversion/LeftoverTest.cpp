// Copies every short extent at every misalignment, and checks every byte of the
// destination's buffer: those around and between its rows must not change.

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "nd/InitAll.h"
#include "nd/Pipelines/Compile.h"
#include "nd/Runtime/Module.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>
#include <random>

using namespace ndopt;
using mlir::nd::Leftover;

namespace {

constexpr uint8_t kGuard = 0xA5;

Function compileCopy(const Device &device, ElementType type, Leftover leftover,
                     const Target &target) {
  mlir::DialectRegistry registry;
  mlir::nd::registerAllDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  std::string text = llvm::formatv(R"(
    !view = !nd.view<?x?x{0}, strides = [?, ?]>
    func.func @main(%from: !view, %to: !view) {{
      nd.copy %from, %to : !view, !view
      return
    })",
                                   info(type).mlirName);
  auto source = mlir::parseSourceString<mlir::ModuleOp>(text, &context);
  std::optional<schema::ModuleT> module =
      mlir::nd::compile(*source, {target, leftover});
  if (!module)
    throw std::runtime_error("the copy did not compile");
  return Module(device, std::move(*module)).function();
}

Array upload(const Device &device, const std::vector<uint8_t> &bytes) {
  return Array::wrap(bytes.data(), ElementType::UInt8,
                     {static_cast<int64_t>(bytes.size())})
      .toDevice(device);
}

/// Copies each pair of layouts, in bytes, and compares with the host's copy.
void expectCopies(
    const Device &device, const Function &copy, ElementType type,
    const std::vector<std::pair<Layout<int64_t>, Layout<int64_t>>> &cases,
    int64_t bufferBytes) {
  std::vector<uint8_t> source(bufferBytes);
  std::ranges::generate(source, std::minstd_rand(1));
  std::vector<uint8_t> expected(bufferBytes, kGuard);
  Array from = upload(device, source);
  Array to = upload(device, expected);
  for (const auto &[read, written] : cases) {
    Array readView = from.strided(type, read);
    Array writtenView = to.strided(type, written);
    copy.call({readView, writtenView});
    for (int64_t row = 0; row < read.sizes[0]; ++row)
      for (int64_t k = 0; k < read.sizes[1]; ++k)
        std::copy_n(&source[index(index(read, 0, row), 0, k).offset],
                    info(type).bytes,
                    &expected[index(index(written, 0, row), 0, k).offset]);
  }
  Array result = to.toHost();
  const auto *found = reinterpret_cast<const uint8_t *>(result.data());
  auto wrong = std::mismatch(expected.begin(), expected.end(), found).first;
  EXPECT_EQ(wrong - expected.begin(), bufferBytes) << "the first wrong byte";
}

class Leftovers
    : public testing::TestWithParam<std::tuple<ElementType, Leftover, bool>> {};

TEST_P(Leftovers, TouchOnlyTheirOwnBytes) {
  auto [type, leftover, isBaseline] = GetParam();
  Device device = Device::open();
  Function copy = compileCopy(
      device, type, leftover,
      isBaseline ? Target().flavouredFor(device.target()) : device.target());
  int64_t bytes = info(type).bytes;
  int64_t unit = info(type).alignment();
  int64_t width = 16 / bytes;
  // Room for three rows, their gaps and guards, in whole vectors.
  constexpr int64_t kCell = 512;

  std::vector<int64_t> extents;
  for (int64_t extent = 0; extent <= 2 * width + 1; ++extent)
    extents.push_back(extent);
  extents.push_back(5 * width + 3);
  for (int64_t extent : extents) {
    SCOPED_TRACE(testing::Message() << "extent " << extent);
    std::vector<std::pair<Layout<int64_t>, Layout<int64_t>>> cases;
    int64_t cell = 0;
    for (int64_t readShift = 0; readShift < 16; readShift += unit)
      for (int64_t writeShift = 0; writeShift < 16; writeShift += unit) {
        int64_t alignedPitch = (extent / width + 1) * 16;
        // One row; rows that keep their alignment; rows that do not, reversed.
        for (auto [rows, pitch, step] :
             {std::tuple<int64_t, int64_t, int64_t>(1, 0, 1),
              {3, alignedPitch, 1},
              {3, (extent + 1) * bytes, -1}}) {
          Layout<int64_t> read{
              cell + 32 + readShift, {rows, extent}, {pitch, bytes}};
          Layout<int64_t> written{
              cell + 32 + writeShift, {rows, extent}, {pitch, bytes}};
          cases.emplace_back(slice(read, 1, {.step = step}), written);
          cell += kCell;
        }
      }
    expectCopies(device, copy, type, cases, cell);
  }
}

INSTANTIATE_TEST_SUITE_P(
    EveryWidth, Leftovers,
    testing::Combine(testing::Values(ElementType::UInt8, ElementType::Float16,
                                     ElementType::Float32, ElementType::Int64,
                                     ElementType::Complex64,
                                     ElementType::Complex128),
                     testing::Values(Leftover::Peel, Leftover::Shift),
                     testing::Values(false)));

// Without byte stores, neighbours share words.
INSTANTIATE_TEST_SUITE_P(
    Baseline, Leftovers,
    testing::Combine(testing::Values(ElementType::UInt8, ElementType::Float16),
                     testing::Values(Leftover::Peel, Leftover::Shift),
                     testing::Values(true)));

} // namespace
