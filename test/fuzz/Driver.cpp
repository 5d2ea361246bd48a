// Stands in for libFuzzer in an ordinary build:
//
//   fuzz-NAME SEED COUNT FOLDER
//
// runs each file in FOLDER, and COUNT mutations of each. Every input has a
// process of its own, with bounded time and memory; one that fails is saved as
// `crash-N`.

#include "Fuzzer.h"

#include "nd/Format/File.h"

#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace ndopt;
using Input = std::vector<uint8_t>;

static fuzz::Random &getRandom() {
  static fuzz::Random random(0);
  return random;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t) {
  fuzz::Random &random = getRandom();
  if (size == 0)
    return 0;
  if (random.oneIn(8))
    return random.below(size);
  data[random.below(size)] = static_cast<uint8_t>(
      random.oneIn(2) ? data[random.below(size)] : random.integer());
  return size;
}

static Input mutate(Input input) {
  size_t size = input.size();
  input.resize(2 * size + 256);
  input.resize(LLVMFuzzerCustomMutator(input.data(), size, input.size(),
                                       getRandom().below(UINT32_MAX)));
  return input;
}

static bool survives(const Input &input) {
  pid_t child = fork();
  if (child == 0) {
    constexpr rlimit kSeconds{60, 60};
    constexpr rlimit kBytes{rlim_t{2} << 30, rlim_t{2} << 30};
    setrlimit(RLIMIT_CPU, &kSeconds);
    setrlimit(RLIMIT_DATA, &kBytes);
    _exit(LLVMFuzzerTestOneInput(input.data(), input.size()));
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv) {
  if (argc != 4) {
    std::cerr << "usage: " << argv[0] << " SEED COUNT FOLDER\n";
    return 2;
  }
  LLVMFuzzerInitialize(&argc, &argv);
  size_t count = std::stoul(argv[2]);
  int inputs = 0;
  int failures = 0;
  for (const auto &entry : std::filesystem::directory_iterator(argv[3])) {
    Bytes file = readFile(entry.path());
    const auto *first = reinterpret_cast<const uint8_t *>(file.data.data());
    Input original(first, first + file.data.size());
    // A new or changed file leaves the mutations of the others as they were.
    getRandom() = fuzz::Random(std::stoul(argv[1]) + checksum(file.data));
    for (size_t k = 0; k <= count; ++k, ++inputs) {
      Input input = k == 0 ? original : mutate(original);
      if (survives(input))
        continue;
      std::string path = "crash-" + std::to_string(failures++);
      writeFile(path, std::as_bytes(std::span(input)));
      std::cerr << "saved a failing input as " << path << "\n";
    }
  }
  std::cout << inputs << " inputs, " << failures << " failures\n";
  return inputs > 0 && failures == 0 ? 0 : 1;
}
