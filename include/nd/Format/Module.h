#ifndef ND_FORMAT_MODULE_H
#define ND_FORMAT_MODULE_H

#include "nd/Format/File.h"
#include "nd/Format/Module_generated.h"

namespace ndopt {

/// The newest `.ndm` format that this library reads, and the one it writes.
inline constexpr uint32_t kFormatVersion = 2;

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
