// A fake CUDA driver API that allocates device memory on the host.
#include <cuda.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "tests/fault_injection/fake_cuda.h"

enum {
    MIB = 1 << 20,
    TOTAL_MIB = 1024,
    MAX_BLOCKS_PER_SM = 32,
    THREADS_PER_SM = 2048,
    MAX_SHARED_BYTES = 96 << 10
};
static const CUdevice_attribute ATTRIBUTE_MPS_ENABLED = (CUdevice_attribute)133;

static bool isInitialized, hasCurrentContext;
static size_t allocatedBytes;

// Every function starts with one of these macros, so that out-of-order calls fail as in the real
// driver.
#define CHECK_PRECONDITION(isReady, errorCode)                                                     \
    const CUresult fault = (CUresult)FakeCuda_injectFault(__func__);                               \
    if (fault || !(isReady))                                                                       \
    return fault ? fault : (errorCode)
#define REQUIRE_INIT() CHECK_PRECONDITION(isInitialized, CUDA_ERROR_NOT_INITIALIZED)
#define REQUIRE_CONTEXT() CHECK_PRECONDITION(hasCurrentContext, CUDA_ERROR_INVALID_CONTEXT)

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name)

CUresult cuGetErrorName(CUresult error, const char **name) {
    *name = error == CUDA_ERROR_UNKNOWN ? "CUDA_ERROR_UNKNOWN" : NULL;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **description) {
    *description = error == CUDA_ERROR_UNKNOWN ? "injected fault" : NULL;
    return *description ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int *version) {
    CHECK_PRECONDITION(true, CUDA_SUCCESS);
    *version = FakeCuda_getEnvInt("FAKE_DRIVER", 13000);
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
    CHECK_PRECONDITION(FakeCuda_getEnvInt("FAKE_GPUS", 1), CUDA_ERROR_NO_DEVICE);
    isInitialized = true;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *gpuCount) {
    REQUIRE_INIT();
    *gpuCount = FakeCuda_getEnvInt("FAKE_GPUS", 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int deviceIndex) {
    REQUIRE_INIT();
    *device = deviceIndex;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice device) {
    REQUIRE_INIT();
    snprintf(name, (size_t)capacity, "Test double %d (not a GPU)", device);
    return CUDA_SUCCESS;
}

static int getDeviceAttribute(CUdevice_attribute attribute) {
    const int arch = FakeCuda_getEnvInt("FAKE_ARCH", 90);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return FAKE_SM_COUNT;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return THREADS_PER_SM;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return MAX_BLOCKS_PER_SM;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return MAX_SHARED_BYTES;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return FAKE_CLOCK_MHZ * 1000;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return FakeCuda_getEnvInt("FAKE_L2_MIB", 1) * MIB;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return arch / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return arch % 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: return FakeCuda_getEnvInt("FAKE_MODE", 0);
    default: return attribute == ATTRIBUTE_MPS_ENABLED && FakeCuda_getEnvInt("FAKE_MPS", 0);
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    REQUIRE_INIT();
    *value = getDeviceAttribute(attribute);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    REQUIRE_INIT();
    *context = (CUcontext)(void *)&hasCurrentContext;
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *totalBytes, __attribute__((unused)) CUdevice device) {
    REQUIRE_INIT();
    *totalBytes = (size_t)TOTAL_MIB * MIB;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    REQUIRE_INIT();
    hasCurrentContext = context != NULL;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    REQUIRE_CONTEXT();
    *module = (CUmodule)image;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    REQUIRE_CONTEXT();
    return CUDA_SUCCESS;
}

// A function handle is a string: `name` itself, unless it is the mangled name of a
// solution.
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    REQUIRE_CONTEXT();
    const bool isSolution = module && strncmp(name, "_Z", 2) == 0;
    *function = (CUfunction)(isSolution ? FakeExercise_findMarker(module) : name);
    return module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    REQUIRE_CONTEXT();
    *value = 0;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    REQUIRE_CONTEXT();
    return value <= MAX_SHARED_BYTES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blockCount, CUfunction function,
                                                     int blockSize, size_t sharedBytes) {
    REQUIRE_CONTEXT();
    *blockCount = THREADS_PER_SM / blockSize;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                        CUstream stream, void **arguments, void **extra) {
    REQUIRE_CONTEXT();
    if (!function || !gridX || !blockX || blockX > 1024 || sharedBytes > MAX_SHARED_BYTES)
        return CUDA_ERROR_INVALID_VALUE;
    FakeCuda_simulateKernel((const char *)function, gridX, blockX, arguments);
    return (CUresult)FakeExercise_simulateKernel((const char *)function, gridX, arguments);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra) {
    REQUIRE_CONTEXT();
    return cuLaunchKernel(function, config->gridDimX, 1, 1, config->blockDimX, 1, 1,
                          config->sharedMemBytes, config->hStream, arguments, extra);
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *byteCount, CUmodule module,
                           const char *name) {
    REQUIRE_CONTEXT();
    *address = (CUdeviceptr)&FAKE_CALL_PLAN;
    return CUDA_SUCCESS;
}

static size_t getFreeBytes(void) {
    return (size_t)FakeCuda_getEnvInt("FAKE_FREE_MIB", TOTAL_MIB) * MIB - allocatedBytes;
}

CUresult cuMemGetInfo(size_t *freeBytes, size_t *totalBytes) {
    REQUIRE_CONTEXT();
    *freeBytes = getFreeBytes();
    *totalBytes = (size_t)TOTAL_MIB * MIB;
    return CUDA_SUCCESS;
}

// Each allocation is preceded by a header that stores its size.
CUresult cuMemAlloc(CUdeviceptr *address, size_t byteCount) {
    REQUIRE_CONTEXT();
    size_t *block = byteCount <= getFreeBytes() ? malloc(sizeof *block + byteCount) : NULL;
    if (!block)
        return CUDA_ERROR_OUT_OF_MEMORY;
    allocatedBytes += *block = byteCount;
    *address = (CUdeviceptr)(block + 1);
    return CUDA_SUCCESS; // NOLINT(clang-analyzer-unix.Malloc): returned through `address`
}

CUresult cuMemFree(CUdeviceptr address) {
    REQUIRE_CONTEXT();
    size_t *block = (size_t *)FakeCuda_getHostPointer(address) - 1;
    allocatedBytes -= *block;
    free(block);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **hostPointer, size_t byteCount, unsigned flags) {
    REQUIRE_CONTEXT();
    *hostPointer = malloc(byteCount);
    return *hostPointer ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFreeHost(void *hostPointer) {
    REQUIRE_CONTEXT();
    free(hostPointer);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *hostPointer, unsigned flags) {
    REQUIRE_CONTEXT();
    *address = (CUdeviceptr)hostPointer;
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t byteCount,
                         CUstream stream) {
    REQUIRE_CONTEXT();
    memset(FakeCuda_getHostPointer(address), value, byteCount);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr destination, const void *source, size_t byteCount) {
    REQUIRE_CONTEXT();
    memcpy(FakeCuda_getHostPointer(destination), source, byteCount);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr destination, CUdeviceptr source, size_t byteCount,
                           CUstream stream) {
    (void)stream;
    REQUIRE_CONTEXT();
    memcpy(FakeCuda_getHostPointer(destination), FakeCuda_getHostPointer(source), byteCount);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *destination, CUdeviceptr source, size_t byteCount) {
    REQUIRE_CONTEXT();
    memcpy(destination, FakeCuda_getHostPointer(source), byteCount);
    return CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name)
