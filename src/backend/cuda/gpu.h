// One GPU's properties, context and memory buffers.
#pragma once

#include "backend/cuda/driver.h"
#include "backend/sampling/launcher.h"
#include "codegen/launch_config.h"
#include "results/result.h"

typedef enum {
    BUFFER_TABLE,
    BUFFER_REPLICAS,
    BUFFER_EXPECTED_VALUES,
    BUFFER_UPDATE_COUNTS,
    BUFFER_INDICES,
    BUFFER_LAUNCH_STATS,
    BUFFER_CALL_INPUT,
    BUFFER_CALL_REFERENCE,
    BUFFER_CALL_EXACT_REFERENCE,
    BUFFER_HOST, // mapped host memory
    BUFFER_COUNT
} BufferId;

typedef struct {
    DevicePointer address;
    void *hostPointer; // only for BUFFER_HOST
    size_t byteCount;
    uint64_t contentKey; // identifies reusable contents; 0 after an allocation
} Buffer;

typedef struct {
    Driver driver;
    CUdevice handle;
    CUcontext context; // NULL until Gpu_createContext
    DeviceInfo device;
    DeviceLimits limits;
    double nominalClockMhz;
    size_t l2Bytes;
    bool hasHostAtomics; // the host link supports native atomics
    bool isMpsEnabled;   // other processes' kernels may run concurrently, undetected
    Buffer buffers[BUFFER_COUNT];

    double clockMhz;           // the most recently measured SM clock
    double tickSeconds;        // the resolution of %globaltimer; 0 until measured
    uint64_t tickMask;         // ANDed with %globaltimer, to emulate older GPUs' resolution
    int indexOrder;            // the IndexOrder of BUFFER_INDICES; -1 if it is empty
    PreemptionStats lastProbe; // the most recent preemption probe
    double lastProbeTime;
} Gpu;

// Loads the driver and NVRTC and queries the device, but creates no context. Fails with
// ERROR_NO_GPU.
bool Gpu_open(Gpu *gpu, int deviceIndex, Error *error);

// Retains the primary context and makes it current. Fails with ERROR_NO_GPU.
bool Gpu_createContext(Gpu *gpu, Error *error);

// Grows each buffer to at least its entry in `bufferSizes`, in bytes. A reallocated buffer loses
// its contents. Fails with ERROR_UNSUPPORTED if the sizes exceed the total memory, and with
// ERROR_FAILED if they exceed only the free memory.
bool Gpu_reserveBuffers(Gpu *gpu, const size_t bufferSizes[BUFFER_COUNT], Error *error);

// Launches a kernel asynchronously on the default stream. A failure sets Driver.hasFailed.
bool Gpu_launchKernel(Gpu *gpu, CUfunction function, uint32_t gridSize, uint32_t blockSize,
                      uint32_t sharedBytes, void **arguments);
