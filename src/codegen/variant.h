// A kernel variant holds the properties of a point that are fixed at compile time.
#pragma once

#include "codegen/kernel_source.h"
#include "codegen/ptx.h"

enum { MIN_ARCH = 70 }; // the first architecture with the PTX memory consistency model

typedef struct {
    Point point;
    uint32_t arch;
    KernelSource kernel;
    PtxTemplates ptx;
    unsigned featureMask; // PATTERN_* bits
    unsigned runLength;   // consecutive indices per load
    bool hasRetryLoop;    // the harness retries each update until success or the deadline
    bool hashesReturns;   // an untimed variant that computes LaunchStats.returnChecksum
    bool recordsTimeline; // an untimed variant with timeline.cu instead of benchmark.cu
    bool replaysSite;     // a variant with site_replay.cu instead of benchmark.cu
    // The kernel runs as a scatter call (kernels/harness/scatter/), which is timed as a whole.
    bool isCall;
} KernelVariant;

// Fails with ERROR_UNSUPPORTED if the point cannot run on `arch` or would be a data race, and with
// ERROR_FAILED if the kernel file cannot be read.
bool Variant_init(KernelVariant *variant, const Point *point, uint32_t arch, Error *error);
void Variant_free(KernelVariant *variant);

static inline bool Variant_hasAnyTrait(const KernelVariant *variant, unsigned traitMask) {
    return (variant->kernel.traits & traitMask) != 0;
}

// Returns why a whole call cannot be timed and verified with the knobs of `point`, or NULL.
const char *Point_getCallUnsupportedReason(const Point *point);

// Whether the knobs of `point` make every kernel run as a whole call. A strategy always does.
static inline bool Point_requiresCall(const Point *point) {
    return point->timing == TIMING_CALL || point->operand == OPERAND_LOADED;
}

// Returns why no strategy (TRAIT_PASSES) supports the instruction of `point`, or NULL.
const char *Point_getStrategyUnsupportedReason(const Point *point);

// Whether the operands are subnormal and are flushed to zero, as only the native f32 atomic add on
// global memory does.
bool Variant_flushesSubnormals(const KernelVariant *variant);

// Whether the thread waits for each atomic even if its return value is unused.
bool Variant_isAlwaysBlocking(const KernelVariant *variant);

// Returns a note if the generated code differs from what the knobs request; otherwise NULL.
const char *Variant_getNote(const KernelVariant *variant);
