cmake_minimum_required(VERSION 3.25)
project(Embed LANGUAGES C)

find_package(ND 0.1 CONFIG REQUIRED COMPONENTS Runtime)
find_package(Vulkan REQUIRED)
add_link_options(LINKER:--gc-sections)

add_executable(embed embed.c)
target_link_libraries(embed PRIVATE ND::CAPIRuntime)

add_executable(embed-vulkan embed_vulkan.c)
target_link_libraries(embed-vulkan PRIVATE ND::CAPIRuntime Vulkan::Vulkan)

add_custom_command(
  OUTPUT scale.ndm
  COMMAND ND::ndcompile ${CMAKE_CURRENT_SOURCE_DIR}/scale.mlir --target=portable -o scale.ndm
  DEPENDS scale.mlir ND::ndcompile)
add_custom_target(module ALL DEPENDS scale.ndm)
