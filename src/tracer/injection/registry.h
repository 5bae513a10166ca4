// The loaded modules, and the state of each kernel that contains atomics. Every function is
// thread-safe and calls no CUDA function, so a callback may use it while the driver holds a lock.
#pragma once

#include <cuda.h>
#include <stdatomic.h>

#include "tracer/injection/cubin.h"
#include "tracer/injection/history.h"

// Why launches of a kernel were not recorded.
typedef enum {
    SKIP_NONE,
    SKIP_NAME_FILTER,
    SKIP_LAUNCH_NUMBER,
    SKIP_SHAPE_LIMIT,
    SKIP_GRAPH,
    SKIP_CAPTURE,
    SKIP_COLLECTIVE,
    SKIP_UNKNOWN_API,
    SKIP_REASON_COUNT,
} SkipReason;

typedef struct Module Module;

// A kernel or device function with an atomic or a call. It remains valid after its module is
// unloaded, except for `cubinFunction`.
typedef struct {
    Module *module;
    const CubinFunction *cubinFunction;
    char *name; // NULL until the first lookup
    atomic_bool isRecorded;
    atomic_uint_fast64_t skipCounts[SKIP_REASON_COUNT], pendingSkipCounts[SKIP_REASON_COUNT];

    // The lock of the module's context guards the remaining members.
    bool isSent, hasFailed;
    uint32_t sentIndex; // of its MESSAGE_FUNCTION
    uint64_t launchCount;
    LaunchHistory *history; // NULL until a launch is selected
} Function;

struct Module {
    Module *next;
    CUcontext context;
    CUmodule handle; // NULL after it is unloaded
    char *image;
    size_t imageSize;
    Cubin cubin;
    Function *functions; // parallel to cubin.functions
    bool hasDeviceFunctionAtomics;
};

// Returns the reason why some of the module's atomics cannot be recorded, or NULL.
const char *Registry_addModule(CUcontext context, CUmodule handle, const char *image,
                               size_t imageSize);

// Removes the module `handle`, or every module of `context` if `handle` is NULL.
void Registry_removeModules(CUcontext context, CUmodule handle);

// What a launch's function handle, which is a CUfunction or a CUkernel, refers to in one context.
typedef struct {
    CUcontext context;
    CUfunction handle, function;
    CUmodule module;
    Function *kernel; // NULL if it can execute no atomic
} KernelHandle;

// Fills the other members from `context` and `handle`. Returns false if they are not cached.
bool Registry_findKernel(KernelHandle *entry);

// Sets `kernel` from `module` and `name`, and caches the entry until the module is unloaded.
void Registry_addKernel(KernelHandle *entry, const char *name);

// Calls `visit` for each kernel that has been looked up.
void Registry_visitKernels(void (*visit)(Function *kernel));
