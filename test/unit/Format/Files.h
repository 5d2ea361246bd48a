#ifndef ND_TEST_UNIT_FORMAT_FILES_H
#define ND_TEST_UNIT_FORMAT_FILES_H

#include "../Errors.h"

#include "nd/Format/File.h"

#include <filesystem>

namespace fs = std::filesystem;

inline std::span<const std::byte> bytesOf(std::string_view text) {
  return std::as_bytes(std::span(text));
}

inline std::string textOf(const ndopt::Bytes &bytes) {
  return {reinterpret_cast<const char *>(bytes.data.data()), bytes.data.size()};
}

/// Gives each test an empty folder.
class Files : public testing::Test {
protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "ndopt-XXXXXX";
    folder = mkdtemp(pattern.data());
  }
  void TearDown() override { fs::remove_all(folder); }

  std::vector<fs::path> files() const {
    std::vector<fs::path> all;
    for (const fs::directory_entry &entry :
         fs::recursive_directory_iterator(folder))
      if (entry.is_regular_file())
        all.push_back(entry);
    return all;
  }

  fs::path folder;
};

#endif // ND_TEST_UNIT_FORMAT_FILES_H
