#ifndef ND_FORMAT_DISKCACHE_H
#define ND_FORMAT_DISKCACHE_H

#include "nd/Format/File.h"

#include <optional>
#include <string_view>

namespace ndopt {

/// A map from keys to bytes that threads and processes may share. It never
/// fails: an entry that is damaged, or could not be written, is simply absent.
class DiskCache {
public:
  /// The folder `name` under $NDOPT_CACHE_DIR, or else under the user's cache
  /// folder. An empty $NDOPT_CACHE_DIR gives a cache that holds nothing.
  static DiskCache standard(std::string_view name);

  /// Past `maxBytes`, the entries used longest ago are dropped.
  DiskCache(std::string folder, uint64_t maxBytes);

  /// Keys may be of any length, and are compared in full.
  std::optional<Bytes> get(std::string_view key) const;
  void put(std::string_view key, std::span<const std::byte> value) const;

private:
  std::string pathOf(std::string_view key) const;

  std::string folder;
  uint64_t maxBytes;
};

} // namespace ndopt

#endif // ND_FORMAT_DISKCACHE_H
