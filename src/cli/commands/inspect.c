// inspect FILE: prints contention statistics of the indices in a file. It needs no GPU.
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/index_source.h"
#include "indices/nearest_knobs.h"
#include "io/atomic_file.h"
#include "io/record_writer.h"
#include "util/memory.h"

enum { MAX_ROWS = 1000 };

static const char *const COLUMN_NAMES[] = {
    "file",
    "updates",
    "distinct",
    "min",
    "max",
    "hottest",
    "hottest_pct",
    "top256_pct",
    "half_indices",
    "effective_targets",
    "arrange",
    "runs",
    "mean_run",
    "longest_run",
    "warp_duplicate_pct",
    "type",
    "stride",
    "width",
    "offset",
    "sectors_per_warp",
    "lines_per_warp",
    "nearest_conflict",
    "nearest_warps",
    "nearest_stride",
    "nearest_targets",
    "nearest_among",
    "nearest_skew",
    "nearest_footprint",
    "nearest_lanes",
};

// The knobs of the last columns.
static const KnobId NEAREST_KNOBS[] = {KNOB_CONFLICT, KNOB_WARPS, KNOB_STRIDE,    KNOB_TARGETS,
                                       KNOB_AMONG,    KNOB_SKEW,  KNOB_FOOTPRINT, KNOB_LANES};
enum { FIRST_NEAREST_COLUMN = ARRAY_SIZE(COLUMN_NAMES) - ARRAY_SIZE(NEAREST_KNOBS) };

typedef struct {
    const char *path;
    Indices indices;
    const SiteIndices *site; // NULL unless the file is a trace
    SkewStats skew;
    RunLengthStats runLengths; // of the current index order
    FILE *stream;
    RecordWriter *writer; // NULL for a table
} InspectReport;

static const char *getKnobValueName(const Point *point, KnobId id) {
    return KnobValue_getName(id, Point_getValue(point, id));
}

static const char *pluralizeIndex(size_t indexCount) {
    return indexCount == 1 ? "index" : "indices";
}

static void printSkew(const InspectReport *report) {
    const Indices *indices = &report->indices;
    const SkewStats *skew = &report->skew;
    ShortString name =
        String_format("%s", strcmp(report->path, "-") ? report->path : "standard input");
    fprintf(report->stream,
            "%s\n"
            "  Updates               %zu\n"
            "  Distinct indices      %zu, in %u..%u\n"
            "  Hottest index         %u, with %.2f %% of the updates\n",
            String_sanitize(name.text), indices->count, skew->distinctCount, indices->min,
            indices->max, skew->modeIndex, skew->modePct);
    if (skew->distinctCount > PROFILE_TOP_COUNT)
        fprintf(report->stream, "  The %d hottest       %.2f %% of the updates\n",
                PROFILE_TOP_COUNT, skew->topPct);
    fprintf(
        report->stream,
        "  Half of the updates   go to %zu %s\n"
        "  Effective targets     %s: this many uniform addresses give the same collision rate\n",
        skew->halfCoverageCount, pluralizeIndex(skew->halfCoverageCount),
        String_formatNumber(skew->effectiveCount).text);
}

static double computeMeanRunLength(const InspectReport *report) {
    return (double)report->indices.count / (double)report->runLengths.runCount;
}

static void printRunLengths(const InspectReport *report, IndexOrder indexOrder) {
    static const char *const headings[] = {"In the order given", "Sorted", "Shuffled"};
    const RunLengthStats *runLengths = &report->runLengths;
    fprintf(report->stream,
            "\n%s%s\n"
            "  Runs of one index     %zu, of %s on average and %zu at most\n"
            "  Duplicates in a warp  %.1f %% repeat an earlier entry in their group of 32\n",
            headings[indexOrder],
            runLengths->isAscending && indexOrder == INDEX_ORDER_ORIGINAL ? ", which is sorted"
                                                                          : "",
            runLengths->runCount, String_formatNumber(computeMeanRunLength(report)).text,
            runLengths->maxRunLength, runLengths->warpDuplicatePct);
}

static void printRow(const InspectReport *report, const Point *point, CoalescingStats coalescing,
                     const Point *nearest) {
    const uint32_t offset = point->offset;
    fprintf(report->stream, "  Sectors per warp      %s, on %s lines (%s, stride %u, width %u%s)\n",
            String_formatNumber(coalescing.sectorsPerWarp).text,
            String_formatNumber(coalescing.linesPerWarp).text, getKnobValueName(point, KNOB_TYPE),
            point->stride, point->width, offset ? String_format(", offset %u", offset).text : "");
    fprintf(report->stream, "  Nearest knobs         %s\n", NearestKnobs_formatFlags(nearest).text);
}

static void addRow(const InspectReport *report, const Point *point, CoalescingStats coalescing,
                   const Point *nearest) {
    const SkewStats *skew = &report->skew;
    CellValue cells[ARRAY_SIZE(COLUMN_NAMES)] = {
        CellValue_makeText(report->path),
        CellValue_makeNumber((double)report->indices.count),
        CellValue_makeNumber((double)skew->distinctCount),
        CellValue_makeNumber(report->indices.min),
        CellValue_makeNumber(report->indices.max),
        CellValue_makeNumber(skew->modeIndex),
        CellValue_makeNumber(Result_roundValue(skew->modePct)),
        CellValue_makeNumber(Result_roundValue(skew->topPct)),
        CellValue_makeNumber((double)skew->halfCoverageCount),
        CellValue_makeNumber(Result_roundValue(skew->effectiveCount)),
        CellValue_makeText(getKnobValueName(point, KNOB_ARRANGE)),
        CellValue_makeNumber((double)report->runLengths.runCount),
        CellValue_makeNumber(Result_roundValue(computeMeanRunLength(report))),
        CellValue_makeNumber((double)report->runLengths.maxRunLength),
        CellValue_makeNumber(Result_roundValue(report->runLengths.warpDuplicatePct)),
        CellValue_makeText(getKnobValueName(point, KNOB_TYPE)),
        CellValue_makeNumber(point->stride),
        CellValue_makeNumber(point->width),
        CellValue_makeNumber(point->offset),
        CellValue_makeNumber(Result_roundValue(coalescing.sectorsPerWarp)),
        CellValue_makeNumber(Result_roundValue(coalescing.linesPerWarp)),
    };
    for (size_t i = 0; i < ARRAY_SIZE(NEAREST_KNOBS); i++) {
        const KnobId id = NEAREST_KNOBS[i];
        const double value = Point_getValue(nearest, id).number;
        cells[FIRST_NEAREST_COLUMN + i] =
            Knob_hasNamedValues(id)
                ? CellValue_makeText(getKnobValueName(nearest, id))
                : CellValue_makeNumber(Knob_get(id)->allowsAuto && value == KNOB_AUTO ? NAN
                                                                                      : value);
    }
    RecordWriter_writeRow(report->writer, cells);
}

static bool reportIndexOrder(InspectReport *report, const Sweep *sweep, IndexOrder indexOrder,
                             uint32_t seed, Error *error) {
    Indices reorderedCopy = {0};
    if (indexOrder != INDEX_ORDER_ORIGINAL &&
        !Indices_createReorderedCopy(&reorderedCopy, &report->indices, indexOrder, seed, error))
        return false;
    const Indices *indices = reorderedCopy.items ? &reorderedCopy : &report->indices;
    report->runLengths = Profile_computeRunLengths(indices);
    if (!report->writer)
        printRunLengths(report, indexOrder);
    for (size_t i = 0; i < Sweep_countPoints(sweep); i++) {
        const Point point = Sweep_getPoint(sweep, i);
        if (point.arrange != indexOrder)
            continue;
        const Point nearest =
            report->site ? SiteIndices_findNearestKnobs(report->site, indices, report->skew, point)
                         : NearestKnobs_find(indices, report->skew,
                                             Point_copyWithNumber(point, KNOB_WARPS, KNOB_AUTO));
        (report->writer ? addRow : printRow)(report, &point,
                                             Profile_computeCoalescing(indices, &point), &nearest);
    }
    Indices_free(&reorderedCopy);
    return true;
}

static bool writeReport(FILE *stream, OutputFormat format, const Options *options,
                        const Sweep *sweep, const Indices *indices, Error *error) {
    RecordWriter writer = {stream, format == FORMAT_JSON, COLUMN_NAMES,
                           .columnCount = ARRAY_SIZE(COLUMN_NAMES)};
    InspectReport report = {options->arguments[0], *indices, options->site, .stream = stream,
                            .writer = format == FORMAT_TABLE ? NULL : &writer};
    report.skew = Profile_computeSkew(&report.indices);
    if (report.writer)
        RecordWriter_writeHeader(&writer);
    else
        printSkew(&report);
    const ValueList *indexOrders = &sweep->values[KNOB_ARRANGE];
    bool ok = true;
    for (size_t i = 0; ok && i < indexOrders->count; i++)
        ok = reportIndexOrder(&report, sweep, (IndexOrder)indexOrders->items[i].number,
                              options->measureOptions.seed, error);
    if (report.writer)
        RecordWriter_writeFooter(&writer);
    return ok;
}

static bool resolveKnobs(Sweep *sweep, const Options *options, Error *error) {
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        const bool isSupported = id == KNOB_TYPE || id == KNOB_STRIDE || id == KNOB_WIDTH ||
                                 id == KNOB_OFFSET || id == KNOB_ARRANGE ||
                                 options->siteKnobMask >> id & 1;
        if (Sweep_hasExactKnob(sweep, id) && !isSupported && id != KNOB_INDICES)
            return FAIL(
                error, ERROR_USAGE,
                "--%s does not apply to inspect, whose knobs are --type, --stride, --width, "
                "--offset and --arrange",
                Knob_get(id)->name);
    }
    ValueList_addNumber(&sweep->values[KNOB_KERNEL], KERNEL_RED);
    return Sweep_resolve(sweep, 1, error) &&
           (Sweep_countPoints(sweep) <= MAX_ROWS ||
            FAIL(error, ERROR_USAGE, "the knob values produce %zu profiles; the limit is %d",
                 Sweep_countPoints(sweep), MAX_ROWS));
}

bool Inspect_run(const Options *options, Error *error) {
    const OutputOptions outputOptions = Options_getOutputOptions(options);
    const OutputFormat format = Output_getFormat(&outputOptions);
    if (format == FORMAT_CHART || format == FORMAT_SVG)
        return FAIL(error, ERROR_USAGE, "inspect supports only --format table, csv and json");
    Sweep sweep = Sweep_copy(&options->sweep);
    AtomicFile file;
    Indices indices = {0};
    bool ok = resolveKnobs(&sweep, options, error) && Output_checkWritable(&outputOptions, error) &&
              Options_readIndices(options, &indices, error) &&
              AtomicFile_open(&file, outputOptions.path, outputOptions.canOverwrite, error);
    if (ok)
        Indices_printSummary(&indices);
    if (ok && writeReport(file.stream, format, options, &sweep, &indices, error)) {
        ok = AtomicFile_commit(&file, error);
    } else if (ok) {
        AtomicFile_discard(&file);
        ok = false;
    }
    Indices_free(&indices);
    Sweep_free(&sweep);
    return ok;
}
