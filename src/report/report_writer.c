#include "report/report_writer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/record_writer.h"
#include "results/result.h"
#include "util/memory.h"

enum { DETAIL_INDENT = 6, MAX_SUBJECT_LENGTH = 100 };

#define ROW_FORMAT "%4s  %-17s %10s %9s %7s %7s %7s %11s\n"

static const char *const VERDICT_NAMES[] = {[VERDICT_NOT_REPLAYED] = "",
                                            [VERDICT_MINOR] = "minor",
                                            [VERDICT_HIDDEN] = "hidden",
                                            [VERDICT_UNCONTENDED] = "uncontended",
                                            [VERDICT_CONTENDED] = "contended"};

static const char *const COLUMN_NAMES[] = {"site",
                                           "kernel",
                                           "location",
                                           "op",
                                           "type",
                                           "space",
                                           "updates",
                                           "distinct",
                                           "hottest_pct",
                                           "kernel_us",
                                           "replay_us",
                                           "no_conflict_us",
                                           "no_atomics_us",
                                           "contention_us",
                                           "verdict",
                                           "limit",
                                           "strategy",
                                           "strategy_us",
                                           "strategy_gain",
                                           "scope",
                                           "result_used",
                                           "cas_loop",
                                           "instruction",
                                           "lanes_per_request",
                                           "warp_duplicate_pct",
                                           "transactions_per_request",
                                           "recorded_updates",
                                           "blocks",
                                           "recorded_blocks",
                                           "block_threads",
                                           "launch",
                                           "process",
                                           "traced_device",
                                           "replay_device",
                                           "why",
                                           "note"};

static CellValue makeRoundedCell(double number) {
    return CellValue_makeNumber(Result_roundValue(number));
}

static double getDistinctCount(const SiteReport *row) {
    return row->site->addressCount ? (double)row->stats.distinctCount : NAN;
}

static void writeRecord(RecordWriter *writer, const SiteReport *row, const char *replayDevice) {
    const TraceSite *site = row->site;
    const TraceLaunch *launch = row->launch;
    char *location = NULL;
    if (site->file && asprintf(&location, "%s:%u", site->file, site->line) < 0)
        Memory_exitIfNull(NULL);
    const CellValue cells[ARRAY_SIZE(COLUMN_NAMES)] = {
        CellValue_makeNumber((double)row->siteNumber),
        CellValue_makeText(launch->kernelName),
        CellValue_makeText(location ? location : ""),
        CellValue_makeText(site->op),
        CellValue_makeText(site->type),
        CellValue_makeText(Knob_getChoiceName(KNOB_SPACE, site->space)),
        CellValue_makeNumber((double)site->updateCount),
        CellValue_makeNumber(getDistinctCount(row)),
        makeRoundedCell(row->stats.hottestPct),
        makeRoundedCell(launch->kernelUs),
        makeRoundedCell(row->replayUs),
        makeRoundedCell(row->conflictFreeUs),
        makeRoundedCell(row->noAtomicsUs),
        makeRoundedCell(row->contentionUs),
        CellValue_makeText(VERDICT_NAMES[row->verdict]),
        CellValue_makeText(row->limit),
        CellValue_makeText(row->strategy),
        makeRoundedCell(row->strategyUs),
        makeRoundedCell(row->strategyGain),
        CellValue_makeText(Knob_getChoiceName(KNOB_SCOPE, site->scope)),
        CellValue_makeText(site->isResultUsed ? "yes" : "no"),
        CellValue_makeText(site->isCasLoop ? "yes" : "no"),
        CellValue_makeText(site->instruction),
        makeRoundedCell(row->stats.lanesPerRequest),
        makeRoundedCell(row->stats.duplicatePct),
        makeRoundedCell(row->stats.transactionsPerRequest),
        CellValue_makeNumber((double)site->addressCount),
        CellValue_makeNumber((double)TraceLaunch_getBlockCount(launch)),
        CellValue_makeNumber((double)launch->recordedBlockCount),
        CellValue_makeNumber(TraceLaunch_getThreadsPerBlock(launch)),
        CellValue_makeNumber((double)launch->ordinal),
        CellValue_makeNumber(launch->processId),
        CellValue_makeText(launch->deviceName),
        CellValue_makeText(isnan(row->replayUs) ? "" : replayDevice),
        CellValue_makeText(row->explanation),
        CellValue_makeText(row->note),
    };
    RecordWriter_writeRow(writer, cells);
    free(location);
}

void ReportWriter_writeRecords(FILE *stream, const TraceReport *report, bool isJson) {
    RecordWriter writer = {stream, isJson, COLUMN_NAMES, .columnCount = ARRAY_SIZE(COLUMN_NAMES)};
    RecordWriter_writeHeader(&writer);
    for (size_t i = 0; i < report->rowCount; i++)
        writeRecord(&writer, &report->rows[i], report->deviceName);
    RecordWriter_writeFooter(&writer);
}

// Sanitizes `text`, and shortens it to `maxLength` bytes and an ellipsis.
static ShortString abbreviateText(const char *text, int maxLength) {
    ShortString result =
        String_format("%.*s%s", maxLength, text, strlen(text) > (size_t)maxLength ? "..." : "");
    String_sanitize(result.text);
    return result;
}

void ReportWriter_writeOmissions(FILE *stream, const Trace *trace, const char *prefix) {
    for (size_t i = 0; i < trace->omissionCount; i++) {
        const TraceOmission *omission = &trace->omissions[i];
        char line[4 * MAX_SUBJECT_LENGTH];
        snprintf(line, sizeof line, "not recorded: %s: %s (count: %" PRIu64 ")",
                 abbreviateText(omission->subject, MAX_SUBJECT_LENGTH).text,
                 abbreviateText(omission->reason, 2 * MAX_SUBJECT_LENGTH).text, omission->count);
        if (prefix)
            fprintf(stream, "%s%s\n", prefix, line);
        else
            String_printWrapped(stream, line, 0, 0);
    }
}

// Fits 10 columns: a count of 10^10 or more has an exponent.
static ShortString formatCount(double count) {
    return isnan(count) ? String_format("-") : String_format("%.*g", count < 1e10 ? 10 : 4, count);
}

static void writeDetail(FILE *stream, const char *text) {
    String_printWrapped(stream, text, 0, DETAIL_INDENT);
}

static void writeTableRow(FILE *stream, const TraceReport *report, const SiteReport *row) {
    const TraceSite *site = row->site;
    const TraceLaunch *launch = row->launch;
    ShortString atomic = String_format(
        "%s %s%s%s", site->op, site->type, site->space == SPACE_GLOBAL ? "" : " ",
        site->space == SPACE_GLOBAL ? "" : Knob_getChoiceName(KNOB_SPACE, site->space));
    fprintf(stream, "\n" ROW_FORMAT, String_format("%zu", row->siteNumber).text,
            String_sanitize(atomic.text), formatCount((double)site->updateCount).text,
            formatCount(getDistinctCount(row)).text,
            site->addressCount ? String_format("%.2f", row->stats.hottestPct).text : "-",
            String_formatNumber(launch->kernelUs).text, String_formatNumber(row->replayUs).text,
            String_formatNumber(row->conflictFreeUs).text);
    const ShortString location = SiteReport_formatLocation(row);
    writeDetail(stream, String_format("%.100s%s%s%s%s", SiteReport_formatKernelName(row).text,
                                      *location.text ? " at " : "", location.text,
                                      launch->ordinal > 1
                                          ? String_format(", launch %" PRIu64, launch->ordinal).text
                                          : "",
                                      site->isCasLoop      ? ", a CAS loop"
                                      : site->isResultUsed ? ", result used"
                                                           : "")
                            .text);
    if (*report->deviceName)
        writeDetail(stream, SiteReport_formatVerdict(row).text);
    if (site->addressCount < site->updateCount)
        writeDetail(stream,
                    String_format("Sampled: %" PRIu64 " of %" PRIu64 " blocks, with %zu updates. "
                                  "Distinct and Hottest cover only those.",
                                  launch->recordedBlockCount, TraceLaunch_getBlockCount(launch),
                                  site->addressCount)
                        .text);
    if (*row->note)
        writeDetail(stream, String_format("Note: %.240s.", row->note).text);
}

static void writeHeading(FILE *stream, const TraceReport *report) {
    const Trace *trace = report->trace;
    fprintf(stream, "Trace of %s\n", abbreviateText(trace->command, 67).text);
    if (report->rowCount == 0) {
        fputs(trace->omissionCount ? "No atomic instruction was recorded.\n"
                                   : "The recorded launches executed no atomic instruction.\n",
              stream);
        return;
    }
    const char *tracedDevice = report->rows[0].launch->deviceName;
    const char *replayText =
        !*report->deviceName ? ", and not replayed. Sites are ranked by their memory transactions."
        : strcmp(report->deviceName, tracedDevice) == 0
            ? ", and replayed on the same model. Sites are ranked by the time that contention "
              "costs in one launch."
            : NULL;
    ShortString text = String_format("Recorded on %s", tracedDevice);
    if (replayText)
        String_appendFormat(text.text, sizeof text.text, "%s", replayText);
    else
        String_appendFormat(text.text, sizeof text.text,
                            " but replayed on %s, so Kernel and Replay are not comparable.",
                            report->deviceName);
    String_printWrapped(stream, String_sanitize(text.text), 0, 0);
    fprintf(stream, "\n" ROW_FORMAT ROW_FORMAT, "", "", "", "", "Hottest", "Kernel", "Replay",
            "No conflict", "Site", "Atomic", "Updates", "Distinct", "%", "us", "us", "us");
}

void ReportWriter_writeTable(FILE *stream, const TraceReport *report) {
    writeHeading(stream, report);
    for (size_t i = 0; i < report->rowCount; i++)
        writeTableRow(stream, report, &report->rows[i]);
    if (report->trace->omissionCount)
        fputc('\n', stream);
    ReportWriter_writeOmissions(stream, report->trace, NULL);
}

void ReportWriter_writeNextCommand(FILE *stream, const TraceReport *report, const char *tracePath) {
    for (const SiteReport *row = report->rows; row < report->rows + report->rowCount; row++) {
        if (isnan(row->strategyGain) || row->site->space != SPACE_GLOBAL ||
            (row->site->isResultUsed && !row->site->isCasLoop))
            continue;
        fputs("\nNext, with FILE.cu for CUDA or FILE.py for PyTorch:\n  atomscope advise ", stream);
        String_writeShellQuoted(stream, tracePath);
        fprintf(stream, " --site %zu --export FILE\n", row->siteNumber);
        return;
    }
}
