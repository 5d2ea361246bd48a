// Runs on a queue, memory and images that an OpenCL or SYCL application owns.
//
// The types are OpenCL's own, spelt out so that this needs none of its headers:
// `struct _cl_event *` is `cl_event`.

#ifndef ND_C_OPENCL_H
#define ND_C_OPENCL_H

#include "nd-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

struct _cl_command_queue;
struct _cl_event;
struct _cl_mem;

/// A device that works in the context of `queue`, which it retains. Each call
/// enqueues its commands there before it returns, so on an in-order queue they
/// take their turn among the application's own. Otherwise use events.
///
/// A command that the queue refuses is reported by the device's next call, so
/// end with `ndDeviceRecordEvent` or `ndDeviceSynchronize`. Destroying the last
/// handle that uses the device waits for the whole queue, as `clFinish` does.
NdStatus ndDeviceFromOpenCL(struct _cl_command_queue *queue, NdDevice *device);

/// `size` bytes of the context's unified shared memory or shared virtual
/// memory, as a uint8 vector for `ndArrayView`. The memory must outlive the
/// array, its views and the work that uses them.
NdStatus ndArrayWrapPointer(NdDevice device, void *pointer, int64_t size,
                            NdArray *array);

/// Makes the device's later work wait for `events`. The caller does not wait.
NdStatus ndDeviceWaitForEvents(NdDevice device, intptr_t numEvents,
                               struct _cl_event *const *events);
/// An event that completes with all work given so far. The caller releases it.
/// Only `ndDeviceSynchronize` reports a fault that a kernel has met.
NdStatus ndDeviceRecordEvent(NdDevice device, struct _cl_event **event);

/// Copies a 2-D image, on the device, to a new array of height x width x
/// channels; an image array's layers come first. It must have 1, 2 or 4
/// channels of 8 bits, half or float. Their bits and their order are kept.
NdStatus ndArrayFromOpenCLImage(NdDevice device, struct _cl_mem *image,
                                NdArray *array);
/// The inverse, for an array of just that type and shape.
NdStatus ndArrayToOpenCLImage(NdDevice device, NdArray array,
                              struct _cl_mem *image);

#ifdef __cplusplus
}
#endif

#endif // ND_C_OPENCL_H
