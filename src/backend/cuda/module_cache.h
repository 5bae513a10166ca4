// An LRU cache of compiled modules. NVRTC runs in background threads, so that compilations overlap
// with each other and with context creation.
#pragma once

#include "backend/backend.h"
#include "backend/cuda/gpu.h"

typedef struct {
    CUfunction runBenchmark;
    CUfunction runAuxiliaryPass; // NULL unless the kernel has TRAIT_COPIES
} BenchmarkModule;

typedef struct {
    CUfunction clearTable, computeExpected, verifyTable;
} VerifyModule;

typedef struct {
    CUfunction sampleTimer, recordGaps;
} TimerModule;

typedef struct {
    CUfunction recordTimeline, readFinalValues;
} TimelineModule;

typedef struct {
    CUfunction beginReplay, replaySite, endReplay, emptyKernel;
} SiteReplayModule;

// These start a background compilation, unless it has already started.
// ModuleCache_prefetchBenchmark returns false if the compile thread limit is reached.
void ModuleCache_prefetchTimer(const Gpu *gpu);
void ModuleCache_prefetchVerify(const Gpu *gpu);
bool ModuleCache_prefetchBenchmark(const Gpu *gpu, const KernelVariant *variant);

// These wait for the compilation, and fail with ERROR_FAILED and NVRTC's first error messages. They
// also return false if the request is cancelled; the error is then meaningless.
bool ModuleCache_loadTimer(Gpu *gpu, const MeasureRequest *request, TimerModule *module,
                           Error *error);
bool ModuleCache_loadVerify(Gpu *gpu, const MeasureRequest *request, VerifyModule *module,
                            Error *error);
bool ModuleCache_loadBenchmark(Gpu *gpu, const MeasureRequest *request,
                               const KernelVariant *variant, BenchmarkModule *module, Error *error);
bool ModuleCache_loadTimeline(Gpu *gpu, const MeasureRequest *request, const KernelVariant *variant,
                              TimelineModule *module, Error *error);
bool ModuleCache_loadSiteReplay(Gpu *gpu, const MeasureRequest *request,
                                const KernelVariant *variant, SiteReplayModule *module,
                                Error *error);

typedef struct {
    CUmodule handle;   // NULL without Gpu.context
    const char *cubin; // owned by the cache, which evicts the least recently used entry first
    size_t cubinSize;
} SourceModule;

// Compiles any `source`, and frees it. The register limit lets one block of 512 threads launch.
// Fails as the functions above do, but with ERROR_UNSUPPORTED for a compile error.
bool ModuleCache_loadSource(Gpu *gpu, const MeasureRequest *request, char *source,
                            SourceModule *module, Error *error);

// Starts compiling `source` for ModuleCache_loadSource, as ModuleCache_prefetchBenchmark does.
// Frees `source`.
bool ModuleCache_prefetchSource(const Gpu *gpu, char *source);

// Whether a compilation has timed out. Its thread may still be running.
bool ModuleCache_hasTimedOut(void);
