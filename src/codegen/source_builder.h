// Concatenates the files of kernels/ into CUDA source. The caller frees every returned string.
#pragma once

#include "codegen/launch_config.h"

// Variants with equal keys have identical benchmark source and build mode. The key is much cheaper
// to build than the source.
char *SourceBuilder_buildCacheKey(const KernelVariant *variant);

// The source for NVRTC: the harness unmodified, after a `#define` for each of its flags.
char *SourceBuilder_buildBenchmark(const KernelVariant *variant);

// The same source without its inactive branches. NULL if a condition cannot be evaluated.
char *SourceBuilder_buildBenchmarkListing(const KernelVariant *variant, Error *error);

// The modules that are the same for every variant. They are separate so that they compile in
// parallel, and so that a measurement waits only for those that it uses.
typedef enum {
    SUPPORT_MODULE_TIMER,
    SUPPORT_MODULE_EXPECTED_VALUES,
    SUPPORT_MODULE_VERIFY,
    SUPPORT_MODULE_COUNT
} SupportModuleId;

char *SourceBuilder_buildSupportModule(SupportModuleId id);

// The source of the kernels that generate an exercise's input and read its output.
char *SourceBuilder_buildExerciseHarness(const char *workloadSource);

// The source of a solution of an exercise, which needs no harness.
char *SourceBuilder_buildSolution(const char *solutionSource);

typedef enum {
    CALL_SOURCE_MEASURED,    // the harness unmodified, as in SourceBuilder_buildBenchmark
    CALL_SOURCE_DEVICE_ONLY, // the same without its inactive branches
    CALL_SOURCE_WITH_HOST,   // that, and the host function for nvcc
} CallSourceForm;

// The source of a scatter call with the variant's kernel. The variant must use global memory. NULL
// if a condition cannot be evaluated.
char *SourceBuilder_buildCall(const KernelVariant *variant, const LaunchConfig *config,
                              CallSourceForm form, Error *error);

// The kernels that generate the inputs of a call and verify its output, for the point's op and
// type.
char *SourceBuilder_buildCallWorkload(const Point *point);
