// Roots from another dialect: fusion, results, and each rule of the interface.

#include "nd/Dialect/ND/IR/Root.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Parser/Parser.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/InitAll.h"
#include "nd/Pipelines/Compile.h"
#include "nd/Runtime/Module.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace sample {

/// Multiplies its operands. A result with every loop is that product less its
/// sum over the row, and any other is the sum. `maps` and `row` are attributes.
struct ProductOp : Op<ProductOp, OpTrait::VariadicOperands,
                      OpTrait::VariadicResults, nd::RootOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ProductOp)
  using Op::Op;
  static StringRef getOperationName() { return "sample.product"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  SmallVector<AffineMap> getIndexingMaps() {
    return llvm::to_vector((*this)
                               ->getAttrOfType<ArrayAttr>("maps")
                               .getAsValueRange<AffineMapAttr>());
  }
  unsigned getRowRank() {
    return (*this)->getAttrOfType<IntegerAttr>("row").getInt();
  }
  SmallVector<Value> buildBody(nd::RowBuilder &builder, ValueRange elements) {
    Value product = elements[0];
    for (Value element : elements.drop_front())
      product = createElementwise(builder, getLoc(), "mul", {product, element});
    Value sum = builder.combine(nd::Combiner::Add, product);
    SmallVector<AffineMap> maps = getIndexingMaps();
    SmallVector<Value> values;
    for (AffineMap map : ArrayRef(maps).drop_front(elements.size()))
      values.push_back(
          map.isPermutation()
              ? createElementwise(builder, getLoc(), "sub", {product, sum})
              : sum);
    return values;
  }
};

struct SampleDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SampleDialect)
  static StringRef getDialectNamespace() { return "sample"; }
  explicit SampleDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<SampleDialect>()) {
    addOperations<ProductOp>();
  }
};

} // namespace sample

namespace {

using Numbers = std::vector<int32_t>;

class RootTest : public testing::Test {
protected:
  std::optional<ndopt::schema::ModuleT> compile(const std::string &text) {
    DialectRegistry registry;
    nd::registerAllDialects(registry);
    registry.insert<sample::SampleDialect>();
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    ScopedDiagnosticHandler handler(
        &context, [&](Diagnostic &diagnostic) { error = diagnostic.str(); });
    auto source = parseSourceString<ModuleOp>(
        "!v = tensor<?xi32>\n!m = tensor<?x?xi32>\n" + text, &context);
    return source ? nd::compile(*source, {device.target()}) : std::nullopt;
  }

  /// Calls `text` on a 2 x 3 matrix and a vector. Sets `dispatches`.
  std::vector<Numbers> run(const std::string &text,
                           Numbers vector = {1, 10, 100}) {
    std::optional<ndopt::schema::ModuleT> module = compile(text);
    if (!module)
      throw std::runtime_error(error);
    constexpr auto kType = ndopt::ElementType::Int32;
    Numbers matrix{1, 2, 3, 4, 5, 6};
    ndopt::Array x =
        ndopt::Array::wrap(matrix.data(), kType, {2, 3}).toDevice(device);
    ndopt::Array y =
        ndopt::Array::wrap(vector.data(), kType, {std::ssize(vector)})
            .toDevice(device);
    uint64_t before = device.statistics().dispatches;
    std::vector<Numbers> results;
    for (const ndopt::Array &result :
         ndopt::Module(device, std::move(*module)).function().call({x, y})) {
      ndopt::Array host = result.toHost();
      const auto *first = reinterpret_cast<const int32_t *>(host.data());
      results.emplace_back(first, first + host.count());
    }
    dispatches = device.statistics().dispatches - before;
    return results;
  }

  ndopt::Device device = ndopt::Device::open();
  std::string error;
  uint64_t dispatches = 0;
};

constexpr const char *kTwoResults = R"(
  func.func @main(%x: !m, %y: !v) -> (!m, !v) {
    %square = nd.mul %x, %x : !m
    %rest, %sums = "sample.product"(%square, %y) {row = 1, maps = [
        affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>,
        affine_map<(i, k) -> (k, i)>, affine_map<(i, k) -> (i)>]} : (!m, !v) -> (!m, !v)
    %abs = nd.abs %rest : !m
    %negative = nd.negative %sums : !v
    return %abs, %negative : !m, !v
  })";

TEST_F(RootTest, ProducersAndConsumersOfEachResultShareItsKernel) {
  EXPECT_EQ(
      run(kTwoResults),
      (std::vector<Numbers>{{940, 3850, 901, 3616, 41, 266}, {-941, -3866}}));
  EXPECT_EQ(dispatches, 1);
}

TEST_F(RootTest, AxesOfOneLoopMustAgree) {
  EXPECT_THROW(run(kTwoResults, {1, 10}), ndopt::Error);
}

TEST_F(RootTest, AViewOfItsResultSinksToEachOperand) {
  EXPECT_EQ(run(R"(
    func.func @main(%x: !m, %y: !v) -> !v {
      %sums = "sample.product"(%x, %y) {row = 1, maps = [
          affine_map<(j, i) -> (i, j)>, affine_map<(j, i) -> (j)>,
          affine_map<(j, i) -> (j)>]} : (!m, !v) -> !v
      %some = nd.slice %sums[::-2] : !v
      return %some : !v
    })"),
            (std::vector<Numbers>{{900, 5}}));
  EXPECT_EQ(dispatches, 1);
}

TEST_F(RootTest, AResultMayGoUnused) {
  EXPECT_EQ(run(R"(
    func.func @main(%x: !m, %y: !v) -> !v {
      %rest, %sums = "sample.product"(%x) {row = 1, maps = [
          affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, k)>,
          affine_map<(i, k) -> (i)>]} : (!m) -> (!m, !v)
      return %sums : !v
    })"),
            (std::vector<Numbers>{{6, 15}}));
}

TEST_F(RootTest, EachBrokenRuleIsNamed) {
  struct Case {
    const char *operand, *read, *result, *written;
    int row;
    const char *message;
  };
  for (auto [operand, read, result, written, row, message] : {
           Case{"!m", "(i, k)", "!v", nullptr, 1, "but has 1 maps"},
           Case{"!m", "(i, k)", "!v", "(i)", 3, "a row of at most its 2 loops"},
           Case{"i32", "()", "!v", "(i)", 1, "ranked tensors of element types"},
           Case{"!m", "(i, i + k)", "!v", "(i)", 1, "indexing map 0 to pick"},
           Case{"!m", "(i, k)", "!v", "(i, k)", 1, "indexing map 1 to pick"},
           Case{"!m", "(i, k)", "!v", "(k)", 1, "all but the row's"},
           Case{"!v", "(i)", "!v", "(i)", 1, "the size of loop 1"},
           Case{"!m", "(i, k)", "tensor<?xf32>", "(i)", 1,
                "an element of each result"},
       }) {
    std::string maps = llvm::formatv("affine_map<(i, k) -> {0}>", read);
    if (written)
      maps += llvm::formatv(", affine_map<(i, k) -> {0}>", written);
    EXPECT_FALSE(compile(llvm::formatv(R"(
      func.func @main(%x: {0}) -> {1} {{
        %y = "sample.product"(%x) {{row = {2}, maps = [{3}]} : ({0}) -> {1}
        return %y : {1}
      })",
                                       operand, result, row, maps)));
    EXPECT_NE(error.find(message), std::string::npos) << error;
  }
}

} // namespace
