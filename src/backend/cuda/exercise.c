// EXERCISE_BACKEND: verifies and times solutions of MeasureOptions.exercise.
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/exercise_program.h"
#include "backend/cuda/interference.h"
#include "backend/cuda/module_cache.h"
#include "backend/sampling/sampler.h"
#include "codegen/compiler.h"
#include "kernels/harness/exercise_params.h"
#include "util/memory.h"

// Verifying several inputs detects a hard-coded output. Verifying several grid sizes varies the
// order of the atomics.
enum { VERIFIED_INPUT_COUNT = 2 };
static const uint32_t VERIFIED_GRID_SIZES[] = {EXERCISE_GRID_SIZE, 333, 97};

static Gpu gpu;

typedef struct {
    const MeasureRequest *request;
    const ExerciseWorkload *workload;
    Result *result;
    TimerModule timerModule;
    ExerciseProgram program;
    ExerciseParams params;
    double *expected, *output, *firstOutput; // each has workload->outputCount elements
    uint32_t runCount;                       // runs of the solution on the current input
} SolutionRun;

static bool openGpu(const MeasureOptions *options, DeviceInfo *device, Error *error) {
    if (options->isCompileOnly) {
        gpu.device.arch = COMPILER_DEFAULT_ARCH;
        return Compiler_open(gpu.device.arch, 0, error);
    }
    if (!Gpu_open(&gpu, options->deviceIndex, error))
        return false;
    ModuleCache_prefetchTimer(&gpu);
    *device = gpu.device;
    return Gpu_createContext(&gpu, error);
}

static bool reserveBuffers(SolutionRun *run, Error *error) {
    const ExerciseWorkload *workload = run->workload;
    const size_t bufferSizes[BUFFER_COUNT] = {
        [BUFFER_INDICES] = (size_t)workload->inputCount * EXERCISE_MAX_ELEMENT_BYTES,
        [BUFFER_TABLE] = (size_t)workload->outputCount * EXERCISE_MAX_ELEMENT_BYTES,
        [BUFFER_EXPECTED_VALUES] = workload->outputCount * sizeof(double),
        [BUFFER_LAUNCH_STATS] = sizeof(LaunchStats)};
    if (!Gpu_reserveBuffers(&gpu, bufferSizes, error)) {
        error->kind = ERROR_FAILED; // ERROR_UNSUPPORTED would mean a compile error
        return false;
    }
    run->params = (ExerciseParams){.input = gpu.buffers[BUFFER_INDICES].address,
                                   .output = gpu.buffers[BUFFER_TABLE].address,
                                   .values = gpu.buffers[BUFFER_EXPECTED_VALUES].address,
                                   .timestamps = gpu.buffers[BUFFER_LAUNCH_STATS].address,
                                   .tickMask = gpu.tickMask,
                                   .initialOutput = workload->initialOutput,
                                   .inputCount = (int)workload->inputCount,
                                   .outputCount = (int)workload->outputCount};
    return true;
}

static void launchHarnessKernel(SolutionRun *run, CUfunction kernel) {
    Gpu_launchKernel(&gpu, kernel, EXERCISE_GRID_SIZE, EXERCISE_BLOCK_SIZE, 0,
                     (void *[]){&run->params});
}

static bool copyValuesToHost(const SolutionRun *run, double *values) {
    return CU_CALL(&gpu.driver, cuMemcpyDtoH, values, run->params.values,
                   run->workload->outputCount * sizeof(double));
}

// Generates input `inputIndex`, and copies its expected output to `run->expected` on the host,
// where the solution cannot modify it.
static bool generateInput(SolutionRun *run, uint32_t inputIndex) {
    run->params.seed = Hash_mix32(run->request->options->seed) + inputIndex;
    run->runCount = 0;
    launchHarnessKernel(run, run->program.generateInput);
    CU_CALL(&gpu.driver, cuMemsetD8Async, run->params.values, 0,
            run->workload->outputCount * sizeof(double), NULL);
    launchHarnessKernel(run, run->program.accumulateExpected);
    return copyValuesToHost(run, run->expected);
}

static bool runSolution(SolutionRun *run, uint32_t gridSize, LaunchResult *launch) {
    const ExerciseProgram *program = &run->program;
    ExerciseParams *params = &run->params;
    void *arguments[] = {&params->input, &params->inputCount, &params->output};
    launchHarnessKernel(run, program->initializeOutput);
    Gpu_launchKernel(&gpu, program->recordStartTime, 1, 1, 0, (void *[]){params});
    Gpu_launchKernel(&gpu, program->solve, gridSize, EXERCISE_BLOCK_SIZE, 0, arguments);
    if (program->finish)
        Gpu_launchKernel(&gpu, program->finish, gridSize, EXERCISE_BLOCK_SIZE, 0, arguments);
    Gpu_launchKernel(&gpu, program->recordEndTime, 1, 1, 0, (void *[]){params});
    ExerciseTimestamps timestamps = {0};
    if (!CU_CALL(&gpu.driver, cuMemcpyDtoH, &timestamps, params->timestamps, sizeof timestamps))
        return false;
    const double seconds =
        fmax((double)(timestamps.endNs - timestamps.startNs) * 1e-9, gpu.tickSeconds / 2);
    *launch = (LaunchResult){.elapsedSeconds = seconds,
                             .measuredSeconds = seconds,
                             .updateCount = params->inputCount,
                             .clockMhz = NAN,
                             .occupancyMatches = true};
    run->runCount++;
    return MeasureRequest_heartbeatAndCheckActive(run->request);
}

// Verifies the output of the most recent run, which had `gridSize` blocks.
static bool verifyOutput(SolutionRun *run, uint32_t gridSize, Error *error) {
    const ExerciseWorkload *workload = run->workload;
    launchHarnessKernel(run, run->program.readOutput);
    if (!copyValuesToHost(run, run->output))
        return false;
    if (run->runCount == 1)
        memcpy(run->firstOutput, run->output, workload->outputCount * sizeof(double));
    if (!ExerciseWorkload_checkAccuracy(workload, run->output, run->expected, error))
        run->result->verifyStatus = VERIFY_LOST;
    else if (!ExerciseWorkload_checkReproducibility(workload, run->output, run->firstOutput, error))
        run->result->determinism = DETERMINISM_NONREPRODUCIBLE;
    else
        return true;
    Error_addPrefix(error, "run %u, %u blocks", run->runCount, gridSize);
    return false;
}

static bool verifySolution(SolutionRun *run, Error *error) {
    for (uint32_t inputIndex = 0; inputIndex < VERIFIED_INPUT_COUNT; inputIndex++) {
        if (!generateInput(run, inputIndex))
            return false;
        for (size_t i = 0; i < ARRAY_SIZE(VERIFIED_GRID_SIZES); i++)
            if (!runSolution(run, VERIFIED_GRID_SIZES[i], &(LaunchResult){0}) ||
                !verifyOutput(run, VERIFIED_GRID_SIZES[i], error))
                return false;
    }
    return true;
}

// Implements Launcher.runLaunches. `firstPlacement` is ignored: all solutions use the same buffer
// addresses, so any address-dependent bias cancels in the ratio of their times.
static bool runTimedLaunches(void *context, __attribute__((unused)) LaunchBudget budget,
                             __attribute__((unused)) uint32_t firstPlacement, LaunchResult *runs,
                             uint32_t launchCount) {
    for (uint32_t i = 0; i < launchCount; i++)
        if (!runSolution(context, EXERCISE_GRID_SIZE, &runs[i]))
            return false;
    return true;
}

static PreemptionStats measurePreemption(void *context, double minDurationSeconds) {
    return Interference_measurePreemption(&gpu, &((SolutionRun *)context)->timerModule,
                                          minDurationSeconds);
}

static bool timeSolution(SolutionRun *run) {
    const Launcher launcher = {.context = run,
                               .runLaunches = runTimedLaunches,
                               .measurePreemption = measurePreemption,
                               .tickSeconds = gpu.tickSeconds};
    const WorkloadTraits traits = {.kind = WORKLOAD_FIXED};
    Calibration calibration = {0};
    return runSolution(run, EXERCISE_GRID_SIZE, &calibration.trial) &&
           Sampler_measure(&launcher, &traits, run->request->stoppingRule, &calibration,
                           run->result, &(SamplingSummary){0});
}

static bool measureSolution(SolutionRun *run, Error *error) {
    if (!ModuleCache_loadTimer(&gpu, run->request, &run->timerModule, error) ||
        !reserveBuffers(run, error))
        return false;
    // The GPU may have been idle since the previous solution, which lowers its clock.
    Interference_warmUpGpu(&gpu, &run->timerModule);
    const size_t outputCount = run->workload->outputCount;
    run->expected = Memory_allocZeroed(3 * outputCount, sizeof(double));
    run->output = run->expected + outputCount;
    run->firstOutput = run->output + outputCount;
    const bool ok = verifySolution(run, error) && timeSolution(run) &&
                    verifyOutput(run, EXERCISE_GRID_SIZE, error);
    free(run->expected);
    return ok;
}

static bool handleMeasureRequest(const MeasureRequest *request, Result *result, Error *error) {
    SolutionRun run = {
        .request = request, .workload = request->options->exercise, .result = result};
    Error_set(error, ERROR_FAILED, "cancelled");
    if (!ExerciseProgram_load(&run.program, &gpu, request, result->point.kernelFile, error) ||
        (gpu.context && !measureSolution(&run, error)))
        Result_setFromError(result, error);
    else if (!gpu.context)
        Result_setError(result, STATUS_NOT_RECORDED,
                        "it compiles; verification and timing need a GPU");
    if (gpu.driver.hasFailed)
        *error = gpu.driver.error;
    // Return false after a compile timeout so that the worker is replaced: the compile thread and
    // its memory are released only when the process exits.
    return !gpu.driver.hasFailed && !ModuleCache_hasTimedOut();
}

const Backend EXERCISE_BACKEND = {.open = openGpu, .measure = handleMeasureRequest};
