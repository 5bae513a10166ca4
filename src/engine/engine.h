// The engine measures points in a worker process, so that its clients never block on the GPU and
// survive a crash in the driver. A client must not start threads or initialize CUDA, because the
// worker is created with fork().
#pragma once

#include "backend/backend.h"

typedef struct Engine Engine;

typedef struct {
    Point point; // resolved: warps is not "auto"
    SamplingMode samplingMode;
    size_t tag;               // chosen by the client, and returned in Event.tag
    double precisionPct;      // if nonzero, replaces MeasureOptions.precisionPct
    bool isTimeline;          // records a timeline instead of measuring
    SiteReplayJob siteReplay; // unused if its `site` is NULL
    // If not NULL, replaces MeasureOptions.indices. The worker reads it, so if it is written after
    // Engine_start, it must be in shared memory.
    const Indices *indices;
} Job;

typedef enum {
    EVENT_NONE,
    EVENT_READY,    // delivered once, when Engine_getDevice becomes non-NULL
    EVENT_RESULT,   // one for each job that was not cancelled, in the order of submission
    EVENT_TIMELINE, // replaces EVENT_RESULT for a job with `isTimeline`
    // The backend cannot be opened. Pending jobs are discarded, and the next job retries.
    EVENT_BACKEND_UNAVAILABLE,
} EventKind;

typedef struct {
    EventKind kind;
    size_t tag;    // Job.tag, with EVENT_RESULT and EVENT_TIMELINE
    Result result; // with EVENT_RESULT; the engine owns `samples`, valid until the next poll
    Error error;   // with EVENT_BACKEND_UNAVAILABLE
    const Timeline *timeline; // with EVENT_TIMELINE; valid until the next poll
} Event;

// Starts the worker and returns immediately. `options` is copied, but its `indices` and `recording`
// must outlive the engine.
Engine *Engine_start(const MeasureOptions *options);

// Kills the worker and frees `engine`, which may be NULL.
void Engine_stop(Engine *engine);

// Returns NULL until EVENT_READY.
const DeviceInfo *Engine_getDevice(const Engine *engine);

void Engine_submitJob(Engine *engine, const Job *job);

// Discards every job that has no result yet, and interrupts the one being measured.
void Engine_cancelJobs(Engine *engine);

size_t Engine_getPendingCount(const Engine *engine);

// For an event loop: poll() Engine_getFd (-1 while there is no worker) with the timeout
// Engine_getTimeoutMs (-1 for none), then call Engine_pollEvent until it returns EVENT_NONE. Both
// values can change on every iteration. The timeout drives the watchdog, which replaces a hung
// worker and releases the GPU after 60 s without a job; the next job starts a new worker.
int Engine_getFd(const Engine *engine);
int Engine_getTimeoutMs(const Engine *engine);
EventKind Engine_pollEvent(Engine *engine, Event *event);

// Blocks until the next event. Returns EVENT_NONE after 100 ms, or if a signal interrupts the wait.
EventKind Engine_waitForEvent(Engine *engine, Event *event);
