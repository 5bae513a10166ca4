// The device interface and workload description for calibration and sampling. Those modules read no
// clock and call no driver function, so tests can run them on simulated devices.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernels/harness/launch_params.h"

enum { MAX_QUEUED_LAUNCHES = 64 };
// A placement number selects the table offset and the block-to-SM mapping. Trials use
// FIXED_PLACEMENT, so that they are comparable; every other number selects a pseudorandom
// placement.
enum { FIXED_PLACEMENT = 0 };

// The minimum delay that is attributed to another process's time slice.
static const double MIN_PREEMPTION_SECONDS = 80e-6;

typedef struct {
    uint32_t updatesPerThread; // maximum updates per thread
    double warmupSeconds;      // updates before this time are not counted
    double deadlineSeconds;    // threads stop at this time
    // If nonzero, each launch is aligned: it waits at most this long for the end of a preemption,
    // so that it starts with a time slice. Requires Launcher.recordGaps.
    double alignmentTimeoutSeconds;
} LaunchBudget;

typedef struct {
    double elapsedSeconds;    // from the start of the first block to the end of the last
    double measuredSeconds;   // the interval that `updateCount` covers
    double queueDelaySeconds; // the time between the previous launch, or the enqueue, and the start
    double sliceOffsetSeconds; // if `isAligned`, the time from that preemption's end to the start
    double updateCount, retryCount;
    double clockMhz; // NaN if the launch was too short to measure it
    uint32_t maxUpdatesPerThread;
    bool deadlineExceeded, retryAborted; // see LaunchStats
    bool occupancyMatches;               // every SM ran the requested number of warps
    bool isAligned;                      // the launch waited for a preemption, and one occurred
    uint64_t returnChecksum;             // see LaunchStats
    uint32_t latencyCount;
    float latencyCycles[LAUNCH_MAX_LATENCIES];
} LaunchResult;

// The gaps of at least MIN_PREEMPTION_SECONDS between consecutive timer reads of a polling kernel.
typedef struct {
    uint32_t gapCount;
    double gapSeconds, elapsedSeconds; // the sum of the gaps, and the duration including them
} PreemptionStats;

typedef struct {
    void *context; // the first argument of the callbacks
    // Runs `launchCount` launches, at most MAX_QUEUED_LAUNCHES, at consecutive placements. Returns
    // false if the device failed or the request was cancelled.
    bool (*runLaunches)(void *context, LaunchBudget budget, uint32_t firstPlacement,
                        LaunchResult *runs, uint32_t launchCount);
    PreemptionStats (*measurePreemption)(void *context, double minDurationSeconds);
    double tickSeconds; // the resolution of the GPU's timer
    // Records the preemptions of a kernel with the occupancy of the measured one, for at most
    // `maxDurationSeconds`. NULL if launches cannot be aligned.
    GapLog (*recordGaps)(void *context, double maxDurationSeconds);
} Launcher;

typedef enum {
    WORKLOAD_DIRECT, // throughput is constant within microseconds of the start
    // Non-atomic updates through L1. Their throughput changes for milliseconds as the warps
    // desynchronize, so a sample has a predetermined update count, which the result's note states,
    // and does not reach a steady state.
    WORKLOAD_NON_ATOMIC,
    WORKLOAD_L1_CACHED,   // other non-atomic accesses; L1 reaches its steady state slowly
    WORKLOAD_EXCEEDS_L2,  // the table far exceeds L2, which reaches its steady state slowly
    WORKLOAD_AGGREGATING, // has initialization and merge costs, which more updates amortize
    // A retry loop: all threads contend for the whole launch, and the updates within a time window
    // are counted.
    WORKLOAD_TIME_WINDOW,
    WORKLOAD_LATENCY, // a probe thread times updates under a background load
    WORKLOAD_FIXED,   // --updates, or the length of the index file
} WorkloadKind;

typedef struct {
    WorkloadKind kind;
    uint32_t threadCount;   // threads that make updates
    double waveCount;       // grid size / resident blocks, rounded up
    double deadlineSeconds; // the maximum LaunchBudget.deadlineSeconds
    uint32_t warpsPerSm;    // 0 if the grid is explicit; otherwise all blocks start together
    bool hasRetryLoop;      // if set, the durations of identical launches can differ by 2x
    bool isIdle;            // WORKLOAD_LATENCY without a background load
} WorkloadTraits;

// Whether a launch has a given number of updates, so that reaching the deadline truncates it.
static inline bool WorkloadKind_hasUpdateCount(WorkloadKind kind) {
    return kind != WORKLOAD_TIME_WINDOW && kind != WORKLOAD_LATENCY;
}
