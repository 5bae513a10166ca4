#include "tests/fault_injection/fake_cuda.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernels/harness/launch_params.h"
#include "kernels/harness/timeline_params.h"
#include "kernels/harness/verify.h"

enum { SLICE_NS = 2000000 };

static long incrementCallCount(void) {
    const int fd = open("calls", O_WRONLY | O_CREAT | O_APPEND, 0600);
    const long callCount = write(fd, "\n", 1) == 1 ? lseek(fd, 0, SEEK_CUR) : -1;
    close(fd);
    return callCount;
}

int FakeCuda_injectFault(const char *functionName) {
    const char *faultSpec = getenv("FAULT");
    const size_t length = strcspn(functionName, "_"); // cuda.h adds "_v2" to some names
    if (!faultSpec || strncmp(faultSpec, functionName, length) != 0 || faultSpec[length] != ' ')
        return 0;
    char *action;
    const long faultCallNumber = strtol(faultSpec + length, &action, 10);
    if (incrementCallCount() != faultCallNumber && faultCallNumber != 0)
        return 0;
    while (strcmp(action, " hang") == 0)
        pause();
    if (strcmp(action, " crash") == 0)
        raise(SIGKILL);
    return (int)strtol(action, NULL, 10);
}

static unsigned long long getGapNs(void) {
    return (unsigned long long)FakeCuda_getEnvInt("FAKE_GAP_NS", 0);
}

static void simulateTimerProbe(const TimerParams *params) {
    const unsigned gapCount =
        getGapNs() ? (unsigned)(params->durationNs / (SLICE_NS + getGapNs())) : 0;
    *(TimerStats *)FakeCuda_getHostPointer(params->stats) = (TimerStats){
        32, 32, params->durationNs, params->durationNs, gapCount * getGapNs(), gapCount};
}

// The first gap ends at time 0, when every benchmark launch starts.
static void simulateRecordGaps(const TimerParams *params) {
    GapLog *gaps = FakeCuda_getHostPointer(params->stats);
    for (gaps->count = 0; getGapNs() && gaps->count < params->maxGapCount; gaps->count++) {
        gaps->endNs[gaps->count] = gaps->count * (SLICE_NS + getGapNs());
        gaps->beginNs[gaps->count] = gaps->endNs[gaps->count] - getGapNs();
    }
}

// One cycle and one update each take 1 ns.
static void simulateBenchmark(const LaunchParams *params, unsigned gridSize) {
    const WorkPartition *partition = &params->partition;
    const unsigned long long requestedUpdates =
        partition->totalUpdates ? partition->totalUpdates
                                : 1ULL * partition->activeThreadCount * partition->stepsPerThread;
    const bool deadlineExceeded = requestedUpdates > params->deadlineCycles;
    const unsigned long long elapsedNs =
        deadlineExceeded ? params->deadlineCycles
                         : requestedUpdates + requestedUpdates / SLICE_NS * getGapNs();
    LaunchStats *stats = FakeCuda_getHostPointer(params->stats);
    *stats = (LaunchStats){.invertedStartNs = ~0ULL,
                           .endNs = elapsedNs,
                           .updateCount = deadlineExceeded ? elapsedNs - params->warmupCycles
                                                           : requestedUpdates,
                           .totalCycles = elapsedNs * gridSize,
                           .totalNs = elapsedNs * gridSize,
                           .maxSteps = 1,
                           .alignmentGap = stats->alignmentGap,
                           .deadlineExceeded = deadlineExceeded,
                           .returnChecksum = FakeCuda_injectFault("runBenchmark") != 0};
    while (params->probePitch && stats->latencyCount < LAUNCH_MAX_LATENCIES) // --probe far or idle
        stats->latencyCycles[stats->latencyCount++] = 100;
    for (unsigned block = 0; block < gridSize; block++)
        stats->warpsOnSm[block % FAKE_SM_COUNT] +=
            (partition->blockSize + 31) / 32 -
            (partition->idlesLastWarp && block / FAKE_SM_COUNT == 1);
}

static void logBufferAddresses(const LaunchParams *params) {
    const char *path = getenv("FAKE_ADDRESS_LOG");
    if (!path)
        return;
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    dprintf(fd, "%llu %llu %llu\n", params->table, params->locks, params->copies);
    close(fd);
}

static void logIndexSum(const LaunchParams *params) {
    const char *path = getenv("FAKE_INDEX_LOG");
    if (!path || !params->indices)
        return;
    const unsigned *indices = FakeCuda_getHostPointer(params->indices);
    unsigned long long sum = 0;
    for (unsigned i = 0; i < params->partition.totalUpdates / params->pattern.width; i++)
        sum += indices[i];
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    dprintf(fd, "%llu\n", sum);
    close(fd);
}

static void simulateVerifyTable(const VerifyParams *params) {
    VerifyTotals *totals = FakeCuda_getHostPointer(params->totals);
    totals->updateCount++;
    totals->mismatchCount += FakeCuda_injectFault("verifyTable") != 0;
    const char *path = getenv("FAKE_VERIFY_LOG");
    if (!path)
        return;
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    dprintf(fd, "%u %u\n", params->windowBegin + params->rangeBegin,
            params->windowBegin + params->rangeEnd);
    close(fd);
}

// Simulates the timeline of the atom kernel. Updates complete in thread order, and each is delayed
// by one cycle per earlier update of its address.
static void simulateTimeline(const TimelineParams *params, unsigned gridSize, unsigned blockSize) {
    unsigned *table = FakeCuda_getHostPointer(params->table);
    TimelineEvent *events = FakeCuda_getHostPointer(params->events);
    const unsigned threadCount = gridSize * blockSize;
    for (unsigned i = 0; i < threadCount; i++) {
        PatternState state = Pattern_initState(&params->pattern, i, 0);
        const unsigned element = Pattern_getNextElement(&params->pattern, &state, 0);
        const unsigned oldValue = table[element]++;
        events[i] = (TimelineEvent){element, oldValue, .doneCycle = 100 + oldValue,
                                    .smId = i / blockSize % FAKE_SM_COUNT};
    }
    for (unsigned i = 0; i < threadCount; i++)
        events[i].finalValue = table[events[i].element];
    events[0].oldValue += FakeCuda_injectFault("recordTimeline") != 0;
    ((TimelineBarrier *)FakeCuda_getHostPointer(params->barrier))->hasTimedOut =
        FakeCuda_injectFault("waitForStartTime") != 0;
}

void FakeCuda_simulateKernel(const char *kernelName, unsigned gridSize, unsigned blockSize,
                             void **arguments) {
    const LaunchParams *params = arguments[0];
    if (strcmp(kernelName, "runBenchmark") == 0) {
        logBufferAddresses(params);
        logIndexSum(params);
        simulateBenchmark(params, gridSize);
    } else if (strcmp(kernelName, "sampleTimer") == 0) {
        simulateTimerProbe(arguments[0]);
    } else if (strcmp(kernelName, "recordGaps") == 0) {
        simulateRecordGaps(arguments[0]);
    } else if (strcmp(kernelName, "recordTimeline") == 0) {
        simulateTimeline(arguments[0], gridSize, blockSize);
    } else if (strcmp(kernelName, "verifyTable") == 0) {
        simulateVerifyTable(arguments[1]);
    } else {
        FakeCall_simulateKernel(kernelName, arguments);
        FakeSiteReplay_simulateKernel(kernelName, gridSize, blockSize, arguments);
    }
}
