// Runs the first function of a launch.json in plain Vulkan, with nothing of
// ndopt's: `plain-host` in its folder reads each argument from argumentN.bin,
// and writes each buffer to bufferN.bin.

#include "llvm/Support/JSON.h"

#include <cstring>
#include <fstream>
#include <iostream>
#include <vulkan/vulkan.h>

namespace json = llvm::json;

static void check(VkResult result) {
  if (result < 0) {
    std::cerr << "Vulkan failed with " << result << "\n";
    std::exit(EXIT_FAILURE);
  }
}

static std::string readFile(llvm::StringRef path) {
  std::ifstream file(path.str(), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

static const json::Value &at(const json::Value &object, llvm::StringRef key) {
  return *object.getAsObject()->get(key);
}
static const json::Array &list(const json::Value &object, llvm::StringRef key) {
  return *at(object, key).getAsArray();
}
static uint64_t number(const json::Value &value) {
  return value.getAsInteger().value_or(0);
}
static bool has(const json::Value &object, llvm::StringRef key) {
  return object.getAsObject() && object.getAsObject()->get(key);
}
static std::string readNamed(const json::Value &object) {
  return readFile(at(object, "file").getAsString().value_or(""));
}
static std::string readArgument(uint64_t position) {
  return readFile("argument" + std::to_string(position) + ".bin");
}

namespace {

struct Buffer {
  VkDeviceAddress address;
  char *data;
};

/// The first device, with all the features that it has.
class Host {
public:
  Host();
  Buffer allocate(uint64_t bytes);
  void dispatch(const std::string &spirv, const json::Array &grid,
                const std::vector<uint64_t> &slots);
  void finish();

private:
  VkPhysicalDevice physical = nullptr;
  VkDevice device = nullptr;
  uint32_t family = 0;
  VkPipelineLayout layout = nullptr;
  VkCommandBuffer commands = nullptr;
};

} // namespace

Host::Host() {
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo forInstance{.sType =
                                       VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                   .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  check(vkCreateInstance(&forInstance, nullptr, &instance));
  uint32_t count = 1;
  check(vkEnumeratePhysicalDevices(instance, &count, &physical));
  std::array<VkQueueFamilyProperties, 16> families{};
  count = families.size();
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  while ((families.at(family).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0)
    ++family;

  VkPhysicalDeviceVulkan12Features newer{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features older{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &newer};
  VkPhysicalDeviceFeatures2 features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &older};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  float priority = 1;
  VkDeviceQueueCreateInfo forQueue{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = family,
      .queueCount = 1,
      .pQueuePriorities = &priority};
  VkDeviceCreateInfo forDevice{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &forQueue};
  check(vkCreateDevice(physical, &forDevice, nullptr, &device));

  VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, 128};
  VkPipelineLayoutCreateInfo forLayout{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .pushConstantRangeCount = 1,
      .pPushConstantRanges = &range};
  check(vkCreatePipelineLayout(device, &forLayout, nullptr, &layout));
  VkCommandPoolCreateInfo forPool{
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .queueFamilyIndex = family};
  VkCommandBufferAllocateInfo forCommands{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandBufferCount = 1};
  check(
      vkCreateCommandPool(device, &forPool, nullptr, &forCommands.commandPool));
  check(vkAllocateCommandBuffers(device, &forCommands, &commands));
  VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
}

Buffer Host::allocate(uint64_t bytes) {
  constexpr uint64_t kAlignment = 256;
  VkBufferCreateInfo forBuffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = bytes + (2 * kAlignment),
                               .usage =
                                   VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                   VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkBufferDeviceAddressInfo where{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO};
  check(vkCreateBuffer(device, &forBuffer, nullptr, &where.buffer));
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device, where.buffer, &needs);
  VkPhysicalDeviceMemoryProperties offered{};
  vkGetPhysicalDeviceMemoryProperties(physical, &offered);
  constexpr VkMemoryPropertyFlags kMapped =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (offered.memoryTypes[type].propertyFlags & kMapped) != kMapped)
    ++type;
  VkMemoryAllocateFlagsInfo flags{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
      .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo forMemory{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags,
                                 needs.size, type};
  VkDeviceMemory memory = nullptr;
  check(vkAllocateMemory(device, &forMemory, nullptr, &memory));
  check(vkBindBufferMemory(device, where.buffer, memory, 0));
  void *data = nullptr;
  check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &data));
  std::memset(data, 0, needs.size);
  VkDeviceAddress address = vkGetBufferDeviceAddress(device, &where);
  uint64_t skipped = -address % kAlignment;
  return {address + skipped, static_cast<char *>(data) + skipped};
}

void Host::dispatch(const std::string &spirv, const json::Array &grid,
                    const std::vector<uint64_t> &slots) {
  VkShaderModuleCreateInfo forShader{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
      .codeSize = spirv.size(),
      .pCode = reinterpret_cast<const uint32_t *>(spirv.data())};
  VkComputePipelineCreateInfo forPipeline{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = "main"},
      .layout = layout};
  check(vkCreateShaderModule(device, &forShader, nullptr,
                             &forPipeline.stage.module));
  VkPipeline pipeline = nullptr;
  check(vkCreateComputePipelines(device, nullptr, 1, &forPipeline, nullptr,
                                 &pipeline));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                     8 * slots.size(), slots.data());
  vkCmdDispatch(commands, number(grid[0]), number(grid[1]), number(grid[2]));
  VkMemoryBarrier barrier{
      VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT |
                           VK_PIPELINE_STAGE_HOST_BIT,
                       0, 1, &barrier, 0, nullptr, 0, nullptr);
}

void Host::finish() {
  check(vkEndCommandBuffer(commands));
  VkQueue queue = nullptr;
  vkGetDeviceQueue(device, family, 0, &queue);
  VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                      .commandBufferCount = 1,
                      .pCommandBuffers = &commands};
  check(vkQueueSubmit(queue, 1, &submit, nullptr));
  check(vkQueueWaitIdle(queue));
}

static uint64_t resolve(const json::Value &parameter,
                        const std::vector<Buffer> &buffers) {
  if (has(parameter, "buffer"))
    return buffers[number(at(parameter, "buffer"))].address +
           number(at(parameter, "offset"));
  if (!has(parameter, "argument"))
    return number(parameter);
  std::array<uint64_t, 2> words{};
  readArgument(number(at(parameter, "argument")))
      .copy(reinterpret_cast<char *>(words.data()), sizeof words);
  return words.at(number(at(parameter, "word")));
}

int main() {
  json::Value launch = llvm::cantFail(json::parse(readFile("launch.json")));
  const json::Value &function = list(launch, "functions").front();
  Host host;
  std::vector<Buffer> buffers;
  for (const json::Value &buffer : list(function, "buffers")) {
    buffers.push_back(host.allocate(number(at(buffer, "bytes"))));
    if (has(buffer, "file"))
      std::ranges::copy(readNamed(buffer), buffers.back().data);
  }
  for (auto [position, argument] : llvm::enumerate(list(function, "arguments")))
    if (has(argument, "buffer"))
      std::ranges::copy(readArgument(position),
                        buffers[number(at(argument, "buffer"))].data);

  for (const json::Value &dispatch : list(function, "dispatches")) {
    const json::Value &kernel =
        list(launch, "kernels")[number(at(dispatch, "kernel"))];
    std::vector<uint64_t> slots;
    for (const json::Value &parameter : list(dispatch, "parameters"))
      slots.push_back(resolve(parameter, buffers));
    if (size_t pushed = number(at(kernel, "push_slots"));
        slots.size() > pushed) {
      size_t bytes = 8 * (slots.size() - pushed + 1);
      Buffer rest = host.allocate(bytes);
      std::memcpy(rest.data, &slots[pushed - 1], bytes);
      slots.resize(pushed);
      slots.back() = rest.address;
    }
    host.dispatch(readNamed(list(kernel, "forms").back()),
                  list(dispatch, "grid"), slots);
  }
  host.finish();

  for (auto [k, buffer] : llvm::enumerate(list(function, "buffers")))
    std::ofstream("buffer" + std::to_string(k) + ".bin", std::ios::binary)
        << std::string_view(buffers[k].data, number(at(buffer, "bytes")));
}
