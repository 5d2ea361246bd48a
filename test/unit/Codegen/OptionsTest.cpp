#include "Codegen/Schedules/Options.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::nd;

namespace {

enum class Order : uint8_t { Rows, Columns };

struct Settings {
  void visit(Options &options) {
    options.option("depth", depth);
    options.option("order", order, {"rows", "columns"});
  }

  int64_t depth = 0;
  Order order = Order::Rows;
};

class ScheduleOptions : public testing::Test {
protected:
  DictionaryAttr write(Settings settings) {
    OptionWriter writer(&context);
    settings.visit(writer);
    return writer.get();
  }

  std::string getProblemWith(StringRef name, Attribute value) {
    NamedAttrList options(write({}));
    options.set(name, value);
    OptionReader reader(options.getDictionary(&context));
    Settings().visit(reader);
    return reader.getProblem();
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  Builder builder{&context};
};

TEST_F(ScheduleOptions, ComeBackAsWritten) {
  DictionaryAttr written = write({-3, Order::Columns});
  EXPECT_EQ(written.getAs<StringAttr>("order").str(), "columns");
  OptionReader reader(written);
  Settings settings;
  settings.visit(reader);
  EXPECT_EQ(reader.getProblem(), "");
  EXPECT_EQ(settings.depth, -3);
  EXPECT_EQ(settings.order, Order::Columns);
}

TEST_F(ScheduleOptions, SayWhatTheyExpect) {
  EXPECT_EQ(getProblemWith("depth", builder.getBoolAttr(true)),
            "it expects option 'depth' to be an i64");
  EXPECT_EQ(getProblemWith("order", builder.getStringAttr("r")),
            R"(it expects option 'order' to be "rows" or "columns")");
}

} // namespace
