// The library's state in one CUDA context.
#pragma once

#include <pthread.h>

#include "tracer/injection/nvidia.h"

enum { CONTEXT_EVENT_COUNT = 4 };

typedef struct Context {
    struct Context *next;
    CUcontext handle; // NULL after it is destroyed
    // Held from the entry of each launch call to its exit, so that no other thread launches a
    // kernel while a module is instrumented or a launch is timed. Guards the members below.
    pthread_mutex_t mutex;

    bool isAnnounced, isPrepared;
    Error failure; // of Context_announce or Context_prepare
    uint32_t arch, smCount;
    char deviceName[80];
    void *cubins;                      // kept, because the driver can load functions lazily
    CUfunction waitForHost, doNothing; // kernels/tracer/timing.cu
    CUevent events[CONTEXT_EVENT_COUNT];
    volatile uint32_t *hostFlag; // in pinned memory
} Context;

// Returns the state of `handle` with its mutex locked.
Context *Context_lock(CUcontext handle);
void Context_unlock(Context *context);

// The driver can reuse the handle of a destroyed context.
void Context_remove(CUcontext handle);

// Both act only at their first call, on the current context. Context_announce makes the tracer
// compile the device code while the program continues, and Context_prepare then loads it.
void Context_announce(Context *context);
bool Context_prepare(Context *context, Error *error);
