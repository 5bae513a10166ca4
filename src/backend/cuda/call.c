#include "backend/cuda/call.h"

#include "backend/cuda/call_program.h"
#include "backend/cuda/call_workload.h"
#include "backend/cuda/interference.h"
#include "backend/sampling/sampler.h"
#include "backend/verify_result.h"
#include "codegen/export.h"

// A call has no deadline, so one that would take longer than this gets a prefix of the updates.
static const double MAX_CALL_SECONDS = 0.075;
// A sample repeats a short call for this long, to amortize the launches that read the timer.
static const double MIN_SAMPLE_SECONDS = 300e-6;
enum { FIRST_TRIAL_UPDATE_COUNT = 256, TRIAL_GROWTH_FACTOR = 4, MAX_CALLS_PER_SAMPLE = 64 };

typedef struct {
    Gpu *gpu;
    const MeasureRequest *request;
    CallWorkload workload;
    CallProgram program;
    TimerModule timerModule;
    CallArguments arguments;
    size_t workspaceBytes;
    bool resetsTable; // before every call
    uint32_t callsPerSample;
    double maxCallSeconds;
} CallRun;

// Returns `variant` with the knobs that make its source the one to export for `workload`.
static KernelVariant specializeVariant(KernelVariant variant, const CallWorkload *workload) {
    variant.point.targets = workload->rowCount;
    variant.point.indexbits = workload->point.indexbits;
    return variant;
}

bool Call_prefetch(Gpu *gpu, const KernelVariant *variant, const Indices *indices) {
    CallWorkload workload;
    Error error;
    if (!CallWorkload_init(&workload, gpu, &variant->point, indices, &error))
        return true;
    const KernelVariant specialized = specializeVariant(*variant, &workload);
    if (!ModuleCache_prefetchSource(gpu, SourceBuilder_buildCallWorkload(&variant->point)))
        return false;
    char *source = Export_buildSource(&specialized, CALL_SOURCE_MEASURED, &error);
    return !source || ModuleCache_prefetchSource(gpu, source);
}

// Implements Launcher.runLaunches. All samples use the same buffers, as the caller's calls would.
static bool runSamples(void *context, __attribute__((unused)) LaunchBudget budget,
                       __attribute__((unused)) uint32_t firstPlacement, LaunchResult *samples,
                       uint32_t sampleCount) {
    CallRun *run = context;
    Gpu *gpu = run->gpu;
    const DevicePointer output = gpu->buffers[BUFFER_LAUNCH_STATS].address;
    CUfunction recordStart = CallWorkload_getFunction(&run->workload, "recordCallStart"),
               recordEnd = CallWorkload_getFunction(&run->workload, "recordCallEnd");
    for (uint32_t i = 0; i < sampleCount; i++) {
        DevicePointer timestamps = output + i * sizeof(CallTimestamps);
        void *parameters[] = {&timestamps, &gpu->tickMask};
        if (run->resetsTable)
            CallWorkload_resetTable(&run->workload);
        Gpu_launchKernel(gpu, recordStart, 1, 1, 0, parameters);
        for (uint32_t call = 0; call < run->callsPerSample; call++)
            CallProgram_launch(&run->program, gpu, run->arguments);
        Gpu_launchKernel(gpu, recordEnd, 1, 1, 0, parameters);
    }
    CallTimestamps times[MAX_QUEUED_LAUNCHES] = {0};
    if (!CU_CALL(&gpu->driver, cuMemcpyDtoH, times, output, sampleCount * sizeof *times))
        return false;
    for (uint32_t i = 0; i < sampleCount; i++) {
        const double seconds =
            fmax((double)(times[i].endNs - times[i].startNs) * 1e-9, gpu->tickSeconds / 2);
        samples[i] = (LaunchResult){.elapsedSeconds = seconds,
                                    .measuredSeconds = seconds,
                                    .updateCount = (double)run->arguments.count *
                                                   run->workload.point.width * run->callsPerSample,
                                    .clockMhz = times[i].clockMhz,
                                    .occupancyMatches = true};
        run->maxCallSeconds = fmax(run->maxCallSeconds, seconds / run->callsPerSample);
    }
    return MeasureRequest_heartbeatAndCheckActive(run->request);
}

static bool runTrial(CallRun *run, LaunchResult *trial) {
    return runSamples(run, (LaunchBudget){0}, FIXED_PLACEMENT, trial, 1);
}

// Repeats `trial`, and keeps the faster one, in case the host or another process delayed it.
static bool repeatTrial(CallRun *run, LaunchResult *trial) {
    LaunchResult repeatedTrial;
    if (!runTrial(run, &repeatedTrial))
        return false;
    if (repeatedTrial.elapsedSeconds < trial->elapsedSeconds)
        *trial = repeatedTrial;
    return true;
}

// Whether multiplying the count by `growthFactor` would exceed MAX_CALL_SECONDS, given the times of
// the last two trials beyond the call's fixed cost. A contended CAS loop or lock is quadratic.
static bool isNextTrialTooLong(double seconds, double previousSeconds, double growthFactor) {
    const double exponent = log(seconds / previousSeconds) / log(TRIAL_GROWTH_FACTOR);
    return seconds * pow(growthFactor, fmin(2, fmax(1, exponent))) > MAX_CALL_SECONDS;
}

// Sets `arguments.count` by timing longer and longer prefixes, the last of which is `trial`.
static bool chooseCount(CallRun *run, LaunchResult *trial) {
    uint32_t *count = &run->arguments.count;
    const double fullCount = run->workload.count;
    *count = (uint32_t)fmin(fullCount,
                            ceil((double)FIRST_TRIAL_UPDATE_COUNT / run->workload.point.width));
    if (!runTrial(run, trial) || !repeatTrial(run, trial))
        return false;
    const double fixedSeconds = trial->elapsedSeconds;
    for (double previousSeconds = 0; *count < fullCount;) {
        const double nextCount = fmin(fullCount, (double)*count * TRIAL_GROWTH_FACTOR),
                     growthFactor = nextCount / *count;
        if (isNextTrialTooLong(trial->elapsedSeconds - fixedSeconds, previousSeconds,
                               growthFactor) &&
            !repeatTrial(run, trial))
            return false;
        if (isNextTrialTooLong(trial->elapsedSeconds - fixedSeconds, previousSeconds, growthFactor))
            break;
        previousSeconds = fmax(0, trial->elapsedSeconds - fixedSeconds);
        *count = (uint32_t)nextCount;
        if (!runTrial(run, trial))
            return false;
    }
    return true;
}

static PreemptionStats measurePreemption(void *context, double minDurationSeconds) {
    const CallRun *run = context;
    return Interference_measurePreemption(run->gpu, &run->timerModule, minDurationSeconds);
}

static bool timeCalls(CallRun *run, LaunchResult trial, Result *result) {
    const Launcher launcher = {.context = run,
                               .runLaunches = runSamples,
                               .measurePreemption = measurePreemption,
                               .tickSeconds = run->gpu->tickSeconds};
    if (!run->resetsTable && trial.elapsedSeconds < MIN_SAMPLE_SECONDS) {
        run->callsPerSample =
            (uint32_t)fmin(MAX_CALLS_PER_SAMPLE, round(MIN_SAMPLE_SECONDS / trial.elapsedSeconds));
        if (!runTrial(run, &trial))
            return false;
    }
    if (!Sampler_measure(&launcher, &(WorkloadTraits){.kind = WORKLOAD_FIXED},
                         run->request->stoppingRule, &(Calibration){.trial = trial}, result,
                         &(SamplingSummary){0}))
        return false;
    result->updatesPerSample = (double)run->arguments.count * run->workload.point.width;
    result->maxLaunchMs = ceil(run->maxCallSeconds * 1e5) / 100;
    return true;
}

static bool runAndCompare(CallRun *run, CallData data, CallTotals *totals) {
    enum { GARBAGE_BYTE = 0x5b }; // a call must not depend on the contents of its workspace
    CallWorkload_selectData(&run->workload, data);
    if (run->workspaceBytes)
        CU_CALL(&run->gpu->driver, cuMemsetD8Async, run->arguments.workspaceAddress, GARBAGE_BYTE,
                run->workspaceBytes, NULL);
    CallProgram_launch(&run->program, run->gpu, run->arguments);
    return CallWorkload_compareTable(&run->workload, run->arguments.count, totals);
}

static bool verifyCall(CallRun *run, const KernelVariant *variant, Result *result) {
    CallTotals totals, exactTotals = {0}, repeatedTotals;
    if (!runAndCompare(run, CALL_DATA_RANDOM, &totals))
        return false;
    if (Verify_isOrderDependent(&result->point)) {
        if (!StoppingRule_isPreliminary(run->request->stoppingRule)) {
            if (!runAndCompare(run, CALL_DATA_RANDOM, &repeatedTotals))
                return false;
            result->determinism = repeatedTotals.tableHash == totals.tableHash
                                      ? DETERMINISM_REPRODUCIBLE
                                      : DETERMINISM_NONREPRODUCIBLE;
        }
        if (!runAndCompare(run, CALL_DATA_EXACT, &exactTotals))
            return false;
        result->errorPct = Result_roundValue(
            totals.squaredError > 0 ? 100 * sqrt(totals.squaredError / totals.squaredReference)
                                    : 0);
    }
    const unsigned long long mismatchCount = totals.mismatchCount + exactTotals.mismatchCount;
    result->verifyStatus = mismatchCount             ? VERIFY_LOST
                           : totals.squaredError > 0 ? VERIFY_ROUNDED
                                                     : VERIFY_EXACT;
    result->lostPct = mismatchCount ? NAN : 0;
    if (mismatchCount && !Variant_hasAnyTrait(variant, TRAIT_RACES))
        Result_setError(result, STATUS_FAILED, "verification failed: %llu values are incorrect",
                        mismatchCount);
    else if (Variant_hasAnyTrait(variant, TRAIT_REPRODUCIBLE) &&
             result->determinism == DETERMINISM_NONREPRODUCIBLE)
        Result_setError(result, STATUS_FAILED,
                        "verification failed: two calls gave different sums");
    return true;
}

static void describeCall(const CallRun *run, const KernelVariant *variant, Result *result) {
    const CallWorkload *workload = &run->workload;
    const CallWorkloadParams *params = &workload->params;
    const double indexBytes =
        params->indexBytes + params->hasValues * params->rowLength * workload->scalarBytes;
    const double seconds = result->updatesPerSample / result->gops * 1e-9;
    if (run->arguments.count < workload->count)
        Result_appendNote(result, "only the first %u of %u indices fit in %.0f ms",
                          run->arguments.count, workload->count, MAX_CALL_SECONDS * 1e3);
    // The other kernels of the same sweep are then timed from inside.
    if (!Point_requiresCall(&workload->point))
        Result_appendNote(result, "a whole call; --timing call times other kernels likewise");
    if (Variant_getNote(variant))
        Result_appendNote(result, "%s", Variant_getNote(variant));
    if (run->arguments.resultsAddress)
        Result_appendNote(result, "stores return values, which a call does not verify");
    snprintf(result->explanation, sizeof result->explanation,
             "A whole call, in %u launch%s and %s µs: it reads %s of %u-bit indices%s at %s GB/s.",
             run->program.launchCount, run->program.launchCount == 1 ? "" : "es",
             String_formatNumber(seconds * 1e6).text,
             String_formatBytes(indexBytes * run->arguments.count).text, workload->point.indexbits,
             params->hasValues ? " and values" : "",
             String_formatNumber(indexBytes * run->arguments.count / seconds * 1e-9).text);
}

static bool openRun(CallRun *run, const KernelVariant *variant, Error *error) {
    CallWorkload *workload = &run->workload;
    if (!CallWorkload_init(workload, run->gpu, &variant->point, run->request->options->indices,
                           error))
        return false;
    const KernelVariant specialized = specializeVariant(*variant, workload);
    const CallPlan *plan = &run->program.plan;
    if (!CallProgram_load(&run->program, run->gpu, run->request, &specialized, error) ||
        !ModuleCache_loadTimer(run->gpu, run->request, &run->timerModule, error))
        return false;
    if (workload->rowCount > plan->maxRowCount)
        return FAIL(error, ERROR_UNSUPPORTED, "%u rows exceed this kernel's limit of %u",
                    workload->rowCount, plan->maxRowCount);
    run->workspaceBytes = CallPlan_getWorkspaceBytes(plan, workload->rowCount, workload->count);
    if (!CallWorkload_load(workload, run->request, run->workspaceBytes,
                           Variant_hasAnyTrait(variant, TRAIT_RETURNS_OLD), error))
        return false;
    run->arguments = workload->arguments;
    // On a converged table `peek` skips every update, and on a saturated 16-bit sum no CAS fails.
    run->resetsTable = variant->point.op != OP_ADD ||
                       (workload->scalarBytes == 2 && !Variant_hasAnyTrait(variant, TRAIT_PASSES));
    // The GPU may have been idle during the compilation, which lowers its clock.
    Interference_warmUpGpu(run->gpu, &run->timerModule);
    return true;
}

void Call_measure(Gpu *gpu, const MeasureRequest *request, const KernelVariant *variant,
                  Result *result) {
    CallRun run = {gpu, request, .callsPerSample = 1};
    Error error;
    LaunchResult trial;
    Error_set(&error, ERROR_FAILED, "cancelled");
    if (!openRun(&run, variant, &error) || !chooseCount(&run, &trial) ||
        !timeCalls(&run, trial, result) || !verifyCall(&run, variant, result))
        Result_setFromError(result, &error);
    else if (result->status == STATUS_OK)
        describeCall(&run, variant, result);
}
