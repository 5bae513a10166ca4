// The interface between the worker process and a backend. A worker opens exactly one backend.
#pragma once

#include <stdatomic.h>

#include "backend/exercise_workload.h"
#include "backend/stopping_criterion.h"
#include "indices/indices.h"
#include "results/result_list.h"
#include "results/timeline.h"
#include "trace/trace.h"
#include "util/error.h"

typedef struct {
    BackendKind backend;
    int deviceIndex;
    double precisionPct;       // target half-width of the confidence interval
    uint32_t fixedSampleCount; // --samples; 0 selects the stopping criterion
    uint32_t seed;
    const Indices *indices; // the contents of the KNOB_INDICES file, or NULL
    ResultList *recording;  // results to replay instead of measuring, or NULL

    const ExerciseWorkload *exercise; // if not NULL, selects EXERCISE_BACKEND
    bool isCompileOnly;               // with `exercise`: load NVRTC, but do not open a GPU
} MeasureOptions;

typedef enum {
    REPLAY_RECORDED, // if blocks were sampled, the grid cycles through the recorded ones
    // For sampled blocks: each recorded block also replaces its unrecorded neighbors.
    REPLAY_ADJACENT_COPIES,
    REPLAY_CONFLICT_FREE, // each lane updates its own element, adjacent to those of its warp
    REPLAY_NO_ATOMICS,    // only the launch and the loads of the addresses
} SiteReplayMode;

// A replay of a site's requests on the GPU. The trace must be read before the worker is started.
typedef struct {
    const TraceSite *site;
    const TraceLaunch *launch;
    SiteReplayMode mode;
} SiteReplayJob;

// The parameters of one call to Backend.measure.
typedef struct {
    StoppingRule stoppingRule;
    const MeasureOptions *options;
    const atomic_uint *currentGeneration; // the parent process increments it to cancel requests
    unsigned generation;                  // `*currentGeneration` when this request was sent
    atomic_uint *heartbeat;               // see MeasureRequest_heartbeatAndCheckActive
    const SiteReplayJob *siteReplay;      // if not NULL, the point selects only the instruction
} MeasureRequest;

// Increments the heartbeat counter, and returns false if the request was cancelled. The backend
// must then return promptly, and its result is discarded. Call this between samples: the parent
// process kills a worker whose heartbeat stops.
static inline bool MeasureRequest_heartbeatAndCheckActive(const MeasureRequest *request) {
    atomic_fetch_add(request->heartbeat, 1);
    return atomic_load(request->currentGeneration) == request->generation;
}

// Calls Indices_createReorderedCopy on the request's indices. Sorting a large array takes seconds,
// so it runs in a second thread while the calling thread increments the heartbeat counter.
bool MeasureRequest_copyIndices(const MeasureRequest *request, Indices *output, IndexOrder order,
                                Error *error);

typedef struct {
    // Fills in `device`, or fails with the reason that none is usable. `options` outlives the
    // backend.
    bool (*open)(const MeasureOptions *options, DeviceInfo *device, Error *error);

    // Optional. Starts compiling the kernels of a request that will be measured soon. Returns false
    // if the backend is busy, in which case the caller retries later.
    bool (*prepare)(const MeasureRequest *request, const Point *point);

    // Fills in `result`, which comes from Result_create and has capacity for MAX_SAMPLES samples.
    // An unsupported point or a failed verification is reported in `result->status`. Returns false
    // only if the backend has become unusable: the point fails, and a new worker measures the next
    // point.
    bool (*measure)(const MeasureRequest *request, Result *result, Error *error);

    // Optional. Returns the number of devices, including unusable ones.
    int (*countDevices)(void);

    // Optional. Fills in `timeline`, which comes from Timeline_create. Errors are as in `measure`.
    bool (*recordTimeline)(const MeasureRequest *request, Timeline *timeline, Error *error);
} Backend;

extern const Backend CUDA_BACKEND, CPU_BACKEND, REPLAY_BACKEND;

// Measures the solution in Point.kernelFile, or the reference if that is NULL, and ignores the
// knobs. Result.gops counts input elements. A compile error is STATUS_UNSUPPORTED, and success with
// MeasureOptions.isCompileOnly is STATUS_NOT_RECORDED. A failed verification is STATUS_FAILED with
// VERIFY_LOST or DETERMINISM_NONREPRODUCIBLE.
extern const Backend EXERCISE_BACKEND;
