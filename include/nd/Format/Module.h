#ifndef ND_FORMAT_MODULE_H
#define ND_FORMAT_MODULE_H

#include "nd/Format/File.h"
#include "nd/Format/Module_generated.h"
#include "nd/Support/Target.h"

namespace ndopt {

/// The newest `.ndm` format that this library reads, and the one it writes.
inline constexpr uint32_t kFormatVersion = 2;

/// Adds the code of a kernel that has the same interface.
void addFallback(schema::KernelT &kernel, const schema::KernelT &fallback);
/// A kernel and then its fallbacks, each as a kernel that has none.
std::vector<schema::KernelT> formsOf(const schema::KernelT &kernel);
/// The first form whose features `device` has, or else the last; of those in
/// its flavour, if there are any.
schema::KernelT chooseForm(const schema::KernelT &kernel, const Target &device);

/// The contents of a `.ndm` file: a header with the format version, the length
/// and a checksum, then the FlatBuffer of Module.fbs.
Bytes serializeModule(const schema::ModuleT &module);

/// Whether `bytes` begin like a `.ndm` file.
bool isModule(std::span<const std::byte> bytes);

/// Refuses a newer, damaged or invalid module.
schema::ModuleT parseModule(std::span<const std::byte> bytes);

/// Refuses a module whose plans name a register, step, kernel, constant or
/// message that does not exist. It does not look inside SPIR-V.
void validateModule(const schema::ModuleT &module);

} // namespace ndopt

#endif // ND_FORMAT_MODULE_H
