// A libvulkan.so.1 that stands before the real one, for a program that links it
// or has its folder in LD_LIBRARY_PATH. It makes any device as awkward as
// Vulkan allows, which shows what lavapipe hides:
//
//  - the host cannot map device memory, and there is a second queue;
//  - work starts only once it is waited for;
//  - commands with no barrier between them run last to first.

#ifndef ND_TEST_LOADER_LOADER_H
#define ND_TEST_LOADER_LOADER_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

extern "C" {

/// The functions that can be made to fail, then null.
const char *const *fallibleFunctions();
/// Lets `skip` calls of `function` pass, and fails the next one.
void failCall(const char *function, int skip, VkResult result);
/// Withdraws that failure; gives whether it had happened.
bool endFailure();
/// How many Vulkan objects have been made and not destroyed.
int liveObjects();

/// While set, no work starts unless a queue is drained.
void stall(bool stalled);
/// While set, semaphores read as UINT64_MAX, as after some drivers' resets.
void signalEverything(bool signalled);
void dropBarriers(bool dropped);
}

#endif // ND_TEST_LOADER_LOADER_H
