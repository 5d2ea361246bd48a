// An entry is a file: a header, the value, then the key. Entries are spread
// over shards that each get a share of the bound, so that a write has few files
// to look through.

#include "nd/Format/DiskCache.h"

#include "nd/Support/Error.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace fs = std::filesystem;

namespace ndopt {
namespace {

constexpr uint64_t kShards = 64;
constexpr uint64_t kStandardBytes = uint64_t{512} << 20;

struct Header {
  uint64_t valueBytes;
  uint64_t valueChecksum;
};

void evict(const fs::path &shard, uint64_t maxBytes) {
  struct Entry {
    fs::file_time_type used;
    uint64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  for (const fs::directory_entry &file : fs::directory_iterator(shard)) {
    // Another process may remove any file at any time.
    std::error_code gone;
    uint64_t bytes = file.file_size(gone);
    if (!gone)
      entries.push_back({file.last_write_time(gone), bytes, file.path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t total = 0;
  for (const Entry &entry : entries) {
    total += entry.bytes;
    if (total > maxBytes)
      fs::remove(entry.path);
  }
}

} // namespace

DiskCache DiskCache::standard(std::string_view name) {
  fs::path root;
  const char *userCache = std::getenv("XDG_CACHE_HOME");
  if (const char *chosen = std::getenv("NDOPT_CACHE_DIR"))
    root = chosen;
  else if (userCache && *userCache != '\0')
    root = fs::path(userCache) / "ndopt";
  else if (const char *home = std::getenv("HOME"); home && *home != '\0')
    root = fs::path(home) / ".cache" / "ndopt";
  return {root.empty() ? root : root / name, kStandardBytes};
}

DiskCache::DiskCache(std::string folder, uint64_t maxBytes)
    : folder(std::move(folder)), maxBytes(maxBytes) {}

std::string DiskCache::pathOf(std::string_view key) const {
  uint64_t hash = checksum(std::as_bytes(std::span(key)));
  return fs::path(folder) / std::to_string(hash % kShards) /
         std::to_string(hash);
}

std::optional<Bytes> DiskCache::get(std::string_view key) const {
  std::string path = pathOf(key);
  std::error_code ignored;
  if (folder.empty() || !fs::is_regular_file(path, ignored))
    return std::nullopt;
  Bytes entry;
  try {
    entry = readFile(path);
  } catch (const Error &) {
    return std::nullopt;
  }
  Header header{};
  if (entry.data.size() < sizeof(header) + key.size())
    return std::nullopt;
  std::memcpy(&header, entry.data.data(), sizeof(header));
  std::span<std::byte> value = entry.data.subspan(
      sizeof(header), entry.data.size() - sizeof(header) - key.size());
  if (value.size() != header.valueBytes ||
      checksum(value) != header.valueChecksum ||
      !std::ranges::equal(entry.data.last(key.size()),
                          std::as_bytes(std::span(key))))
    return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return Bytes{value, std::move(entry.owner)};
}

void DiskCache::put(std::string_view key,
                    std::span<const std::byte> value) const {
  uint64_t shardBytes = maxBytes / kShards;
  if (folder.empty() || sizeof(Header) + value.size() + key.size() > shardBytes)
    return;
  try {
    fs::path path = pathOf(key);
    fs::create_directories(path.parent_path());
    // A link or a pipe in the entry's place must not be written through.
    fs::remove(path);
    Header header{value.size(), checksum(value)};
    OutputFile file(path);
    file.write(std::as_bytes(std::span(&header, 1)));
    file.write(value);
    file.write(std::as_bytes(std::span(key)));
    file.commit();
    evict(path.parent_path(), shardBytes);
  } catch (const std::runtime_error &) {
    // A cache that cannot be written only costs time.
    return;
  }
}

} // namespace ndopt
