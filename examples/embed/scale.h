// Calls scale.mlir, wherever the device and the matrix come from.

#ifndef SCALE_H
#define SCALE_H

#include "nd-c/Runtime.h"

#include <stdio.h>
#include <stdlib.h>

static void check(NdStatus status) {
  if (status != NdSuccess) {
    fprintf(stderr, "error: %s\n", ndGetLastError());
    exit(EXIT_FAILURE);
  }
}

/// Multiplies a matrix of two rows by 10, and prints the sum of each.
static void scale(NdDevice device, const char *path, NdArray matrix) {
  NdModule module;
  check(ndModuleLoadFile(device, path, &module));

  float factor = 10;
  NdArray arguments[2] = {matrix};
  NdArray result;
  check(ndArrayWrapHost(&factor, NdFloat32, 0, NULL, NULL, &arguments[1]));
  check(ndModuleCall(module, "main", 2, arguments, 1, &result));

  float sums[2];
  NdArray onHost;
  check(ndArrayWrapHost(sums, NdFloat32, 1, (int64_t[]){2}, NULL, &onHost));
  check(ndArrayCopy(result, onHost));
  printf("sums: %g %g\n", sums[0], sums[1]);

  ndArrayDestroy(onHost);
  ndArrayDestroy(result);
  ndArrayDestroy(arguments[1]);
  ndModuleDestroy(module);
}

static void print(const float *values, int count) {
  printf("memory:");
  for (int i = 0; i < count; ++i)
    printf(" %g", values[i]);
  printf("\n");
}

#endif // SCALE_H
