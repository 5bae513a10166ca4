// The CPU backend. The warps knob sets the thread count, and each thread is pinned to a distinct
// CPU.
#include <stdio.h>

#include "backend/cpu/diagnostics.h"
#include "backend/cpu/runner.h"
#include "backend/stopping_criterion.h"
#include "util/clock.h"

// The timeout for retrying disturbed samples, applied separately to each phase of a measurement.
static const double RETRY_TIMEOUT_SECONDS = 1;
static const double MAX_WARMUP_SECONDS = 5e-3;
// The relative systematic error from CPU frequency drift, which is too slow to appear as variance
// between samples.
static const double CLOCK_DRIFT_FRACTION = 0.005;

// The state of the backend, which a worker process opens once.
static struct {
    CpuTopology topology;
    Indices reorderedIndices; // a cached copy of the indices, in `cachedIndexOrder`
    IndexOrder cachedIndexOrder;
    UpdateBuffer updateBuffers[CPU_SETSIZE]; // see Runner_open
} backend;

static bool openCpu(const MeasureOptions *options, DeviceInfo *device, Error *error) {
    if (options->deviceIndex != 0)
        return FAIL(error, ERROR_USAGE, "--device %d: the CPU backend has only device 0",
                    options->deviceIndex);
    if (!CpuTopology_detect(&backend.topology, error))
        return false;
    Indices_free(&backend.reorderedIndices);
    *device = (DeviceInfo){.backend = BACKEND_CPU,
                           .smCount = backend.topology.coreCount,
                           .maxWarps = backend.topology.cpuCount};
    snprintf(device->name, sizeof device->name, "%s", backend.topology.name);
#ifdef __clang__
    snprintf(device->compilerVersion, sizeof device->compilerVersion, "clang %d.%d",
             __clang_major__, __clang_minor__);
#else
    snprintf(device->compilerVersion, sizeof device->compilerVersion, "gcc %d.%d", __GNUC__,
             __GNUC_MINOR__);
#endif
    return true;
}

static bool getOrderedIndices(const MeasureRequest *request, const Point *point,
                              const Indices **indices, Error *error) {
    const IndexOrder requestedOrder = point->arrange;
    *indices = point->indices ? request->options->indices : NULL;
    if (!*indices || requestedOrder == INDEX_ORDER_ORIGINAL)
        return true;
    *indices = &backend.reorderedIndices;
    if (backend.reorderedIndices.items && backend.cachedIndexOrder == requestedOrder)
        return true;
    Indices_free(&backend.reorderedIndices);
    backend.cachedIndexOrder = requestedOrder;
    return MeasureRequest_copyIndices(request, &backend.reorderedIndices, requestedOrder, error);
}

static void addSample(Result *result, Sample *total, Sample sample) {
    result->samples[result->sampleCount++] =
        (float)(sample.updateCount / sample.elapsedSeconds * 1e-9);
    total->updateCount += sample.updateCount;
    total->retryCount += sample.retryCount;
}

// Measures one sample on a freshly reset table. Retries a disturbed sample, because threads that do
// not run concurrently cannot expose lost updates.
static Sample runVerificationSample(Runner *runner, Result *result) {
    const double deadline = Clock_getSeconds() + RETRY_TIMEOUT_SECONDS;
    for (;;) {
        Workload_reset(runner->workload, runner->request);
        if (!MeasureRequest_heartbeatAndCheckActive(runner->request))
            return (Sample){0};
        Runner_restart(runner);
        const Sample sample = Runner_measureSample(runner);
        result->disturbedCount += sample.isDisturbed;
        if (!sample.isDisturbed || Clock_getSeconds() > deadline)
            return sample;
    }
}

static Determinism checkDeterminism(Runner *runner, const VerifyTotals *firstTotals) {
    Workload_reset(runner->workload, runner->request);
    Runner_repeatUpdates(runner);
    const VerifyTotals secondTotals =
        Workload_verify(runner->workload, runner->threadUpdateCounts, runner->request);
    return secondTotals.checksum == firstTotals->checksum ? DETERMINISM_REPRODUCIBLE
                                                          : DETERMINISM_NONREPRODUCIBLE;
}

// Reloads the table into the caches, from which verification has evicted it.
static void warmUpCaches(Runner *runner) {
    const double deadline = Clock_getSeconds() + MAX_WARMUP_SECONDS;
    Runner_restart(runner);
    for (double updateCount = 0; updateCount < (double)runner->workload->expectedValueCount &&
                                 !runner->workload->fixedUpdateCount &&
                                 Clock_getSeconds() < deadline;)
        updateCount += Runner_measureSample(runner).updateCount;
}

static void collectSamples(Runner *runner, Workload *workload, Result *result, Sample *total,
                           SamplingState *state) {
    warmUpCaches(runner);
    const double samplingStartTime = Clock_getSeconds();
    double lastValidTime = samplingStartTime;
    while (MeasureRequest_heartbeatAndCheckActive(runner->request)) {
        state->totalSampleSeconds = Clock_getSeconds() - samplingStartTime;
        uint32_t remainingCount = Stopping_getRemainingSamples(
            runner->request->stoppingRule, result->samples, result->sampleCount, *state);
        if (!remainingCount)
            return;
        while (remainingCount > 0 && MeasureRequest_heartbeatAndCheckActive(runner->request)) {
            const double startTime = Clock_getSeconds();
            if (workload->fixedUpdateCount) {
                // A repeated address sequence would hit in the cache.
                workload->layout.pattern.seed++;
                Runner_restart(runner);
            }
            const Sample sample = Runner_measureSample(runner);
            if (sample.isDisturbed) {
                result->disturbedCount++;
                if (Clock_getSeconds() >
                    lastValidTime + RETRY_TIMEOUT_SECONDS + 4 * state->sampleSeconds) {
                    Result_appendNote(result, "system load prevented further samples");
                    return;
                }
                continue;
            }
            lastValidTime = Clock_getSeconds();
            state->sampleSeconds = fmin(state->sampleSeconds, lastValidTime - startTime);
            addSample(result, total, sample);
            remainingCount--;
        }
    }
}

// Verifies OPERAND_SIGNED again with operands of one sign, and returns the number of mismatches.
static unsigned long long verifySingleSign(Runner *runner, Workload *workload, Result *result) {
    OperationSpec *operation = &workload->loop.operation;
    if (!Verify_hasMixedSigns(*operation))
        return 0;
    operation->sign = Verify_getSingleSign(*operation);
    runVerificationSample(runner, result);
    const VerifyTotals totals =
        Workload_verify(workload, runner->threadUpdateCounts, runner->request);
    operation->sign = SIGN_MIXED;
    return totals.mismatchCount;
}

static void measureWorkload(Runner *runner, Workload *workload, Result *result) {
    const MeasureRequest *request = runner->request;
    Workload_reset(workload, request);
    Runner_calibrate(runner, Clock_getSeconds() + RETRY_TIMEOUT_SECONDS);
    const unsigned long long singleSignMismatchCount = verifySingleSign(runner, workload, result);
    const Sample verificationSample = runVerificationSample(runner, result);
    VerifyTotals totals = Workload_verify(workload, runner->threadUpdateCounts, request);
    totals.mismatchCount += singleSignMismatchCount;
    if (!MeasureRequest_heartbeatAndCheckActive(request))
        return;

    Sample total = {0};
    SamplingState state = {.sampleSeconds = 2 * verificationSample.elapsedSeconds,
                           .systematicError = CLOCK_DRIFT_FRACTION};
    if (request->stoppingRule.mode != SAMPLING_PREVIEW) {
        if (Verify_isOrderDependent(&result->point))
            result->determinism = checkDeterminism(runner, &totals);
        collectSamples(runner, workload, result, &total, &state);
    }
    if (verificationSample.isDisturbed)
        Result_appendNote(
            result, "under system load, the threads did not run concurrently during verification%s",
            result->sampleCount ? "" : " or timing");
    if (result->sampleCount == 0)
        addSample(result, &total, verificationSample);
    Result_summarizeSamples(result, state.systematicError);
    Stopping_annotateResult(request->stoppingRule, result, state.systematicError);

    const LoopParams *loop = &workload->loop;
    result->updatesPerSample = workload->fixedUpdateCount
                                   ? (double)workload->fixedUpdateCount
                                   : round(total.updateCount / result->sampleCount);
    if (loop->kernel == KERNEL_LOCK || UpdateLoop_usesCas(loop))
        result->retriesPerUpdate = total.retryCount / total.updateCount;
    Diagnostics_annotateResult(result, workload, &backend.topology);
    Verify_applyTotals(result, loop->operation, &totals, loop->kernel == KERNEL_PLAIN);
}

static bool measureCpu(const MeasureRequest *request, Result *result, Error *error) {
    if (!Diagnostics_checkSupport(result, &backend.topology))
        return true;
    const Indices *indices;
    Workload workload = {0};
    Error setupError;
    bool ok = true;
    if (!getOrderedIndices(request, &result->point, &indices, &setupError) ||
        !Workload_open(&workload, &result->point, indices, &setupError)) {
        Result_setFromError(result, &setupError);
    } else if (ThreadPool_start(&backend.topology, workload.threadCount, error)) {
        workload.layout.pattern.seed = request->options->seed;
        Runner runner;
        Runner_open(&runner, &workload, request, backend.updateBuffers);
        measureWorkload(&runner, &workload, result);
        Runner_close(&runner);
        ThreadPool_restoreAffinity(&backend.topology);
    } else {
        ok = false;
    }
    Workload_close(&workload);
    return ok;
}

const Backend CPU_BACKEND = {.open = openCpu, .measure = measureCpu};
