// Reads an application's image as an element type and a shape.

#include "Gpu.h"

namespace ndopt::detail::opencl {
namespace {

struct ChannelOrder {
  const char *name;
  /// 0 if it is not taken.
  int channels = 0;
};

constexpr uint32_t kFirstOrder = 0x10B0;
constexpr ChannelOrder kOrders[] = {
    {"CL_R", 1},         {"CL_A", 1},    {"CL_RG", 2},
    {"CL_RA", 2},        {"CL_RGB"},     {"CL_RGBA", 4},
    {"CL_BGRA", 4},      {"CL_ARGB", 4}, {"CL_INTENSITY", 1},
    {"CL_LUMINANCE", 1}, {"CL_Rx"},      {"CL_RGx"},
    {"CL_RGBx"},         {"CL_DEPTH"},   {"CL_DEPTH_STENCIL"},
    {"CL_sRGB"},         {"CL_sRGBx"},   {"CL_sRGBA", 4},
    {"CL_sBGRA", 4},     {"CL_ABGR", 4}};

struct ChannelType {
  const char *name;
  std::optional<ElementType> element;
};

constexpr uint32_t kFirstType = 0x10D0;
constexpr ChannelType kTypes[] = {{"CL_SNORM_INT8", ElementType::Int8},
                                  {"CL_SNORM_INT16"},
                                  {"CL_UNORM_INT8", ElementType::UInt8},
                                  {"CL_UNORM_INT16"},
                                  {"CL_UNORM_SHORT_565"},
                                  {"CL_UNORM_SHORT_555"},
                                  {"CL_UNORM_INT_101010"},
                                  {"CL_SIGNED_INT8", ElementType::Int8},
                                  {"CL_SIGNED_INT16"},
                                  {"CL_SIGNED_INT32"},
                                  {"CL_UNSIGNED_INT8", ElementType::UInt8},
                                  {"CL_UNSIGNED_INT16"},
                                  {"CL_UNSIGNED_INT32"},
                                  {"CL_HALF_FLOAT", ElementType::Float16},
                                  {"CL_FLOAT", ElementType::Float32}};

template <class Entry, size_t Count>
Entry lookUp(const Entry (&table)[Count], uint32_t index) {
  return index < Count ? table[index] : Entry{"an extension's"};
}

} // namespace

OpenCLImage::OpenCLImage(Mem handle, Context context) : handle(handle) {
  constexpr uint32_t kImage2D = 0x10F1;
  constexpr uint32_t kImage2DArray = 0x10F3;
  auto kind = handle ? ask<uint32_t>(api().getMemInfo, handle, MemType) : 0;
  if (kind != kImage2D && kind != kImage2DArray)
    fail(ErrorKind::Value, "expected a 2-D image, or an array of them");
  if (ask<Context>(api().getMemInfo, handle, MemContext) != context)
    fail(ErrorKind::Value, "the image is not of the device's context");

  auto format =
      ask<std::array<uint32_t, 2>>(api().getImageInfo, handle, ImageFormat);
  ChannelOrder order = lookUp(kOrders, format[0] - kFirstOrder);
  ChannelType channel = lookUp(kTypes, format[1] - kFirstType);
  if (order.channels == 0 || !channel.element)
    refuseFormat(std::string(order.name) + ", " + channel.name);
  type = *channel.element;

  auto extent = [&](Query query) {
    return ask<size_t>(api().getImageInfo, handle, query);
  };
  region = {extent(ImageWidth), extent(ImageHeight),
            kind == kImage2D ? 1 : extent(ImageArraySize)};
  sizes.assign(region.rbegin() + (kind == kImage2D ? 1 : 0), region.rend());
  sizes.push_back(order.channels);
}

} // namespace ndopt::detail::opencl
