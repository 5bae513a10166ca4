// The functions of the CUDA driver and of the Compute Sanitizer API that the library calls.
#pragma once

#include <pthread.h>

#include "tracer/injection/sanitizer_api.h"
#include "util/dynamic_loader.h"
#include "util/error.h"

// clang-format off
#define INJECTION_DRIVER_FUNCTIONS(X) \
    X(cuGetErrorName) X(cuDriverGetVersion) X(cuCtxGetDevice) X(cuCtxSynchronize) \
    X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuFuncGetModule) X(cuFuncGetAttribute) \
    X(cuKernelGetFunction) X(cuModuleLoadData) X(cuModuleGetFunction) X(cuLaunchKernel) \
    X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemsetD8) X(cuMemcpyHtoD) X(cuMemcpyDtoH) \
    X(cuEventCreate) X(cuEventRecord) X(cuEventSynchronize) X(cuStreamIsCapturing)
#define SANITIZER_FUNCTIONS(X) \
    X(sanitizerGetResultString) X(sanitizerSubscribe) X(sanitizerEnableCallback) \
    X(sanitizerAddPatches) X(sanitizerPatchInstructions) X(sanitizerPatchModule) \
    X(sanitizerUnpatchModule) X(sanitizerGetFunctionPcAndSize) X(sanitizerSetLaunchCallbackData)
// clang-format on

typedef struct {
    INJECTION_DRIVER_FUNCTIONS(SYMBOL_POINTER)
    SANITIZER_FUNCTIONS(SYMBOL_POINTER)
    // Not cuEventElapsedTime_v2, which the headers of CUDA 13 select and older drivers lack.
    CUresult (*getElapsedMs)(float *milliseconds, CUevent start, CUevent end);
    // cuFuncGetName and cuFuncGetParamInfo; NULL before CUDA 12.3 and 12.4.
    CUresult (*getFunctionName)(const char **name, CUfunction function);
    CUresult (*getParameterInfo)(CUfunction function, size_t index, size_t *offset, size_t *size);
} Nvidia;

extern Nvidia nvidia; // read-only after Nvidia_load

// The Compute Sanitizer API requires that calls to sanitizerAddPatches, sanitizerPatchInstructions
// and sanitizerPatchModule are serialized across all contexts. Synchronize the context before
// locking it: a running kernel can depend on a thread that waits for the lock.
extern pthread_mutex_t patchMutex;

bool Nvidia_load(const char *sanitizerPath, Error *error);

// Both return true if the call succeeds.
#define DRIVER_CALL(error, name, ...) Nvidia_checkDriver(#name, nvidia.name(__VA_ARGS__), (error))
#define SANITIZER_CALL(error, name, ...)                                                           \
    Nvidia_checkSanitizer(#name, nvidia.name(__VA_ARGS__), (error))

bool Nvidia_checkDriver(const char *functionName, CUresult status, Error *error);
bool Nvidia_checkSanitizer(const char *functionName, ToolResult status, Error *error);

static inline bool Nvidia_synchronizeContext(Error *error) {
    return Nvidia_checkDriver("cuCtxSynchronize", nvidia.cuCtxSynchronize(), error);
}
