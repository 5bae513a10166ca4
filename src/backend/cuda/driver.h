// The CUDA driver API, loaded at run time, with a sticky error state.
#pragma once

#include <cuda.h>

#include "util/dynamic_loader.h"
#include "util/error.h"

// Every driver function that atomscope calls. All exist in CUDA 12.0 and later.
// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuGetErrorName) X(cuGetErrorString) X(cuDriverGetVersion) X(cuInit) \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) \
    X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) X(cuModuleLoadData) X(cuModuleUnload) \
    X(cuModuleGetFunction) X(cuFuncGetAttribute) X(cuFuncSetAttribute) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuLaunchKernel) X(cuMemGetInfo) \
    X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) \
    X(cuMemHostGetDevicePointer) X(cuMemsetD8Async) X(cuMemcpyHtoD) X(cuMemcpyDtoH) \
    X(cuMemcpyDtoDAsync) X(cuDeviceTotalMem) X(cuModuleGetGlobal) X(cuLaunchKernelEx)
// clang-format on

typedef struct {
    DRIVER_FUNCTIONS(SYMBOL_POINTER)
    int version;    // the supported CUDA version: 13000 for 13.0
    bool hasFailed; // a call has failed, and `error` describes the first failure
    Error error;
} Driver;

// Loads and initializes the driver. Fails with ERROR_NO_GPU and the specific cause.
bool Driver_open(Driver *driver, Error *error);

// Calls the driver function `name` unless an earlier call failed, and returns true on success. A
// sequence of calls therefore needs only one check, at its end.
#define CU_CALL(driver, name, ...)                                                                 \
    Driver_checkStatus((driver), #name,                                                            \
                       (driver)->hasFailed ? CUDA_SUCCESS : (driver)->name(__VA_ARGS__))

// Records `status` if it is the first failure. Returns true if no call has failed.
bool Driver_checkStatus(Driver *driver, const char *functionName, CUresult status);
