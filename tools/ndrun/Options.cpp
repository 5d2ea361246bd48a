#include "Options.h"

#include <charconv>
#include <iostream>

#include <getopt.h>

namespace ndopt::ndrun {
namespace {

constexpr std::string_view kUsage =
    R"(usage: ndrun PROGRAM [INPUT]... [-o OUTPUT]... [OPTION]...

Runs PROGRAM (.mlir, .ndm, or - for standard input) on a Vulkan device. Each
INPUT is a .npy file or, for a scalar argument, a number.

  -o FILE                 save the next result, or else the next written view,
                          as .npy; without any, they are printed
  --entry NAME            the function to run (default: main, or the only one)
  --device N              the device to run on
  --list-devices          list the devices, and exit
  --stats                 print counts of dispatches, barriers and bytes
  --benchmark             time the function, beside a copy of as many bytes
  --benchmark-bytes N     likewise, counting N bytes a call
  --target TARGET         compile for TARGET, rather than for the device
  --leftover peel|shift   how kernels treat the ends of rows
  --fastmath              allow contraction and approximate instructions
  --remarks               say why each temporary or further dispatch is needed
  --help, --version
)";

constexpr std::array<option, 13> kOptions = {{
    {"entry", required_argument, nullptr, 'e'},
    {"device", required_argument, nullptr, 'd'},
    {"list-devices", no_argument, nullptr, 'L'},
    {"stats", no_argument, nullptr, 's'},
    {"benchmark", no_argument, nullptr, 'b'},
    {"benchmark-bytes", required_argument, nullptr, 'B'},
    {"target", required_argument, nullptr, 't'},
    {"leftover", required_argument, nullptr, 'l'},
    {"fastmath", no_argument, nullptr, 'f'},
    {"remarks", no_argument, nullptr, 'r'},
    {"help", no_argument, nullptr, 'h'},
    {"version", no_argument, nullptr, 'v'},
    {},
}};

template <class Int>
Int parseCount(std::string_view option, std::string_view text, Int least) {
  Int value = 0;
  auto [end, status] =
      std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc() || end != text.data() + text.size() ||
      value < least)
    fail(ErrorKind::Value, option, " expects a number of at least ", least,
         ", but found '", text, "'");
  return value;
}

bool isNegativeNumber(std::string_view word) {
  return word.starts_with('-') &&
         (word.find_first_of(".0123456789") == 1 || word.starts_with("-inf"));
}

void setCompilerOption(Options &options, int letter, std::string_view value) {
  using mlir::nd::Leftover;
  std::string error;
  if (letter == 't' && !(options.compile.target = Target::parse(value, error)))
    fail(ErrorKind::Value, "--target: ", error);
  if (letter == 'l' && value != "peel" && value != "shift")
    fail(ErrorKind::Value, "--leftover expects peel or shift, but found '",
         value, "'");
  if (letter == 'l')
    options.compile.leftover =
        value == "peel" ? Leftover::Peel : Leftover::Shift;
  options.compile.fastmath |= letter == 'f';
  options.compile.remarks |= letter == 'r';
}

} // namespace

std::optional<Options> parseOptions(int argc, char **argv) {
  Options options;
  std::vector<std::string> &words = options.inputs;
  for (bool more = true; more && optind < argc;) {
    std::string_view word = argv[optind];
    if (isNegativeNumber(word) && !words.empty()) {
      words.emplace_back(argv[optind++]);
      continue;
    }
    // "-" keeps the words in order; ":" leaves the messages to us.
    switch (int letter =
                getopt_long(argc, argv, "-:o:h", kOptions.data(), nullptr)) {
    case -1:
      more = false;
      break;
    case 1:
      words.emplace_back(optarg);
      break;
    case 'o':
      options.outputs.emplace_back(optarg);
      break;
    case 'e':
      options.entry = optarg + (*optarg == '@' ? 1 : 0);
      break;
    case 'd':
      options.device.index = parseCount("--device", optarg, 0);
      break;
    case 'L':
      options.listDevices = true;
      break;
    case 's':
      options.stats = true;
      break;
    case 'B':
      options.benchmarkBytes =
          parseCount<int64_t>("--benchmark-bytes", optarg, 1);
      [[fallthrough]];
    case 'b':
      options.benchmark = true;
      break;
    case 'h':
      std::cout << kUsage;
      return std::nullopt;
    case 'v':
      std::cout << "ndrun " ND_VERSION "\n";
      return std::nullopt;
    case ':':
      fail(ErrorKind::Value, word, " needs a value");
    case '?':
      fail(ErrorKind::Value, "unknown option '", word, "'; see --help");
    default:
      setCompilerOption(options, letter, optarg ? optarg : "");
      options.compilerOption = word;
    }
  }
  words.insert(words.end(), argv + optind, argv + argc);
  if (options.listDevices)
    return options;
  if (words.empty())
    fail(ErrorKind::Value, "no program was given; see --help");
  options.program = words.front();
  words.erase(words.begin());
  return options;
}

} // namespace ndopt::ndrun
