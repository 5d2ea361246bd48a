// A libvulkan.so.1 that stands before the real one, for a program that links it
// or has its folder in LD_LIBRARY_PATH. It makes any device as awkward as
// Vulkan allows, which shows what lavapipe hides:
//
//  - the host cannot map device memory, and there is a second queue;
//  - work starts only once it is waited for;
//  - commands with no barrier between them run last to first;
//  - one binary cannot be compiled both with and without a dispatch base.
//
// $ND_POSE, a list with commas, also makes it pose as other vendors' devices
// do:
//
//   split-fma          an AMD card whose `Fma` rounds twice
//   no-f64             no shaderFloat64
//   no-nans            no shaderSignedZeroInfNanPreserve
//   no-rounding        no shaderRoundingModeRTE, as under MoltenVK
//   tied-floats        all widths share their float controls, as on Intel
//   tied-halves        f16 and f64 do, as on AMD
//   varying-subgroups  a kernel that shuffles must ask for a size
//   loose-subgroups    the size varies, and cannot be asked for
//   scattered-lanes    a shuffle does not reach the neighbouring thread
//   few-registers      Intel's driver, whose threads have few
//   small-limits       little memory of each kind, and a small grid
//   generous           with that, allocates past maxMemoryAllocationSize
//   two-heaps          an APU, with heaps of 256 and 128 MiB
//   compute-queue      a second family, without graphics, which must be used
//   portability        listed and opened only as MoltenVK is
//   cuda               NVIDIA's driver, for the library of Cuda.cpp; prints
//                      `to-cuda` and `from-cuda` as memory changes owner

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
int pipelinesCreated();
/// Calls of vkCmdDispatchBase.
int partsDispatched();
int mebibytesInHeap(uint32_t heap);

/// While set, no work starts unless a queue is drained.
void stall(bool stalled);
/// While set, semaphores read as UINT64_MAX, as after some drivers' resets.
void signalEverything(bool signalled);
void dropBarriers(bool dropped);
}

#endif // ND_TEST_LOADER_LOADER_H
