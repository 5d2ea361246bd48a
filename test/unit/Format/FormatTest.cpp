#include "Files.h"

#include "nd/Format/Module.h"

#include <csignal>
#include <cstring>

#include <sys/resource.h>

using namespace ndopt;
using schema::Opcode;

namespace {

schema::ModuleT moduleWith(Opcode opcode, uint32_t index,
                           std::vector<uint32_t> operands,
                           std::vector<uint32_t> results) {
  schema::ModuleT module;
  module.constants.emplace_back(new schema::ConstantT)->bytes = {1, 2, 3};
  auto &function = module.functions.emplace_back(new schema::FunctionT);
  function->name = "f";
  function->registers = {7, 8};
  function->steps.emplace_back(
      new schema::StepT{.opcode = opcode,
                        .index = index,
                        .operands = std::move(operands),
                        .results = std::move(results)});
  return module;
}

TEST(Module, RoundTrips) {
  schema::ModuleT module = parseModule(
      serializeModule(moduleWith(Opcode::Add, 0, {0, 1}, {1})).data);
  EXPECT_EQ(module.constants[0]->bytes, (std::vector<uint8_t>{1, 2, 3}));
  EXPECT_EQ(module.functions[0]->registers, (std::vector<int64_t>{7, 8}));
  EXPECT_EQ(module.functions[0]->steps[0]->opcode, Opcode::Add);
}

TEST(Module, KeepsFallbacksAndRefusesThoseCutShort) {
  schema::ModuleT module;
  auto &kernel = *module.kernels.emplace_back(new schema::KernelT{
      .name = "k", .spirv = {1}, .features = {"a"}, .push_slots = 3});
  addFallback(kernel, {.spirv = {2, 3}, .features = {"b", "c"}});
  addFallback(kernel, {.spirv = {4}, .emulates_float64 = true});
  auto forms = formsOf(*parseModule(serializeModule(module).data).kernels[0]);
  ASSERT_EQ(forms.size(), 3);
  EXPECT_EQ(forms[1].spirv, (std::vector<uint32_t>{2, 3}));
  EXPECT_EQ(forms[1].features, (std::vector<std::string>{"b", "c"}));
  EXPECT_EQ(forms[2].spirv, std::vector<uint32_t>{4});
  EXPECT_EQ(forms[2].push_slots, 3);
  EXPECT_TRUE(forms[2].emulates_float64 && !forms[1].emulates_float64);

  kernel.fallback_spirv.pop_back();
  EXPECT_ERROR(Value, "fallback that is cut short", formsOf(kernel));
}

TEST(Module, FunctionsFallBackOnlyOnLaterOnes) {
  schema::ModuleT module;
  for (const char *name : {"a", "b", "c"})
    module.functions.emplace_back(new schema::FunctionT)->name = name;
  module.functions[1]->fallback = 2;
  EXPECT_EQ(parseModule(serializeModule(module).data).functions[1]->fallback,
            2);
  for (uint32_t wrong : {1, 3}) {
    module.functions[1]->fallback = wrong;
    EXPECT_ERROR(Value, "@b cannot fall back on function",
                 parseModule(serializeModule(module).data));
  }
}

TEST(Module, RefusesEveryFlippedOrMissingByte) {
  Bytes file = serializeModule(moduleWith(Opcode::Add, 0, {0, 1}, {1}));
  for (size_t i = 0; i < file.data.size(); ++i) {
    EXPECT_ERROR(Value, "module", parseModule(file.data.first(i)));
    file.data[i] ^= std::byte{1};
    EXPECT_ERROR(Value, "module", parseModule(file.data));
    file.data[i] ^= std::byte{1};
  }
  file.data[8] = std::byte{99};
  EXPECT_ERROR(Value, "format version 99, newer", parseModule(file.data));
}

TEST(Module, RefusesMisalignedNumbers) {
  schema::ModuleT module = moduleWith(Opcode::Add, 0, {0, 1}, {1});
  // Read from four bytes on, these are the length and the element of a vector.
  module.functions[0]->registers = {1, 0};
  Bytes file = serializeModule(module);
  constexpr size_t kHeaderBytes = 32;
  std::span payload = file.data.subspan(kHeaderBytes);
  auto *function =
      reinterpret_cast<flatbuffers::Table *>(const_cast<schema::Function *>(
          schema::GetModule(payload.data())->functions()->Get(0)));
  *function->GetAddressOf(schema::Function::VT_REGISTERS) += 4;
  uint64_t seal = checksum(payload);
  std::memcpy(&file.data[kHeaderBytes - sizeof(seal)], &seal, sizeof(seal));
  EXPECT_ERROR(Value, "its tables are malformed", parseModule(file.data));
}

TEST(Module, RefusesPlansThatReachOutside) {
  auto refuses = [](std::string_view text, const schema::ModuleT &module) {
    EXPECT_ERROR(Value, text, parseModule(serializeModule(module).data));
  };
  refuses("step 0 of @f names register 2",
          moduleWith(Opcode::Add, 0, {0, 2}, {1}));
  refuses("Add with 1 operands", moduleWith(Opcode::Add, 0, {0}, {1}));
  refuses("names step 1", moduleWith(Opcode::SkipUnless, 1, {0}, {}));
  refuses("names message 0", moduleWith(Opcode::Check, 0, {0}, {}));
  refuses("names constant 1", moduleWith(Opcode::ConstantAddress, 1, {}, {0}));
  refuses("names kernel 0", moduleWith(Opcode::Dispatch, 0, {0}, {}));
  refuses("Overlap with 4", moduleWith(Opcode::Overlap, 1, {0, 0, 0, 0}, {0}));
  refuses("names opcode 200", moduleWith(static_cast<Opcode>(200), 0, {}, {}));
}

/// A launcher of two steps between a skip and a call, after `damage`.
template <class Damage>
schema::ModuleT moduleWithLauncher(const Damage &damage) {
  schema::ModuleT module = moduleWith(Opcode::SkipUnless, 4, {0}, {});
  auto &steps = module.functions[0]->steps;
  for (const schema::StepT &step : std::initializer_list<schema::StepT>{
           {.opcode = Opcode::Launcher, .index = 2, .results = {1}},
           {.opcode = Opcode::SkipUnless, .index = 1, .operands = {1}},
           {.opcode = Opcode::Copy, .operands = {0}, .results = {1}},
           {.opcode = Opcode::Call, .index = 1, .operands = {0}}})
    steps.push_back(std::make_unique<schema::StepT>(step));
  damage(steps);
  return module;
}

TEST(Module, RefusesPlansThatRecurseOrCrossALauncher) {
  EXPECT_NO_THROW(validateModule(moduleWithLauncher([](auto &) {})));
  auto refuses = [](std::string_view text, const auto &damage) {
    EXPECT_ERROR(Value, text,
                 parseModule(serializeModule(moduleWithLauncher(damage)).data));
  };
  refuses("step 3 of @f is a Call inside a launcher",
          [](auto &steps) { *steps[3] = *steps[4]; });
  refuses("step 4 of @f is a Call inside a launcher",
          [](auto &steps) { steps[1]->index = 3; });
  refuses("is a Launcher inside a launcher",
          [](auto &steps) { *steps[3] = {.opcode = Opcode::Launcher}; });
  refuses("step 1 of @f names step 5",
          [](auto &steps) { steps[1]->index = 4; });
  refuses("step 4 of @f names step 5",
          [](auto &steps) { steps[4]->index = 5; });
  refuses("calls step 4, which is no launcher",
          [](auto &steps) { steps[4]->index = 4; });
  refuses("passes 2 values to a launcher of 1",
          [](auto &steps) { steps[4]->operands = {0, 0}; });
  refuses("step 2 of @f skips out of its launcher",
          [](auto &steps) { steps[2]->index = 2; });
  refuses("step 0 of @f skips into a launcher",
          [](auto &steps) { steps[0]->index = 1; });
}

TEST(Module, RefusesLoopsThatLeaveThePlanOrEnterALauncher) {
  auto repeating = [](uint32_t distance) {
    return moduleWithLauncher([=](auto &steps) {
      steps.push_back(std::make_unique<schema::StepT>(
          schema::StepT{.opcode = Opcode::Repeat, .index = distance}));
    });
  };
  for (uint32_t distance : {0, 1, 4, 5})
    EXPECT_NO_THROW(validateModule(repeating(distance)));
  for (uint32_t distance : {2, 3})
    EXPECT_ERROR(Value, "step 5 of @f goes back into a launcher",
                 validateModule(repeating(distance)));
  for (uint32_t distance : {6U, UINT32_MAX})
    EXPECT_ERROR(Value, "to before the first",
                 validateModule(repeating(distance)));
  EXPECT_ERROR(Value, "step 3 of @f is a Repeat inside a launcher",
               validateModule(moduleWithLauncher([](auto &steps) {
                 *steps[3] = {.opcode = Opcode::Repeat};
               })));
}

TEST(Module, ReadsBackOnlyIntegersAndOnlyOutsideLaunchers) {
  auto reading = [](uint32_t element) {
    return moduleWith(Opcode::ReadBack, element, {0}, {1});
  };
  EXPECT_NO_THROW(validateModule(reading(0)));
  EXPECT_ERROR(Value, "reads back a float32", validateModule(reading(11)));
  EXPECT_ERROR(Value, "no integer of whole bytes", validateModule(reading(15)));
  EXPECT_ERROR(Value, "names element type 99", validateModule(reading(99)));
  EXPECT_ERROR(Value, "step 3 of @f is a ReadBack inside a launcher",
               validateModule(moduleWithLauncher(
                   [](auto &steps) { steps[3]->opcode = Opcode::ReadBack; })));
}

TEST_F(Files, AFailedWriteLeavesTheOldFile) {
  writeFile(folder / "a", bytesOf("old"));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  rlimit small{4, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  auto outcome = failsWith(ErrorKind::File, "cannot write", [&] {
    writeFile(folder / "a", bytesOf("far too long"));
  });
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(outcome);
  EXPECT_EQ(textOf(readFile(folder / "a")), "old");
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(Files, WritesThroughLinks) {
  writeFile(folder / "a", bytesOf("old"));
  fs::create_symlink("a", folder / "link");
  writeFile(folder / "link", bytesOf("new"));
  EXPECT_EQ(textOf(readFile(folder / "a")), "new");
}

TEST_F(Files, ErrorsNameTheCause) {
  EXPECT_ERROR(File, "absent': No such file", readFile(folder / "absent"));
  EXPECT_ERROR(File, "Is a directory", readFile(folder));
  EXPECT_ERROR(File, "Is a directory", writeFile(folder, {}));
}

} // namespace
