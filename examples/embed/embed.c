// Runs a module on host memory, on a device that the runtime opens.

#include "scale.h"

int main(int argc, char **argv) {
  float values[] = {1, 2, 3, 4, 5, 6};
  NdDevice device;
  NdArray matrix;
  check(ndDeviceOpen(-1, &device));
  check(
      ndArrayWrapHost(values, NdFloat32, 2, (int64_t[]){2, 3}, NULL, &matrix));

  scale(device, argc > 1 ? argv[1] : "scale.ndm", matrix);
  print(values, 6);

  ndArrayDestroy(matrix);
  ndDeviceDestroy(device);
}
