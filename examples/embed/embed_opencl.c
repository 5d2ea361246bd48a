// Runs a module in place, on a queue and a pointer that the application owns.
// The queue is out of order, so events say what follows what.

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#include "nd-c/OpenCL.h"
#include "scale.h"

enum { kCount = 8, kBytes = kCount * sizeof(float) };

static void checkOpenCL(cl_int status) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "error: OpenCL reported %d\n", status);
    exit(EXIT_FAILURE);
  }
}

/// Once `ready` completes, scales the last three columns of `memory`, seen as
/// a 2 by 4 matrix. Gives an event that completes with that work.
static cl_event run(cl_command_queue queue, void *memory, cl_event ready,
                    const char *path) {
  NdDevice device;
  NdArray bytes;
  NdArray matrix;
  cl_event done;
  check(ndDeviceFromOpenCL(queue, &device));
  check(ndArrayWrapPointer(device, memory, kBytes, &bytes));
  check(ndArrayView(bytes, sizeof(float), NdFloat32, 2, (int64_t[]){2, 3},
                    (int64_t[]){4 * sizeof(float), sizeof(float)}, &matrix));
  check(ndDeviceWaitForEvents(device, 1, &ready));
  scale(device, path, matrix);
  check(ndDeviceRecordEvent(device, &done));
  ndArrayDestroy(matrix);
  ndArrayDestroy(bytes);
  ndDeviceDestroy(device);
  return done;
}

int main(int argc, char **argv) {
  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  checkOpenCL(clGetPlatformIDs(1, &platform, NULL));
  checkOpenCL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  checkOpenCL(status);
  cl_queue_properties properties[] = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  cl_command_queue queue =
      clCreateCommandQueueWithProperties(context, device, properties, &status);
  checkOpenCL(status);
  void *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, kBytes, 0);
  checkOpenCL(memory ? CL_SUCCESS : CL_OUT_OF_RESOURCES);

  float values[kCount] = {0, 1, 2, 3, 4, 5, 6, 7};
  cl_event ready;
  checkOpenCL(clEnqueueSVMMemcpy(queue, CL_FALSE, memory, values, kBytes, 0,
                                 NULL, &ready));
  cl_event done = run(queue, memory, ready, argc > 1 ? argv[1] : "scale.ndm");
  checkOpenCL(clEnqueueSVMMemcpy(queue, CL_TRUE, values, memory, kBytes, 1,
                                 &done, NULL));
  print(values, kCount);

  clReleaseEvent(done);
  clReleaseEvent(ready);
  clSVMFree(context, memory);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
