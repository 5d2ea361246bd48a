// The tests' judge of Annex G: multiplies the pairs on standard input with
// std::complex. The argument is complex64 or complex128.

#include <array>
#include <complex>
#include <cstdio>
#include <string_view>

template <class Part>
static int multiplyPairs() {
  std::array<std::complex<Part>, 2> pair;
  while (std::fread(pair.data(), sizeof(pair), 1, stdin) == 1) {
    std::complex<Part> product = pair[0] * pair[1];
    if (std::fwrite(&product, sizeof(product), 1, stdout) != 1)
      return 1;
  }
  return 0;
}

int main(int argc, char **argv) {
  bool isDouble = argc > 1 && std::string_view(argv[1]) == "complex128";
  return isDouble ? multiplyPairs<double>() : multiplyPairs<float>();
}
