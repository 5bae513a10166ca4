// The entry point of the library that `atomscope trace` names in CUDA_INJECTION64_PATH. The CUDA
// driver loads it in cuInit, so a process that does not use CUDA is unaffected.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "tracer/injection/client.h"
#include "tracer/injection/context.h"
#include "tracer/injection/launch.h"
#include "util/memory.h"

// The library's own CUDA calls also raise callbacks.
static _Thread_local bool isInCallback;
static bool isForkedChild;

// The "per-thread default stream" variants differ only in the meaning of the null stream.
static CUstream resolveStream(const ToolApiCall *call, CUstream stream) {
    return stream                                ? stream
           : strstr(call->functionName, "_ptsz") ? CU_STREAM_PER_THREAD // NOLINT(*-no-int-to-ptr)
                                                 : NULL;
}

static void exitLaunchCall(const ToolApiCall *call) {
    Launch_exit(*(const CUresult *)call->functionReturnValue);
}

static void handleLaunchCall(const void *event) {
    const ToolApiCall *call = event;
    const ToolLaunchParams *params = call->functionParams;
    if (call->isExit) {
        exitLaunchCall(call);
    } else if (call->context) {
        LaunchCall launch = {call->context,
                             params->f,
                             call->symbolName,
                             .shape.dynamicSharedBytes = params->sharedMemBytes,
                             .stream = resolveStream(call, params->hStream),
                             params->kernelParams};
        memcpy(launch.shape.gridSize, params->gridSize, sizeof params->gridSize);
        memcpy(launch.shape.blockSize, params->blockSize, sizeof params->blockSize);
        Launch_enter(&launch);
    }
}

static void handleLaunchExCall(const void *event) {
    const ToolApiCall *call = event;
    const ToolLaunchExParams *params = call->functionParams;
    const CUlaunchConfig *config = params->config;
    if (call->isExit) {
        exitLaunchCall(call);
    } else if (call->context && config) {
        const LaunchShape shape = {{config->gridDimX, config->gridDimY, config->gridDimZ},
                                   {config->blockDimX, config->blockDimY, config->blockDimZ},
                                   config->sharedMemBytes};
        // For this function, the Compute Sanitizer API of CUDA 13.0 passes an invalid symbolName.
        Launch_enter(&(LaunchCall){call->context, params->f, NULL, shape,
                                   resolveStream(call, config->hStream), params->kernelParams});
    }
}

static void handleGraphCall(const void *event) {
    const ToolApiCall *call = event;
    if (call->isExit)
        exitLaunchCall(call);
    else
        Launch_enterGraphCall(call->context);
}

static void handleBeginCapture(const void *event) {
    const ToolApiCall *call = event;
    if (!call->isExit)
        Launch_beginCapture(call->context);
    else if (*(const CUresult *)call->functionReturnValue != CUDA_SUCCESS)
        Launch_endCapture();
}

static void handleEndCapture(const void *event) {
    const ToolApiCall *call = event;
    if (!call->isExit)
        return;
    const CUresult status = *(const CUresult *)call->functionReturnValue;
    if (status == CUDA_SUCCESS || status == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
        status == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        Launch_endCapture();
}

static void handleModuleLoad(const void *event) {
    const ToolModuleEvent *module = event;
    const char *reason =
        Registry_addModule(module->context, module->module, module->pCubin, module->cubinSize);
    if (reason)
        Client_sendOmission("", reason, 1);
}

static void handleModuleUnload(const void *event) {
    const ToolModuleEvent *module = event;
    Registry_removeModules(module->context, module->module);
}

static void handleContextDestruction(const void *event) {
    CUcontext context = ((const ToolContextEvent *)event)->context;
    Registry_removeModules(context, NULL);
    Context_remove(context);
}

static void handleSubmission(const void *event) {
    Launch_handleSubmission(event, false);
}

static void handleGraphNode(const void *event) {
    const ToolGraphNodeEvent *node = event;
    if (node->nodeType == CU_GRAPH_NODE_TYPE_KERNEL)
        Launch_handleSubmission(&node->launchData, true);
}

#define CALLBACK_ID(domain, name) TOOL_CB_DOMAIN_##domain, TOOL_CBID_##domain##_##name
static const struct {
    uint32_t domain, id;
    void (*handle)(const void *event);
} HANDLERS[] = {
    {CALLBACK_ID(LAUNCH, BEGIN), handleSubmission},
    {CALLBACK_ID(DRIVER_API, cuLaunchKernel), handleLaunchCall},
    {CALLBACK_ID(DRIVER_API, cuLaunchKernel_ptsz), handleLaunchCall},
    {CALLBACK_ID(DRIVER_API, cuLaunchCooperativeKernel), handleLaunchCall},
    {CALLBACK_ID(DRIVER_API, cuLaunchCooperativeKernel_ptsz), handleLaunchCall},
    {CALLBACK_ID(DRIVER_API, cuLaunchKernelEx), handleLaunchExCall},
    {CALLBACK_ID(DRIVER_API, cuLaunchKernelEx_ptsz), handleLaunchExCall},
    {CALLBACK_ID(DRIVER_API, cuGraphLaunch), handleGraphCall},
    {CALLBACK_ID(DRIVER_API, cuGraphLaunch_ptsz), handleGraphCall},
    {CALLBACK_ID(DRIVER_API, cuGraphInstantiate_v2), handleGraphCall}, // CUDA 11
    {CALLBACK_ID(DRIVER_API, cuGraphInstantiateWithFlags), handleGraphCall},
    {CALLBACK_ID(DRIVER_API, cuGraphInstantiateWithParams), handleGraphCall},
    {CALLBACK_ID(DRIVER_API, cuGraphInstantiateWithParams_ptsz), handleGraphCall},
    {CALLBACK_ID(GRAPHS, NODE_LAUNCH_BEGIN), handleGraphNode},
    {CALLBACK_ID(DRIVER_API, cuStreamBeginCapture_v2), handleBeginCapture},
    {CALLBACK_ID(DRIVER_API, cuStreamBeginCapture_v2_ptsz), handleBeginCapture},
    {CALLBACK_ID(DRIVER_API, cuStreamBeginCaptureToGraph), handleBeginCapture},
    {CALLBACK_ID(DRIVER_API, cuStreamBeginCaptureToGraph_ptsz), handleBeginCapture},
    {CALLBACK_ID(DRIVER_API, cuStreamEndCapture), handleEndCapture},
    {CALLBACK_ID(DRIVER_API, cuStreamEndCapture_ptsz), handleEndCapture},
    {CALLBACK_ID(RESOURCE, MODULE_LOADED), handleModuleLoad},
    {CALLBACK_ID(RESOURCE, MODULE_UNLOAD_STARTING), handleModuleUnload},
    {CALLBACK_ID(RESOURCE, CONTEXT_DESTROY_STARTING), handleContextDestruction},
};

static void dispatchCallback(__attribute__((unused)) void *userData, uint32_t domain, uint32_t id,
                             const void *event) {
    // Resolving a kernel's handle can load its module, so resource callbacks may nest.
    const bool wasInCallback = isInCallback;
    if (isForkedChild || (wasInCallback && domain != TOOL_CB_DOMAIN_RESOURCE))
        return;
    const int savedErrno = errno;
    isInCallback = true;
    for (size_t i = 0; i < ARRAY_SIZE(HANDLERS); i++)
        if (HANDLERS[i].domain == domain && HANDLERS[i].id == id)
            HANDLERS[i].handle(event);
    isInCallback = wasInCallback;
    errno = savedErrno;
}

static bool subscribeToCallbacks(Error *error) {
    void *subscriber;
    if (!SANITIZER_CALL(error, sanitizerSubscribe, &subscriber, dispatchCallback, NULL))
        return false;
    // A library of an earlier CUDA version rejects the ID of a function that it does not know.
    for (size_t i = 0; i < ARRAY_SIZE(HANDLERS); i++)
        if (!SANITIZER_CALL(error, sanitizerEnableCallback, 1, subscriber, HANDLERS[i].domain,
                            HANDLERS[i].id) &&
            HANDLERS[i].domain != TOOL_CB_DOMAIN_DRIVER_API)
            return false;
    return true;
}

// The child of a process that has initialized CUDA cannot use it, and may inherit locked mutexes.
static void handleFork(void) {
    isForkedChild = true;
    Client_disconnectAfterFork();
}

static void handleExit(void) {
    if (!isForkedChild)
        Launch_flushSkipCounts();
}

// Returns 1, for success, even after a failure: the program must still run.
__attribute__((visibility("default"))) int InitializeInjection(void);
int InitializeInjection(void) {
    const char *socketName = getenv(PROTOCOL_SOCKET_VARIABLE);
    if (!socketName || Client_getSettings())
        return 1;
    if (!Client_connect(socketName)) {
        fprintf(stderr, "atomscope: %s is not traced: it cannot connect to the tracer\n",
                program_invocation_short_name);
        return 1;
    }
    pthread_atfork(NULL, NULL, handleFork);
    Error error;
    if (!Nvidia_load(Client_getSettings()->sanitizerPath, &error) || !subscribeToCallbacks(&error))
        Client_sendOmission("", error.message, 1);
    atexit(handleExit);
    return 1;
}
