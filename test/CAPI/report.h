// What the tests of images share.

#ifndef ND_TEST_CAPI_REPORT_H
#define ND_TEST_CAPI_REPORT_H

#include "nd-c/Runtime.h"

#include <stdio.h>
#include <string.h>

enum { kWidth = 5, kHeight = 3, kLayers = 2, kMostBytes = 512 };

static void report(NdStatus status) {
  if (status != NdSuccess)
    printf("status %d: %s\n", status, ndGetLastError());
}

static void fillDistinctly(unsigned char *bytes) {
  for (int i = 0; i < kMostBytes; ++i)
    bytes[i] = (unsigned char)(i % 59);
}

/// Host memory of the type and shape of `like`.
static NdArray wrapLike(NdArray like, void *bytes) {
  NdArray array = {0};
  report(ndArrayWrapHost(bytes, ndArrayGetType(like), ndArrayGetRank(like),
                         ndArrayGetSizes(like), NULL, &array));
  return array;
}

/// Prints its type and shape, and whether its elements are `expected`.
static void describe(NdArray array, const unsigned char *expected) {
  unsigned char found[kMostBytes];
  NdArray onHost = wrapLike(array, found);
  report(ndArrayCopy(array, onHost));
  const int64_t *sizes = ndArrayGetSizes(array);
  printf("type %d, shape", ndArrayGetType(array));
  for (intptr_t axis = 0; axis < ndArrayGetRank(array); ++axis)
    printf(" %d", (int)sizes[axis]);
  size_t bytes = sizes[0] * ndArrayGetStrides(onHost)[0];
  printf(": %s\n", memcmp(found, expected, bytes) == 0 ? "same" : "different");
  ndArrayDestroy(onHost);
}

#endif // ND_TEST_CAPI_REPORT_H
