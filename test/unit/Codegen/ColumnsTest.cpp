// The direction in which sorts and transforms read a gather.

#include "Codegen/Access/Columns.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::nd;

namespace {

constexpr const char *kSortOfAGather = R"(
  gpu.module @kernel {
    nd.scheduled bitonic kept 1 reduced 1 operands [memory, reference, memory] {
    ^bb0(%index: i64, %source: !nd.view<f32, access = read>):
      %always = nd.immediate dense<true> : tensor<i1>
      %fetched = nd.fetch %source[%index] if %always : !nd.view<f32, access = read>
      %value, %position = nd.order %fetched : f32
      nd.yield %value : f32
    }
  })";

class ColumnsOfAGather : public testing::Test {
protected:
  void SetUp() override {
    context.loadDialect<NDDialect, gpu::GPUDialect>();
    module = parseSourceString<ModuleOp>(kSortOfAGather, &context);
    ASSERT_TRUE(module);
    module->walk([&](ScheduledOp op) { scheduled = op; });
  }

  /// Given the source's strides, which are 0 along the axis that is gathered.
  /// The result lies by rows.
  std::optional<int64_t> byColumns(int64_t across, int64_t along,
                                   bool ofOutputs = false) {
    Nest nest;
    nest.kept.push_back({300, {across == 0 ? 8 : 0, across, 800}});
    nest.reduced.push_back({200, {along == 0 ? 8 : 0, along, 4}});
    return liesByColumns(Signature(scheduled), nest, ofOutputs).getConstant();
  }

private:
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  ScheduledOp scheduled;
};

TEST_F(ColumnsOfAGather, ReadsFollowTheSourcesRows) {
  EXPECT_EQ(byColumns(4, 0), 1);
  EXPECT_EQ(byColumns(-4, 0), 1);
  EXPECT_EQ(byColumns(0, 1200), 1);
  EXPECT_EQ(byColumns(1200, 0), 0);
  EXPECT_EQ(byColumns(0, 4), 0);
}

TEST_F(ColumnsOfAGather, WritesFollowTheResult) {
  EXPECT_EQ(byColumns(4, 0, /*ofOutputs=*/true), 0);
}

} // namespace
