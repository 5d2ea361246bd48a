#ifndef ND_SUPPORT_ACCESS_H
#define ND_SUPPORT_ACCESS_H

#include <array>
#include <cstdint>
#include <string_view>

namespace ndopt {

/// What a program may do through a view. Modules store these values.
enum class Access : uint8_t {
  Read,
  Write,
  ReadWrite,
  DiscardWrite,
  DiscardReadWrite,
  Atomic
};

/// Where a view's memory lives. Modules store these values.
enum class AddressSpace : uint8_t {
  Global,
  GlobalDevice,
  GlobalHost,
  Constant,
  Local,
  Private,
  Generic
};

inline constexpr std::array<std::string_view, 6> kAccessNames = {
    "read",  "write", "read_write", "discard_write", "discard_read_write",
    "atomic"};

inline constexpr std::array<std::string_view, 7> kAddressSpaceNames = {
    "global", "global_device", "global_host", "constant",
    "local",  "private",       "generic"};

constexpr std::string_view name(Access access) {
  return kAccessNames[static_cast<size_t>(access)];
}

constexpr std::string_view name(AddressSpace space) {
  return kAddressSpaceNames[static_cast<size_t>(space)];
}

constexpr bool allowsLoad(Access access) {
  return access == Access::Read || access == Access::ReadWrite ||
         access == Access::DiscardReadWrite;
}

constexpr bool allowsStore(Access access) {
  return access != Access::Read && access != Access::Atomic;
}

constexpr bool discardsContents(Access access) {
  return access == Access::DiscardWrite || access == Access::DiscardReadWrite;
}

} // namespace ndopt

#endif // ND_SUPPORT_ACCESS_H
