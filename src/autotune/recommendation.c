#include "autotune/recommendation.h"

#include <math.h>

#include "backend/verify_result.h"
#include "codegen/variant.h"
#include "config/element_type.h"
#include "results/stats.h"

const Result *Recommendation_findBaseline(const KernelRanking *ranking) {
    for (size_t i = 0; i < ranking->results.count; i++) {
        const Result *result = &ranking->results.items[i];
        if (result->point.kernel == ranking->baselineKernel)
            return Autotune_isRanked(result) ? result : NULL;
    }
    return NULL;
}

static Estimate estimateMeasuredSpeedup(const Result *result, const Result *reference) {
    return Stats_estimateRatio(Result_getEstimate(result), Result_getEstimate(reference));
}

Estimate Recommendation_estimateSpeedup(const Result *result, const Result *reference) {
    return ClockDrift_widenInterval(ClockDrift_computeForRatio(result, reference),
                                    estimateMeasuredSpeedup(result, reference));
}

// Like Recommendation_estimateSpeedup, but if the speedup has no confidence interval, both bounds
// are set to the median before the clock drift is applied.
static Estimate computeSpeedupBounds(const Result *result, const Result *reference) {
    Estimate speedup = estimateMeasuredSpeedup(result, reference);
    if (isnan(speedup.low))
        speedup.low = speedup.high = speedup.median;
    return ClockDrift_widenInterval(ClockDrift_computeForRatio(result, reference), speedup);
}

// In-kernel timing has operands of one sign and no fixed count, so its error is not the user's.
static bool hasCallError(const Result *result) {
    return Point_requiresCall(&result->point) && Verify_isOrderDependent(&result->point);
}

bool Recommendation_isFarOff(const Result *result) {
    return hasCallError(result) && result->errorPct > MAX_ACCURATE_ERROR_PCT;
}

static bool isTruncated(const KernelRanking *ranking, const Result *result) {
    for (size_t i = 0; i < ranking->results.count; i++)
        if (Point_requiresCall(&result->point) &&
            ranking->results.items[i].updatesPerSample > result->updatesPerSample)
            return true;
    return false;
}

bool Recommendation_isLessAccurate(const KernelRanking *ranking, const Result *result) {
    enum { MAX_ERROR_RATIO = 3, NEGLIGIBLE_ROUNDING_COUNT = 4 };
    const Result *baseline = Recommendation_findBaseline(ranking);
    const int precision = Scalar_getPrecision(Element_getInfo(&result->point).scalarType);
    return hasCallError(result) && baseline && !isTruncated(ranking, baseline) &&
           result->errorPct > MAX_ERROR_RATIO * baseline->errorPct &&
           result->errorPct > 100 * ldexp(NEGLIGIBLE_ROUNDING_COUNT, -precision);
}

enum { PENALTY_TRUNCATED = 1, PENALTY_FAR_OFF = 2, PENALTY_EXCLUDED = 4 };

static int getPenalty(const KernelRanking *ranking, const Result *result) {
    if (!KernelRanking_meetsRequirements(ranking, result) ||
        Recommendation_isLessAccurate(ranking, result))
        return PENALTY_EXCLUDED;
    // The error on a part of the updates says little about the error on all of them.
    if (isTruncated(ranking, result))
        return PENALTY_TRUNCATED + (hasCallError(result) ? PENALTY_FAR_OFF : 0);
    return Recommendation_isFarOff(result) ? PENALTY_FAR_OFF : 0;
}

static bool isEligible(const KernelRanking *ranking, const Result *result) {
    const int penalty = getPenalty(ranking, result);
    for (size_t i = 0; i < ranking->results.count; i++)
        if (getPenalty(ranking, &ranking->results.items[i]) < penalty)
            return false;
    return penalty != PENALTY_EXCLUDED;
}

static const Result *selectBestResult(const KernelRanking *ranking) {
    const Result *baseline = Recommendation_findBaseline(ranking);
    // A 16-bit atomic is a CAS loop, which would be very slow on more contended indices.
    if (baseline && (!isEligible(ranking, baseline) ||
                     (hasCallError(baseline) && Element_getInfo(&baseline->point).sizeBytes == 2)))
        baseline = NULL;
    for (size_t i = 0; i < ranking->results.count; i++) {
        const Result *result = &ranking->results.items[i];
        if (isEligible(ranking, result) &&
            (!baseline || computeSpeedupBounds(result, baseline).low > MIN_SPEEDUP))
            return result;
    }
    return baseline;
}

bool Recommendation_isContender(const KernelRanking *ranking, const Result *bestResult,
                                const Result *result) {
    return result != bestResult && isEligible(ranking, result) &&
           computeSpeedupBounds(result, bestResult).high > MIN_SPEEDUP;
}

bool Recommendation_hasClockChanged(const Result *a, const Result *b) {
    const ClockDrift drift = ClockDrift_computeForRatio(a, b);
    return drift.highFactor / drift.lowFactor > MIN_SPEEDUP;
}

Recommendation Recommendation_create(const KernelRanking *ranking) {
    const Result *bestResult = selectBestResult(ranking);
    Recommendation recommendation = {bestResult, .maxContenderSpeedup = 1};
    for (size_t i = 0; bestResult && i < ranking->results.count; i++) {
        const Result *result = &ranking->results.items[i];
        if (!Recommendation_isContender(ranking, bestResult, result))
            continue;
        const double maxSpeedup = computeSpeedupBounds(result, bestResult).high;
        if (maxSpeedup > recommendation.maxContenderSpeedup) {
            recommendation.contender = result;
            recommendation.maxContenderSpeedup = maxSpeedup;
        }
        if (!recommendation.clockContender && Recommendation_hasClockChanged(result, bestResult))
            recommendation.clockContender = result;
    }
    return recommendation;
}
