#include "tracer/injection/context.h"

#include <stdlib.h>

#include "tracer/injection/client.h"
#include "util/memory.h"

static pthread_mutex_t listMutex = PTHREAD_MUTEX_INITIALIZER;
static Context *contexts;

static Context *findContext(CUcontext handle) {
    Context *context = contexts;
    while (context && context->handle != handle)
        context = context->next;
    return context;
}

Context *Context_lock(CUcontext handle) {
    pthread_mutex_lock(&listMutex);
    Context *context = findContext(handle);
    if (!context) {
        context = Memory_allocZeroed(1, sizeof *context);
        *context = (Context){.next = contexts, .handle = handle};
        pthread_mutex_init(&context->mutex, NULL);
        contexts = context;
    }
    pthread_mutex_unlock(&listMutex);
    pthread_mutex_lock(&context->mutex);
    return context;
}

void Context_unlock(Context *context) {
    pthread_mutex_unlock(&context->mutex);
}

void Context_remove(CUcontext handle) {
    pthread_mutex_lock(&listMutex);
    Context *context = findContext(handle);
    if (context)
        context->handle = NULL;
    pthread_mutex_unlock(&listMutex);
}

static bool queryDevice(Context *context, Error *error) {
    CUdevice device;
    int major, minor, smCount;
    if (!DRIVER_CALL(error, cuCtxGetDevice, &device) ||
        !DRIVER_CALL(error, cuDeviceGetName, context->deviceName, sizeof context->deviceName,
                     device) ||
        !DRIVER_CALL(error, cuDeviceGetAttribute, &smCount,
                     CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device) ||
        !DRIVER_CALL(error, cuDeviceGetAttribute, &major,
                     CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
        !DRIVER_CALL(error, cuDeviceGetAttribute, &minor,
                     CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))
        return false;
    context->smCount = (uint32_t)smCount;
    context->arch = (uint32_t)(10 * major + minor);
    return true;
}

static bool loadTimingKernels(Context *context, const char *cubin, Error *error) {
    CUmodule module;
    void *flag = NULL;
    bool ok =
        DRIVER_CALL(error, cuModuleLoadData, &module, cubin) &&
        DRIVER_CALL(error, cuModuleGetFunction, &context->waitForHost, module, "waitForHost") &&
        DRIVER_CALL(error, cuModuleGetFunction, &context->doNothing, module, "doNothing") &&
        DRIVER_CALL(error, cuMemHostAlloc, &flag, sizeof(uint32_t), CU_MEMHOSTALLOC_DEVICEMAP);
    context->hostFlag = flag;
    for (size_t i = 0; i < CONTEXT_EVENT_COUNT; i++)
        ok = ok && DRIVER_CALL(error, cuEventCreate, &context->events[i], CU_EVENT_DEFAULT);
    return ok;
}

static CompileMessage getCompileMessage(const Context *context) {
    CompileMessage message = {.arch = context->arch};
    nvidia.cuDriverGetVersion(&message.driverVersion);
    return message;
}

static bool addPatches(const Context *context, const char *cubin, Error *error) {
    pthread_mutex_lock(&patchMutex);
    const bool ok = SANITIZER_CALL(error, sanitizerAddPatches, cubin, context->handle);
    pthread_mutex_unlock(&patchMutex);
    return ok;
}

// The tracer compiles, because a second NVRTC in this process could replace the program's own.
static bool loadDeviceCode(Context *context, Error *error) {
    const CompileMessage message = getCompileMessage(context);
    CompileReply *reply = Client_request(MESSAGE_COMPILE, (MessagePart){&message, sizeof message});
    if (!reply)
        return FAIL(error, ERROR_FAILED, "the tracer has exited");
    context->cubins = reply;
    const char *patch = (const char *)(reply + 1);
    return (!*reply->failure || FAIL(error, ERROR_FAILED, "%s", reply->failure)) &&
           Nvidia_synchronizeContext(error) && addPatches(context, patch, error) &&
           loadTimingKernels(context, patch + reply->patchSize, error);
}

void Context_announce(Context *context) {
    if (!context->isAnnounced && queryDevice(context, &context->failure)) {
        const CompileMessage message = getCompileMessage(context);
        Client_send(MESSAGE_PRECOMPILE, &(MessagePart){&message, sizeof message}, 1);
    }
    context->isAnnounced = true;
}

bool Context_prepare(Context *context, Error *error) {
    if (!context->isPrepared && context->failure.kind == ERROR_NONE)
        loadDeviceCode(context, &context->failure);
    context->isPrepared = true;
    *error = context->failure;
    return error->kind == ERROR_NONE;
}
