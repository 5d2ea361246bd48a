#ifndef ND_FORMAT_FILE_H
#define ND_FORMAT_FILE_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace ndopt {

/// Bytes, and whatever keeps them alive.
struct Bytes {
  std::span<std::byte> data;
  std::shared_ptr<void> owner;

  /// Uninitialised, and aligned to 256.
  static Bytes allocate(size_t size);
};

/// Detects damage, not forgery. Files store its values.
uint64_t checksum(std::span<const std::byte> bytes);

Bytes readFile(const std::string &path);

/// A file that appears whole, on `commit`, or not at all. What is not a
/// regular file, such as a pipe, is written directly.
class OutputFile {
public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void commit();

private:
  std::string path;
  std::string destination;
  std::string temporary;
  int descriptor = -1;
};

/// Writes and commits an `OutputFile`.
void writeFile(const std::string &path, std::span<const std::byte> bytes);

} // namespace ndopt

#endif // ND_FORMAT_FILE_H
