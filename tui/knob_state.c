#include "tui/knob_state.h"

#include <stdlib.h>
#include <string.h>

#include "backend/replay.h"
#include "plot/cell_buffer.h"
#include "util/file.h"

static bool validateValueList(KnobId knob, const ValueList *values, Error *error) {
    if (values->count > MAX_KNOB_VALUES)
        return FAIL(error, ERROR_USAGE, "--%s: the explorer accepts at most %d values; use --batch",
                    Knob_get(knob)->name, MAX_KNOB_VALUES);
    return knob != KNOB_METRIC || values->count < 2 ||
           FAIL(error, ERROR_USAGE,
                "--metric: the explorer shows one metric at a time; use --batch");
}

bool KnobState_init(KnobState *knobState, const Sweep *sweep, KnobId axis, Error *error) {
    *knobState = (KnobState){.sweep = Sweep_copy(sweep), .cursor = Point_createDefault()};
    for (KnobId knob = 0; knob < KNOB_COUNT; knob++) {
        if (!validateValueList(knob, &sweep->values[knob], error))
            return false;
        if (sweep->values[knob].count)
            Point_setValue(&knobState->cursor, knob, sweep->values[knob].items[0]);
    }
    KnobState_normalize(knobState);
    // Without --axis, select a knob with more than MAX_SERIES / 3 values as the axis, because one
    // series per value for each of 3 kernels would exceed MAX_SERIES.
    axis = axis == KNOB_NONE && sweep->hasAllWarps ? KNOB_WARPS : axis;
    for (KnobId knob = 0; axis == KNOB_NONE && knob < KNOB_COUNT; knob++)
        axis = sweep->values[knob].count > MAX_SERIES / 3 && knob != KNOB_KERNEL ? knob : axis;
    KnobState_selectKnob(knobState, axis == KNOB_NONE ? knobState->axis : axis);
    return true;
}

void KnobState_setRecording(KnobState *knobState, ResultList *recording) {
    knobState->recording = recording;
    knobState->undoKnobMask = 0;
    Sweep_free(&knobState->measuredValues);
    for (KnobId knob = 0; recording && knob < KNOB_COUNT; knob++)
        knobState->measuredValues.values[knob] = Replay_listMeasuredValues(recording, knob);
}

// KNOB_METRIC is excluded because its two values have different units.
bool KnobState_canBeAxis(const KnobState *knobState, KnobId knob) {
    return Point_isKnobActive(&knobState->cursor, knob) && knob != KNOB_METRIC &&
           knob != KNOB_INDICES;
}

// Whether `point` differs from `cursor` in at most one knob of `knobMask`, counting only the knobs
// that `point` uses.
static bool isAdjacentPoint(const Point *point, const Point *cursor, uint64_t knobMask) {
    int differenceCount = 0;
    for (uint64_t mask = Point_getDifferenceMask(point, cursor) & knobMask;
         mask && differenceCount < 2; mask &= mask - 1)
        differenceCount += Point_isKnobActive(point, (KnobId)__builtin_ctzll(mask));
    return differenceCount < 2;
}

static void collectAdjacentResults(KnobState *knobState) {
    uint64_t knobMask = 0;
    for (KnobId knob = 0; knob < KNOB_COUNT; knob++)
        knobMask |= (uint64_t)(knob != KNOB_KERNEL && Point_isKnobActive(&knobState->cursor, knob))
                    << knob;
    ResultList_free(&knobState->adjacentResults);
    for (size_t i = 0; knobState->recording && i < knobState->recording->count; i++)
        if (isAdjacentPoint(&knobState->recording->items[i].point, &knobState->cursor, knobMask))
            ResultList_append(&knobState->adjacentResults, &knobState->recording->items[i]);
}

void KnobState_normalize(KnobState *knobState) {
    for (KnobId knob = 0; knob < KNOB_COUNT; knob++) {
        const ValueList *values = &knobState->sweep.values[knob];
        if (values->count && !ValueList_contains(values, Point_getValue(&knobState->cursor, knob)))
            Point_setValue(&knobState->cursor, knob, values->items[0]);
    }
    collectAdjacentResults(knobState);
    if (KnobState_canBeAxis(knobState, knobState->selectedKnob))
        knobState->axis = knobState->selectedKnob;
    else if (!KnobState_canBeAxis(knobState, knobState->axis))
        knobState->axis = KnobState_canBeAxis(knobState, KNOB_WARPS) ? KNOB_WARPS : KNOB_STRIDE;
}

// KNOB_INDICES is excluded because the index file is read only at startup.
static bool isSelectableKnob(const KnobState *knobState, KnobId knob) {
    return Knob_resolveAlias(knob) == knob && knob != KNOB_INDICES &&
           (knob != KNOB_ARRANGE || Point_isKnobActive(&knobState->cursor, knob));
}

size_t KnobState_listSelectableKnobs(const KnobState *knobState, bool includesAllKnobs,
                                     KnobId knobs[KNOB_COUNT]) {
    size_t knobCount = 0;
    for (KnobId knob = 0; knob < KNOB_COUNT; knob++)
        if (isSelectableKnob(knobState, knob) &&
            (includesAllKnobs || knobCount < MAIN_KNOB_COUNT || knob == knobState->selectedKnob))
            knobs[knobCount++] = knob;
    return knobCount;
}

void KnobState_selectKnob(KnobState *knobState, KnobId knob) {
    knob = Knob_resolveAlias(knob);
    knobState->selectedKnob = isSelectableKnob(knobState, knob) ? knob : knobState->selectedKnob;
    KnobState_normalize(knobState);
}

// The next index (`direction` > 0) or the previous one, modulo `itemCount`.
static size_t getWrappedIndex(size_t index, int direction, size_t itemCount) {
    if (direction > 0)
        return index + 1 < itemCount ? index + 1 : 0;
    return index ? index - 1 : itemCount - 1;
}

void KnobState_selectNextKnob(KnobState *knobState, int direction) {
    KnobId knobs[KNOB_COUNT];
    const size_t knobCount =
        KnobState_listSelectableKnobs(knobState, knobState->showsAllKnobs, knobs);
    size_t index = 0;
    while (index + 1 < knobCount && knobs[index] != knobState->selectedKnob)
        index++;
    KnobState_selectKnob(knobState, knobs[getWrappedIndex(index, direction, knobCount)]);
}

// Adds to `steps` the recorded values of `knob` for any selected kernel, with all other knobs at
// their cursor values. If there are fewer than 2, adds every recorded value of `knob`, so that the
// user can step back to a recorded point.
static void addRecordedSteps(const KnobState *knobState, KnobId knob, ValueList *steps) {
    const ValueList *kernels = &knobState->sweep.values[KNOB_KERNEL];
    ValueList recordedValues = {0};
    for (size_t k = 0; k <= kernels->count && (k < kernels->count || steps->count < 2); k++) {
        const bool isUnfiltered = k == kernels->count;
        const Point filterPoint = Point_copyWithValue(
            knobState->cursor, KNOB_KERNEL,
            isUnfiltered ? KnobValue_getDefault(KNOB_KERNEL) : kernels->items[k]);
        Replay_collectValues(isUnfiltered ? knobState->recording : &knobState->adjacentResults,
                             knob, isUnfiltered ? NULL : &filterPoint, &recordedValues);
        // Subsample evenly if there are more than MAX_KNOB_VALUES values.
        const size_t stride = recordedValues.count / (MAX_KNOB_VALUES + 1) + 1;
        for (size_t i = 0; i < recordedValues.count && steps->count < MAX_KNOB_VALUES; i += stride)
            ValueList_addUnique(steps, recordedValues.items[i]);
    }
    ValueList_free(&recordedValues);
    if (knobState->undoKnobMask >> knob & 1)
        ValueList_addUnique(steps, Point_getValue(&knobState->undoPoint, knob));
}

ValueList KnobState_getSteps(const KnobState *knobState, KnobId knob) {
    const ValueList *sweepValues = &knobState->sweep.values[knob];
    ValueList steps = {0};
    if (sweepValues->count > 1) {
        for (size_t i = 0; i < sweepValues->count; i++)
            ValueList_addUnique(&steps, sweepValues->items[i]);
    } else if (knobState->recording) {
        addRecordedSteps(knobState, knob, &steps);
    } else if (knob != KNOB_WARPS || knobState->maxWarps) {
        Sweep_appendSteps(&steps, knob, knobState->maxWarps);
        if (knobState->markedPoint &&
            (knob != KNOB_WARPS || knobState->markedPoint->warps <= knobState->maxWarps))
            ValueList_addUnique(&steps, Point_getValue(knobState->markedPoint, knob));
    }
    ValueList_addUnique(&steps, Point_getValue(&knobState->cursor, knob));
    if (sweepValues->count < 2 || Knob_get(knob)->kind != KIND_CHOICE)
        ValueList_sortUnique(&steps);
    return steps;
}

void KnobState_assignValue(KnobState *knobState, KnobId knob, KnobValue value) {
    Point_setValue(&knobState->cursor, knob, value);
    ValueList *values = &knobState->sweep.values[knob];
    if (!ValueList_contains(values, value)) {
        values->count = 0;
        ValueList_addUnique(values, value);
    }
}

bool KnobState_setCursorValue(KnobState *knobState, KnobId knob, KnobValue value) {
    if (KnobValue_isEqual(value, Point_getValue(&knobState->cursor, knob)) ||
        !Point_isKnobActive(&knobState->cursor, knob))
        return false;
    KnobState_assignValue(knobState, knob, value);
    KnobState_normalize(knobState);
    return true;
}

size_t KnobState_findValueIndex(const ValueList *values, KnobValue value) {
    for (size_t i = 0; i < values->count; i++)
        if (KnobValue_isEqual(values->items[i], value))
            return i;
    return 0;
}

// Whether `value` is a valid cursor value for `knob`. Always true on a live device; in a replay,
// the recording must have at least one measurement with that value.
static bool isReachableValue(const KnobState *knobState, KnobId knob, KnobValue value) {
    const Point point = Point_copyWithValue(knobState->cursor, knob, value);
    return !knobState->recording ||
           ValueList_containsSorted(&knobState->measuredValues.values[knob], value) ||
           Replay_hasMeasurement(knobState->recording, &point);
}

bool KnobState_stepCursorInList(KnobState *knobState, KnobId knob, const ValueList *steps,
                                int stepCount) {
    const int direction = stepCount < 0 ? -1 : 1;
    KnobValue value = Point_getValue(&knobState->cursor, knob);
    for (int i = (int)KnobState_findValueIndex(steps, value) + direction;
         stepCount && i >= 0 && i < (int)steps->count; i += direction) {
        if (isReachableValue(knobState, knob, steps->items[i])) {
            value = steps->items[i];
            stepCount -= direction;
        }
    }
    return KnobState_setCursorValue(knobState, knob, value);
}

bool KnobState_stepCursor(KnobState *knobState, KnobId knob, int stepCount) {
    ValueList steps = KnobState_getSteps(knobState, knob);
    const bool hasMoved = KnobState_stepCursorInList(knobState, knob, &steps, stepCount);
    ValueList_free(&steps);
    return hasMoved;
}

bool KnobState_setValues(KnobState *knobState, KnobId knob, const ValueList *values, Error *error) {
    if (!validateValueList(knob, values, error))
        return false;
    ValueList *sweepValues = &knobState->sweep.values[knob];
    sweepValues->count = 0;
    for (size_t i = 0; i < values->count; i++)
        ValueList_addUnique(sweepValues, values->items[i]);
    KnobState_normalize(knobState);
    return true;
}

static void expandFilePaths(ValueList *values, InputFilePool *files) {
    for (size_t i = 0; i < values->count; i++) {
        if (!values->items[i].file)
            continue;
        char *path = File_expandTilde(values->items[i].file->path);
        values->items[i].file = InputFilePool_add(files, path);
        free(path);
    }
}

bool KnobState_parseValues(KnobState *knobState, KnobId knob, const char *text,
                           InputFilePool *files, Error *error) {
    if (knob == KNOB_WARPS && !knobState->maxWarps)
        return FAIL(error, ERROR_USAGE, "the device is not open yet");
    const bool isPercent = knob == KNOB_WARPS && strchr(text, '%');
    Sweep parsedSweep = {0};
    bool succeeded =
        Sweep_parse(&parsedSweep, isPercent ? KNOB_OCCUPANCY : knob, text, files, error) &&
        Sweep_resolve(&parsedSweep, knobState->maxWarps, error);
    expandFilePaths(&parsedSweep.values[knob], files);
    succeeded = succeeded && KnobState_setValues(knobState, knob, &parsedSweep.values[knob], error);
    Sweep_free(&parsedSweep);
    return succeeded;
}

size_t KnobState_listSeriesPoints(const KnobState *knobState, Point points[MAX_SERIES]) {
    size_t seriesCount = 1;
    points[0] = knobState->cursor;
    // index -1 expands the kernel first
    for (int knobIndex = -1; knobIndex < KNOB_COUNT; knobIndex++) {
        const KnobId knob = knobIndex < 0 ? KNOB_KERNEL : (KnobId)knobIndex;
        const ValueList *values = &knobState->sweep.values[knob];
        if (knobIndex == KNOB_KERNEL || knob == knobState->axis || !values->count ||
            !Point_isKnobActive(&knobState->cursor, knob) ||
            seriesCount * values->count > MAX_SERIES)
            continue;
        for (size_t i = seriesCount * values->count; i-- > 0;)
            points[i] =
                Point_copyWithValue(points[i % seriesCount], knob, values->items[i / seriesCount]);
        seriesCount *= values->count;
    }
    return seriesCount;
}

const char *KnobState_getNoEffectReason(const KnobState *knobState, KnobId knob) {
    const char *reason = Point_getNoEffectReason(&knobState->cursor, knob);
    if (!reason || !Point_isKnobActive(&knobState->cursor, knob))
        return reason;
    Point series[MAX_SERIES];
    const size_t seriesCount = KnobState_listSeriesPoints(knobState, series);
    ValueList kernels = knobState->axis == KNOB_KERNEL
                            ? KnobState_getSteps(knobState, KNOB_KERNEL)
                            : ValueList_copy(&knobState->sweep.values[KNOB_KERNEL]);
    for (size_t i = 0; reason && i < seriesCount * kernels.count; i++) {
        const Point point = Point_copyWithValue(series[i % seriesCount], KNOB_KERNEL,
                                                kernels.items[i / seriesCount]);
        if (!Point_getNoEffectReason(&point, knob))
            reason = NULL;
    }
    ValueList_free(&kernels);
    return reason;
}

bool KnobState_isModified(const KnobState *knobState, KnobId knob) {
    const double defaultValue =
        knob == KNOB_WARPS ? knobState->maxWarps : Knob_get(knob)->defaultValue;
    return Point_isKnobActive(&knobState->cursor, knob) &&
           Point_getValue(&knobState->cursor, knob).number != defaultValue;
}

PlotKind KnobState_getPlotKind(const KnobState *knobState) {
    Axis xAxis =
        Axis_createForKnob(knobState->axis, KnobState_getSteps(knobState, knobState->axis));
    Point series[MAX_SERIES];
    const PlotKind kind =
        Figure_selectPlotKind(&xAxis, KnobState_listSeriesPoints(knobState, series));
    Axis_free(&xAxis);
    return kind;
}

static bool hasReachableValues(const KnobState *knobState, const Point *point) {
    const uint64_t differences = Point_getDifferenceMask(point, &knobState->cursor);
    for (KnobId knob = 0; knob < KNOB_COUNT; knob++)
        if (differences >> knob & 1 &&
            !isReachableValue(knobState, knob, Point_getValue(point, knob)))
            return false;
    return true;
}

void KnobState_focusNextSeries(KnobState *knobState, int direction) {
    Point points[MAX_SERIES];
    const size_t seriesCount = KnobState_listSeriesPoints(knobState, points);
    const KnobId axis = knobState->axis;
    const ValueList *sweepValues = &knobState->sweep.values[axis];
    if (seriesCount == 1 && sweepValues->count > 1) {
        const size_t cursorIndex =
            KnobState_findValueIndex(sweepValues, Point_getValue(&knobState->cursor, axis));
        size_t index = cursorIndex;
        do
            index = getWrappedIndex(index, direction, sweepValues->count);
        while (index != cursorIndex &&
               !isReachableValue(knobState, axis, sweepValues->items[index]));
        KnobState_setCursorValue(knobState, axis, sweepValues->items[index]);
        return;
    }
    size_t cursorIndex = 0;
    while (cursorIndex + 1 < seriesCount && Point_compare(&points[cursorIndex], &knobState->cursor))
        cursorIndex++;
    size_t index = cursorIndex;
    do
        index = getWrappedIndex(index, direction, seriesCount);
    while (index != cursorIndex && !hasReachableValues(knobState, &points[index]));
    knobState->cursor = points[index];
    KnobState_normalize(knobState);
}

void KnobState_free(KnobState *knobState) {
    Sweep_free(&knobState->sweep);
    Sweep_free(&knobState->measuredValues);
    ResultList_free(&knobState->adjacentResults);
}
