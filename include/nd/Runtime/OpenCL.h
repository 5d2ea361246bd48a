// Sharing a device and its memory with OpenCL and SYCL applications. It needs
// none of their headers. nd-c/OpenCL.h says more of each function.

#ifndef ND_RUNTIME_OPENCL_H
#define ND_RUNTIME_OPENCL_H

#include "nd/Runtime/Array.h"

#include <span>

struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_mem;

namespace ndopt {

/// `bytes` bytes of unified shared memory or shared virtual memory, as a uint8
/// vector. `owner` is released once the last view is gone and the device has
/// finished with it, so with an owner, destroying that view may wait.
Array wrapPointer(const Device &device, void *pointer, int64_t bytes,
                  std::shared_ptr<void> owner = nullptr);

/// Makes the device's later work wait for `events`.
void waitForEvents(const Device &device, std::span<_cl_event *const> events);
/// An event that completes with all work given so far. The caller releases it.
_cl_event *recordEvent(const Device &device);

/// A 2-D image as height x width x channels, after the layers if it has any.
Array copyFromImage(const Device &device, _cl_mem *image);
void copyToImage(const Device &device, const Array &array, _cl_mem *image);

/// Asked whenever an OpenCL device is opened by its index, for a context to
/// share, such as SYCL's default one. If it gives null, a new one is created.
using ContextSource = _cl_context *(*)(_cl_device_id * device);
void setContextSource(ContextSource source);

/// Null for a device of another API.
_cl_device_id *findOpenCLDevice(const Device &device);

} // namespace ndopt

#endif // ND_RUNTIME_OPENCL_H
