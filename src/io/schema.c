#include "io/schema.h"

#include <string.h>
#include <strings.h>

#include "config/value_list.h"
#include "util/decimal.h"
#include "util/memory.h"

typedef enum {
    COLUMN_TYPE_DOUBLE,       // a double; NaN is unknown
    COLUMN_TYPE_UINT_NONZERO, // a uint32_t; 0 is unknown
    COLUMN_TYPE_UINT,         // a uint32_t; 0 is unknown only if there are no samples
    COLUMN_TYPE_TEXT,         // a char array
    COLUMN_TYPE_ENUM,         // an enum
    COLUMN_TYPE_BOOL,         // a bool
    COLUMN_TYPE_SAMPLES,      // Result.samples
    COLUMN_TYPE_INDEX_FILE,   // a string of Point.indices; io/row_parser.c reads these columns
    COLUMN_TYPE_VERSION,      // FORMAT_VERSION
} ColumnType;

// A column other than a knob, and the member of Result that stores it.
typedef struct {
    const char *name, *description;
    ColumnType type;
    size_t offset, byteCount;
    const char *const *valueNames; // for COLUMN_TYPE_ENUM and COLUMN_TYPE_BOOL
    size_t valueNameCount;
} ColumnSpec;

static const char *const SOURCE_NAMES[] = {"live", "recorded"}, *const BOOL_NAMES[] = {"no", "yes"};

#define RESULT_MEMBER(member)                                                                      \
    .offset = offsetof(Result, member), .byteCount = sizeof(((Result *)NULL)->member)
#define VALUE_NAMES(list) .valueNames = (list), .valueNameCount = ARRAY_SIZE(list)
_Static_assert(sizeof(ResultStatus) == sizeof(uint32_t), "an enum is read as a uint32_t");

// `format` is last and never empty, so that a truncated row is always detected.
static const ColumnSpec COLUMN_SPECS[] = {
    {"backend", "cuda or cpu", COLUMN_TYPE_ENUM, RESULT_MEMBER(device.backend),
     VALUE_NAMES(BACKEND_NAMES)},
    {"device", "the device's name", COLUMN_TYPE_TEXT, RESULT_MEMBER(device.name)},
    {"source", "live, or recorded if the row was read from a file", COLUMN_TYPE_BOOL,
     RESULT_MEMBER(device.isRecorded), VALUE_NAMES(SOURCE_NAMES)},
    {"status", "ok, unsupported, not-recorded or failed, with the reason in note", COLUMN_TYPE_ENUM,
     RESULT_MEMBER(status), VALUE_NAMES(STATUS_NAMES)},
    {"gops", "median throughput, in billions of updates per second", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(gops)},
    {"gops_low", "lower end of that median's 95% interval", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(gopsLow)},
    {"gops_high", "upper end of that median's 95% interval", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(gopsHigh)},
    {"cycles", "median latency in cycles, if the metric is latency", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(cycles)},
    {"cycles_low", "lower end of that median's 95% interval", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(cyclesLow)},
    {"cycles_high", "upper end of that median's 95% interval", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(cyclesHigh)},
    {"check", "the verification result: exact, rounded or lost", COLUMN_TYPE_ENUM,
     RESULT_MEMBER(verifyStatus), VALUE_NAMES(VERIFY_STATUS_NAMES)},
    {"lost_pct", "percent of updates missing from the result", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(lostPct)},
    {"error_pct", "error of float sums against the exact sums, in percent", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(errorPct)},
    {"varies", "yes if two runs of the same float sum gave different bits, or no", COLUMN_TYPE_ENUM,
     RESULT_MEMBER(determinism), VALUE_NAMES(VARIES_COLUMN_VALUES)},
    {"retries", "failed attempts per update, in kernels with a retry loop", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(retriesPerUpdate)},
    {"samples", "number of samples in values", COLUMN_TYPE_UINT_NONZERO,
     RESULT_MEMBER(sampleCount)},
    {"disturbed", "number of samples disturbed by other work on the device", COLUMN_TYPE_UINT,
     RESULT_MEMBER(disturbedCount)},
    {"rough", "yes for a preliminary result, no for a converged one", COLUMN_TYPE_BOOL,
     RESULT_MEMBER(isPreview), VALUE_NAMES(BOOL_NAMES)},
    {"model_gops", "the model's throughput estimate, if it has one", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(modelGops)},
    {"why", "one sentence that names the bottleneck", COLUMN_TYPE_TEXT, RESULT_MEMBER(explanation)},
    {"note", "why the status is not ok, or a caveat on the measurement", COLUMN_TYPE_TEXT,
     RESULT_MEMBER(note)},
    {"work", "updates per sample", COLUMN_TYPE_DOUBLE, RESULT_MEMBER(updatesPerSample)},
    {"launch_block", "threads per block in the launch", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(blockSize)},
    {"launch_grid", "blocks in the launch", COLUMN_TYPE_DOUBLE, RESULT_MEMBER(gridSize)},
    {"longest_ms", "duration of the longest timed launch, including calibration",
     COLUMN_TYPE_DOUBLE, RESULT_MEMBER(maxLaunchMs)},
    {"clock_mhz", "the SM clock frequency measured during sampling", COLUMN_TYPE_DOUBLE,
     RESULT_MEMBER(clockMhz)},
    {"seed", "seed of the address pattern", COLUMN_TYPE_UINT, RESULT_MEMBER(seed)},
    {"driver", "CUDA version of the driver", COLUMN_TYPE_TEXT, RESULT_MEMBER(device.driverVersion)},
    {"compiler", "the kernels' compiler and its version", COLUMN_TYPE_TEXT,
     RESULT_MEMBER(device.compilerVersion)},
    {"arch", "compute capability: 90 for sm_90", COLUMN_TYPE_UINT_NONZERO,
     RESULT_MEMBER(device.arch)},
    {"sms", "number of SMs, or of CPU cores", COLUMN_TYPE_UINT_NONZERO,
     RESULT_MEMBER(device.smCount)},
    {"max_warps", "maximum warps per SM, or maximum threads on the CPU", COLUMN_TYPE_UINT_NONZERO,
     RESULT_MEMBER(device.maxWarps)},
    {"values", "space-separated samples in measurement order, in Gop/s or cycles",
     .type = COLUMN_TYPE_SAMPLES},
    {"indices_hash", "hash of the selected indices, which identifies them",
     .type = COLUMN_TYPE_INDEX_FILE},
    {"indices_selection", "part of the index file that was read, such as column=dst",
     .type = COLUMN_TYPE_INDEX_FILE},
    {"version", "version of atomscope that measured the point", COLUMN_TYPE_TEXT,
     RESULT_MEMBER(programVersion)},
    {"l2_kib", "size of the GPU's L2 cache, in KiB", COLUMN_TYPE_UINT_NONZERO,
     RESULT_MEMBER(device.l2Kib)},
    {"memory_mib", "size of the GPU's memory, in MiB", COLUMN_TYPE_UINT_NONZERO,
     RESULT_MEMBER(device.memoryMib)},
    {"preempted_pct", "GPU time that another process took, if the result accounts for it",
     COLUMN_TYPE_DOUBLE, RESULT_MEMBER(preemptedPct)},
    {"format", "version of this file format", .type = COLUMN_TYPE_VERSION},
};
_Static_assert(KNOB_COUNT + ARRAY_SIZE(COLUMN_SPECS) == COLUMN_COUNT,
               "COLUMN_COUNT must match COLUMN_SPECS");

const char *Column_getName(size_t column) {
    return column < KNOB_COUNT ? Knob_get((KnobId)column)->name
                               : COLUMN_SPECS[column - KNOB_COUNT].name;
}

void Column_getAllNames(const char *names[COLUMN_COUNT]) {
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        names[column] = Column_getName(column);
}

const char *Column_getDescription(size_t column) {
    return column < KNOB_COUNT ? Knob_get((KnobId)column)->helpText
                               : COLUMN_SPECS[column - KNOB_COUNT].description;
}

size_t Column_find(const char *name) {
    ShortString normalizedName = String_format("%s", name);
    for (char *separator = normalizedName.text; (separator = strpbrk(separator, " -."));)
        *separator = '_';
    size_t column = 0;
    while (column < COLUMN_COUNT && strcasecmp(normalizedName.text, Column_getName(column)) != 0)
        column++;
    return column;
}

CellKind Column_getKind(size_t column) {
    if (column < KNOB_COUNT)
        return Knob_hasNamedValues((KnobId)column) ? CELL_TEXT : CELL_NUMBER;
    switch (COLUMN_SPECS[column - KNOB_COUNT].type) {
    case COLUMN_TYPE_TEXT:
    case COLUMN_TYPE_INDEX_FILE:
    case COLUMN_TYPE_ENUM:
    case COLUMN_TYPE_BOOL: return CELL_TEXT;
    case COLUMN_TYPE_SAMPLES: return CELL_SAMPLES;
    default: return CELL_NUMBER;
    }
}

static CellValue getKnobCell(KnobId id, const Point *point) {
    const KnobValue value = Point_getValue(point, id);
    if (!Point_isKnobActive(point, Knob_resolveAlias(id)) ||
        (Knob_get(id)->allowsAuto && value.number == KNOB_AUTO))
        return CellValue_makeText("");
    return Column_getKind(id) == CELL_TEXT ? CellValue_makeText(KnobValue_getName(id, value))
                                           : CellValue_makeNumber(value.number);
}

static CellValue getIndexFileCell(size_t column, const InputFile *file) {
    if (!file)
        return CellValue_makeText("");
    return CellValue_makeText(column == COLUMN_INDICES_HASH ? file->hashText : file->selection);
}

CellValue Column_getCell(size_t column, const Result *result) {
    if (column < KNOB_COUNT)
        return getKnobCell((KnobId)column, &result->point);
    const ColumnSpec *spec = &COLUMN_SPECS[column - KNOB_COUNT];
    const void *member = (const char *)result + spec->offset;
    const uint32_t *uintMember = member;
    switch (spec->type) {
    case COLUMN_TYPE_DOUBLE: return CellValue_makeNumber(*(const double *)member);
    case COLUMN_TYPE_UINT_NONZERO:
        return CellValue_makeNumber(*uintMember ? (double)*uintMember : NAN);
    case COLUMN_TYPE_UINT:
        return CellValue_makeNumber(*uintMember || result->sampleCount ? (double)*uintMember : NAN);
    case COLUMN_TYPE_TEXT: return CellValue_makeText(member);
    case COLUMN_TYPE_INDEX_FILE: return getIndexFileCell(column, result->point.indices);
    case COLUMN_TYPE_ENUM: return CellValue_makeText(spec->valueNames[*uintMember]);
    case COLUMN_TYPE_BOOL: return CellValue_makeText(spec->valueNames[*(const bool *)member]);
    case COLUMN_TYPE_SAMPLES:
        return (CellValue){result->sampleCount ? CELL_SAMPLES : CELL_EMPTY,
                           .samples = result->samples, .sampleCount = result->sampleCount};
    default: return CellValue_makeNumber(FORMAT_VERSION);
    }
}

void Column_writeResult(RecordWriter *writer, const Result *result) {
    CellValue cells[COLUMN_COUNT];
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        cells[column] = Column_getCell(column, result);
    RecordWriter_writeRow(writer, cells);
}

static bool parseKnobCell(KnobValue *value, KnobId id, const CellValue *cell, InputFilePool *files,
                          Error *error) {
    if (cell->kind == CELL_TEXT)
        return KnobValue_parse(value, id, cell->text, files, error);
    // Fast path: nearly every number is an integer in range, which needs no second parse.
    const Knob *knob = Knob_get(id);
    const double number = cell->number;
    *value = KnobValue_fromNumber(fabs(number));
    return (number >= knob->min && number <= knob->max && number == floor(number)) ||
           KnobValue_parse(value, id, Decimal_format(number).text, files, error);
}

static bool setKnobCell(KnobId id, Point *point, const CellValue *cell, InputFilePool *files,
                        Error *error) {
    KnobValue value;
    if (!parseKnobCell(&value, id, cell, files, error))
        return false;
    Point_setValue(point, id, value);
    return true;
}

static bool setEnumValue(const ColumnSpec *spec, void *member, const char *text, Error *error) {
    const size_t index = String_findIndex(text, spec->valueNames, spec->valueNameCount);
    // If the first value name is empty, the error message omits it.
    const size_t firstNamedIndex = !*spec->valueNames[0];
    if (index == spec->valueNameCount)
        return FAIL(error, ERROR_USAGE, "'%.80s' is not one of %s", text,
                    String_join(spec->valueNames + firstNamedIndex,
                                spec->valueNameCount - firstNamedIndex, ", ")
                        .text);
    if (spec->type == COLUMN_TYPE_BOOL)
        *(bool *)member = index != 0;
    else
        *(uint32_t *)member = (uint32_t)index;
    return true;
}

static bool setSamples(Result *result, const CellValue *cell, Error *error) {
    if (cell->sampleCount && result->sampleCount && cell->sampleCount != result->sampleCount)
        return FAIL(error, ERROR_USAGE, "holds %zu samples, but the column 'samples' says %u",
                    cell->sampleCount, result->sampleCount);
    result->sampleCount = (uint32_t)cell->sampleCount;
    if (cell->sampleCount)
        memcpy(result->samples, cell->samples, cell->sampleCount * sizeof *cell->samples);
    return true;
}

static bool setNumber(const ColumnSpec *spec, void *member, double number, Error *error) {
    if (spec->type == COLUMN_TYPE_VERSION && number > FORMAT_VERSION)
        return FAIL(error, ERROR_USAGE,
                    "format %g is newer than format %d, which this atomscope "
                    "reads; update atomscope",
                    number, FORMAT_VERSION);
    if (spec->type == COLUMN_TYPE_VERSION)
        return number == FORMAT_VERSION ||
               FAIL(error, ERROR_USAGE, "there is no format %g", number);
    if (number < 0)
        return FAIL(error, ERROR_USAGE, "%g is negative", number);
    if (spec->type == COLUMN_TYPE_DOUBLE)
        *(double *)member = number;
    else if (number == floor(number) && number <= UINT32_MAX)
        *(uint32_t *)member = (uint32_t)number;
    else
        return FAIL(error, ERROR_USAGE, "%.12g is not an integer in 0..%u", number, UINT32_MAX);
    return true;
}

bool Column_setCell(size_t column, Result *result, const CellValue *cell, InputFilePool *files,
                    Error *error) {
    const ColumnSpec *spec = column < KNOB_COUNT ? NULL : &COLUMN_SPECS[column - KNOB_COUNT];
    if (spec && spec->type == COLUMN_TYPE_SAMPLES)
        return setSamples(result, cell, error);
    if (cell->kind == CELL_EMPTY)
        return true;
    if (!spec)
        return setKnobCell((KnobId)column, &result->point, cell, files, error);
    void *member = (char *)result + spec->offset;
    if (cell->kind == CELL_NUMBER)
        return setNumber(spec, member, cell->number, error);
    if (spec->type != COLUMN_TYPE_TEXT)
        return setEnumValue(spec, member, cell->text, error);
    return memccpy(member, cell->text, '\0', spec->byteCount) ||
           FAIL(error, ERROR_USAGE, "longer than the limit of %zu bytes", spec->byteCount - 1);
}
