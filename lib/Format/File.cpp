#include "nd/Format/File.h"

#include "nd/Support/Error.h"

#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ndopt {
namespace {

[[noreturn]] void failOn(std::string_view action, const std::string &path) {
  std::string cause = std::generic_category().message(errno);
  fail(ErrorKind::File, "cannot ", action, " '", path, "': ", cause);
}

/// Unlike `canonical`, this follows a link to a file that does not exist yet.
std::filesystem::path followLinks(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    std::filesystem::path target = std::filesystem::read_symlink(path, error);
    if (error)
      break;
    path = path.parent_path() / target;
  }
  return path;
}

} // namespace

Bytes Bytes::allocate(size_t size) {
  // Page faults cost more than copying does, so large arrays get large pages.
  constexpr size_t kLargePage = size_t{2} << 20;
  bool large = size >= 2 * kLargePage;
  void *memory = nullptr;
  if (posix_memalign(&memory, large ? kLargePage : 256, size) != 0)
    fail(ErrorKind::Memory, "cannot allocate ", size, " bytes of host memory");
  if (large)
    madvise(memory, size, MADV_HUGEPAGE);
  return {{static_cast<std::byte *>(memory), size}, {memory, std::free}};
}

uint64_t checksum(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

Bytes readFile(const std::string &path) {
  std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rbe"),
                                              std::fclose);
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0)
    failOn("read", path);
  // A pipe has no size, so the buffer grows until a read falls short.
  Bytes bytes = Bytes::allocate(status.st_size + 4096);
  size_t size = 0;
  while (true) {
    size +=
        std::fread(&bytes.data[size], 1, bytes.data.size() - size, file.get());
    if (size < bytes.data.size())
      break;
    Bytes larger = Bytes::allocate(2 * size);
    std::memcpy(larger.data.data(), bytes.data.data(), size);
    bytes = std::move(larger);
  }
  if (std::ferror(file.get()) != 0)
    failOn("read", path);
  bytes.data = bytes.data.first(size);
  return bytes;
}

OutputFile::OutputFile(std::string outputPath) : path(std::move(outputPath)) {
  struct stat status{};
  bool exists = stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Renaming onto a symbolic link would replace the link, not its file.
    std::filesystem::path target = followLinks(path);
    destination = target;
    static std::atomic<unsigned> serial;
    do {
      temporary = target.replace_filename(".ndopt-" + std::to_string(getpid()) +
                                          "-" + std::to_string(serial++));
      descriptor =
          open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
               exists ? status.st_mode & 0777 : 0666);
    } while (descriptor < 0 && errno == EEXIST);
  }
  if (descriptor < 0)
    failOn("write", path);
}

OutputFile::~OutputFile() {
  if (descriptor >= 0)
    close(descriptor);
  if (!temporary.empty())
    unlink(temporary.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0)
      bytes = bytes.subspan(written);
    else if (errno != EINTR)
      failOn("write", path);
  }
}

void OutputFile::commit() {
  if (close(std::exchange(descriptor, -1)) != 0 ||
      (!temporary.empty() &&
       rename(temporary.c_str(), destination.c_str()) != 0))
    failOn("write", path);
  temporary.clear();
}

void writeFile(const std::string &path, std::span<const std::byte> bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

} // namespace ndopt
