#ifndef ND_LIB_CONVERSION_GPUTOSPIRV_KERNELABI_H
#define ND_LIB_CONVERSION_GPUTOSPIRV_KERNELABI_H

#include "Requirements.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "nd/Support/Access.h"

namespace mlir::nd {

/// What differs between the APIs that run SPIR-V: how a kernel is declared, how
/// its values arrive, and what its memory is called. One object serves one
/// kernel, and its methods are listed in the order of their first use.
class KernelABI {
public:
  virtual ~KernelABI() = default;

  /// An empty module, with the API's addressing and memory models.
  virtual spirv::ModuleOp createModule(ImplicitLocOpBuilder &builder) = 0;
  /// The version, and the capabilities for what the kernel has used so far.
  virtual spirv::VerCapExtAttr getTriple(MLIRContext *context) const = 0;

  /// One of the `count` 64-bit slots that a dispatch passes by value.
  virtual Value readSlot(ImplicitLocOpBuilder &builder, int64_t slot,
                         int64_t count) = 0;
  virtual spirv::StorageClass
  getStorageClass(ndopt::AddressSpace space) const = 0;
  /// The bit of a barrier's semantics that covers global memory.
  virtual spirv::MemorySemantics getGlobalSemantics() const = 0;

  /// If not, each thread is a subgroup by itself, as the plan is told.
  virtual bool hasSubgroups() const { return true; }

  /// Adapts the module's `arith` and `math` ops, before they are converted.
  virtual void prepareArithmetic() {}
  /// Makes a float op round by itself, rather than fuse with a neighbour.
  virtual void forbidContraction(Operation *op) = 0;
  /// Of built-in variables, such as a thread's number: 32 or 64.
  virtual unsigned getBuiltinWidth() const = 0;
  /// Whether the API has this `spirv` op. Upstream's patterns offer a form for
  /// each API.
  virtual bool accepts(Operation *op) const = 0;

  /// Completes the module, with `main` as its entry point.
  virtual void declareEntryPoint(spirv::FuncOp main, int32_t workgroupSize,
                                 int64_t slotCount) = 0;
};

std::unique_ptr<KernelABI> createVulkanABI(Requirements &requirements);
std::unique_ptr<KernelABI> createOpenCLABI(Requirements &requirements);

/// That of the target's first flavour.
inline std::unique_ptr<KernelABI> createABI(Requirements &requirements) {
  return requirements.target.flavour() == ndopt::Flavour::Vulkan
             ? createVulkanABI(requirements)
             : createOpenCLABI(requirements);
}

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_GPUTOSPIRV_KERNELABI_H
