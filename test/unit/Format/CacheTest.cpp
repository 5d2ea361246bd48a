#include "Files.h"

#include "nd/Format/DiskCache.h"

#include <csignal>

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace ndopt;

namespace {

pid_t inChild(const std::function<bool()> &succeeds) {
  pid_t child = fork();
  if (child == 0)
    _exit(succeeds() ? 0 : 1);
  return child;
}

int statusOf(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

/// Runs `write` in a child whose files cannot pass `bytes`, and gives its
/// status.
int writeUpTo(rlim_t bytes, void (*atLimit)(int),
              const std::function<void()> &write) {
  return statusOf(inChild([&] {
    rlimit limit{bytes, bytes};
    std::signal(SIGXFSZ, atLimit);
    setrlimit(RLIMIT_FSIZE, &limit);
    write();
    return true;
  }));
}

void die(int) { std::raise(SIGKILL); }

TEST_F(Files, CacheDropsDamagedEntries) {
  DiskCache cache(folder, 1 << 20);
  EXPECT_FALSE(cache.get("key"));
  cache.put("key", bytesOf("value"));
  EXPECT_EQ(textOf(cache.get("key").value_or(Bytes())), "value");
  fs::path path = files().at(0);
  Bytes entry = readFile(path);
  for (size_t i = 0; i < entry.data.size(); ++i) {
    writeFile(path, entry.data.first(i));
    EXPECT_FALSE(cache.get("key"));
    entry.data[i] ^= std::byte{1};
    writeFile(path, entry.data);
    EXPECT_FALSE(cache.get("key"));
    entry.data[i] ^= std::byte{1};
  }
}

TEST_F(Files, CacheIsBounded) {
  DiskCache cache(folder, 200'000);
  for (int key = 0; key < 600; ++key)
    cache.put(std::to_string(key), bytesOf(std::string(1000, 'x')));
  uintmax_t total = 0;
  for (const fs::path &path : files())
    total += fs::file_size(path);
  EXPECT_LE(total, 200'000U);
  EXPECT_GE(total, 100'000U);
}

TEST_F(Files, AnUnwritableCacheIsEmpty) {
  writeFile(folder / "file", {});
  DiskCache cache(folder / "file", 1 << 20);
  cache.put("key", bytesOf("value"));
  EXPECT_FALSE(cache.get("key"));
}

TEST_F(Files, CacheOnAFullDiskIsEmpty) {
  DiskCache cache(folder, 1 << 20);
  EXPECT_EQ(writeUpTo(20, SIG_IGN, [&] { cache.put("key", bytesOf("value")); }),
            0);
  EXPECT_TRUE(files().empty());
}

TEST_F(Files, CacheReplacesWhatIsNotAFile) {
  DiskCache cache(folder / "cache", 1 << 20);
  cache.put("key", bytesOf("value"));
  fs::path entry = files().at(0);
  writeFile(folder / "bystander", bytesOf("kept"));
  for (const auto &intrude : std::initializer_list<std::function<void()>>{
           [&] { mkfifo(entry.c_str(), 0600); },
           [&] { fs::create_directory(entry); },
           [&] { fs::create_symlink(folder / "bystander", entry); }}) {
    fs::remove(entry);
    intrude();
    EXPECT_FALSE(cache.get("key"));
    cache.put("key", bytesOf("value"));
    EXPECT_EQ(textOf(cache.get("key").value_or(Bytes())), "value");
  }
  EXPECT_EQ(textOf(readFile(folder / "bystander")), "kept");
}

TEST_F(Files, AKillAtAnyByteLeavesNothingHalfWritten) {
  DiskCache cache(folder, 1 << 20);
  auto put = [&] { cache.put("key", bytesOf("value")); };
  rlim_t bytes = 0;
  for (; writeUpTo(bytes, die, put) == SIGKILL; ++bytes)
    EXPECT_FALSE(cache.get("key"));
  EXPECT_GT(bytes, 8U);
  EXPECT_EQ(textOf(cache.get("key").value_or(Bytes())), "value");

  auto write = [&] { writeFile(folder / "output", bytesOf("newer")); };
  writeFile(folder / "output", bytesOf("old"));
  for (bytes = 0; writeUpTo(bytes, die, write) == SIGKILL; ++bytes)
    EXPECT_EQ(textOf(readFile(folder / "output")), "old");
  EXPECT_EQ(bytes, 5U);
  EXPECT_EQ(textOf(readFile(folder / "output")), "newer");
}

TEST_F(Files, ProcessesShareACacheThatIsTooSmallAndVanishes) {
  DiskCache cache(folder / "cache", 100'000);
  auto share = [&] {
    int hits = 0;
    for (int turn = 0; turn < 1000; ++turn) {
      std::string key = std::to_string(turn / 3 % 100);
      std::string value(1000, key.back());
      std::optional<Bytes> found = cache.get(key);
      if (found && textOf(*found) != value)
        return false;
      hits += found ? 1 : 0;
      cache.put(key, bytesOf(value));
      std::error_code inUse;
      if (turn % 400 == 0)
        fs::remove_all(folder / "cache", inUse);
    }
    return hits > 0;
  };
  for (pid_t child : {inChild(share), inChild(share), inChild(share)})
    EXPECT_EQ(statusOf(child), 0);
}

} // namespace
