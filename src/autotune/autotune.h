// Searches the tunable knobs of each kernel on an index file, and ranks the kernels by throughput.
#pragma once

#include "backend/backend.h"
#include "config/sweep.h"

// The device on which the kernels are ranked.
typedef struct {
    uint32_t maxWarps;   // maximum resident warps per SM
    double precisionPct; // target half-width of the final results' confidence intervals
    // Appends one result per point to `results`. On failure, it keeps those already measured.
    bool (*measurePoints)(void *context, const PointList *points, SamplingMode samplingMode,
                          double precisionPct, ResultList *results, Error *error);
    void *context;
} AutotuneTarget;

typedef struct {
    // One converged result per kernel: the ranked ones by descending throughput, then the others.
    ResultList results;
    ValueList kernels;
    unsigned *traits;        // the trait bits of each element of `kernels`, read before the search
    KernelId baselineKernel; // red or naive, whichever nvcc generates for one atomic per index
    bool requiresReproducible; // an input: only a bitwise reproducible kernel may be recommended
} KernelRanking;

// Fills `ranking`, which is zero except for `requiresReproducible`, from the unresolved
// `userSweep`. The baseline kernel is always included. After a failure, `ranking` holds the results
// measured so far.
bool Autotune_rankKernels(const AutotuneTarget *target, const Sweep *userSweep,
                          KernelRanking *ranking, Error *error);

static inline unsigned KernelRanking_getTraits(const KernelRanking *ranking, const Result *result) {
    return ranking->traits[ValueList_findIndex(&ranking->kernels,
                                               Point_getValue(&result->point, KNOB_KERNEL))];
}

// Whether the kernel of `result` has TRAIT_RACES. Verification is not sufficient to decide this,
// because a kernel with a data race can pass it in a given run.
bool KernelRanking_hasDataRace(const KernelRanking *ranking, const Result *result);

// Whether `result` is ranked, has no data race, and is reproducible if `ranking` requires that.
bool KernelRanking_meetsRequirements(const KernelRanking *ranking, const Result *result);

void KernelRanking_free(KernelRanking *ranking);

// Whether the result gets a rank: its status is ok, and verification found no lost update.
bool Autotune_isRanked(const Result *result);
