// Searches a recording for the measurement that is nearest to a point.
#include "backend/replay.h"

#include <math.h>

#include "config/table_layout.h"

// The cost of changing one knob. getValueDistance adds at most 1 to it.
enum {
    COST_VALUE_IN_SWEEP = 1, // the new value is in the sweep, so the plotted series do not change
    COST_VALUE_OUTSIDE_SWEEP =
        4, // the new value is not in the sweep, and replaces the knob's value list
    COST_KERNEL_CHANGE = 10,  // --kernel: exceeds the cost of changing two other knobs
    COST_METRIC_CHANGE = 100, // --metric: changes the unit of every measurement
    COST_REQUIRED_KNOB_CHANGE =
        1000, // a knob in `requiredKnobs`: exceeds the sum of all other costs
};

bool Replay_hasMeasurement(ResultList *recording, const Point *point) {
    const Result *result = Recording_findResult(recording, point, BACKEND_CUDA);
    return result && result->status == STATUS_OK;
}

// Returns the distance from `a` to `b`, in [0, 1]. Numeric values are compared on a logarithmic
// scale, after adding half of the knob's smallest positive step so that 0 has a finite distance.
static double getValueDistance(KnobId id, KnobValue a, KnobValue b) {
    if (Knob_hasNamedValues(id))
        return KnobValue_isEqual(b, KnobValue_getDefault(id)) ? 0.5 : 1;
    const double *steps = Knob_get(id)->steps;
    const double offset = (steps[0] > 0 ? steps[0] : steps[1]) / 2;
    const double logRatio = fabs(log((a.number + offset) / (b.number + offset)));
    return logRatio / (logRatio + 1);
}

ValueList Replay_listMeasuredValues(const ResultList *recording, KnobId id) {
    ValueList values = {0};
    for (size_t i = 0; i < recording->count; i++) {
        const Result *row = &recording->items[i];
        const KnobValue value = Point_getValue(&row->point, id);
        if (row->status == STATUS_OK && Point_isKnobActive(&row->point, id) &&
            (!values.count || !KnobValue_isEqual(values.items[values.count - 1], value)))
            ValueList_append(&values, value);
    }
    ValueList_sortUnique(&values);
    return values;
}

KnobValue Replay_findNearestValue(const ValueList *values, KnobId id, KnobValue value) {
    KnobValue nearest = values->items[0];
    for (size_t i = 1; i < values->count; i++)
        if (getValueDistance(id, value, values->items[i]) < getValueDistance(id, value, nearest))
            nearest = values->items[i];
    return nearest;
}

static double getKnobChangeCost(const NearestQuery *query, KnobId id, KnobValue value) {
    const double distance = getValueDistance(id, Point_getValue(&query->point, id), value);
    if (query->requiredKnobs >> id & 1)
        return COST_REQUIRED_KNOB_CHANGE + distance;
    if (ValueList_contains(&query->sweep->values[id], value))
        return COST_VALUE_IN_SWEEP + distance;
    return (id == KNOB_METRIC   ? COST_METRIC_CHANGE
            : id == KNOB_KERNEL ? COST_KERNEL_CHANGE
                                : COST_VALUE_OUTSIDE_SWEEP) +
           distance;
}

// Sets the knobs of `point` that differ from `row` to the values in `row`, and returns the total
// cost. Stops early once the cost reaches `costLimit`.
static double adjustPointToRow(const NearestQuery *query, const Point *row, double costLimit,
                               Point *point) {
    double cost = 0;
    const uint64_t differences = Point_getDifferenceMask(point, row);
    for (uint64_t mask = differences | query->requiredKnobs; mask && cost < costLimit;
         mask &= mask - 1) {
        const KnobId id = (KnobId)__builtin_ctzll(mask);
        if (!Point_isKnobActive(row, id)) {
            cost += query->requiredKnobs >> id & 1 ? COST_REQUIRED_KNOB_CHANGE : 0;
        } else if (differences >> id & 1 && id != KNOB_INDICES &&
                   !Point_isKnobIgnoredByKernel(row, id)) {
            cost += getKnobChangeCost(query, id, Point_getValue(row, id));
            Point_setValue(point, id, Point_getValue(row, id));
        }
    }
    return cost;
}

bool Replay_findNearestPoint(ResultList *recording, const NearestQuery *query, Point *nearest) {
    *nearest = query->point;
    if (Replay_hasMeasurement(recording, nearest))
        return true;
    double minCost = INFINITY;
    for (size_t i = 0; i < recording->count; i++) {
        const Result *row = &recording->items[i];
        if (row->status != STATUS_OK || !row->point.indices != !query->point.indices)
            continue;
        Point point = query->point;
        const double cost = adjustPointToRow(query, &row->point, minCost, &point);
        // Replay_hasMeasurement rejects a row with different indices, and a row that a later failed
        // row supersedes.
        if (cost < minCost && Replay_hasMeasurement(recording, &point)) {
            minCost = cost;
            *nearest = point;
        }
    }
    return isfinite(minCost);
}

// The logarithms of the hottest address's share of the updates, and of the probability that two
// updates collide. Each includes the rate of a private address, so that it is finite.
typedef struct {
    double logHottestShare, logCollisionRate;
} Contention;

static double getFirstTargetShare(const Point *point, double skew) {
    const Point skewedPoint = Point_copyWithNumber(*point, KNOB_SKEW, skew);
    return skew > 0 ? TableLayout_getZipfProbability(&skewedPoint, 0) : 1.0 / point->targets;
}

static Contention getContention(const Point *point) {
    const double privateShare = 1e-5;
    const double share = point->conflict / 100 * getFirstTargetShare(point, point->skew);
    // The squares of Zipf probabilities are proportional to those of twice the skew.
    return (Contention){
        log(share + privateShare),
        log(share * share / getFirstTargetShare(point, 2 * point->skew) + privateShare)};
}

static double getKnobDissimilarity(KnobId id, KnobValue a, KnobValue b) {
    switch (id) {
    case KNOB_SPACE: return COST_REQUIRED_KNOB_CHANGE;
    case KNOB_KERNEL:
    case KNOB_AMONG: return COST_KERNEL_CHANGE;
    case KNOB_CONFLICT: return 4 * fabs(a.number - b.number) / 100 + getValueDistance(id, a, b);
    case KNOB_WIDTH: return 2 * fabs(log(a.number / b.number));
    default: return getValueDistance(id, a, b);
    }
}

static double getDissimilarity(const Point *point, Contention contention, const Point *row) {
    double cost = 0;
    for (uint64_t mask = Point_getDifferenceMask(point, row); mask; mask &= mask - 1) {
        const KnobId id = (KnobId)__builtin_ctzll(mask);
        if (Point_isKnobActive(row, id))
            cost += getKnobDissimilarity(id, Point_getValue(point, id), Point_getValue(row, id));
    }
    const Contention rowContention = getContention(row);
    return cost + fabs(rowContention.logHottestShare - contention.logHottestShare) +
           fabs(rowContention.logCollisionRate - contention.logCollisionRate);
}

Point Replay_findSimilarPoint(ResultList *recording, const Point *point) {
    const Contention contention = getContention(point);
    Point similar = *point;
    double minCost = INFINITY;
    for (size_t i = 0; i < recording->count; i++) {
        const Point *row = &recording->items[i].point;
        if (row->indices || row->metric != METRIC_THROUGHPUT || row->updates ||
            (row->kernel != point->kernel && row->kernel != KERNEL_RED))
            continue;
        const double cost = getDissimilarity(point, contention, row);
        if (cost < minCost && Replay_hasMeasurement(recording, row)) {
            minCost = cost;
            similar = *row;
        }
    }
    return similar;
}
