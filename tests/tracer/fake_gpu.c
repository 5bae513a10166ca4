#include "tests/tracer/fake_gpu.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/tracer/recorder.h"
#include "tests/fault_injection/fake_cuda.h"
#include "tracer/injection/sanitizer_api.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name)

enum {
    EVENT_OVERHEAD_US = 5,
    MAX_EVENTS = 16,
    PATCH_DURATION_US = 100000,
    CRASHING_DURATION_US = 666
};

struct CUmod_st {
    bool isProgram, isInstrumented;
};

static struct CUmod_st programModules[FAKE_CONTEXT_COUNT], tracerModule;
static ToolCallback *subscribedCallback;
static CUstream capturingStream;
static _Thread_local Recorder *launchRecorder;
static atomic_uint instrumentedLaunchCount, clockUs;
static char contexts[FAKE_CONTEXT_COUNT];
static _Thread_local unsigned contextIndex;
#define CONTEXT ((CUcontext)(void *)&contexts[contextIndex])

void FakeGpu_setContext(unsigned index) {
    contextIndex = index;
}

static void raiseCallback(uint32_t domain, uint32_t id, const void *event) {
    if (subscribedCallback)
        subscribedCallback(NULL, domain, id, event);
}

static void raiseApiCallback(uint32_t id, bool isExit, const void *params, const char *symbolName,
                             CUresult status) {
    raiseCallback(TOOL_CB_DOMAIN_DRIVER_API, id,
                  &(ToolApiCall){isExit, "cuFake", params, &status, symbolName, CONTEXT});
}

static ToolResult injectFault(const char *functionName) {
    const char *fault = getenv("FAKE_TOOL_FAULT");
    const size_t length = strlen(functionName);
    return fault && strncmp(fault, functionName, length) == 0 && fault[length] == ' '
               ? (ToolResult)strtol(fault + length, NULL, 10)
               : TOOL_SUCCESS;
}

ToolResult sanitizerGetResultString(ToolResult result, const char **text) {
    *text = "injected fault";
    return TOOL_SUCCESS;
}

ToolResult sanitizerSubscribe(void **subscriber, ToolCallback *callback, void *userData) {
    *subscriber = NULL;
    subscribedCallback = injectFault(__func__) ? NULL : callback;
    return injectFault(__func__);
}

ToolResult sanitizerEnableCallback(uint32_t enable, void *subscriber, uint32_t domain,
                                   uint32_t id) {
    return injectFault(__func__);
}

// Aborts if two patching calls overlap. They are slow outside context 0, so that a race shows.
static void checkPatchingIsSerialized(void) {
    static atomic_bool isPatching;
    if (atomic_exchange(&isPatching, true))
        abort();
    if (contextIndex > 0)
        usleep(PATCH_DURATION_US);
    isPatching = false;
}

// A callback's name must be in the cubin's string table, which follows the ELF header.
static const char *patchCubin;

ToolResult sanitizerAddPatches(const void *cubin, CUcontext context) {
    checkPatchingIsSerialized();
    patchCubin = cubin;
    return injectFault(__func__);
}

ToolResult sanitizerPatchInstructions(uint32_t point, CUmodule module, const char *callbackName) {
    enum { SEARCHED_BYTES = 4096 };
    checkPatchingIsSerialized();
    if (!memmem(patchCubin, SEARCHED_BYTES, callbackName, strlen(callbackName) + 1))
        abort();
    return injectFault(__func__);
}

ToolResult sanitizerPatchModule(CUmodule module) {
    checkPatchingIsSerialized();
    module->isInstrumented = !injectFault(__func__);
    return injectFault(__func__);
}

ToolResult sanitizerUnpatchModule(CUmodule module) {
    module->isInstrumented = false;
    return TOOL_SUCCESS;
}

ToolResult sanitizerGetFunctionPcAndSize(CUmodule module, const char *name, uint64_t *pc,
                                         uint64_t *size) {
    *pc = *size = 1 << 20;
    return injectFault(__func__);
}

ToolResult sanitizerSetLaunchCallbackData(void *launch, CUfunction function, void *stream,
                                          const void *deviceData) {
    launchRecorder = (Recorder *)deviceData;
    return injectFault(__func__);
}

CUresult cuInit(unsigned flags) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL,
         *address = library ? dlsym(library, "InitializeInjection") : NULL;
    int (*initialize)(void);
    memcpy(&initialize, &address, sizeof address);
    return !path || (initialize && initialize()) ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

// `path` is the program's cubin. The tracer loads its own with cuModuleLoadData.
CUresult cuModuleLoad(CUmodule *module, const char *path) {
    struct stat status;
    FILE *file = fopen(path, "rbe");
    if (!file || fstat(fileno(file), &status) != 0)
        abort();
    char *image = malloc((size_t)status.st_size);
    const size_t size = fread(image, 1, (size_t)status.st_size, file);
    *module = &programModules[contextIndex];
    (*module)->isProgram = true;
    raiseCallback(TOOL_CB_DOMAIN_RESOURCE, TOOL_CBID_RESOURCE_MODULE_LOADED,
                  &(ToolModuleEvent){CONTEXT, *module, size, image});
    memset(image, 0, size);
    free(image);
    fclose(file);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    raiseCallback(TOOL_CB_DOMAIN_RESOURCE, TOOL_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                  &(ToolModuleEvent){.context = CONTEXT, .module = module});
    return CUDA_SUCCESS;
}

struct CUfunc_st {
    CUmodule module;
    const char *name;
};

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    static struct CUfunc_st functions[FAKE_CONTEXT_COUNT][64];
    *function = functions[contextIndex];
    while ((*function)->name && strcmp((*function)->name, name) != 0)
        ++*function;
    **function = (struct CUfunc_st){module, name};
    return CUDA_SUCCESS;
}

// Past the size limit, the sampled fraction halves once. A full buffer lowers it further.
static void writeRequests(Recorder *recorder, unsigned blockCount) {
    for (RecorderWord blockIndex = 0; blockIndex < blockCount; blockIndex++) {
        for (unsigned i = 0; i < recorder->instructionCount; i++) {
            if (!recorder->instructions[i].pc)
                continue;
            recorder->instructions[i].updateCounts[RECORDER_GLOBAL] += 32;
            if (RECORDER_BLOCK_RANK(blockIndex) >= recorder->rankLimit)
                continue;
            if (recorder->reservedWordCount + RECORDER_REQUEST_WORDS + 32 >
                recorder->wordCapacity) {
                recorder->rankLimit = RECORDER_BLOCK_RANK(blockIndex);
                continue;
            }
            RecorderWord *words = recorder->words + recorder->reservedWordCount;
            memcpy(words,
                   &(RecorderRequest){blockIndex, ~0U, (unsigned short)i, 0, RECORDER_GLOBAL},
                   sizeof(RecorderRequest));
            for (unsigned lane = 0; lane < 32; lane++)
                words[RECORDER_REQUEST_WORDS + lane] = 4 * (32 * blockIndex + lane);
            recorder->reservedWordCount += RECORDER_REQUEST_WORDS + 32;
            if (recorder->reservedWordCount > recorder->wordLimit)
                recorder->rankLimit = RECORDER_RANK_COUNT / 2;
        }
    }
}

static ToolLaunchEvent describeLaunch(CUfunction function) {
    return (ToolLaunchEvent){.context = CONTEXT,
                             .module = function->module,
                             .function = function,
                             .functionName = function->name};
}

static void runKernel(CUfunction function, unsigned blockCount, void *const *arguments) {
    const ToolLaunchEvent event = describeLaunch(function);
    launchRecorder = NULL;
    raiseCallback(TOOL_CB_DOMAIN_LAUNCH, TOOL_CBID_LAUNCH_BEGIN, &event);
    const unsigned durationUs = function->module->isProgram ? *(unsigned *)arguments[0] : 0;
    if (durationUs == CRASHING_DURATION_US)
        raise(SIGKILL);
    clockUs += durationUs;
    instrumentedLaunchCount += function->module->isInstrumented;
    if (function->module->isInstrumented && launchRecorder)
        writeRequests(launchRecorder, blockCount);
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                        CUstream stream, void **arguments, void **extra) {
    const ToolLaunchParams params = {
        function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream, arguments};
    const CUresult status = gridX ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    raiseApiCallback(TOOL_CBID_DRIVER_API_cuLaunchKernel, false, &params, function->name, status);
    if (gridX && !(stream && stream == capturingStream))
        runKernel(function, gridX, arguments);
    raiseApiCallback(TOOL_CBID_DRIVER_API_cuLaunchKernel, true, &params, function->name, status);
    return status;
}

// As in the real API, the callback's symbol name is invalid.
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra) {
    const ToolLaunchExParams params = {config, function, arguments};
    raiseApiCallback(TOOL_CBID_DRIVER_API_cuLaunchKernelEx, false, &params, "h", CUDA_SUCCESS);
    runKernel(function, config->gridDimX, arguments);
    raiseApiCallback(TOOL_CBID_DRIVER_API_cuLaunchKernelEx, true, &params, "h", CUDA_SUCCESS);
    return CUDA_SUCCESS;
}

void FakeGpu_launchGraphNode(CUfunction function) {
    raiseCallback(TOOL_CB_DOMAIN_GRAPHS, TOOL_CBID_GRAPHS_NODE_LAUNCH_BEGIN,
                  &(ToolGraphNodeEvent){.nodeType = CU_GRAPH_NODE_TYPE_KERNEL,
                                        .launchData = describeLaunch(function)});
}

void FakeGpu_setCapturing(CUstream stream, int isCapturing) {
    const uint32_t id = isCapturing ? TOOL_CBID_DRIVER_API_cuStreamBeginCapture_v2
                                    : TOOL_CBID_DRIVER_API_cuStreamEndCapture;
    raiseApiCallback(id, false, NULL, NULL, CUDA_SUCCESS);
    capturingStream = isCapturing ? stream : NULL;
    raiseApiCallback(id, true, NULL, NULL, CUDA_SUCCESS);
}

unsigned FakeGpu_countInstrumentedLaunches(void) {
    return instrumentedLaunchCount;
}

// The real driver invalidates the capture.
CUresult cuCtxSynchronize(void) {
    if (capturingStream)
        abort();
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    const bool fits = size >> 20 < (size_t)FakeCuda_getEnvInt("FAKE_FREE_MIB", 64);
    *address = (CUdeviceptr)(fits ? malloc(size) : NULL);
    return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY; // NOLINT(clang-analyzer-unix.Malloc)
}

#define DEFINE_CALL(name, parameters, ...)                                                         \
    CUresult name parameters {                                                                     \
        __VA_ARGS__;                                                                               \
        return CUDA_SUCCESS;                                                                       \
    }

static unsigned eventTimesUs[MAX_EVENTS], hostFlag;
static atomic_uint eventCount;

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end); // NOLINT
#if CUDA_VERSION < 12040
CUresult cuFuncGetName(const char **name, CUfunction function);
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size);
#endif

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
    *offset = 0;
    *size = sizeof(unsigned);
    return index == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetName(const char **name, CUfunction function) {
    if (getenv("FAKE_NO_FUNCTION_NAME"))
        return CUDA_ERROR_NOT_SUPPORTED;
    *name = function->name;
    return CUDA_SUCCESS;
}

// A real NVRTC 12.9 calls this function for its cache.
CUresult cuGetExportTable(const void **table, const CUuuid *tableId) {
    return CUDA_ERROR_NOT_SUPPORTED;
}

// clang-format off
DEFINE_CALL(cuGetErrorName, (CUresult error, const char **name), *name = "CUDA_ERROR_FAKE")
DEFINE_CALL(cuDriverGetVersion, (int *version), *version = 0) // accepts any NVRTC
DEFINE_CALL(cuCtxGetDevice, (CUdevice *device), *device = 0)
DEFINE_CALL(cuDeviceGetName, (char *name, int size, CUdevice device),
            snprintf(name, (size_t)size, "Test double (not a GPU)"))
DEFINE_CALL(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, CUdevice device),
            *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0)
DEFINE_CALL(cuFuncGetModule, (CUmodule *module, CUfunction function), *module = function->module)
DEFINE_CALL(cuFuncGetAttribute, (int *value, CUfunction_attribute attribute, CUfunction function),
            *value = 0)
DEFINE_CALL(cuKernelGetFunction, (CUfunction *function, CUkernel kernel),
            *function = (CUfunction)kernel)
DEFINE_CALL(cuModuleLoadData, (CUmodule *module, const void *image), *module = &tracerModule)
DEFINE_CALL(cuMemFree, (CUdeviceptr address), free(FakeCuda_getHostPointer(address)))
DEFINE_CALL(cuMemHostAlloc, (void **pointer, size_t size, unsigned flags), *pointer = &hostFlag)
DEFINE_CALL(cuMemsetD8, (CUdeviceptr address, unsigned char value, size_t size),
            memset(FakeCuda_getHostPointer(address), value, size))
DEFINE_CALL(cuMemcpyHtoD, (CUdeviceptr destination, const void *source, size_t size),
            memcpy(FakeCuda_getHostPointer(destination), source, size))
DEFINE_CALL(cuMemcpyDtoH, (void *destination, CUdeviceptr source, size_t size),
            memcpy(destination, FakeCuda_getHostPointer(source), size))
DEFINE_CALL(cuEventCreate, (CUevent *event, unsigned flags),
            *event = (CUevent)&eventTimesUs[eventCount++])
DEFINE_CALL(cuEventRecord, (CUevent event, CUstream stream),
            *(unsigned *)event = atomic_fetch_add(&clockUs, EVENT_OVERHEAD_US))
DEFINE_CALL(cuEventSynchronize, (CUevent event), (void)event)
DEFINE_CALL(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end),
            *milliseconds = (float)(*(unsigned *)end - *(unsigned *)start) / 1000)
DEFINE_CALL(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *status),
            *status = (CUstreamCaptureStatus)(stream && stream == capturingStream))
// clang-format on

// NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name)
