// Writes a Comparison as text, CSV or JSON.
#include "io/comparison.h"

#include <stdlib.h>
#include <string.h>

#include "io/knob_columns.h"
#include "io/schema.h"
#include "plot/cell_buffer.h"
#include "plot/figure.h"
#include "util/memory.h"

enum { MAX_UNMATCHED_LISTED = 5, LINE_WIDTH = 80, CONTINUATION_INDENT = 4, PAIR_CELL_COUNT = 7 };

// A row of cells is PAIR_CELL_COUNT consecutive NUL-terminated strings.
static const char HEADER_CELLS[] = "old\0new\0unit\0ratio\0low\0high\0verdict";

typedef struct {
    KnobColumns knobColumns;
    char *cells; // one row of cells for each matched pair
    int cellWidths[PAIR_CELL_COUNT];
    // False if the knob columns would exceed LINE_WIDTH. Each row is then preceded by its point.
    bool hasKnobColumns;
} ReportLayout;

static bool isMatched(const ResultPair *pair) {
    return pair->oldResult && pair->newResult;
}

static void appendClause(ShortString *note, const char *subject, const char *clause) {
    String_appendNote(note->text, sizeof note->text, String_format("%s%s", subject, clause).text);
}

static bool isCpuRowInMixedFile(const Comparison *comparison, const Result *result) {
    return comparison->hasMixedBackends && result->device.backend == BACKEND_CPU;
}

static ShortString formatPairNote(const Comparison *comparison, const ResultPair *pair) {
    ShortString note = String_format("%s", pair->isRegression ? "REGRESSION" : "");
    for (int sideIndex = 0; sideIndex < 2; sideIndex++) {
        const Result *result = sideIndex ? pair->newResult : pair->oldResult;
        const char *warning = result->status != STATUS_OK             ? STATUS_NAMES[result->status]
                              : result->isPreview                     ? "is preliminary"
                              : isnan(Result_getEstimate(result).low) ? "has no interval"
                              : result->disturbedCount                ? "was disturbed"
                                                                      : NULL;
        if (warning)
            appendClause(&note, sideIndex ? "NEW " : "OLD ", warning);
    }
    if (pair->isUndecidedByClock)
        appendClause(&note, "", ClockDrift_format(pair->clockDrift).text);
    if (isCpuRowInMixedFile(comparison, pair->oldResult))
        appendClause(&note, "", "on the CPU");
    if (Result_lacksContentHash(pair->oldResult))
        appendClause(&note, "", MISSING_HASH_NOTE);
    return note;
}

static const char *getPairUnit(const ResultPair *pair) {
    return Figure_getUnit(pair->oldResult->point.metric);
}

void Comparison_writeRecords(FILE *stream, const Comparison *comparison, bool isJson) {
    static const char *const comparisonColumns[] = {
        "old_device", "new_device",   "source",           "unit",       "old",
        "new",        "ratio",        "ratio_low",        "ratio_high", "verdict",
        "note",       "indices_hash", "indices_selection"};
    const char *columnNames[KNOB_COUNT + ARRAY_SIZE(comparisonColumns)];
    for (size_t column = 0; column < ARRAY_SIZE(columnNames); column++)
        columnNames[column] =
            column < KNOB_COUNT ? Column_getName(column) : comparisonColumns[column - KNOB_COUNT];
    RecordWriter writer = {stream, isJson, columnNames, .columnCount = ARRAY_SIZE(columnNames)};
    RecordWriter_writeHeader(&writer);
    for (const ResultPair *pair = comparison->pairs;
         pair < comparison->pairs + comparison->pairCount; pair++) {
        if (!isMatched(pair))
            continue;
        const ShortString note = formatPairNote(comparison, pair);
        const CellValue comparisonCells[ARRAY_SIZE(comparisonColumns)] = {
            CellValue_makeText(pair->oldResult->device.name),
            CellValue_makeText(pair->newResult->device.name),
            CellValue_makeText("recorded"),
            CellValue_makeText(getPairUnit(pair)),
            CellValue_makeNumber(Result_getEstimate(pair->oldResult).median),
            CellValue_makeNumber(Result_getEstimate(pair->newResult).median),
            CellValue_makeNumber(Result_roundValue(pair->ratio.median)),
            CellValue_makeNumber(Result_roundValue(pair->ratio.low)),
            CellValue_makeNumber(Result_roundValue(pair->ratio.high)),
            CellValue_makeText(COMPARISON_OUTCOME_NAMES[pair->outcome]),
            CellValue_makeText(note.text),
            Column_getCell(COLUMN_INDICES_HASH, pair->oldResult),
            Column_getCell(COLUMN_INDICES_SELECTION, pair->oldResult),
        };
        CellValue cells[ARRAY_SIZE(columnNames)];
        for (size_t column = 0; column < ARRAY_SIZE(columnNames); column++)
            cells[column] = column < KNOB_COUNT ? Column_getCell(column, pair->oldResult)
                                                : comparisonCells[column - KNOB_COUNT];
        RecordWriter_writeRow(&writer, cells);
    }
    RecordWriter_writeFooter(&writer);
}

static ShortString formatRatio(double ratio) {
    if (ratio < 0.001) // fixed-point notation would widen the column
        return String_format("%.1e", ratio);
    return ratio >= 0.1 && ratio < 10 ? String_format("%.3f", ratio) : String_formatNumber(ratio);
}

static void appendPairCells(FILE *buffer, const ResultPair *pair) {
    fprintf(buffer, "%s%c%s%c%s%c%s%c%s%c%s%c%s%c",
            String_formatNumber(Result_getEstimate(pair->oldResult).median).text, 0,
            String_formatNumber(Result_getEstimate(pair->newResult).median).text, 0,
            getPairUnit(pair), 0, formatRatio(pair->ratio.median).text, 0,
            formatRatio(pair->ratio.low).text, 0, formatRatio(pair->ratio.high).text, 0,
            COMPARISON_OUTCOME_NAMES[pair->outcome], 0);
}

static void widenColumns(ReportLayout *layout, const char *cells, size_t byteCount) {
    for (size_t offset = 0, cellIndex = 0; offset < byteCount; cellIndex++) {
        int *width = &layout->cellWidths[cellIndex % PAIR_CELL_COUNT];
        *width = Int_max(*width, (int)strlen(cells + offset));
        offset += strlen(cells + offset) + 1;
    }
}

static ReportLayout createLayout(const Comparison *comparison, BackendKind backend) {
    ReportLayout layout = {0};
    size_t byteCount;
    FILE *buffer = Memory_exitIfNull(open_memstream(&layout.cells, &byteCount));
    for (size_t i = 0; i < comparison->pairCount; i++) {
        const ResultPair *pair = &comparison->pairs[i];
        if (!isMatched(pair))
            continue;
        appendPairCells(buffer, pair);
        KnobColumns_addPoint(&layout.knobColumns, &pair->oldResult->point);
    }
    fclose(buffer);
    widenColumns(&layout, HEADER_CELLS, sizeof HEADER_CELLS);
    widenColumns(&layout, Memory_exitIfNull(layout.cells), byteCount);
    int lineWidth = KnobColumns_getWidth(&layout.knobColumns, backend) - 2;
    for (int i = 0; i < PAIR_CELL_COUNT; i++)
        lineWidth += layout.cellWidths[i] + 2;
    layout.hasKnobColumns = lineWidth <= LINE_WIDTH;
    return layout;
}

// Writes one row of cells, right-aligned except for the verdict, and `note`. Returns the next row.
static const char *writeCells(FILE *stream, const ReportLayout *layout, const char *cells,
                              const char *note) {
    const int verdictIndex = PAIR_CELL_COUNT - 1;
    for (int i = 0; i < verdictIndex; i++, cells += strlen(cells) + 1)
        fprintf(stream, "%*s  ", layout->cellWidths[i], cells);
    fprintf(stream, "%-*s%s\n", *note ? layout->cellWidths[verdictIndex] + 2 : 0, cells, note);
    return cells + strlen(cells) + 1;
}

static void writePoint(FILE *stream, ReportLayout *layout, BackendKind backend,
                       const Point *point) {
    if (layout->hasKnobColumns) {
        KnobColumns_writeRow(&layout->knobColumns, stream, backend, point);
    } else {
        ShortString description = Point_format(point);
        fprintf(stream, "%s\n%*s", String_sanitize(description.text), CONTINUATION_INDENT, "");
    }
}

static void writeTable(FILE *stream, const Comparison *comparison, BackendKind backend) {
    if (comparison->pairCount == comparison->oldOnlyCount + comparison->newOnlyCount)
        return;
    ReportLayout layout = createLayout(comparison, backend);
    fputs("NEW's speed over OLD's, with its 95% interval", stream);
    KnobColumns_writeConstants(&layout.knobColumns, stream, backend, ", at ");
    fputs("\n\n", stream);
    if (layout.hasKnobColumns)
        KnobColumns_writeHeader(&layout.knobColumns, stream, backend);
    else
        fprintf(stream, "point\n%*s", CONTINUATION_INDENT, "");
    writeCells(stream, &layout, HEADER_CELLS, "");
    const char *cells = layout.cells;
    for (size_t i = 0; i < comparison->pairCount; i++) {
        const ResultPair *pair = &comparison->pairs[i];
        if (!isMatched(pair))
            continue;
        writePoint(stream, &layout, backend, &pair->oldResult->point);
        cells = writeCells(stream, &layout, cells, formatPairNote(comparison, pair).text);
    }
    fputc('\n', stream);
    free(layout.cells);
}

static void writeUnmatchedPoints(FILE *stream, const Comparison *comparison, bool isOldSide) {
    const size_t unmatchedPointCount =
        isOldSide ? comparison->oldOnlyCount : comparison->newOnlyCount;
    if (unmatchedPointCount)
        fprintf(stream, "%zu only in %s:\n", unmatchedPointCount, isOldSide ? "OLD" : "NEW");
    for (size_t i = 0, listedCount = 0;
         i < comparison->pairCount && listedCount < MAX_UNMATCHED_LISTED; i++) {
        const ResultPair *pair = &comparison->pairs[i];
        if (isOldSide ? pair->newResult : pair->oldResult)
            continue;
        const Result *result = isOldSide ? pair->oldResult : pair->newResult;
        ShortString description = Point_format(&result->point);
        fprintf(stream, "  %s%s\n", String_sanitize(description.text),
                isCpuRowInMixedFile(comparison, result) ? " on the CPU" : "");
        listedCount++;
    }
    if (unmatchedPointCount > MAX_UNMATCHED_LISTED)
        fprintf(stream, "  and %zu more\n", unmatchedPointCount - MAX_UNMATCHED_LISTED);
}

void Comparison_writeSummary(FILE *stream, const Comparison *comparison) {
    const size_t matchedPairCount =
        comparison->pairCount - comparison->oldOnlyCount - comparison->newOnlyCount;
    fprintf(stream, "%zu point%s matched", matchedPairCount, matchedPairCount == 1 ? "" : "s");
    for (size_t outcome = 0, listedCount = 0; outcome < ARRAY_SIZE(COMPARISON_OUTCOME_NAMES);
         outcome++)
        if (comparison->outcomeCounts[outcome])
            fprintf(stream, "%s %zu %s%s", listedCount++ ? "," : ":",
                    comparison->outcomeCounts[outcome], COMPARISON_OUTCOME_NAMES[outcome],
                    outcome == COMPARISON_SAME
                        ? String_format(" (within %g%%)", comparison->tolerance.equivalencePct).text
                        : "");
    fputc('\n', stream);
    if (comparison->undecidedByClockCount)
        fprintf(stream,
                "A moved SM clock leaves %zu of them undecided; lock it with nvidia-smi "
                "--lock-gpu-clocks.\n",
                comparison->undecidedByClockCount);
    writeUnmatchedPoints(stream, comparison, true);
    writeUnmatchedPoints(stream, comparison, false);
}

// Breaks a line of `length` bytes at spaces, so that no part exceeds LINE_WIDTH bytes unless it is
// a single word.
static void writeWrappedLine(FILE *stream, const char *line, size_t length) {
    for (size_t width = LINE_WIDTH; length > width; width = LINE_WIDTH - CONTINUATION_INDENT) {
        const char *space = memrchr(line, ' ', width + 1);
        if (!space && !(space = memchr(line, ' ', length)))
            break;
        const char *nextWord = space + strspn(space, " ");
        while (space > line && space[-1] == ' ')
            space--;
        fprintf(stream, "%.*s\n%*s", (int)(space - line), line, CONTINUATION_INDENT, "");
        length -= (size_t)(nextWord - line);
        line = nextWord;
    }
    fprintf(stream, "%.*s\n", (int)length, line);
}

void Comparison_writeReport(FILE *stream, const Comparison *comparison, const char *const names[2],
                            const DeviceInfo devices[2]) {
    char *text;
    size_t textLength;
    FILE *buffer = Memory_exitIfNull(open_memstream(&text, &textLength));
    for (int sideIndex = 0; sideIndex < 2; sideIndex++) {
        ShortString name = String_format("%s", names[sideIndex]);
        fprintf(buffer, "%s  %s: %s, RECORDED\n", sideIndex ? "NEW" : "OLD",
                String_sanitize(name.text), Figure_formatDevice(&devices[sideIndex]).text);
    }
    if (devices[0].backend != devices[1].backend && !comparison->hasMixedBackends)
        fputs("Warps per SM on the GPU are matched with threads on the CPU.\n", buffer);
    writeTable(buffer, comparison, devices[0].backend);
    Comparison_writeSummary(buffer, comparison);
    fclose(buffer);
    for (const char *line = Memory_exitIfNull(text); *line; line += strcspn(line, "\n") + 1)
        writeWrappedLine(stream, line, strcspn(line, "\n"));
    free(text);
}
