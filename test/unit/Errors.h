#ifndef ND_TEST_UNIT_ERRORS_H
#define ND_TEST_UNIT_ERRORS_H

#include "nd/Support/Error.h"

#include <gtest/gtest.h>

#include <functional>

inline testing::AssertionResult failsWith(ndopt::ErrorKind kind,
                                          std::string_view text,
                                          const std::function<void()> &action) {
  try {
    action();
  } catch (const ndopt::Error &error) {
    if (error.kind() == kind &&
        std::string_view(error.what()).find(text) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "kind " << static_cast<int>(error.kind()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "no error";
}

#define EXPECT_ERROR(kind, text, ...)                                          \
  EXPECT_TRUE(failsWith(ndopt::ErrorKind::kind, text, [&] { __VA_ARGS__; }))

#endif // ND_TEST_UNIT_ERRORS_H
