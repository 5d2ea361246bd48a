// Random bytes seldom leave a program that verifies; whole tokens often do.

#include "Fuzzer.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBufferRef.h"

using namespace ndopt::fuzz;
using llvm::StringRef;

namespace {

using Tokens = std::vector<std::string>;

/// Words that can stand in for each other.
constexpr std::array<StringRef, 14> kSynonyms = {
    "i1 i3 i8 ui8 i16 i32 ui32 si32 i64 ui64 i128 index f16 bf16 f32 f64 f80 "
    "complex<f16> complex<f32> complex<f64> vector<4xf32>",
    "add mul min max and or argmin argmax",
    "read write read_write discard_write discard_read_write atomic",
    "global global_device global_host constant local private generic both",
    "stream tile box reduce scan window contraction chain short",
    "tensor memref vector !nd.view",
    "nd.add nd.mul nd.div nd.pow nd.remainder nd.maximum nd.less nd.complex "
    "nd.atan2 nd.bitwise_left_shift",
    "nd.exp nd.abs nd.sqrt nd.floor nd.positive nd.real nd.imag nd.conj "
    "nd.isnan nd.load",
    "nd.cast nd.reinterpret nd.view_cast nd.buffer nd.result",
    "nd.broadcast nd.reshape",
    "nd.transpose nd.expand_dims nd.dim nd.stride",
    "arith.addi arith.subi arith.muli arith.divsi arith.divui arith.remsi "
    "arith.andi arith.xori arith.shli arith.shrui arith.minsi arith.maxui "
    "arith.floordivsi",
    "arith.constant nd.constant nd.immediate",
    "parallel reduction"};

bool isWordPart(char c) {
  return llvm::isAlnum(c) || StringRef("_.%@!^#").contains(c);
}

/// Sizes come apart from each other and from their element type.
Tokens split(StringRef text) {
  Tokens tokens;
  while (!text.empty()) {
    size_t length = 1;
    bool followsSize = !tokens.empty() && (tokens.back() == "?" ||
                                           llvm::isDigit(tokens.back()[0]));
    if (text.starts_with("complex<"))
      length = std::min(text.find('>'), text.size() - 1) + 1;
    else if (text.starts_with("array<i")) // Upstream crashes on `array<index`.
      length = std::min(text.find_first_of(":>"), text.size());
    else if (text.starts_with("tensor.from_elements")) // It allocates any size.
      length = std::min(text.find('\n'), text.size());
    else if (llvm::isDigit(text[0]))
      length = text.take_while(llvm::isDigit).size();
    else if (isWordPart(text[0]) && !(followsSize && text[0] == 'x'))
      length = text.take_while(isWordPart).size();
    tokens.push_back(text.take_front(length).str());
    text = text.drop_front(length);
  }
  return tokens;
}

class Mutator {
public:
  Mutator(Random &random, StringRef text)
      : random(random), tokens(split(text)) {}

  std::string run() {
    if (tokens.empty())
      return {};
    for (size_t left = 1 + random.below(3); left > 0; --left)
      if (random.oneIn(5))
        changeLine();
      else
        changeToken();
    return llvm::join(tokens, "");
  }

private:
  /// Empty if nothing can stand in for the token.
  std::string getAlternative(StringRef token) {
    if (token == "?" || (!token.empty() && llvm::isDigit(token[0])))
      return random.oneIn(6) ? "?" : std::to_string(random.integer());
    for (StringRef group : kSynonyms) {
      auto words = llvm::to_vector(llvm::split(group, ' '));
      if (llvm::is_contained(words, token))
        return random.pick(words).str();
    }
    if (token.size() < 2 || !StringRef("%@!#^").contains(token[0]))
      return {};
    auto names = llvm::filter_to_vector(
        tokens, [&](StringRef other) { return other.starts_with(token[0]); });
    return random.pick(names);
  }

  void changeToken() {
    for (int attempt = 0; attempt < 50; ++attempt) {
      std::string &token = random.pick(tokens);
      std::string other = getAlternative(token);
      if (other.empty() || other == token)
        continue;
      // Types and sizes are repeated, and mostly have to agree.
      if (token[0] != '%' && random.oneIn(2))
        std::ranges::replace(tokens, std::string(token), other);
      else
        token = other;
      return;
    }
  }

  /// Drops a line, or moves or copies it to the start of another.
  void changeLine() {
    auto pickLine = [&] {
      auto start = std::find(
          tokens.begin() + static_cast<ptrdiff_t>(random.below(tokens.size())),
          tokens.end(), "\n");
      return std::ranges::subrange(
          start, start == tokens.end()
                     ? start
                     : std::find(start + 1, tokens.end(), "\n"));
    };
    auto line = pickLine();
    std::string text = llvm::join(line, "");
    if (!random.oneIn(3))
      std::ranges::fill(line, " ");
    if (!random.oneIn(3))
      tokens.insert(pickLine().begin(), text.empty() ? " " : text);
  }

  Random &random;
  Tokens tokens;
};

} // namespace

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity,
                               unsigned seed) {
  Random random(seed);
  StringRef text(reinterpret_cast<const char *>(data), size);
  if (mlir::isBytecode(llvm::MemoryBufferRef(text, "")) || random.oneIn(8))
    return LLVMFuzzerMutate(data, size, capacity);
  std::string changed = Mutator(random, text).run();
  size = std::min(changed.size(), capacity);
  std::copy_n(changed.begin(), size, data);
  return size;
}
