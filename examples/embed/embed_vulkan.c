// Runs a module in place, on a device and a buffer that the application owns.

#include "nd-c/Vulkan.h"
#include "scale.h"

enum { kCount = 8, kBytes = kCount * sizeof(float), kMaxFamilies = 16 };

static void checkVulkan(VkResult result) {
  if (result < 0) {
    fprintf(stderr, "error: Vulkan reported %d\n", result);
    exit(EXIT_FAILURE);
  }
}

static NdVulkanDevice createDevice(const VkPhysicalDeviceFeatures2 *features) {
  NdVulkanDevice vulkan = {.getInstanceProcAddr = vkGetInstanceProcAddr,
                           .enabledFeatures = features};
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                   .pApplicationInfo = &application};
  checkVulkan(vkCreateInstance(&instance, NULL, &vulkan.instance));
  uint32_t count = 1;
  checkVulkan(vkEnumeratePhysicalDevices(vulkan.instance, &count,
                                         &vulkan.physicalDevice));
  checkVulkan(count == 1 ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER);

  VkQueueFamilyProperties families[kMaxFamilies];
  count = kMaxFamilies;
  vkGetPhysicalDeviceQueueFamilyProperties(vulkan.physicalDevice, &count,
                                           families);
  while (vulkan.queueFamily + 1 < count &&
         !(families[vulkan.queueFamily].queueFlags & VK_QUEUE_COMPUTE_BIT))
    ++vulkan.queueFamily;

  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueFamilyIndex = vulkan.queueFamily,
                                   .queueCount = 1,
                                   .pQueuePriorities = (float[]){1}};
  VkDeviceCreateInfo device = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = features, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
  checkVulkan(
      vkCreateDevice(vulkan.physicalDevice, &device, NULL, &vulkan.device));
  return vulkan;
}

/// Binds memory that the host can map.
static VkDeviceMemory bindMemory(const NdVulkanDevice *vulkan,
                                 VkBuffer buffer) {
  VkMemoryRequirements needs;
  VkPhysicalDeviceMemoryProperties types;
  vkGetBufferMemoryRequirements(vulkan->device, buffer, &needs);
  vkGetPhysicalDeviceMemoryProperties(vulkan->physicalDevice, &types);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         !(types.memoryTypes[type].propertyFlags &
           VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
    ++type;

  VkMemoryAllocateFlagsInfo flags = {
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
      .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo allocation = {
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .pNext = &flags,
      .allocationSize = needs.size, .memoryTypeIndex = type};
  VkDeviceMemory memory;
  checkVulkan(vkAllocateMemory(vulkan->device, &allocation, NULL, &memory));
  checkVulkan(vkBindBufferMemory(vulkan->device, buffer, memory, 0));
  return memory;
}

/// Scales the last three columns of the buffer, seen as a 2 by 4 matrix.
static void run(const NdVulkanDevice *vulkan, VkBuffer buffer,
                const char *path) {
  NdDevice device;
  NdArray bytes;
  NdArray matrix;
  check(ndDeviceFromVulkan(vulkan, &device));
  check(ndArrayWrapBuffer(device, buffer, kBytes, &bytes));
  check(ndArrayView(bytes, sizeof(float), NdFloat32, 2, (int64_t[]){2, 3},
                    (int64_t[]){4 * sizeof(float), sizeof(float)}, &matrix));
  scale(device, path, matrix);
  check(ndDeviceSynchronize(device));
  ndArrayDestroy(matrix);
  ndArrayDestroy(bytes);
  ndDeviceDestroy(device);
}

int main(int argc, char **argv) {
  VkPhysicalDeviceVulkan12Features vulkan12 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .bufferDeviceAddress = VK_TRUE, .timelineSemaphore = VK_TRUE};
  VkPhysicalDeviceFeatures2 features = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &vulkan12,
      .features.shaderInt64 = VK_TRUE};
  NdVulkanDevice vulkan = createDevice(&features);

  VkBufferCreateInfo description = {
      VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = kBytes,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
               VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkBuffer buffer;
  checkVulkan(vkCreateBuffer(vulkan.device, &description, NULL, &buffer));
  VkDeviceMemory memory = bindMemory(&vulkan, buffer);
  void *mapped;
  checkVulkan(vkMapMemory(vulkan.device, memory, 0, kBytes, 0, &mapped));
  float *values = mapped;
  for (int i = 0; i < kCount; ++i)
    values[i] = (float)i;

  run(&vulkan, buffer, argc > 1 ? argv[1] : "scale.ndm");
  print(values, kCount);

  vkDestroyBuffer(vulkan.device, buffer, NULL);
  vkFreeMemory(vulkan.device, memory, NULL);
  vkDestroyDevice(vulkan.device, NULL);
  vkDestroyInstance(vulkan.instance, NULL);
}
