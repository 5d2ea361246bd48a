#ifndef ND_TOOLS_NDCOMPILE_DESCRIBE_H
#define ND_TOOLS_NDCOMPILE_DESCRIBE_H

#include "nd/Format/Module.h"
#include "llvm/Support/raw_ostream.h"

namespace ndopt {

void describeModule(const schema::ModuleT &module, llvm::raw_ostream &out);

} // namespace ndopt

#endif // ND_TOOLS_NDCOMPILE_DESCRIBE_H
