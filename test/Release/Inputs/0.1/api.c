// The C API of release 0.1. This compiles only while all of it stands.

#include "nd-c/Compiler.h"
#include "nd-c/Vulkan.h"

#define KEPT(result, name, ...)                                                \
  _Static_assert(_Generic(name, result (*)(__VA_ARGS__): 1, default: 0), #name)

KEPT(const char *, ndGetLastError, void);
KEPT(NdStatus, ndDeviceOpen, int, NdDevice *);
KEPT(void, ndDeviceDestroy, NdDevice);
KEPT(const char *, ndDeviceGetTarget, NdDevice);
KEPT(NdStatus, ndDeviceSynchronize, NdDevice);
KEPT(NdStatus, ndArrayAllocate, NdDevice, NdElementType, intptr_t,
     const int64_t *, NdArray *);
KEPT(NdStatus, ndArrayWrapHost, void *, NdElementType, intptr_t,
     const int64_t *, const int64_t *, NdArray *);
KEPT(NdStatus, ndArrayView, NdArray, int64_t, NdElementType, intptr_t,
     const int64_t *, const int64_t *, NdArray *);
KEPT(void, ndArrayDestroy, NdArray);
KEPT(NdElementType, ndArrayGetType, NdArray);
KEPT(intptr_t, ndArrayGetRank, NdArray);
KEPT(const int64_t *, ndArrayGetSizes, NdArray);
KEPT(const int64_t *, ndArrayGetStrides, NdArray);
KEPT(NdStatus, ndArrayCopy, NdArray, NdArray);
KEPT(NdStatus, ndModuleLoad, NdDevice, const void *, size_t, NdModule *);
KEPT(NdStatus, ndModuleLoadFile, NdDevice, const char *, NdModule *);
KEPT(void, ndModuleDestroy, NdModule);
KEPT(NdStatus, ndModuleCall, NdModule, const char *, intptr_t, const NdArray *,
     intptr_t, NdArray *);

_Static_assert(NdSuccess == 0 && NdValueError == 1 && NdIndexError == 2 &&
                   NdTypeError == 3 && NdMemoryError == 4 && NdFileError == 5 &&
                   NdRuntimeError == 6,
               "NdStatus");

_Static_assert(NdBool == 0 && NdInt8 == 1 && NdInt16 == 2 && NdInt32 == 3 &&
                   NdInt64 == 4 && NdUInt8 == 5 && NdUInt16 == 6 &&
                   NdUInt32 == 7 && NdUInt64 == 8 && NdFloat16 == 9 &&
                   NdBFloat16 == 10 && NdFloat32 == 11 && NdFloat64 == 12 &&
                   NdComplex64 == 13 && NdComplex128 == 14,
               "NdElementType");

KEPT(NdStatus, ndDeviceFromVulkan, const NdVulkanDevice *, NdDevice *);
KEPT(NdStatus, ndArrayWrapBuffer, NdDevice, VkBuffer, int64_t, NdArray *);

_Static_assert(sizeof(NdVulkanDevice) == 48 &&
                   offsetof(NdVulkanDevice, getInstanceProcAddr) == 0 &&
                   offsetof(NdVulkanDevice, instance) == 8 &&
                   offsetof(NdVulkanDevice, physicalDevice) == 16 &&
                   offsetof(NdVulkanDevice, device) == 24 &&
                   offsetof(NdVulkanDevice, enabledFeatures) == 32 &&
                   offsetof(NdVulkanDevice, queueFamily) == 40 &&
                   offsetof(NdVulkanDevice, queueIndex) == 44,
               "NdVulkanDevice");

KEPT(void, ndRegisterAllDialects, MlirDialectRegistry);
KEPT(void, ndRegisterAllPasses, void);
KEPT(MlirLogicalResult, ndCompile, MlirModule, MlirStringRef,
     MlirStringCallback, void *);
KEPT(MlirDialectHandle, mlirGetDialectHandle__nd__, void);
