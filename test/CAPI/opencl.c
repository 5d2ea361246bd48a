// Acts as an OpenCL application. Its argument is examples/embed's module.

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl_ext.h>

#include "nd-c/OpenCL.h"
#include "nd-c/Vulkan.h"
#include "report.h"

static cl_platform_id platform;
static cl_context context;
static cl_command_queue queue;
static NdDevice device;

/// The call returns while its work is held back by an event.
static void scaleAfterAnEvent(const char *path, float *memory) {
  NdModule module = {0};
  NdArray bytes = {0};
  NdArray arguments[2] = {0};
  NdArray sums = {0};
  float factor = 3;
  report(ndModuleLoadFile(device, path, &module));
  report(ndArrayWrapPointer(device, memory + 1, 16, &bytes));
  report(ndArrayView(bytes, 0, NdFloat32, 2, (int64_t[]){2, 2}, NULL,
                     &arguments[0]));
  report(ndArrayWrapHost(&factor, NdFloat32, 0, NULL, NULL, &arguments[1]));

  cl_event ready = clCreateUserEvent(context, NULL);
  cl_event done = NULL;
  report(ndDeviceWaitForEvents(device, 1, &ready));
  report(ndModuleCall(module, "main", 2, arguments, 1, &sums));
  report(ndDeviceRecordEvent(device, &done));
  cl_int state = CL_COMPLETE;
  clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state,
                 NULL);
  for (int i = 0; i < 6; ++i)
    memory[i] = (float)(i + 1);
  clSetUserEventStatus(ready, CL_COMPLETE);
  clWaitForEvents(1, &done);
  printf("%s:", state > CL_COMPLETE ? "held back" : "ran early");
  for (int i = 0; i < 6; ++i)
    printf(" %g", memory[i]);
  printf("\n");
  describe(sums, (const unsigned char *)(float[]){15, 27});

  clReleaseEvent(ready);
  clReleaseEvent(done);
  ndArrayDestroy(sums);
  ndArrayDestroy(arguments[0]);
  ndArrayDestroy(arguments[1]);
  ndArrayDestroy(bytes);
  ndModuleDestroy(module);
}

static cl_mem createImage(cl_channel_order order, cl_channel_type type,
                          size_t layers, void *pixels) {
  cl_image_desc shape = {.image_type = layers ? CL_MEM_OBJECT_IMAGE2D_ARRAY
                                              : CL_MEM_OBJECT_IMAGE2D,
                         .image_width = kWidth,
                         .image_height = kHeight,
                         .image_array_size = layers};
  return clCreateImage(context, pixels ? CL_MEM_COPY_HOST_PTR : 0,
                       &(cl_image_format){order, type}, &shape, pixels, NULL);
}

/// From one image to an array, and from that to another image.
static void passThrough(cl_channel_order order, cl_channel_type type,
                        size_t layers) {
  unsigned char pixels[kMostBytes];
  unsigned char found[kMostBytes];
  fillDistinctly(pixels);
  cl_mem source = createImage(order, type, layers, pixels);
  cl_mem target = createImage(order, type, layers, NULL);
  NdArray array = {0};
  report(ndArrayFromOpenCLImage(device, source, &array));
  if (array.ptr) {
    report(ndArrayToOpenCLImage(device, array, target));
    report(ndDeviceSynchronize(device));
    clEnqueueReadImage(queue, target, CL_TRUE, (size_t[]){0, 0, 0},
                       (size_t[]){kWidth, kHeight, layers ? layers : 1}, 0, 0,
                       found, 0, NULL, NULL);
    describe(array, pixels);
    describe(array, found);
  }
  ndArrayDestroy(array);
  clReleaseMemObject(source);
  clReleaseMemObject(target);
}

static void writeAView(void) {
  unsigned char pixels[kMostBytes];
  unsigned char found[kMostBytes];
  fillDistinctly(pixels);
  cl_mem image = createImage(CL_R, CL_UNORM_INT8, 0, pixels);
  NdArray array = {0};
  NdArray flipped = {0};
  NdArray row = {0};
  NdArray signs = {0};
  report(ndArrayFromOpenCLImage(device, image, &array));
  const int64_t *sizes = ndArrayGetSizes(array);
  report(ndArrayView(array, (int64_t)(kHeight - 1) * kWidth, NdUInt8, 3, sizes,
                     (int64_t[]){-kWidth, 1, 1}, &flipped));
  report(ndArrayToOpenCLImage(device, flipped, image));
  report(ndDeviceSynchronize(device));
  clEnqueueReadImage(queue, image, CL_TRUE, (size_t[]){0, 0, 0},
                     (size_t[]){kWidth, kHeight, 1}, 0, 0, found, 0, NULL,
                     NULL);
  describe(flipped, found);

  report(ndArrayView(array, 0, NdUInt8, 1, (int64_t[]){kWidth}, NULL, &row));
  report(ndArrayView(array, 0, NdInt8, 3, sizes, NULL, &signs));
  report(ndArrayToOpenCLImage(device, row, image));
  report(ndArrayToOpenCLImage(device, signs, image));
  ndArrayDestroy(signs);
  ndArrayDestroy(row);
  ndArrayDestroy(flipped);
  ndArrayDestroy(array);
  clReleaseMemObject(image);
}

int main(int argc, char **argv) {
  cl_device_id handle;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &handle, NULL);
  context = clCreateContext(NULL, 1, &handle, NULL, NULL, NULL);
  cl_queue_properties outOfOrder[] = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  queue = clCreateCommandQueueWithProperties(
      context, handle, argc > 2 ? outOfOrder : NULL, NULL);
  report(ndDeviceFromOpenCL(queue, &device));

  float *virtual = clSVMAlloc(
      context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 24, 0);
  clHostMemAllocINTEL_fn allocate =
      (clHostMemAllocINTEL_fn)clGetExtensionFunctionAddressForPlatform(
          platform, "clHostMemAllocINTEL");
  float *unified = allocate(context, NULL, 24, 0, NULL);
  scaleAfterAnEvent(argv[1], virtual);
  scaleAfterAnEvent(argv[1], unified);

  passThrough(CL_RGBA, CL_UNORM_INT8, 0);
  passThrough(CL_BGRA, CL_UNORM_INT8, kLayers);
  passThrough(CL_R, CL_HALF_FLOAT, 0);
  passThrough(CL_RGBA, CL_FLOAT, kLayers);
  passThrough(CL_RGBA, CL_UNORM_INT16, 0);
  writeAView();

  NdArray array = {0};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 16, NULL, NULL);
  report(ndArrayFromOpenCLImage(device, buffer, &array));
  report(ndArrayWrapPointer(device, unified + 1, 1 << 20, &array));
  report(ndArrayWrapPointer(device, NULL, 4, &array));
  report(ndArrayWrapBuffer(device, VK_NULL_HANDLE, 4, &array));
  report(ndDeviceWaitForEvents(device, 1, (cl_event[]){NULL}));
  report(ndDeviceFromOpenCL(NULL, &device));
  ndDeviceDestroy(device);
}
