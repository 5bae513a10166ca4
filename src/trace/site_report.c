#include "trace/site_report.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "config/table_layout.h"
#include "kernels/harness/site_replay_params.h"
#include "util/memory.h"

// A kernel's atomics are minor if together they take less than MINOR_KERNEL_FRACTION of its time,
// and one site is minor if it takes less than MINOR_SITE_FRACTION.
static const double MINOR_KERNEL_FRACTION = 0.25, MINOR_SITE_FRACTION = 0.05;
// One replay is slower than another if it exceeds it by this factor and by this duration.
static const double MIN_SLOWDOWN = 1.3, MIN_DIFFERENCE_US = 2;
// A strategy needs a few launches, which take about this long.
static const double MIN_STRATEGY_US = 10;
static const double MANY_DUPLICATES_PCT = 50;

TraceReport TraceReport_create(const Trace *trace) {
    TraceReport report = {.trace = trace,
                          .rows = Memory_allocZeroed(trace->siteCount, sizeof(SiteReport)),
                          .rowCount = trace->siteCount};
    for (size_t i = 0; i < trace->siteCount; i++) {
        const TraceSite *site = &trace->sites[i];
        report.rows[i] = (SiteReport){.siteNumber = i + 1,
                                      .site = site,
                                      .launch = &trace->launches[site->launchIndex],
                                      .stats = SiteStats_compute(site),
                                      .replayUs = NAN,
                                      .conflictFreeUs = NAN,
                                      .noAtomicsUs = NAN,
                                      .contentionUs = NAN,
                                      .comparableKernelUs = NAN,
                                      .strategyUs = NAN,
                                      .strategyGain = NAN};
    }
    TraceReport_rankRows(&report);
    return report;
}

void TraceReport_free(TraceReport *report) {
    free(report->rows);
    *report = (TraceReport){0};
}

void SiteReport_appendNote(SiteReport *row, const char *format, ...) {
    char text[sizeof row->note];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!strstr(row->note, String_sanitize(text)))
        String_appendNote(row->note, sizeof row->note, text);
}

bool SiteReport_needsStrategy(const SiteReport *row) {
    return !(row->replayUs < fmax(MIN_STRATEGY_US, MINOR_SITE_FRACTION * row->comparableKernelUs));
}

static bool isSlower(double timeUs, double referenceUs) {
    return timeUs > MIN_SLOWDOWN * referenceUs && timeUs > referenceUs + MIN_DIFFERENCE_US;
}

static SiteVerdict selectVerdict(const SiteReport *row, double launchReplayUs) {
    if (launchReplayUs < MINOR_KERNEL_FRACTION * row->comparableKernelUs ||
        row->replayUs < MINOR_SITE_FRACTION * row->comparableKernelUs)
        return VERDICT_MINOR;
    if (isSlower(row->replayUs, row->conflictFreeUs))
        return VERDICT_CONTENDED;
    return isSlower(row->replayUs, row->noAtomicsUs) ? VERDICT_UNCONTENDED : VERDICT_HIDDEN;
}

// Whether the site has about as few transactions as its conflict-free replay, on no more addresses.
static bool isCoalescedAndCached(const SiteReport *row) {
    const double minTransactions =
        ceil(row->stats.lanesPerRequest * row->site->accessBytes / SECTOR_BYTES);
    return row->stats.transactionsPerRequest < MIN_SLOWDOWN * minTransactions &&
           row->stats.distinctCount <= (size_t)REPLAY_PRIVATE_WARP_COUNT * TRACE_WARP_SIZE;
}

// The model covers neither shared memory nor addresses whose contention changes over time, as with
// sorted indices. This names what the replay has and the conflict-free replay lacks.
static const char *inferLimit(const SiteReport *row) {
    const bool isContended = row->verdict == VERDICT_CONTENDED;
    if (row->site->space == SPACE_SHARED)
        return row->site->isCasLoop ? "Retry-bound"
               : isContended        ? "Bank conflict-bound"
                                    : "Shared memory-bound";
    if (!isContended ||
        (row->stats.duplicatePct < MANY_DUPLICATES_PCT && !isCoalescedAndCached(row)))
        return "";
    return row->site->isCasLoop ? "Retry-bound" : "Contention-bound";
}

void TraceReport_updateVerdicts(TraceReport *report) {
    double *launchReplayUs = Memory_allocZeroed(report->trace->launchCount, sizeof(double));
    // A site that was not replayed makes the sum NaN, so that it is not below any threshold.
    for (size_t i = 0; i < report->rowCount; i++)
        launchReplayUs[report->rows[i].site->launchIndex] += report->rows[i].replayUs;
    for (SiteReport *row = report->rows; row < report->rows + report->rowCount; row++) {
        if (isnan(row->replayUs + row->conflictFreeUs + row->noAtomicsUs))
            continue;
        if (strcmp(row->launch->deviceName, report->deviceName) == 0)
            row->comparableKernelUs = row->launch->kernelUs;
        row->contentionUs =
            fmin(fmax(0, row->replayUs - row->conflictFreeUs), row->comparableKernelUs);
        row->verdict = selectVerdict(row, launchReplayUs[row->site->launchIndex]);
        if (row->verdict == VERDICT_HIDDEN)
            row->limit[0] = row->explanation[0] = '\0';
        else if (!*row->limit)
            snprintf(row->limit, sizeof row->limit, "%s", inferLimit(row));
    }
    free(launchReplayUs);
}

static double countTransactions(const SiteReport *row) {
    return (double)row->site->updateCount / row->stats.lanesPerRequest *
           row->stats.transactionsPerRequest;
}

// NaN is last.
static int compareDescending(double a, double b) {
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a < b) - (a > b);
}

static int compareRows(const void *left, const void *right) {
    const SiteReport *a = left, *b = right;
    int order = compareDescending(a->contentionUs, b->contentionUs);
    if (order == 0)
        order = compareDescending(countTransactions(a), countTransactions(b));
    return order ? order : (a->siteNumber > b->siteNumber) - (a->siteNumber < b->siteNumber);
}

void TraceReport_rankRows(TraceReport *report) {
    qsort(report->rows, report->rowCount, sizeof *report->rows, compareRows);
}

ShortString SiteReport_formatLocation(const SiteReport *row) {
    ShortString location = {""};
    if (row->site->file)
        location = String_format("%.200s:%u", basename(row->site->file), row->site->line);
    String_sanitize(location.text);
    return location;
}

// The name is the last identifier outside all brackets.
ShortString SiteReport_formatKernelName(const SiteReport *row) {
    const char *fullName = row->launch->kernelName, *name = fullName;
    size_t nameLength = strlen(fullName), depth = 0;
    for (const char *cursor = fullName; *cursor;) {
        const size_t length = strcspn(cursor, "<>()[]: ");
        if (length > 0 && depth == 0) {
            name = cursor;
            nameLength = length;
        }
        if (strchr("<([", *cursor))
            depth++;
        else if (strchr(">)]", *cursor) && depth > 0)
            depth--;
        cursor += length ? length : 1;
    }
    ShortString shortName = String_format("%.*s", (int)nameLength, name);
    String_sanitize(shortName.text);
    return shortName;
}

static ShortString formatDiagnosis(const SiteReport *row) {
    const char *limit = *row->limit ? row->limit : "Limit not known";
    switch (row->verdict) {
    case VERDICT_MINOR:
        return String_format("The atomics are not the problem: alone they take %.0f %% of the "
                             "kernel's time.",
                             100 * row->replayUs / row->comparableKernelUs);
    case VERDICT_HIDDEN:
        return String_format("The atomics are not the problem: the replay is about as fast without "
                             "them.");
    case VERDICT_UNCONTENDED:
        return String_format("%s: conflicts cost little, but the number of atomics matters.",
                             limit);
    case VERDICT_CONTENDED:
        return String_format("%s: %sx slower than with no conflict.", limit,
                             String_formatNumber(row->replayUs / row->conflictFreeUs).text);
    default: return String_format("Not replayed.");
    }
}

ShortString SiteReport_formatVerdict(const SiteReport *row) {
    ShortString verdict = formatDiagnosis(row);
    if (isfinite(row->strategyGain))
        String_appendFormat(verdict.text, sizeof verdict.text,
                            " Best strategy: %s, %s us, %sx faster than direct atomics.",
                            row->strategy, String_formatNumber(row->strategyUs).text,
                            String_formatNumber(row->strategyGain).text);
    else if (*row->strategy && row->verdict != VERDICT_MINOR && row->verdict != VERDICT_HIDDEN)
        String_appendFormat(verdict.text, sizeof verdict.text, " No strategy was faster.");
    return verdict;
}
