// Loads compiled modules and runs them. Needs neither MLIR nor LLVM.
//
// A function that can fail returns a status, and on failure leaves its outputs
// alone. Each handle received must be destroyed once, in any order; destroying
// a zeroed handle does nothing. Functions without a status need live handles.
// Any thread may call any function.

#ifndef ND_C_RUNTIME_H
#define ND_C_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct NdDevice {
  void *ptr;
} NdDevice;
/// A strided view of memory on the host or on a device. Strides count bytes.
typedef struct NdArray {
  void *ptr;
} NdArray;
typedef struct NdModule {
  void *ptr;
} NdModule;

typedef enum NdStatus {
  NdSuccess,
  NdValueError,
  NdIndexError,
  NdTypeError,
  NdMemoryError,
  NdFileError,
  NdRuntimeError,
} NdStatus;

typedef enum NdElementType {
  NdBool,
  NdInt8,
  NdInt16,
  NdInt32,
  NdInt64,
  NdUInt8,
  NdUInt16,
  NdUInt32,
  NdUInt64,
  NdFloat16,
  NdBFloat16,
  NdFloat32,
  NdFloat64,
  NdComplex64,
  NdComplex128,
  // Storage types: an element lies in the low bits of a byte of its own.
  NdInt2,
  NdInt4,
  NdUInt2,
  NdUInt4,
  NdFloat8E3M4,
  NdFloat8E4M3,
  NdFloat8E4M3B11FNUZ,
  NdFloat8E4M3FN,
  NdFloat8E4M3FNUZ,
  NdFloat8E5M2,
  NdFloat8E5M2FNUZ,
  NdFloat8E8M0FNU,
  NdFloat6E2M3FN,
  NdFloat6E3M2FN,
  NdFloat4E2M1FN,
} NdElementType;

/// The message of this thread's latest failure, valid until its next one.
const char *ndGetLastError(void);

/// A negative `index` picks $NDOPT_DEVICE, or else the most capable device.
NdStatus ndDeviceOpen(int index, NdDevice *device);
void ndDeviceDestroy(NdDevice device);
/// The device as a target for the compiler, valid while the handle is.
const char *ndDeviceGetTarget(NdDevice device);
/// Waits for all work given so far, and reports any error that it met.
NdStatus ndDeviceSynchronize(NdDevice device);

/// A row-major, uninitialised array in device memory.
NdStatus ndArrayAllocate(NdDevice device, NdElementType type, intptr_t rank,
                         const int64_t *sizes, NdArray *array);
/// Views the caller's host memory, whose first element is at `data`. Null
/// `strides` mean row-major.
NdStatus ndArrayWrapHost(void *data, NdElementType type, intptr_t rank,
                         const int64_t *sizes, const int64_t *strides,
                         NdArray *array);
/// Another view of the memory of `base`, starting `offset` bytes from its first
/// element. One that leaves that memory is refused.
NdStatus ndArrayView(NdArray base, int64_t offset, NdElementType type,
                     intptr_t rank, const int64_t *sizes,
                     const int64_t *strides, NdArray *view);
/// Work that uses the array need not have finished.
void ndArrayDestroy(NdArray array);
NdElementType ndArrayGetType(NdArray array);
intptr_t ndArrayGetRank(NdArray array);
/// Both are valid while the handle is.
const int64_t *ndArrayGetSizes(NdArray array);
const int64_t *ndArrayGetStrides(NdArray array);
/// Between arrays of one type and shape. Waits only to bring data to the host.
NdStatus ndArrayCopy(NdArray from, NdArray to);

/// Loads the contents of a `.ndm` file, which it does not keep. Refuses a
/// module that is newer, damaged or beyond the device.
NdStatus ndModuleLoad(NdDevice device, const void *bytes, size_t size,
                      NdModule *module);
NdStatus ndModuleLoadFile(NdDevice device, const char *path, NdModule *module);
void ndModuleDestroy(NdModule module);
/// Queues the function `name` (if null: `main`, or the only one) and gives its
/// results, which are new arrays on the device. Host arrays are uploaded, and
/// copied back if written. A scalar is passed as an array of rank 0.
NdStatus ndModuleCall(NdModule module, const char *name, intptr_t numArguments,
                      const NdArray *arguments, intptr_t numResults,
                      NdArray *results);

#ifdef __cplusplus
}
#endif

#endif // ND_C_RUNTIME_H
