#include "autotune/autotune.h"

#include <math.h>
#include <stdlib.h>

#include "autotune/recommendation.h"
#include "autotune/workload.h"
#include "backend/verify_result.h"
#include "codegen/kernel_source.h"
#include "codegen/variant.h"
#include "util/memory.h"

enum { MAX_EXTRA_ROUNDS = 2 };
// A call that is slower than the fastest by more than this factor keeps its preliminary result.
static const double MAX_FINALIST_SLOWDOWN = 2;

bool Autotune_isRanked(const Result *result) {
    return result->status == STATUS_OK && result->verifyStatus != VERIFY_LOST;
}

static void setValues(Sweep *sweep, KnobId id, const double *values, size_t valueCount) {
    ValueList_free(&sweep->values[id]);
    for (size_t i = 0; i < valueCount; i++)
        ValueList_addNumber(&sweep->values[id], values[i]);
}

#define SET_VALUES(sweep, id, ...)                                                                 \
    setValues(sweep, id, (const double[]){__VA_ARGS__}, ARRAY_SIZE(((const double[]){__VA_ARGS__})))

// Sets the candidate values for a kernel with `traits`, for each knob that `userSweep` leaves
// unset. Knobs that the kernel ignores are reset to auto.
static void addTuningValues(Sweep *sweep, const Sweep *userSweep, unsigned traits,
                            uint32_t maxWarps) {
    if (!(traits & TRAIT_COPIES))
        SET_VALUES(sweep, KNOB_COPIES, KNOB_AUTO);
    else if (!Sweep_hasKnobOrAlias(userSweep, KNOB_COPIES) && traits & TRAIT_PASSES)
        SET_VALUES(sweep, KNOB_COPIES, KNOB_AUTO, 4, 32);
    else if (!Sweep_hasKnobOrAlias(userSweep, KNOB_COPIES))
        SET_VALUES(sweep, KNOB_COPIES, 4, 16, 64);
    if (!(traits & TRAIT_SHARED_SLOTS))
        SET_VALUES(sweep, KNOB_SLOTS, KNOB_AUTO);
    if (!(traits & TRAIT_SHARED_SLOTS) || traits & TRAIT_ROUNDS)
        return;
    // At 32 warps an SM runs one block instead of two, which doubles the shared memory per block
    // and halves the number of copies to merge.
    if (!Sweep_hasKnobOrAlias(userSweep, KNOB_WARPS) && maxWarps > 32)
        SET_VALUES(sweep, KNOB_WARPS, 32, maxWarps);
    if (traits & TRAIT_KEYED && !Sweep_hasKnobOrAlias(userSweep, KNOB_SLOTS))
        SET_VALUES(sweep, KNOB_SLOTS, KNOB_AUTO, 1024, 4096);
}

static bool hasStrategies(const Point *workload) {
    return Point_requiresCall(workload) && !Point_getStrategyUnsupportedReason(workload);
}

static bool readTraits(KernelRanking *ranking, const ValueList *kernels, Error *error) {
    ranking->kernels = ValueList_copy(kernels);
    ranking->traits = Memory_allocZeroed(kernels->count, sizeof *ranking->traits);
    for (size_t i = 0; i < kernels->count; i++) {
        KernelSource kernel;
        if (!KernelSource_load(&kernel, kernels->items[i], error))
            return false;
        ranking->traits[i] = kernel.traits;
        KernelSource_free(&kernel);
    }
    return true;
}

// Whether a kernel with `traits` gives the same bits in every run of `point`.
static bool isReproducible(const Point *point, unsigned traits) {
    return !(traits & (TRAIT_RACES | TRAIT_RETURNS_OLD)) && point->op != OP_EXCH &&
           (!Verify_isOrderDependent(point) || traits & TRAIT_REPRODUCIBLE);
}

// Whether a built-in kernel with `traits` is measured although --kernel does not name it.
static bool isDefaultCandidate(const KernelRanking *ranking, const Point *workload,
                               unsigned traits) {
    if (traits & TRAIT_RACES ||
        (ranking->requiresReproducible && !isReproducible(workload, traits)))
        return false;
    if (traits & TRAIT_PASSES || !hasStrategies(workload))
        return true;
    // A retry loop cannot beat the strategies, nor can updating a row one element at a time.
    return !(traits & TRAIT_RETRIES) && workload->width == 1;
}

// Appends the candidate points of `kernel` to `screeningPoints`, or to `finalPoints` if it has only
// one candidate and is timed inside the kernel.
static void addCandidate(PointList *screeningPoints, PointList *finalPoints,
                         const Sweep *resolvedSweep, const Sweep *userSweep, KnobValue kernel,
                         unsigned traits, uint32_t maxWarps) {
    Sweep sweep = Sweep_copy(resolvedSweep);
    sweep.values[KNOB_KERNEL].items[0] = kernel;
    sweep.values[KNOB_KERNEL].count = 1;
    addTuningValues(&sweep, userSweep, traits, maxWarps);
    const Point workload = Workload_getPoint(&sweep);
    Sweep_appendPoints(&sweep, Sweep_countPoints(&sweep) > 1 || Point_requiresCall(&workload)
                                   ? screeningPoints
                                   : finalPoints);
    Sweep_free(&sweep);
}

static int compareByThroughput(const void *lhs, const void *rhs) {
    const Result *a = lhs, *b = rhs;
    if (Autotune_isRanked(a) != Autotune_isRanked(b))
        return Autotune_isRanked(a) ? -1 : 1;
    if (Autotune_isRanked(a) && a->gops != b->gops)
        return a->gops > b->gops ? -1 : 1;
    return Point_compare(&a->point, &b->point);
}

static void sortResults(ResultList *results) {
    if (results->count)
        qsort(results->items, results->count, sizeof *results->items, compareByThroughput);
}

static int compareByAccuracy(const void *lhs, const void *rhs) {
    const Result *a = lhs, *b = rhs;
    return Autotune_isRanked(a) && Autotune_isRanked(b) &&
                   Recommendation_isFarOff(a) != Recommendation_isFarOff(b)
               ? Recommendation_isFarOff(a) - Recommendation_isFarOff(b)
               : compareByThroughput(lhs, rhs);
}

// Selects the fastest accurate candidate of each kernel, or else its fastest. It goes to
// `finalPoints`, or as it is to `ranking->results` if it is a call that cannot be recommended.
static void selectBestPerKernel(ResultList *screeningResults, PointList *finalPoints,
                                KernelRanking *ranking) {
    ValueList selectedKernels = {0};
    double bestGops = 0;
    if (screeningResults->count)
        qsort(screeningResults->items, screeningResults->count, sizeof(Result), compareByAccuracy);
    for (size_t i = 0; i < screeningResults->count; i++) {
        const Result *result = &screeningResults->items[i];
        const KnobValue kernel = Point_getValue(&result->point, KNOB_KERNEL);
        if (ValueList_contains(&selectedKernels, kernel))
            continue;
        ValueList_addUnique(&selectedKernels, kernel);
        if (Point_requiresCall(&result->point) && result->point.kernel != ranking->baselineKernel &&
            !(result->gops * MAX_FINALIST_SLOWDOWN > bestGops)) {
            ResultList_append(&ranking->results, result);
            continue;
        }
        PointList_append(finalPoints, result->point);
        if (KernelRanking_meetsRequirements(ranking, result))
            bestGops = fmax(bestGops, result->gops);
    }
    ValueList_free(&selectedKernels);
}

// Whether the SM clock changed between two consecutive results of the same kernel. The results of
// each kernel must be adjacent in `results`.
static bool hasClockMovedWithinKernel(const ResultList *results) {
    for (size_t i = 1; i < results->count; i++) {
        const Result *result = &results->items[i], *previous = result - 1;
        if (KnobValue_isEqual(Point_getValue(&result->point, KNOB_KERNEL),
                              Point_getValue(&previous->point, KNOB_KERNEL)) &&
            Recommendation_hasClockChanged(result, previous))
            return true;
    }
    return false;
}

// Measures `points`, and repeats that up to MAX_EXTRA_ROUNDS times if the SM clock changed, as it
// does while an idle GPU raises its frequency.
static bool measureScreeningPoints(const AutotuneTarget *target, const PointList *points,
                                   ResultList *results, Error *error) {
    for (int extraRoundCount = 0;; extraRoundCount++) {
        if (!target->measurePoints(target->context, points, SAMPLING_PREVIEW, target->precisionPct,
                                   results, error))
            return false;
        // A call has its own warm-up, and its clock varies with the power that it draws.
        if (extraRoundCount == MAX_EXTRA_ROUNDS ||
            (points->count && Point_requiresCall(&points->items[0])) ||
            !hasClockMovedWithinKernel(results))
            return true;
        ResultList_free(results);
    }
}

// Measures the recommended kernel, its contenders and the baseline again, consecutively. A new
// result replaces the previous one unless Result_isMostlyDisturbed is true for it.
static bool remeasureContenders(const AutotuneTarget *target, KernelRanking *ranking,
                                Error *error) {
    const Recommendation recommendation = Recommendation_create(ranking);
    const Result *baseline = Recommendation_findBaseline(ranking);
    ResultList *results = &ranking->results, newResults = {0};
    PointList points = {0};
    for (const Result *result = results->items; result < results->items + results->count; result++)
        if (result == recommendation.bestResult || result == baseline ||
            Recommendation_isContender(ranking, recommendation.bestResult, result))
            PointList_append(&points, result->point);
    // Halve `precisionPct` unless the SM clock changed: more samples do not reduce that error.
    const double precisionPct = target->precisionPct / (recommendation.clockContender ? 1 : 2);
    const bool ok = target->measurePoints(target->context, &points, SAMPLING_CONVERGED,
                                          precisionPct, &newResults, error);
    for (Result *result = results->items; result < results->items + results->count; result++) {
        const Result *newResult = ResultList_find(&newResults, &result->point);
        if (newResult && !Result_isMostlyDisturbed(newResult)) {
            Result_free(result);
            *result = Result_copy(newResult);
        }
    }
    sortResults(results);
    ResultList_free(&newResults);
    free(points.items);
    return ok;
}

// Returns KERNEL_NAIVE for a 32-bit add of 1 in shared memory, the only case in which a literal
// operand changes the instruction. Otherwise returns KERNEL_RED.
static KernelId selectBaselineKernel(Point point) {
    return point.space == SPACE_SHARED && point.op == OP_ADD && point.operand == OPERAND_ONE &&
                   (point.type == TYPE_U32 || point.type == TYPE_S32)
               ? KERNEL_NAIVE
               : KERNEL_RED;
}

bool Autotune_rankKernels(const AutotuneTarget *target, const Sweep *userSweep,
                          KernelRanking *ranking, Error *error) {
    Sweep resolvedSweep = Sweep_copy(userSweep);
    ValueList *kernels = &resolvedSweep.values[KNOB_KERNEL];
    const Point workload = Workload_getPoint(userSweep);
    const bool hasUserKernels = kernels->count;
    if (!hasUserKernels)
        ValueList_addSteps(kernels, KNOB_KERNEL);
    for (KernelId id = KERNEL_FIRST_STRATEGY; id < KERNEL_FILE; id++)
        if (!hasUserKernels && hasStrategies(&workload))
            ValueList_addNumber(kernels, id);
    ranking->baselineKernel = selectBaselineKernel(workload);
    ValueList_addNumber(kernels, ranking->baselineKernel);
    PointList screeningPoints = {0}, finalPoints = {0};
    ResultList screeningResults = {0};
    bool ok = Sweep_resolve(&resolvedSweep, target->maxWarps, error) &&
              readTraits(ranking, kernels, error);
    for (size_t i = 0; ok && i < kernels->count; i++)
        if (hasUserKernels || (KernelId)kernels->items[i].number == ranking->baselineKernel ||
            isDefaultCandidate(ranking, &workload, ranking->traits[i]))
            addCandidate(&screeningPoints, &finalPoints, &resolvedSweep, userSweep,
                         kernels->items[i], ranking->traits[i], target->maxWarps);
    ok = ok && measureScreeningPoints(target, &screeningPoints, &screeningResults, error);
    selectBestPerKernel(&screeningResults, &finalPoints, ranking);
    ok = ok && target->measurePoints(target->context, &finalPoints, SAMPLING_CONVERGED,
                                     target->precisionPct, &ranking->results, error);
    sortResults(&ranking->results);
    for (int i = 0; ok && i < MAX_EXTRA_ROUNDS && Recommendation_create(ranking).contender; i++)
        ok = remeasureContenders(target, ranking, error);
    ResultList_free(&screeningResults);
    free(screeningPoints.items);
    free(finalPoints.items);
    Sweep_free(&resolvedSweep);
    return ok;
}

bool KernelRanking_hasDataRace(const KernelRanking *ranking, const Result *result) {
    return KernelRanking_getTraits(ranking, result) & TRAIT_RACES;
}

bool KernelRanking_meetsRequirements(const KernelRanking *ranking, const Result *result) {
    return Autotune_isRanked(result) && !KernelRanking_hasDataRace(ranking, result) &&
           (!ranking->requiresReproducible ||
            isReproducible(&result->point, KernelRanking_getTraits(ranking, result)));
}

void KernelRanking_free(KernelRanking *ranking) {
    ResultList_free(&ranking->results);
    ValueList_free(&ranking->kernels);
    free(ranking->traits);
    ranking->traits = NULL;
}
