// Acts as a Vulkan application whose images pass through arrays.

#include "nd-c/OpenCL.h"
#include "nd-c/Vulkan.h"
#include "report.h"

static NdVulkanDevice vulkan = {.getInstanceProcAddr = vkGetInstanceProcAddr};
static NdDevice device;

static void openDevice(void) {
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = VK_API_VERSION_1_2};
  vkCreateInstance(
      &(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                              .pApplicationInfo = &application},
      NULL, &vulkan.instance);
  vkEnumeratePhysicalDevices(vulkan.instance, &(uint32_t){1},
                             &vulkan.physicalDevice);
  VkPhysicalDeviceVulkan12Features vulkan12 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .bufferDeviceAddress = VK_TRUE, .timelineSemaphore = VK_TRUE};
  VkPhysicalDeviceFeatures2 features = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &vulkan12,
      .features.shaderInt64 = VK_TRUE};
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueCount = 1,
                                   .pQueuePriorities = (float[]){1}};
  VkDeviceCreateInfo create = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
  vkCreateDevice(vulkan.physicalDevice, &create, NULL, &vulkan.device);
  vulkan.enabledFeatures = &features;
  report(ndDeviceFromVulkan(&vulkan, &device));
  vulkan.enabledFeatures = NULL;
}

/// Gives it its layout, and fills it with ones.
static void clear(const NdVulkanImage *image) {
  VkCommandPool pool;
  VkCommandBuffer commands;
  VkQueue queue;
  vkCreateCommandPool(
      vulkan.device,
      &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO},
      NULL, &pool);
  VkCommandBufferAllocateInfo one = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
      .commandBufferCount = 1};
  vkAllocateCommandBuffers(vulkan.device, &one, &commands);
  vkBeginCommandBuffer(
      commands,
      &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
  VkImageMemoryBarrier change = {
      VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT, .newLayout = image->layout,
      .image = image->image,
      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0,
                           VK_REMAINING_ARRAY_LAYERS}};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                       VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1,
                       &change);
  vkCmdClearColorImage(commands, image->image, image->layout,
                       &(VkClearColorValue){.float32 = {1, 1, 1, 1}}, 1,
                       &change.subresourceRange);
  vkEndCommandBuffer(commands);
  vkGetDeviceQueue(vulkan.device, 0, 0, &queue);
  vkQueueSubmit(queue, 1,
                &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .commandBufferCount = 1,
                                .pCommandBuffers = &commands},
                VK_NULL_HANDLE);
  vkQueueWaitIdle(queue);
  vkDestroyCommandPool(vulkan.device, pool, NULL);
}

/// Reads the ones, each of `bytes` bytes; then writes and reads other pixels.
static void passThrough(VkFormat format, uint32_t layers, VkImageLayout layout,
                        uint32_t one, int bytes) {
  NdVulkanImage image = {VK_NULL_HANDLE, format,  layout,
                         kWidth,         kHeight, layers};
  VkImageCreateInfo create = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = format,
                              .extent = {kWidth, kHeight, 1},
                              .mipLevels = 1,
                              .arrayLayers = layers ? layers : 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  vkCreateImage(vulkan.device, &create, NULL, &image.image);
  VkMemoryRequirements needs;
  VkDeviceMemory memory;
  vkGetImageMemoryRequirements(vulkan.device, image.image, &needs);
  VkMemoryAllocateInfo allocation = {
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
      .memoryTypeIndex = __builtin_ctz(needs.memoryTypeBits)};
  vkAllocateMemory(vulkan.device, &allocation, NULL, &memory);
  vkBindImageMemory(vulkan.device, image.image, memory, 0);
  clear(&image);

  unsigned char pixels[kMostBytes];
  for (int i = 0; i < kMostBytes; ++i)
    pixels[i] = (unsigned char)(one >> (i % bytes * 8));
  NdArray ones = {0};
  NdArray again = {0};
  report(ndArrayFromVulkanImage(device, &image, &ones));
  describe(ones, pixels);
  fillDistinctly(pixels);
  NdArray onHost = wrapLike(ones, pixels);
  report(ndArrayToVulkanImage(device, onHost, &image));
  report(ndArrayFromVulkanImage(device, &image, &again));
  describe(again, pixels);

  if (format == VK_FORMAT_R32G32B32A32_SFLOAT) {
    image.format = VK_FORMAT_R5G6B5_UNORM_PACK16;
    report(ndArrayFromVulkanImage(device, &image, &again));
    image.layout = VK_IMAGE_LAYOUT_UNDEFINED;
    report(ndArrayToVulkanImage(device, ones, &image));
  }
  report(ndDeviceSynchronize(device));
  ndArrayDestroy(onHost);
  ndArrayDestroy(again);
  ndArrayDestroy(ones);
  vkDestroyImage(vulkan.device, image.image, NULL);
  vkFreeMemory(vulkan.device, memory, NULL);
}

int main(void) {
  openDevice();
  passThrough(VK_FORMAT_B8G8R8A8_UNORM, 0, VK_IMAGE_LAYOUT_GENERAL, 0xff, 1);
  passThrough(VK_FORMAT_R16_SFLOAT, kLayers,
              VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 0x3c00, 2);
  passThrough(VK_FORMAT_R32G32B32A32_SFLOAT, kLayers, VK_IMAGE_LAYOUT_GENERAL,
              0x3f800000, 4);
  report(ndArrayWrapPointer(device, &vulkan, 4, &(NdArray){0}));
  ndDeviceDestroy(device);
  vkDestroyDevice(vulkan.device, NULL);
  vkDestroyInstance(vulkan.instance, NULL);
}
