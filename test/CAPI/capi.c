// Compiles and runs through the C API; capi.test checks what it prints.

#include "mlir-c/Pass.h"
#include "nd-c/Compiler.h"
#include "nd-c/Runtime.h"

#include <stdio.h>

static NdDevice device;

static void report(NdStatus status) {
  if (status != NdSuccess)
    fprintf(stderr, "status %d: %s\n", status, ndGetLastError());
}

static void load(MlirStringRef file, void *module) {
  report(ndModuleLoad(device, file.data, file.length - 1, module));
  report(ndModuleLoad(device, file.data, file.length, module));
}

static void print(MlirStringRef text, void *stream) {
  fwrite(text.data, 1, text.length, stream);
}

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static NdModule compile(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  ndRegisterAllDialects(registry);
  ndRegisterAllPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__nd__(), context);
  MlirModule source = mlirModuleCreateParse(
      context, text("func.func @square(%x: tensor<?xi32>) -> tensor<?xi32> {\n"
                    "  %y = nd.mul %x, %x : tensor<?xi32>\n"
                    "  return %y : tensor<?xi32>\n"
                    "}"));

  NdModule module = {0};
  char options[2048];
  snprintf(options, sizeof(options), "target=%s", ndDeviceGetTarget(device));
  fprintf(stderr, "compiled: %d\n",
          ndCompile(source, text("target=moon"), load, &module).value);
  fprintf(stderr, "compiled: %d\n",
          ndCompile(source, text(options), load, &module).value);

  MlirPassManager passes = mlirPassManagerCreate(context);
  mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(passes),
                               text("nd-to-kernels"), print, stderr);
  mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(source));
  mlirOperationDump(mlirModuleGetOperation(source));

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(source);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
  return module;
}

int main(void) {
  report(ndDeviceOpen(99, &device));
  report(ndDeviceOpen(-1, &device));
  NdModule module = compile();

  int32_t values[] = {1, 2, 3};
  const int64_t sizes[] = {3};
  NdArray host = {0}, x = {0}, y = {0};
  report(
      ndArrayWrapHost(values + 2, NdInt32, 1, sizes, (int64_t[]){-4}, &host));
  report(ndArrayAllocate(device, NdInt32, 1, sizes, &x));
  ndDeviceDestroy(device);
  report(ndArrayCopy(host, x));

  report(ndArrayView(x, 4, NdInt32, 1, sizes, NULL, &y));
  report(ndArrayView(x, 0, (NdElementType)30, 1, sizes, NULL, &y));
  report(ndArrayView(x, 0, NdInt32, -1, sizes, NULL, &y));
  report(ndModuleCall(module, "cube", 1, &x, 1, &y));
  report(ndModuleCall(module, NULL, 1, &x, 0, NULL));
  report(ndModuleCall(module, NULL, 1, &y, 1, &y));

  report(ndModuleCall(module, NULL, 1, &x, 1, &y));
  ndModuleDestroy(module);
  ndArrayDestroy(x);
  report(ndArrayCopy(y, host));
  fprintf(stderr, "int32 %d, rank %d, size %d, stride %d: %d %d %d\n",
          ndArrayGetType(y) == NdInt32, (int)ndArrayGetRank(y),
          (int)*ndArrayGetSizes(y), (int)*ndArrayGetStrides(y), values[0],
          values[1], values[2]);
  ndArrayDestroy(y);
  ndArrayDestroy(host);
}
