// Copies between arrays and an application's images.

#include "Commands.h"
#include "Runtime/Core/State.h"

namespace ndopt {
namespace detail::vulkan {
namespace {

struct Format {
  vk::Format format;
  ElementType type;
  int channels;
};

std::optional<Format> findFormat(vk::Format wanted) {
  using enum vk::Format;
  using enum ElementType;
  static constexpr Format kFormats[] = {{eR8Unorm, UInt8, 1},
                                        {eR8Uint, UInt8, 1},
                                        {eR8Srgb, UInt8, 1},
                                        {eR8Snorm, Int8, 1},
                                        {eR8Sint, Int8, 1},
                                        {eR8G8Unorm, UInt8, 2},
                                        {eR8G8Uint, UInt8, 2},
                                        {eR8G8Srgb, UInt8, 2},
                                        {eR8G8Snorm, Int8, 2},
                                        {eR8G8Sint, Int8, 2},
                                        {eR8G8B8A8Unorm, UInt8, 4},
                                        {eR8G8B8A8Uint, UInt8, 4},
                                        {eR8G8B8A8Srgb, UInt8, 4},
                                        {eR8G8B8A8Snorm, Int8, 4},
                                        {eR8G8B8A8Sint, Int8, 4},
                                        {eB8G8R8A8Unorm, UInt8, 4},
                                        {eB8G8R8A8Uint, UInt8, 4},
                                        {eB8G8R8A8Srgb, UInt8, 4},
                                        {eB8G8R8A8Snorm, Int8, 4},
                                        {eB8G8R8A8Sint, Int8, 4},
                                        {eR16Sfloat, Float16, 1},
                                        {eR16G16Sfloat, Float16, 2},
                                        {eR16G16B16A16Sfloat, Float16, 4},
                                        {eR32Sfloat, Float32, 1},
                                        {eR32G32Sfloat, Float32, 2},
                                        {eR32G32B32A32Sfloat, Float32, 4}};
  for (const Format &format : kFormats)
    if (format.format == wanted)
      return format;
  return std::nullopt;
}

struct BorrowedImage final : Image {
  BorrowedImage(const Device &device, const VulkanImage &given) : given(given) {
    gpuOf(device);
    if (!given.image || given.width == 0 || given.height == 0)
      fail(ErrorKind::Value, "expected an image, its width and its height");
    if (layout() == vk::ImageLayout::eUndefined ||
        layout() == vk::ImageLayout::ePreinitialized)
      fail(ErrorKind::Value, "an image cannot be left in the layout ",
           vk::to_string(layout()));
    std::optional<Format> format =
        findFormat(static_cast<vk::Format>(given.format));
    if (!format)
      refuseFormat(vk::to_string(static_cast<vk::Format>(given.format)));
    type = format->type;
    sizes = {given.height, given.width, format->channels};
    if (given.layers != 0)
      sizes.insert(sizes.begin(), given.layers);
  }

  vk::ImageLayout layout() const {
    return static_cast<vk::ImageLayout>(given.layout);
  }

  VulkanImage given;
};

} // namespace

void VulkanCommands::copyImage(const Image &image, const Block &block,
                               int64_t offset, bool toImage) {
  using Layout = vk::ImageLayout;
  using Use = vk::AccessFlagBits;
  constexpr auto kColor = vk::ImageAspectFlagBits::eColor;
  constexpr auto kTransfer = vk::PipelineStageFlagBits::eTransfer;
  const auto &borrowed = static_cast<const BorrowedImage &>(image);
  const VulkanImage &given = borrowed.given;
  uint32_t layers = std::max(given.layers, 1U);
  auto transition = [&](Layout from, Layout to) {
    vk::ImageMemoryBarrier change{
        .srcAccessMask = Use::eTransferWrite,
        .dstAccessMask = Use::eTransferRead | Use::eTransferWrite,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = given.image,
        .subresourceRange = {kColor, 0, 1, 0, layers}};
    current.pipelineBarrier(kTransfer, kTransfer, {}, {}, {}, change,
                            driver.api);
  };
  vk::Buffer buffer = static_cast<const VulkanBlock &>(block).buffer;
  vk::BufferImageCopy whole{.bufferOffset = static_cast<vk::DeviceSize>(offset),
                            .imageSubresource = {kColor, 0, 0, layers},
                            .imageExtent = {given.width, given.height, 1}};
  Layout copying =
      toImage ? Layout::eTransferDstOptimal : Layout::eTransferSrcOptimal;
  pass();
  transition(borrowed.layout(), copying);
  if (toImage)
    current.copyBufferToImage(buffer, given.image, copying, whole, driver.api);
  else
    current.copyImageToBuffer(given.image, copying, buffer, whole, driver.api);
  transition(copying, borrowed.layout());
}

} // namespace detail::vulkan

Array copyFromImage(const Device &device, const VulkanImage &image) {
  return detail::readImage(device,
                           detail::vulkan::BorrowedImage(device, image));
}

void copyToImage(const Device &device, const Array &array,
                 const VulkanImage &image) {
  detail::writeImage(device, array,
                     detail::vulkan::BorrowedImage(device, image));
}

} // namespace ndopt
