// Selects the kernel to recommend from a ranking, and finds the kernels that may still be faster.
#pragma once

#include "autotune/autotune.h"
#include "results/clock_drift.h"

// The throughput ratio that a kernel must exceed to count as faster than another.
#define MIN_SPEEDUP 1.05

// A call whose floating-point sums have a larger relative error is recommended only if all do.
#define MAX_ACCURATE_ERROR_PCT 1.0

typedef struct {
    // The fastest eligible result whose entire speedup interval over the baseline exceeds
    // MIN_SPEEDUP, or else the baseline. NULL if no result is eligible. A result is eligible if it
    // is ranked, has no data race, is reproducible if that is required, and has no drawback that
    // some other such result avoids: an inaccurate sum, or timing on only a part of the updates.
    const Result *bestResult;
    // The eligible result with the highest upper bound on its speedup over `bestResult`. NULL if no
    // upper bound exceeds MIN_SPEEDUP, in which case the recommendation is conclusive.
    const Result *contender;
    double maxContenderSpeedup; // upper bound of the speedup of `contender`; 1 if that is NULL
    // A contender whose SM clock differs from that of `bestResult` by a factor above MIN_SPEEDUP,
    // or NULL.
    const Result *clockContender;
} Recommendation;

// The pointers in the returned Recommendation refer to elements of `ranking->results`.
Recommendation Recommendation_create(const KernelRanking *ranking);

// Whether `result` is eligible, and may be faster than `bestResult` by more than MIN_SPEEDUP.
bool Recommendation_isContender(const KernelRanking *ranking, const Result *bestResult,
                                const Result *result);

// Whether the error of a call exceeds MAX_ACCURATE_ERROR_PCT.
bool Recommendation_isFarOff(const Result *result);

// Whether the error of a call is clearly larger than that of the baseline, the direct atomic.
bool Recommendation_isLessAccurate(const KernelRanking *ranking, const Result *result);

// Whether the SM clocks of `a` and `b` differ by a factor above MIN_SPEEDUP.
bool Recommendation_hasClockChanged(const Result *a, const Result *b);

// Returns the result of `ranking->baselineKernel`, or NULL if it is not ranked.
const Result *Recommendation_findBaseline(const KernelRanking *ranking);

// Returns the throughput of `result` divided by that of `reference`. The confidence interval
// includes the clock drift.
Estimate Recommendation_estimateSpeedup(const Result *result, const Result *reference);
