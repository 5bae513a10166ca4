#include "tracer/injection/nvidia.h"

#include "util/memory.h"

Nvidia nvidia;
pthread_mutex_t patchMutex = PTHREAD_MUTEX_INITIALIZER;

static void *loadLibrary(const char *path, const Symbol *symbols, size_t symbolCount,
                         Error *error) {
    void *library = dlopen(path, RTLD_LAZY);
    if (!library) {
        Error_set(error, ERROR_NO_GPU, "cannot load %s", dlerror());
        return NULL;
    }
    const char *missingSymbol = DynamicLoader_loadSymbols(library, symbols, symbolCount, &nvidia);
    if (missingSymbol)
        Error_set(error, ERROR_NO_GPU, "%s is too old: it lacks %s", path, missingSymbol);
    return missingSymbol ? NULL : library;
}

bool Nvidia_load(const char *sanitizerPath, Error *error) {
#define NVIDIA_SYMBOL_ENTRY(name) SYMBOL_ENTRY(Nvidia, name)
    static const Symbol driverSymbols[] = {{"cuEventElapsedTime", offsetof(Nvidia, getElapsedMs)},
                                           INJECTION_DRIVER_FUNCTIONS(NVIDIA_SYMBOL_ENTRY)};
    static const Symbol sanitizerSymbols[] = {SANITIZER_FUNCTIONS(NVIDIA_SYMBOL_ENTRY)};
    static const Symbol optionalSymbols[] = {
        {"cuFuncGetName", offsetof(Nvidia, getFunctionName)},
        {"cuFuncGetParamInfo", offsetof(Nvidia, getParameterInfo)}};
    void *driver = loadLibrary("libcuda.so.1", driverSymbols, ARRAY_SIZE(driverSymbols), error);
    if (driver)
        DynamicLoader_loadSymbols(driver, optionalSymbols, ARRAY_SIZE(optionalSymbols), &nvidia);
    return driver &&
           loadLibrary(sanitizerPath, sanitizerSymbols, ARRAY_SIZE(sanitizerSymbols), error);
}

bool Nvidia_checkDriver(const char *functionName, CUresult status, Error *error) {
    if (status == CUDA_SUCCESS)
        return true;
    const char *name = NULL;
    nvidia.cuGetErrorName(status, &name);
    return FAIL(error, ERROR_FAILED, "%s failed: %s", functionName, name ? name : "unknown error");
}

bool Nvidia_checkSanitizer(const char *functionName, ToolResult status, Error *error) {
    const char *name = NULL, *cause = "a call to the Compute Sanitizer API failed";
    switch (status) {
    case TOOL_SUCCESS: return true;
    case TOOL_ERROR_INVALID_DEVICE:
    case TOOL_ERROR_NOT_SUPPORTED:
        cause = "the Compute Sanitizer API refused the device, as it does in some sandboxes and "
                "virtual machines; check that compute-sanitizer can run the program";
        break;
    case TOOL_ERROR_NOT_COMPATIBLE:
    case TOOL_ERROR_NOT_INITIALIZED:
        cause = "the Compute Sanitizer library does not support this driver; set "
                "ATOMSCOPE_SANITIZER to a libsanitizer-public.so of the driver's CUDA version";
        break;
    case TOOL_ERROR_MAX_LIMIT_REACHED:
        cause = "another CUDA profiler or debugger is attached to the process";
        break;
    }
    nvidia.sanitizerGetResultString(status, &name);
    return FAIL(error, ERROR_FAILED, "%s (%s: %s)", cause, functionName,
                name ? name : "unknown error");
}
