#include "nd-c/Runtime.h"

#include "nd-c/OpenCL.h"
#include "nd-c/Vulkan.h"
#include "nd/Format/Module.h"
#include "nd/Format/ParseFile.h"
#include "nd/Runtime/Interop.h"
#include "nd/Runtime/Module.h"
#include "nd/Runtime/OpenCL.h"

using namespace ndopt;

namespace {

static_assert(NdComplex128 == static_cast<int>(ElementType::Complex128) &&
              NdFloat4E2M1FN + 1 == kElementTypes.size());
static_assert(NdRuntimeError ==
              NdValueError + static_cast<int>(ErrorKind::Runtime));

struct OpenDevice {
  Device device;
  std::string target = device.target().str();
};

thread_local std::string lastError;

template <class Body>
NdStatus guard(const Body &body) noexcept {
  try {
    body();
    return NdSuccess;
  } catch (const Error &error) {
    lastError = error.what();
    return static_cast<NdStatus>(NdValueError + static_cast<int>(error.kind()));
  } catch (const std::bad_alloc &) {
    lastError = "out of memory";
    return NdMemoryError;
  } catch (const std::exception &error) {
    lastError = error.what();
    return NdRuntimeError;
  }
}

template <class T>
T *nonNull(T *pointer, const char *name) {
  if (!pointer)
    fail(ErrorKind::Value, name, " is null");
  return pointer;
}

/// Puts what `make` returns behind a new handle.
template <class Handle, class Make>
NdStatus create(Handle *handle, const Make &make) {
  return guard([&] {
    void *&pointer = nonNull(handle, "the output")->ptr;
    pointer = new auto(make());
  });
}

const Device &unwrap(NdDevice device) {
  return static_cast<OpenDevice *>(nonNull(device.ptr, "the device"))->device;
}

const Array &unwrap(NdArray array) {
  return *static_cast<Array *>(nonNull(array.ptr, "an array"));
}

ElementType unwrap(NdElementType type) {
  if (static_cast<size_t>(type) >= kElementTypes.size())
    fail(ErrorKind::Type, "there is no element type ", static_cast<int>(type));
  return static_cast<ElementType>(type);
}

Array::Sizes unwrap(intptr_t rank, const int64_t *sizes) {
  if (rank < 0 || rank > static_cast<intptr_t>(kMaxArrayRank))
    fail(ErrorKind::Value, "the rank must be from 0 to ", kMaxArrayRank,
         ", but is ", rank);
  if (rank > 0)
    nonNull(sizes, "sizes");
  return {sizes, sizes + rank};
}

VulkanImage unwrap(const NdVulkanImage *image) {
  nonNull(image, "the image");
  return {image->image, image->format, image->layout,
          image->width, image->height, image->layers};
}

Layout<int64_t> makeLayout(NdElementType type, intptr_t rank,
                           const int64_t *sizes, const int64_t *strides) {
  Array::Sizes shape = unwrap(rank, sizes);
  checkedBytes(unwrap(type), shape);
  if (strides)
    return {0, shape, unwrap(rank, strides)};
  return rowMajor<int64_t>(shape, info(unwrap(type)).bytes);
}

} // namespace

const char *ndGetLastError() { return lastError.c_str(); }

NdStatus ndDeviceOpen(int index, NdDevice *device) {
  return create(device, [&] {
    return OpenDevice{
        Device::open({index < 0 ? std::nullopt : std::optional(index)})};
  });
}

NdStatus ndDeviceFromVulkan(const NdVulkanDevice *vulkan, NdDevice *device) {
  return create(device, [&] {
    nonNull(vulkan, "vulkan");
    VulkanDevice existing{vulkan->getInstanceProcAddr, vulkan->instance,
                          vulkan->physicalDevice,      vulkan->device,
                          vulkan->enabledFeatures,     vulkan->queueFamily,
                          vulkan->queueIndex};
    return OpenDevice{Device::open({.existing = &existing})};
  });
}

NdStatus ndDeviceFromOpenCL(_cl_command_queue *queue, NdDevice *device) {
  return create(device, [&] {
    return OpenDevice{
        Device::open({.existingQueue = nonNull(queue, "the queue")})};
  });
}

void ndDeviceDestroy(NdDevice device) {
  delete static_cast<OpenDevice *>(device.ptr);
}

const char *ndDeviceGetTarget(NdDevice device) {
  return static_cast<OpenDevice *>(device.ptr)->target.c_str();
}

NdStatus ndDeviceSynchronize(NdDevice device) {
  return guard([&] { unwrap(device).synchronize(); });
}

NdStatus ndDeviceWaitForEvents(NdDevice device, intptr_t numEvents,
                               _cl_event *const *events) {
  return guard([&] {
    if (numEvents < 0)
      fail(ErrorKind::Value, "there cannot be ", numEvents, " events");
    if (numEvents > 0)
      nonNull(events, "events");
    waitForEvents(unwrap(device), std::span(events, numEvents));
  });
}

NdStatus ndDeviceRecordEvent(NdDevice device, _cl_event **event) {
  return guard([&] {
    _cl_event *&output = *nonNull(event, "the output");
    output = recordEvent(unwrap(device));
  });
}

NdStatus ndArrayAllocate(NdDevice device, NdElementType type, intptr_t rank,
                         const int64_t *sizes, NdArray *array) {
  return create(array, [&] {
    return Array::allocate(unwrap(device), unwrap(type), unwrap(rank, sizes));
  });
}

NdStatus ndArrayWrapHost(void *data, NdElementType type, intptr_t rank,
                         const int64_t *sizes, const int64_t *strides,
                         NdArray *array) {
  return create(array, [&] {
    Layout<int64_t> layout = makeLayout(type, rank, sizes, strides);
    if (product(layout.sizes) != 0)
      nonNull(data, "data");
    return Array::wrap(data, unwrap(type), layout.sizes, layout.strides);
  });
}

NdStatus ndArrayWrapBuffer(NdDevice device, VkBuffer buffer, int64_t size,
                           NdArray *array) {
  return create(array,
                [&] { return wrapBuffer(unwrap(device), buffer, size); });
}

NdStatus ndArrayWrapPointer(NdDevice device, void *pointer, int64_t size,
                            NdArray *array) {
  return create(array,
                [&] { return wrapPointer(unwrap(device), pointer, size); });
}

NdStatus ndArrayFromOpenCLImage(NdDevice device, _cl_mem *image,
                                NdArray *array) {
  return create(array, [&] { return copyFromImage(unwrap(device), image); });
}

NdStatus ndArrayToOpenCLImage(NdDevice device, NdArray array, _cl_mem *image) {
  return guard([&] { copyToImage(unwrap(device), unwrap(array), image); });
}

NdStatus ndArrayFromVulkanImage(NdDevice device, const NdVulkanImage *image,
                                NdArray *array) {
  return create(array,
                [&] { return copyFromImage(unwrap(device), unwrap(image)); });
}

NdStatus ndArrayToVulkanImage(NdDevice device, NdArray array,
                              const NdVulkanImage *image) {
  return guard(
      [&] { copyToImage(unwrap(device), unwrap(array), unwrap(image)); });
}

NdStatus ndArrayView(NdArray base, int64_t offset, NdElementType type,
                     intptr_t rank, const int64_t *sizes,
                     const int64_t *strides, NdArray *view) {
  return create(view, [&] {
    Layout<int64_t> layout = makeLayout(type, rank, sizes, strides);
    if (__builtin_add_overflow(unwrap(base).layout().offset, offset,
                               &layout.offset))
      fail(ErrorKind::Value, "offset ", offset, " reaches beyond any memory");
    return unwrap(base).strided(unwrap(type), std::move(layout));
  });
}

void ndArrayDestroy(NdArray array) { delete static_cast<Array *>(array.ptr); }

NdElementType ndArrayGetType(NdArray array) {
  return static_cast<NdElementType>(unwrap(array).type());
}

intptr_t ndArrayGetRank(NdArray array) {
  return std::ssize(unwrap(array).sizes());
}

const int64_t *ndArrayGetSizes(NdArray array) {
  return unwrap(array).sizes().data();
}

const int64_t *ndArrayGetStrides(NdArray array) {
  return unwrap(array).strides().data();
}

NdStatus ndArrayCopy(NdArray from, NdArray to) {
  return guard([&] { unwrap(from).copyTo(unwrap(to)); });
}

NdStatus ndModuleLoad(NdDevice device, const void *bytes, size_t size,
                      NdModule *module) {
  return create(module, [&] {
    return Module(unwrap(device), std::span(static_cast<const std::byte *>(
                                                nonNull(bytes, "bytes")),
                                            size));
  });
}

NdStatus ndModuleLoadFile(NdDevice device, const char *path, NdModule *module) {
  return create(module, [&] {
    return parseFile(nonNull(path, "the path"), [&](const Bytes &file) {
      return Module(unwrap(device), file.data);
    });
  });
}

void ndModuleDestroy(NdModule module) {
  delete static_cast<Module *>(module.ptr);
}

NdStatus ndModuleCall(NdModule module, const char *name, intptr_t numArguments,
                      const NdArray *arguments, intptr_t numResults,
                      NdArray *results) {
  return guard([&] {
    Function function = static_cast<Module *>(nonNull(module.ptr, "the module"))
                            ->function(name ? name : "");
    const schema::FunctionT &type = function.schema();
    if (numResults != std::ssize(type.results))
      fail(ErrorKind::Type, "@", type.name, " has ", type.results.size(),
           " results, not ", numResults);
    if (numResults > 0)
      nonNull(results, "results");
    std::vector<Argument> values;
    for (intptr_t i = 0; i < numArguments; ++i) {
      const Array &array = unwrap(nonNull(arguments, "arguments")[i]);
      bool isScalar = i < std::ssize(type.arguments) &&
                      type.arguments[i]->kind == schema::ValueKind::Scalar &&
                      array.rank() == 0;
      values.push_back(isScalar ? Argument(array.at({})) : Argument(array));
    }
    for (Array &result : function.call(values))
      *results++ = {new Array(std::move(result))};
  });
}
