#include "tracer/injection/launch.h"

#include <math.h>

#include "tracer/injection/client.h"
#include "tracer/injection/recording.h"
#include "tracer/injection/timing.h"
#include "util/memory.h"

static const char *const SKIP_REASONS[SKIP_REASON_COUNT] = {
    [SKIP_NAME_FILTER] = "launches excluded by --match",
    [SKIP_LAUNCH_NUMBER] = "launches excluded by --launch-skip",
    [SKIP_SHAPE_LIMIT] = "launches with other shapes or scalar arguments; raise --max-shapes",
    [SKIP_GRAPH] = "launches in a CUDA graph; launch the kernel once outside the graph",
    [SKIP_CAPTURE] = "launches while another stream was being captured into a CUDA graph",
    [SKIP_COLLECTIVE] = "launches of an NCCL kernel, which waits for other GPUs",
    [SKIP_UNKNOWN_API] = "launches that the tracer could not intercept",
};

// The launch call that a thread is in.
typedef struct {
    Context *context;         // locked; NULL outside a launch call
    unsigned nestedCallCount; // in case one driver function calls another
    CUstream stream;
    Function *kernel;
    // Before CUDA 12.3, the name of a kernel of cuLaunchKernelEx is unknown until its submission.
    KernelHandle unnamedTarget;
    LaunchAction action;
    LaunchSignature signature;
    Recording recording;
    bool isRecorderAttached;
    Error error; // of the recording
} ActiveLaunch;

static _Thread_local ActiveLaunch threadLaunch;
static atomic_int captureCount;

static void sendSkipCounts(Function *kernel) {
    for (size_t reason = 0; reason < SKIP_REASON_COUNT; reason++) {
        const uint64_t count = atomic_exchange(&kernel->pendingSkipCounts[reason], 0);
        if (count)
            Client_sendOmission(kernel->name, SKIP_REASONS[reason], count);
    }
}

// A message for every launch would slow the program. After a crash, at least half are counted.
static void countSkippedLaunch(Function *kernel, SkipReason reason) {
    kernel->pendingSkipCounts[reason]++;
    const uint64_t count = ++kernel->skipCounts[reason];
    if ((count & (count - 1)) == 0)
        sendSkipCounts(kernel);
}

void Launch_flushSkipCounts(void) {
    Registry_visitKernels(sendSkipCounts);
}

void Launch_beginCapture(CUcontext context) {
    Context *state = Context_lock(context); // waits for a recording in progress
    captureCount++;
    Context_unlock(state);
}

void Launch_endCapture(void) {
    captureCount--;
}

static KernelHandle resolveKernel(ActiveLaunch *launch, const LaunchCall *call) {
    KernelHandle target = {call->context, call->handle, .function = call->handle};
    if (Registry_findKernel(&target))
        return target;
    // The runtime passes a CUkernel, and the driver API either type.
    if (nvidia.cuFuncGetModule(&target.module, target.function) != CUDA_SUCCESS &&
        (nvidia.cuKernelGetFunction(&target.function, (CUkernel)call->handle) != CUDA_SUCCESS ||
         nvidia.cuFuncGetModule(&target.module, target.function) != CUDA_SUCCESS))
        return target; // the launch will fail too
    Client_send(MESSAGE_KERNEL, NULL, 0);
    const char *name = call->symbolName;
    if (!name && nvidia.getFunctionName)
        nvidia.getFunctionName(&name, target.function);
    if (name)
        Registry_addKernel(&target, name);
    else
        launch->unnamedTarget = target;
    return target;
}

static bool matchesNameFilter(const char *name) {
    const char *filter = Client_getSettings()->nameFilter;
    for (const char *item = filter; *item; item += *item == ',') {
        const size_t length = strcspn(item, ",");
        if (length && memmem(name, strlen(name), item, length))
            return true;
        item += length;
    }
    return !*filter;
}

// Returns the reason to exclude the current launch of `kernel`, or SKIP_NONE.
static SkipReason findExclusion(const Function *kernel) {
    if (!matchesNameFilter(kernel->name))
        return SKIP_NAME_FILTER;
    if (strstr(kernel->name, "ncclDevKernel") || strstr(kernel->name, "ncclKernel"))
        return SKIP_COLLECTIVE;
    return kernel->launchCount <= Client_getSettings()->skippedLaunchCount ? SKIP_LAUNCH_NUMBER
                                                                           : SKIP_NONE;
}

static bool beginRecording(ActiveLaunch *launch, KernelHandle target) {
    const char *name = target.kernel->name;
    if (!Recording_begin(&launch->recording, launch->context, target, launch->signature.shape,
                         &launch->error)) {
        target.kernel->hasFailed = true;
        Client_sendOmission(name, launch->error.message, 1);
        return false;
    }
    Error_set(&launch->error, ERROR_FAILED, "the driver did not report the launch");
    Client_send(MESSAGE_RECORDING, &(MessagePart){name, strlen(name)}, 1);
    return true;
}

static void endRecording(ActiveLaunch *launch, CUresult status) {
    Function *kernel = launch->kernel;
    uint32_t launchIndex;
    if (Nvidia_checkDriver("the launch", status, &launch->error) && launch->isRecorderAttached &&
        Recording_send(&launch->recording, &launchIndex, &launch->error)) {
        LaunchHistory_addRecording(kernel->history, &launch->signature, launch->action,
                                   launchIndex);
        kernel->isRecorded = true;
    } else {
        // An invalid launch configuration says nothing about the kernel's other launches.
        kernel->hasFailed = status == CUDA_SUCCESS;
        Client_sendOmission(kernel->name, launch->error.message, 1);
    }
    Recording_end(&launch->recording);
    Client_send(MESSAGE_RECORDING, NULL, 0);
}

static bool isCapturing(CUstream stream) {
    CUstreamCaptureStatus status;
    return captureCount > 0 && (nvidia.cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
                                status != CU_STREAM_CAPTURE_STATUS_NONE);
}

static bool isRecording(LaunchAction action) {
    return action == ACTION_RECORD || action == ACTION_RECORD_VARIANT;
}

// Counts the launch if it is skipped.
static LaunchAction chooseAction(ActiveLaunch *launch, const LaunchCall *call,
                                 KernelHandle target) {
    Function *kernel = target.kernel;
    kernel->launchCount++;
    SkipReason reason = findExclusion(kernel);
    LaunchAction action = ACTION_RUN;
    if (reason == SKIP_NONE) {
        if (!kernel->history) {
            kernel->history = Memory_allocZeroed(1, sizeof *kernel->history);
            kernel->history->layout = ParameterLayout_query(target.function);
        }
        launch->signature = (LaunchSignature){
            call->shape, LaunchArguments_read(&kernel->history->layout, call->arguments)};
        action =
            LaunchHistory_chooseAction(kernel->history, &launch->signature, Client_getSettings());
        reason = action == ACTION_SKIP_VARIANT             ? SKIP_SHAPE_LIMIT
                 : isRecording(action) && captureCount > 0 ? SKIP_CAPTURE
                                                           : SKIP_NONE;
    }
    if (reason != SKIP_NONE)
        countSkippedLaunch(kernel, reason);
    return reason != SKIP_NONE || captureCount > 0 ? ACTION_RUN : action;
}

// Returns false for a nested call, whose context is already locked.
static bool enterCall(CUcontext context) {
    if (threadLaunch.context) {
        threadLaunch.nestedCallCount++;
        return false;
    }
    threadLaunch.context = Context_lock(context);
    return true;
}

void Launch_enterGraphCall(CUcontext context) {
    enterCall(context);
}

void Launch_enter(const LaunchCall *call) {
    if (!enterCall(call->context) || !Client_isConnected())
        return;
    ActiveLaunch *launch = &threadLaunch;
    Context_announce(launch->context);
    launch->stream = call->stream;
    const KernelHandle target = resolveKernel(launch, call);
    launch->kernel = target.kernel;
    if (!target.kernel || target.kernel->hasFailed || isCapturing(call->stream))
        return;
    launch->action = chooseAction(launch, call, target);
    if (launch->action == ACTION_TIME)
        Timing_begin(launch->context, call->stream);
    else if (isRecording(launch->action) && !beginRecording(launch, target))
        launch->action = ACTION_RUN;
}

void Launch_exit(CUresult status) {
    ActiveLaunch *launch = &threadLaunch;
    if (!launch->context)
        return;
    if (launch->nestedCallCount) {
        launch->nestedCallCount--;
        return;
    }
    if (isRecording(launch->action))
        endRecording(launch, status);
    if (launch->action == ACTION_TIME) {
        const double durationUs = Timing_end(launch->context, launch->stream);
        if (status == CUDA_SUCCESS && !isnan(durationUs))
            LaunchHistory_addSample(launch->kernel->history, &launch->signature, durationUs);
    }
    Context_unlock(launch->context);
    launch->context = NULL;
    launch->action = ACTION_RUN;
    launch->unnamedTarget.handle = NULL;
    launch->isRecorderAttached = false;
}

void Launch_handleSubmission(const ToolLaunchEvent *event, bool isGraphNode) {
    ActiveLaunch *launch = &threadLaunch;
    if (isRecording(launch->action) && event->module == launch->recording.target.module)
        launch->isRecorderAttached =
            SANITIZER_CALL(&launch->error, sanitizerSetLaunchCallbackData, event->hLaunch,
                           event->function, event->hStream, launch->recording.deviceRecorder);
    KernelHandle target = launch->unnamedTarget;
    if (launch->context && !isGraphNode && !target.handle)
        return;
    if (!target.handle)
        target =
            (KernelHandle){event->context, event->function, event->function, event->module, NULL};
    if (!Registry_findKernel(&target))
        Registry_addKernel(&target, event->functionName ? event->functionName : "");
    if (target.kernel && !target.kernel->isRecorded)
        countSkippedLaunch(target.kernel, isGraphNode ? SKIP_GRAPH : SKIP_UNKNOWN_API);
}
