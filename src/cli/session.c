#include "cli/session.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/replay.h"
#include "cli/index_source.h"
#include "cli/progress.h"
#include "codegen/kernel_source.h"
#include "io/results_reader.h"
#include "util/clock.h"
#include "util/memory.h"

enum { MAX_PENDING_JOBS = 64 };

static void restartEngine(Session *session) {
    Engine_stop(session->engine);
    session->engine = Engine_start(&session->measureOptions);
}

static bool checkKernelFiles(const ValueList *kernels, Error *error) {
    for (size_t i = 0; i < kernels->count; i++) {
        if (!kernels->items[i].file)
            continue; // a built-in kernel
        KernelSource kernel;
        if (!KernelSource_load(&kernel, kernels->items[i], error))
            return false;
        KernelSource_free(&kernel);
    }
    return true;
}

static bool loadIndices(Session *session, const InputFile *file, const Options *options,
                        Error *error) {
    session->measureOptions.indices = &session->indices;
    if (!Options_readIndices(options, &session->indices, error))
        return false;
    Indices_printSummary(&session->indices);
    InputFilePool_setContent(session->files, file, session->indices.selection,
                             session->indices.contentHash);
    return true;
}

// Identifies the index file `file` in the recording. A replay needs only its content hash, and also
// works if the file is absent.
static bool identifyRecordedIndices(Session *session, const InputFile *file, const Options *options,
                                    Error *error) {
    struct stat fileStatus;
    Indices indices = {0};
    const bool isReadable = stat(file->path, &fileStatus) == 0 && S_ISREG(fileStatus.st_mode) &&
                            Options_readIndices(options, &indices, &(Error){0});
    const bool ok = Replay_identifyIndexFile(&session->recording, session->files, file,
                                             isReadable ? &indices.contentHash : NULL,
                                             options->indexReadOptions, error);
    Indices_free(&indices);
    return ok;
}

bool Session_open(Session *session, const Options *options, Error *error) {
    *session = (Session){.files = options->files, .measureOptions = options->measureOptions};
    const ValueList *indexFiles = &options->sweep.values[KNOB_INDICES];
    const InputFile *indexFile = indexFiles->count ? indexFiles->items[0].file : NULL;
    const char *readFlag = IndexReadOptions_findSetFlag(&options->indexReadOptions);
    if (readFlag && !indexFile)
        return FAIL(error, ERROR_USAGE, "--%s requires --indices FILE", readFlag);
    if (options->replayPath) {
        if (!ResultsReader_load(&session->recording, options->replayPath, session->files, error) ||
            (indexFile && !identifyRecordedIndices(session, indexFile, options, error)))
            return false;
        session->measureOptions.recording = &session->recording;
    } else if (!checkKernelFiles(&options->sweep.values[KNOB_KERNEL], error) ||
               (indexFile && !loadIndices(session, indexFile, options, error))) {
        return false;
    }
    restartEngine(session);
    return true;
}

void Session_resumeRecording(Session *session) {
    session->measureOptions.recording = &session->recording;
    restartEngine(session);
}

bool Session_useRecording(Session *session, const char *name, Error *error) {
    ResultList recording = {0};
    if (!ResultsReader_load(&recording, name, session->files, error))
        return false;
    ResultList_free(&session->recording);
    session->recording = recording;
    Session_resumeRecording(session);
    return true;
}

void Session_useBackend(Session *session, BackendKind backend) {
    session->measureOptions.recording = NULL;
    session->measureOptions.backend = backend;
    restartEngine(session);
}

Fallback Session_selectFallback(const Options *options, const MeasureOptions *failedBackend,
                                bool isInitialBackend) {
    if (failedBackend->recording || failedBackend->backend != BACKEND_CUDA ||
        (isInitialBackend && (options->isBackendSpecified || Options_isReportRequested(options))))
        return (Fallback){false, NULL};
    // No recording contains the user's indices, but the CPU backend can measure them.
    return (Fallback){true, failedBackend->indices ? NULL : BUNDLED_RECORDING_NAMES[0]};
}

static bool reportDeviceError(const Session *session, const Event *event, Error *error) {
    static const char defaultHint[] = "With no GPU, use --replay h100 for recorded results, or "
                                      "--backend cpu to measure this machine's processor.";
    *error = event->error;
    if (error->kind == ERROR_NO_GPU)
        error->hint = session->noGpuHint ? session->noGpuHint : defaultHint;
    return false;
}

static volatile sig_atomic_t stopSignal;

// Stores the first signal in `stopSignal`. Another signal more than 1 s later terminates the
// process. One within 1 s is ignored, because timeout(1) and a closing terminal each send two
// signals in quick succession.
static void handleStopSignal(int signalNumber) {
    static volatile double firstSignalSeconds;
    if (!stopSignal) {
        firstSignalSeconds = Clock_getSeconds();
        stopSignal = signalNumber;
    } else if (Clock_getSeconds() - firstSignalSeconds > 1) {
        signal(signalNumber, SIG_DFL);
        raise(signalNumber);
    }
}

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction previousSignalActions[ARRAY_SIZE(STOP_SIGNALS)];

// Leaves a SIG_IGN disposition in place, such as that of SIGHUP under nohup.
static void installSignalHandlers(void) {
    const struct sigaction action = {.sa_handler = handleStopSignal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < ARRAY_SIZE(STOP_SIGNALS); i++)
        if (sigaction(STOP_SIGNALS[i], NULL, &previousSignalActions[i]) == 0 &&
            previousSignalActions[i].sa_handler != SIG_IGN)
            sigaction(STOP_SIGNALS[i], &action, NULL);
}

// After a stop signal the handlers stay installed, so that the completed rows can be written.
static void restoreSignalHandlers(void) {
    for (size_t i = 0; i < ARRAY_SIZE(STOP_SIGNALS) && !stopSignal; i++)
        sigaction(STOP_SIGNALS[i], &previousSignalActions[i], NULL);
}

const DeviceInfo *Session_waitForDevice(Session *session, Error *error) {
    Event event = {0};
    installSignalHandlers();
    while (!Engine_getDevice(session->engine) && event.kind != EVENT_BACKEND_UNAVAILABLE &&
           !stopSignal)
        Engine_waitForEvent(session->engine, &event);
    restoreSignalHandlers();
    if (stopSignal)
        Error_set(error, ERROR_FAILED, "interrupted (%s) before the device opened",
                  strsignal(stopSignal));
    else if (event.kind == EVENT_BACKEND_UNAVAILABLE)
        reportDeviceError(session, &event, error);
    else
        return Engine_getDevice(session->engine);
    return NULL;
}

bool Session_resolveSweep(Session *session, Sweep *sweep, Error *error) {
    if (session->measureOptions.recording)
        Replay_fillDefaults(session->measureOptions.recording, sweep);
    return Sweep_resolve(sweep, Engine_getDevice(session->engine)->maxWarps, error);
}

static bool runPlan(Session *session, const MeasurementPlan *plan, ProgressBar *progress,
                    Error *error) {
    const bool isStdoutTerminal = isatty(STDOUT_FILENO);
    for (size_t submittedJobCount = 0, completedPointCount = 0;
         completedPointCount < plan->pointCount;) {
        if (stopSignal)
            return FAIL(error, ERROR_FAILED, "interrupted (%s) after %zu of %zu points",
                        strsignal(stopSignal), completedPointCount, plan->pointCount);
        for (; submittedJobCount < plan->pointCount &&
               submittedJobCount - completedPointCount < MAX_PENDING_JOBS;
             submittedJobCount++)
            Engine_submitJob(session->engine,
                             &(Job){plan->getPoint(plan->context, submittedJobCount),
                                    plan->samplingMode, .tag = submittedJobCount,
                                    .precisionPct = plan->precisionPct});
        Event event;
        if (Engine_waitForEvent(session->engine, &event) == EVENT_BACKEND_UNAVAILABLE)
            return reportDeviceError(session, &event, error);
        if (event.kind == EVENT_RESULT) {
            if (isStdoutTerminal)
                ProgressBar_hide(progress);
            if (!plan->handleResult(plan->context, &event.result, error))
                return false;
            completedPointCount++;
        }
        ProgressBar_update(progress, completedPointCount);
    }
    return true;
}

bool Session_measurePlan(Session *session, const MeasurementPlan *plan, Error *error) {
    installSignalHandlers();
    ProgressBar progress = ProgressBar_start(plan->pointCount);
    const bool isComplete = runPlan(session, plan, &progress, error);
    ProgressBar_hide(&progress);
    Engine_cancelJobs(session->engine);
    restoreSignalHandlers();
    return isComplete;
}

typedef struct {
    const PointList *points;
    ResultList *results;
} CollectContext;

static Point getListedPoint(void *context, size_t index) {
    return ((CollectContext *)context)->points->items[index];
}

static bool appendResult(void *context, const Result *result,
                         __attribute__((unused)) Error *error) {
    ResultList_append(((CollectContext *)context)->results, result);
    return true;
}

bool Session_collectResults(Session *session, const PointList *points, SamplingMode samplingMode,
                            ResultList *results, Error *error) {
    CollectContext context = {points, results};
    const MeasurementPlan plan = {points->count, getListedPoint, appendResult, &context,
                                  .samplingMode = samplingMode};
    return Session_measurePlan(session, &plan, error);
}

bool Session_collectAtPrecision(Session *session, const PointList *points, double precisionPct,
                                ResultList *results, Error *error) {
    CollectContext context = {points, results};
    const MeasurementPlan plan = {points->count, getListedPoint,     appendResult,
                                  &context,      SAMPLING_CONVERGED, precisionPct};
    return Session_measurePlan(session, &plan, error);
}

void Session_close(Session *session) {
    Engine_stop(session->engine);
    ResultList_free(&session->recording);
    Indices_free(&session->indices);
    *session = (Session){0};
}
