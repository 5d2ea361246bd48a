#include <cstdio>
#include <string_view>

// Each tool's own `main`, which the build renames.
int ndcompileMain(int argc, char **argv);
int ndoptMain(int argc, char **argv);
int ndrunMain(int argc, char **argv);

int main(int argc, char **argv) {
  std::string_view tool = argc > 1 ? argv[1] : "";
  if (tool == "ndcompile")
    return ndcompileMain(argc - 1, argv + 1);
  if (tool == "ndopt")
    return ndoptMain(argc - 1, argv + 1);
  if (tool == "ndrun")
    return ndrunMain(argc - 1, argv + 1);
  std::fputs("usage: ndopt-tools ndcompile|ndopt|ndrun [arguments]\n", stderr);
  return 2;
}
