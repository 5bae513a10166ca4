#include "tui/scheduler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/stats.h"
#include "util/memory.h"

const char *const PHASE_NAMES[] = {"measuring", "sampled", "refining", "finishing", "converged"};

// The axis range, and thus the required precision, changes as results arrive. A coarse result is
// remeasured only if its job's `precisionPct` exceeds the required one by more than this factor.
static const double RESOLUTION_HYSTERESIS = 1.5;

static int compareByDistance(const void *a, const void *b, void *context) {
    const ScheduledPoint *scheduledPoints = context;
    const size_t i = *(const size_t *)a, j = *(const size_t *)b;
    if (scheduledPoints[i].cursorDistance != scheduledPoints[j].cursorDistance)
        return scheduledPoints[i].cursorDistance < scheduledPoints[j].cursorDistance ? -1 : 1;
    return (i > j) - (i < j);
}

static bool isSameAxisPosition(const Point *a, const Point *b, KnobId axis) {
    return axis != KNOB_NONE && Point_compareKnob(a, b, axis) == 0 && a->metric == b->metric;
}

// A failed point is not refined: a retry could hide a rare lost update, or time out again.
static bool canRefine(const Result *result) {
    return result->status == STATUS_OK && !result->device.isRecorded;
}

static bool canReuseResult(const Scheduler *scheduler, size_t index) {
    const Result *result = &scheduler->results.items[index];
    return scheduler->pointStates[index].resultRule.mode != SAMPLING_PREVIEW && canRefine(result) &&
           !result->disturbedCount;
}

static void addScheduledPoint(Scheduler *newScheduler, Scheduler *oldScheduler,
                              const ScheduledPoint *scheduledPoint, bool hasSameShape,
                              const DeviceInfo *device) {
    const size_t index = newScheduler->results.count;
    const Point *point = &scheduledPoint->point;
    PointState *state = &newScheduler->pointStates[index];
    state->isAtCursor = scheduledPoint->cursorDistance == 0;
    newScheduler->staleness[index] = STALENESS_OTHER_CONFIG;
    const Result *previousResult = Scheduler_findResult(oldScheduler, point);
    if (previousResult) {
        const size_t previousIndex = (size_t)(previousResult - oldScheduler->results.items);
        if (!state->isAtCursor && canReuseResult(oldScheduler, previousIndex)) {
            state->resultRule = oldScheduler->pointStates[previousIndex].resultRule;
            newScheduler->staleness[index] = STALENESS_NONE;
            newScheduler->freshResultCount++;
        } else if (oldScheduler->staleness[previousIndex] != STALENESS_OTHER_CONFIG) {
            newScheduler->staleness[index] = STALENESS_SAME_CONFIG;
        }
    } else if (hasSameShape && isSameAxisPosition(&oldScheduler->results.items[index].point, point,
                                                  newScheduler->axis)) {
        previousResult = &oldScheduler->results.items[index];
    }
    const Result emptyResult = Result_create(point, device);
    ResultList_append(&newScheduler->results, previousResult ? previousResult : &emptyResult);
    newScheduler->results.items[index].point = emptyResult.point;
}

// Returns half of the plot's resolution (one dot row or color level) at `value`, in percent of
// `value`. The result is not finite if the resolution is unknown.
static double getHalfStepPct(const PlotResolution *resolution, double value) {
    if (!resolution->stepCount)
        return NAN;
    const double relativeRange = resolution->scale == SCALE_LOG
                                     ? log(resolution->max / resolution->min)
                                     : (resolution->max - resolution->min) / value;
    return 50 * relativeRange / resolution->stepCount;
}

// Returns the stopping rule for refining the fresh result at `index` (pass 2 or 3 in scheduler.h).
static StoppingRule getRequiredRule(const Scheduler *scheduler, size_t index) {
    if (scheduler->pointStates[index].isAtCursor)
        return (StoppingRule){.mode = SAMPLING_HISTOGRAM};
    const double halfStepPct = getHalfStepPct(
        &scheduler->resolution, Result_getEstimate(&scheduler->results.items[index]).median);
    return !scheduler->needsFullPrecision && isfinite(halfStepPct) &&
                   halfStepPct > scheduler->precisionPct
               ? (StoppingRule){SAMPLING_COARSE, .precisionPct = halfStepPct}
               : (StoppingRule){SAMPLING_CONVERGED,
                                .precisionPct = scheduler->convergedPrecisionPct};
}

// A preview needs refinement even if its confidence interval is narrow, because its shorter
// calibration can bias the result.
static bool needsRefinement(const Scheduler *scheduler, size_t index) {
    const Result *result = &scheduler->results.items[index];
    if (!canRefine(result))
        return false;
    const StoppingRule requiredRule = getRequiredRule(scheduler, index),
                       actual = scheduler->pointStates[index].resultRule;
    if (actual.mode != SAMPLING_COARSE || requiredRule.mode != SAMPLING_COARSE)
        return actual.mode < requiredRule.mode; // the modes are in ascending order of precision
    return actual.precisionPct > RESOLUTION_HYSTERESIS * requiredRule.precisionPct &&
           !(Stats_getHalfWidthPct(Result_getEstimate(result)) <= requiredRule.precisionPct);
}

static void submitJob(Scheduler *scheduler, Engine *engine, size_t index, StoppingRule rule) {
    Engine_submitJob(engine, &(Job){scheduler->results.items[index].point, rule.mode, index,
                                    .precisionPct = rule.precisionPct});
    scheduler->pointStates[index].submittedRule = rule;
    scheduler->pendingCount++;
}

static void submitPreviewPass(Scheduler *scheduler, Engine *engine) {
    for (size_t orderIndex = 0; orderIndex < scheduler->results.count; orderIndex++) {
        const size_t index = scheduler->submitOrder[orderIndex];
        if (scheduler->staleness[index] != STALENESS_NONE)
            submitJob(scheduler, engine, index, (StoppingRule){.mode = SAMPLING_PREVIEW});
    }
}

static void submitRefinementPass(Scheduler *scheduler, Engine *engine, bool isAtCursor) {
    for (size_t orderIndex = 0; orderIndex < scheduler->results.count; orderIndex++) {
        const size_t index = scheduler->submitOrder[orderIndex];
        if (scheduler->pointStates[index].isAtCursor == isAtCursor &&
            (scheduler->isRepeating ? canRefine(&scheduler->results.items[index])
                                    : needsRefinement(scheduler, index)))
            submitJob(scheduler, engine, index, getRequiredRule(scheduler, index));
    }
}

bool Scheduler_submitNextPass(Scheduler *scheduler, Engine *engine) {
    if (scheduler->pendingCount || scheduler->isSuspended)
        return false;
    scheduler->isRepeating = false;
    submitPreviewPass(scheduler, engine);
    if (!scheduler->pendingCount)
        submitRefinementPass(scheduler, engine, true);
    if (!scheduler->pendingCount)
        submitRefinementPass(scheduler, engine, false);
    return scheduler->pendingCount > 0;
}

void Scheduler_start(Scheduler *scheduler, Engine *engine, const ScheduledPoint *scheduledPoints,
                     size_t pointCount, KnobId axis) {
    Engine_cancelJobs(engine);
    Scheduler newScheduler = {.staleness = Memory_allocZeroed(pointCount, sizeof(Staleness)),
                              .pointStates = Memory_allocZeroed(pointCount, sizeof(PointState)),
                              .submitOrder = Memory_allocZeroed(pointCount, sizeof(size_t)),
                              .axis = axis,
                              .precisionPct = scheduler->precisionPct,
                              .resolution = scheduler->resolution,
                              .needsFullPrecision = scheduler->needsFullPrecision};
    const bool hasSameShape = scheduler->axis == axis && scheduler->results.count == pointCount;
    for (size_t i = 0; i < pointCount; i++) {
        addScheduledPoint(&newScheduler, scheduler, &scheduledPoints[i], hasSameShape,
                          Engine_getDevice(engine));
        newScheduler.submitOrder[i] = i;
    }
    qsort_r(newScheduler.submitOrder, pointCount, sizeof *newScheduler.submitOrder,
            compareByDistance, (void *)scheduledPoints);
    Scheduler_submitNextPass(&newScheduler, engine);
    Scheduler_free(scheduler);
    *scheduler = newScheduler;
}

void Scheduler_preventReuse(Scheduler *scheduler) {
    for (size_t i = 0; i < scheduler->results.count; i++)
        scheduler->pointStates[i].resultRule = (StoppingRule){0};
}

bool Scheduler_handleResult(Scheduler *scheduler, Engine *engine, const Event *event) {
    const SchedulerPhase previousPhase = Scheduler_getPhase(scheduler);
    Result *result = &scheduler->results.items[event->tag];
    // Keep the stored point, because it is the key that ResultList_find searches by.
    const Point point = result->point;
    Result_free(result);
    *result = Result_copy(&event->result);
    result->point = Point_copyWithNumber(point, KNOB_OCCUPANCY, event->result.point.occupancy);
    PointState *state = &scheduler->pointStates[event->tag];
    state->resultRule = state->submittedRule;
    scheduler->freshResultCount += scheduler->staleness[event->tag] != STALENESS_NONE;
    scheduler->staleness[event->tag] = STALENESS_NONE;
    scheduler->pendingCount--;
    Scheduler_submitNextPass(scheduler, engine);
    return Scheduler_getPhase(scheduler) != previousPhase;
}

// Replaces the pending jobs of the second or third pass. The first pass always completes.
static void restartRefinement(Scheduler *scheduler, Engine *engine) {
    if (scheduler->freshResultCount < scheduler->results.count)
        return;
    Engine_cancelJobs(engine);
    scheduler->pendingCount = 0;
    Scheduler_submitNextPass(scheduler, engine);
}

void Scheduler_moveCursor(Scheduler *scheduler, Engine *engine, const Point *point) {
    const Result *result = Scheduler_findResult(scheduler, point);
    if (!result || scheduler->pointStates[result - scheduler->results.items].isAtCursor)
        return;
    for (size_t i = 0; i < scheduler->results.count; i++)
        scheduler->pointStates[i].isAtCursor = &scheduler->results.items[i] == result;
    size_t *submitOrder = scheduler->submitOrder, orderIndex = 0;
    while (!scheduler->pointStates[submitOrder[orderIndex]].isAtCursor)
        orderIndex++;
    memmove(submitOrder + 1, submitOrder, orderIndex * sizeof *submitOrder);
    submitOrder[0] = (size_t)(result - scheduler->results.items);
    restartRefinement(scheduler, engine);
}

void Scheduler_setFullPrecision(Scheduler *scheduler, Engine *engine, bool isEnabled) {
    if (scheduler->needsFullPrecision == isEnabled)
        return;
    scheduler->needsFullPrecision = isEnabled;
    // Only the third pass is affected. Without one, a restart would only cancel the timeline's job.
    const size_t pointCount = scheduler->results.count;
    if (pointCount && !scheduler->pointStates[scheduler->submitOrder[pointCount - 1]].isAtCursor)
        restartRefinement(scheduler, engine);
}

void Scheduler_repeatPass(Scheduler *scheduler, Engine *engine) {
    scheduler->isRepeating = true;
    submitRefinementPass(scheduler, engine, true);
    submitRefinementPass(scheduler, engine, false);
}

void Scheduler_invalidateResults(Scheduler *scheduler) {
    for (size_t i = 0; i < scheduler->results.count; i++)
        scheduler->staleness[i] = STALENESS_OTHER_CONFIG;
    Scheduler_preventReuse(scheduler);
    scheduler->freshResultCount = scheduler->pendingCount = 0;
    scheduler->isSuspended = true;
}

void Scheduler_failPendingPoints(Scheduler *scheduler, const char *reason) {
    for (size_t i = 0; i < scheduler->results.count; i++) {
        Result *result = &scheduler->results.items[i];
        if (scheduler->staleness[i] != STALENESS_NONE) {
            Result_free(result);
            *result = Result_create(&result->point, &result->device);
            Result_setError(result, STATUS_FAILED, "%s", reason);
        }
        scheduler->staleness[i] = STALENESS_NONE;
    }
    scheduler->freshResultCount = scheduler->results.count;
    scheduler->pendingCount = 0;
    scheduler->isSuspended = true;
}

SchedulerPhase Scheduler_getPhase(const Scheduler *scheduler) {
    bool hasCursor = false, isCursorStale = false, isCursorRefining = false;
    for (size_t orderIndex = 0; orderIndex < scheduler->results.count; orderIndex++) {
        const size_t index = scheduler->submitOrder[orderIndex];
        if (!scheduler->pointStates[index].isAtCursor)
            break;
        hasCursor = true;
        isCursorStale |= scheduler->staleness[index] != STALENESS_NONE;
        isCursorRefining |= needsRefinement(scheduler, index);
    }
    if (!scheduler->freshResultCount || isCursorStale)
        return PHASE_MEASURING;
    if (scheduler->freshResultCount < scheduler->results.count)
        return PHASE_SAMPLED;
    if (!scheduler->pendingCount || scheduler->isRepeating)
        return PHASE_CONVERGED;
    return hasCursor && !isCursorRefining ? PHASE_FINISHING : PHASE_REFINING;
}

size_t Scheduler_countUnconvergedPoints(const Scheduler *scheduler) {
    size_t unconvergedPointCount = 0;
    for (size_t i = 0; i < scheduler->results.count; i++)
        unconvergedPointCount +=
            scheduler->staleness[i] != STALENESS_NONE || scheduler->results.items[i].isPreview;
    return unconvergedPointCount;
}

const Result *Scheduler_findResult(Scheduler *scheduler, const Point *point) {
    return ResultList_find(&scheduler->results, point);
}

ResultList Scheduler_copyFreshResults(const Scheduler *scheduler) {
    ResultList freshResults = {0};
    for (size_t i = 0; i < scheduler->results.count; i++)
        if (scheduler->staleness[i] == STALENESS_NONE)
            ResultList_append(&freshResults, &scheduler->results.items[i]);
    return freshResults;
}

void Scheduler_free(Scheduler *scheduler) {
    ResultList_free(&scheduler->results);
    free(scheduler->staleness);
    free(scheduler->pointStates);
    free(scheduler->submitOrder);
    *scheduler = (Scheduler){0};
}
