// Decides, for each kernel launch of the program, whether to record it, time it or let it run.
#pragma once

#include "tracer/injection/registry.h"
#include "tracer/injection/sanitizer_api.h"

// The arguments of one of the driver's launch functions.
typedef struct {
    CUcontext context;
    CUfunction handle;
    const char *symbolName; // NULL if unknown
    LaunchShape shape;
    CUstream stream;
    void **arguments;
} LaunchCall;

// A thread calls these at the entry and the exit of the launch function.
void Launch_enter(const LaunchCall *call);
void Launch_exit(CUresult status);

// For the functions that instantiate or launch a graph; Launch_exit follows. A graph's kernel
// faults if its module is instrumented after the instantiation, so they wait for a recording in
// progress.
void Launch_enterGraphCall(CUcontext context);

// The driver is submitting a kernel, and may hold locks.
void Launch_handleSubmission(const ToolLaunchEvent *event, bool isGraphNode);

// Recording synchronizes the context, which would invalidate a stream capture in any thread.
void Launch_beginCapture(CUcontext context);
void Launch_endCapture(void);

// Sends the counts of skipped launches that are still pending.
void Launch_flushSkipCounts(void);
