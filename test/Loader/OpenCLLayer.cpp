// An OpenCL layer under which a device poses as another, as Loader.h does for
// Vulkan. Name this library in $OPENCL_LAYERS, and in $ND_POSE any of:
//
//   no-spirv    it takes no SPIR-V, as NVIDIA's runtime does not
//   old-spirv   it takes only SPIR-V 1.0
//   no-usm      it has only shared virtual memory
//   no-f64      it has no doubles
//   no-spec-ids it finds no specialization constants, as PoCL sometimes does
//   discrete    it is a GPU with memory of its own

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

static const cl_icd_dispatch *driver;
static cl_icd_dispatch layer;

static bool poses(const char *name) {
  const char *all = std::getenv("ND_POSE");
  return all && std::strstr(all, name);
}

static void hide(char *list, const char *word) {
  if (char *found = std::strstr(list, word))
    std::fill_n(found, std::strlen(word), ' ');
}

static cl_int getDeviceInfo(cl_device_id device, cl_device_info query,
                            size_t size, void *answer, size_t *needed) {
  cl_int status = driver->clGetDeviceInfo(device, query, size, answer, needed);
  if (status != CL_SUCCESS || !answer)
    return status;
  auto *text = static_cast<char *>(answer);
  if (query == CL_DEVICE_IL_VERSION && poses("no-spirv"))
    *text = '\0';
  if (query == CL_DEVICE_IL_VERSION && poses("old-spirv"))
    std::strncpy(text, "SPIR-V_1.0", size);
  if (query == CL_DEVICE_EXTENSIONS && poses("no-usm"))
    hide(text, "cl_intel_unified_shared_memory");
  if (query == CL_DEVICE_EXTENSIONS && poses("no-f64"))
    hide(text, "cl_khr_fp64");
  if (query == CL_DEVICE_TYPE && poses("discrete"))
    *static_cast<cl_device_type *>(answer) = CL_DEVICE_TYPE_GPU;
  if (query == CL_DEVICE_HOST_UNIFIED_MEMORY && poses("discrete"))
    *static_cast<cl_bool *>(answer) = CL_FALSE;
  return status;
}

static cl_int findNoConstant(cl_program, cl_uint, size_t, const void *) {
  return CL_INVALID_SPEC_ID;
}

cl_int clGetLayerInfo(cl_layer_info query, size_t, void *answer,
                      size_t *needed) {
  if (query != CL_LAYER_API_VERSION)
    return CL_INVALID_VALUE;
  if (answer)
    *static_cast<cl_layer_api_version *>(answer) = CL_LAYER_API_VERSION_100;
  if (needed)
    *needed = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

// The loader passes on each call whose entry is null.
cl_int clInitLayer(cl_uint, const cl_icd_dispatch *next, cl_uint *entries,
                   const cl_icd_dispatch **table) {
  driver = next;
  layer.clGetDeviceInfo = getDeviceInfo;
  if (poses("no-spec-ids"))
    layer.clSetProgramSpecializationConstant = findNoConstant;
  *entries = sizeof(layer) / sizeof(void *);
  *table = &layer;
  return CL_SUCCESS;
}
