#include "report/measurement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "config/element_type.h"
#include "engine/engine.h"
#include "report/strategy_search.h"
#include "util/memory.h"

// A job's tag is siteIndex * TAGS_PER_SITE, plus its SiteReplayMode or STRATEGY_TAG.
enum { STRATEGY_TAG = REPLAY_NO_ATOMICS + 1, TAGS_PER_SITE };
// The report states when the two replays of a sampled site differ by more than this factor.
static const double MAX_SAMPLING_SPREAD = 1.15;

// The strategy search of one site.
typedef struct {
    Indices indices;
    ResultList results;
    size_t pointCount;
} SiteSearch;

struct ReportMeasurement {
    const Trace *trace;
    Engine *engine;
    // One element per site, followed by the items of their indices. The worker shares this memory,
    // so that a site can be converted to indices while other jobs are running.
    SiteSearch *searches;
    size_t sharedBytes;
    size_t pendingReplayCount, stepCount, completedStepCount;

    TraceReport *report;
    SiteReport **rowsBySite;
    ReportListener *listener;
    void *listenerContext;
};

Point ReportMeasurement_selectInstruction(const TraceSite *site) {
    bool hasSameInstruction;
    Point point = SiteIndices_getInstruction(site, &hasSameInstruction);
    if (TraceSite_isSingleCas(site)) {
        point.kernel = KERNEL_ATOM;
    } else if (site->isCasLoop) {
        if (strcmp(site->op, "cas") == 0)
            point.kernel = KERNEL_CAS;
        // With another op, the constant operand would stop changing the element.
        point.op = OP_ADD;
    } else if (site->accessBytes >= 8 && Element_getInfo(&point).sizeBytes != site->accessBytes) {
        point.op = OP_ADD;
        point.type = site->accessBytes == 8 ? TYPE_F32X2 : TYPE_F32X4;
    }
    // With a generic address the compiler keeps ATOM although its result is unused, and that is
    // slower than RED.
    if (point.kernel == KERNEL_RED && site->space != SPACE_SHARED &&
        strncmp(site->instruction, "ATOM", strlen("ATOM")) == 0)
        point.kernel = KERNEL_ATOM;
    return point;
}

static void submitReplays(ReportMeasurement *measurement, size_t siteIndex) {
    const TraceSite *site = &measurement->trace->sites[siteIndex];
    const Point point = ReportMeasurement_selectInstruction(site);
    for (SiteReplayMode mode = 0; mode <= REPLAY_NO_ATOMICS; mode++) {
        if (mode == REPLAY_ADJACENT_COPIES && site->addressCount == site->updateCount)
            continue;
        Engine_submitJob(
            measurement->engine,
            &(Job){point, SAMPLING_CONVERGED, siteIndex * TAGS_PER_SITE + mode,
                   .siteReplay = {site, &measurement->trace->launches[site->launchIndex], mode}});
        measurement->pendingReplayCount++;
    }
}

static void allocateSearches(ReportMeasurement *measurement) {
    const Trace *trace = measurement->trace;
    measurement->sharedBytes = (trace->siteCount + 1) * sizeof(SiteSearch); // mmap rejects 0 bytes
    for (size_t i = 0; i < trace->siteCount; i++)
        measurement->sharedBytes += trace->sites[i].addressCount * sizeof(uint32_t);
    void *sharedMemory = mmap(NULL, measurement->sharedBytes, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    measurement->searches = Memory_exitIfNull(sharedMemory == MAP_FAILED ? NULL : sharedMemory);
    uint32_t *items = (uint32_t *)(measurement->searches + trace->siteCount);
    for (size_t i = 0; i < trace->siteCount; items += trace->sites[i++].addressCount)
        measurement->searches[i].indices.items = items;
}

ReportMeasurement *ReportMeasurement_start(const Trace *trace, const MeasureOptions *options) {
    ReportMeasurement *measurement = Memory_allocZeroed(1, sizeof *measurement);
    measurement->trace = trace;
    allocateSearches(measurement);
    measurement->engine = Engine_start(&(MeasureOptions){
        BACKEND_CUDA, options->deviceIndex, options->precisionPct, .seed = options->seed});
    for (size_t i = 0; i < trace->siteCount; i++)
        submitReplays(measurement, i);
    measurement->stepCount = measurement->pendingReplayCount + trace->siteCount;
    return measurement;
}

static void notifyListener(const ReportMeasurement *measurement, const SiteReport *row) {
    if (measurement->listener)
        measurement->listener(measurement->listenerContext, row, measurement->completedStepCount,
                              measurement->stepCount);
}

static void storeExplanation(SiteReport *row, const Result *result) {
    if (isnan(result->modelGops))
        return;
    snprintf(row->explanation, sizeof row->explanation, "%s", result->explanation);
    snprintf(row->limit, sizeof row->limit, "%.*s", (int)strcspn(result->explanation, ",:"),
             result->explanation);
}

static void noteApproximations(SiteReport *row, const Point *point) {
    const TraceSite *site = row->site;
    bool hasSameInstruction;
    SiteIndices_getInstruction(site, &hasSameInstruction);
    if (site->isCasLoop && strcmp(site->op, "add") != 0)
        SiteReport_appendNote(row, "retries depend on the data, and the replay adds 1");
    else if (!hasSameInstruction && !site->isCasLoop && !TraceSite_isSingleCas(site))
        SiteReport_appendNote(row, "replayed as %s %s", Knob_getChoiceName(KNOB_OP, point->op),
                              Knob_getChoiceName(KNOB_TYPE, point->type));
}

// Each way to fill in the unrecorded blocks loses one cost: cycling through the recorded blocks
// loses the contention between neighbors, and adjacent copies lose cache misses. The slower replay
// is therefore the better estimate.
static void storeAdjacentCopies(SiteReport *row, double timeUs) {
    const double minUs = fmin(row->replayUs, timeUs), maxUs = fmax(row->replayUs, timeUs);
    if (maxUs > MAX_SAMPLING_SPREAD * minUs)
        SiteReport_appendNote(row, "%s to %s us, depending on the unrecorded blocks",
                              String_formatNumber(minUs).text, String_formatNumber(maxUs).text);
    if (timeUs > MAX_SAMPLING_SPREAD * row->replayUs)
        row->limit[0] = row->explanation[0] = '\0';
    row->replayUs = isnan(row->replayUs) ? NAN : maxUs;
}

static void storeReplay(SiteReport *row, SiteReplayMode mode, const Result *result) {
    if (*result->note)
        SiteReport_appendNote(row, "%s", result->note);
    const double timeUs = (double)row->site->updateCount / result->gops * 1e-3;
    if (result->status != STATUS_OK || !isfinite(timeUs))
        return;
    switch (mode) {
    case REPLAY_RECORDED:
        row->replayUs = timeUs;
        storeExplanation(row, result);
        noteApproximations(row, &result->point);
        break;
    case REPLAY_ADJACENT_COPIES: storeAdjacentCopies(row, timeUs); break;
    case REPLAY_CONFLICT_FREE: row->conflictFreeUs = timeUs; break;
    case REPLAY_NO_ATOMICS: row->noAtomicsUs = timeUs; break;
    }
}

static void handleReplayResult(ReportMeasurement *measurement, const Event *event) {
    TraceReport *report = measurement->report;
    snprintf(report->deviceName, sizeof report->deviceName, "%s", event->result.device.name);
    storeReplay(measurement->rowsBySite[event->tag / TAGS_PER_SITE],
                (SiteReplayMode)(event->tag % TAGS_PER_SITE), &event->result);
    measurement->completedStepCount++;
    notifyListener(measurement, NULL);
    if (--measurement->pendingReplayCount > 0)
        return;
    TraceReport_updateVerdicts(report);
    for (size_t i = 0; i < report->rowCount; i++)
        notifyListener(measurement, &report->rows[i]);
}

static void completeRow(ReportMeasurement *measurement, const SiteReport *row) {
    measurement->completedStepCount++;
    notifyListener(measurement, row);
}

static void handleStrategyResult(ReportMeasurement *measurement, const Event *event) {
    SiteSearch *search = &measurement->searches[event->tag / TAGS_PER_SITE];
    SiteReport *row = measurement->rowsBySite[event->tag / TAGS_PER_SITE];
    ResultList_append(&search->results, &event->result);
    if (search->results.count < search->pointCount)
        return;
    StrategySearch_selectBest(row, search->indices.count, &search->results);
    completeRow(measurement, row);
}

static bool handleNextEvent(ReportMeasurement *measurement, Error *error) {
    Event event;
    if (Engine_waitForEvent(measurement->engine, &event) == EVENT_BACKEND_UNAVAILABLE) {
        *error = event.error;
        return false;
    }
    if (event.kind == EVENT_RESULT && event.tag % TAGS_PER_SITE == STRATEGY_TAG)
        handleStrategyResult(measurement, &event);
    else if (event.kind == EVENT_RESULT)
        handleReplayResult(measurement, &event);
    return true;
}

// Returns false, and adds a note to `row`, if its site cannot be converted to indices.
static bool submitStrategies(ReportMeasurement *measurement, SiteReport *row) {
    const size_t siteIndex = row->siteNumber - 1;
    SiteIndices siteIndices;
    Error error;
    if (!SiteIndices_create(&siteIndices, measurement->trace, siteIndex, SITE_ORDER_LOGICAL,
                            &error)) {
        SiteReport_appendNote(row, "no strategy was measured: %s", error.message);
        return false;
    }
    SiteSearch *search = &measurement->searches[siteIndex];
    uint32_t *sharedItems = search->indices.items;
    search->indices = siteIndices.indices;
    search->indices.items = memcpy(sharedItems, siteIndices.indices.items,
                                   siteIndices.indices.count * sizeof *sharedItems);
    PointList points = StrategySearch_listPoints(row, &siteIndices,
                                                 Engine_getDevice(measurement->engine)->maxWarps);
    search->pointCount = points.count;
    for (size_t i = 0; i < points.count; i++)
        Engine_submitJob(measurement->engine, &(Job){points.items[i], SAMPLING_CONVERGED,
                                                     siteIndex * TAGS_PER_SITE + STRATEGY_TAG,
                                                     .indices = &search->indices});
    free(points.items);
    SiteIndices_free(&siteIndices);
    return true;
}

static int compareByAddressCount(const void *left, const void *right) {
    const size_t a = (*(SiteReport *const *)left)->site->addressCount,
                 b = (*(SiteReport *const *)right)->site->addressCount;
    return (a < b) - (a > b);
}

// The largest site is converted to indices while the replays are running. Every other site is
// searched only if its replay calls for it. No search waits for the previous one, so that the
// worker compiles the strategies of several sites in parallel.
static bool measureRows(ReportMeasurement *measurement, Error *error) {
    const size_t rowCount = measurement->report->rowCount;
    SiteReport **rows = Memory_duplicate(measurement->rowsBySite, rowCount, sizeof(SiteReport *));
    qsort(rows, rowCount, sizeof(SiteReport *), compareByAddressCount);
    bool ok = true;
    while (ok && !Engine_getDevice(measurement->engine))
        ok = handleNextEvent(measurement, error);
    for (size_t i = 0; ok && i < rowCount; i++) {
        const bool isSupported = StrategySearch_supportsSite(rows[i]);
        const bool isSubmitted = isSupported && SiteReport_needsStrategy(rows[i]) &&
                                 submitStrategies(measurement, rows[i]);
        while (ok && measurement->pendingReplayCount)
            ok = handleNextEvent(measurement, error);
        if (!isSupported && !isnan(rows[i]->replayUs) && SiteReport_needsStrategy(rows[i]))
            SiteReport_appendNote(rows[i], "no strategy covers this site");
        if (!isSubmitted)
            completeRow(measurement, rows[i]);
    }
    while (ok && Engine_getPendingCount(measurement->engine))
        ok = handleNextEvent(measurement, error);
    free(rows);
    return ok;
}

bool ReportMeasurement_finish(ReportMeasurement *measurement, TraceReport *report,
                              ReportListener *listener, void *context, Error *error) {
    measurement->report = report;
    measurement->listener = listener;
    measurement->listenerContext = context;
    measurement->rowsBySite = Memory_allocZeroed(report->rowCount, sizeof(SiteReport *));
    for (size_t i = 0; i < report->rowCount; i++)
        measurement->rowsBySite[report->rows[i].siteNumber - 1] = &report->rows[i];
    const bool ok = report->rowCount == 0 || measureRows(measurement, error);
    Engine_stop(measurement->engine);
    for (size_t i = 0; i < measurement->trace->siteCount; i++)
        ResultList_free(&measurement->searches[i].results);
    munmap(measurement->searches, measurement->sharedBytes);
    free(measurement->rowsBySite);
    free(measurement);
    TraceReport_updateVerdicts(report);
    TraceReport_rankRows(report);
    return ok;
}
