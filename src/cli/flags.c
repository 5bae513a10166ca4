#include "cli/flags.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/decimal.h"
#include "util/memory.h"

// clang-format off
// Each macro sets a row's type and destination, and compiles only if the member has that type.
#define DESTINATION(flagType, member, ...) \
    .type = (flagType), \
    .memberOffset = offsetof(Options, member) + _Generic(((Options *)NULL)->member, __VA_ARGS__)
#define BOOL(member) DESTINATION(FLAG_BOOL, member, bool: 0)
#define STRING(member, placeholder) \
    DESTINATION(FLAG_STRING, member, const char *: 0), .valueName = (placeholder)
#define PATH(member) DESTINATION(FLAG_PATH, member, const char *: 0), .valueName = "FILE"
#define RESULTS_PATH(member) \
    DESTINATION(FLAG_RESULTS_PATH, member, const char *: 0), .valueName = "FILE"
#define CHOICE_NAME(member, ...) \
    DESTINATION(FLAG_CHOICE_NAME, member, const char *: 0), .choices = {__VA_ARGS__}
#define CHOICE_INDEX(member, ...) \
    DESTINATION(FLAG_CHOICE_INDEX, member, uint32_t: 0), .choices = {__VA_ARGS__}
#define INTEGER(member, minimum, maximum) \
    DESTINATION(FLAG_INTEGER, member, uint32_t: 0, int: 0), .valueName = "N", \
    .min = (minimum), .max = (maximum)
#define PERCENT(member, minimum, maximum) \
    DESTINATION(FLAG_PERCENT, member, double: 0), .valueName = "PCT", \
    .min = (minimum), .max = (maximum)

const Flag FLAGS[] = {
    {"batch", FLAGS_GLOBAL, "print results instead of starting the explorer",
     BOOL(isBatch)},
    {"backend", FLAGS_BACKEND, "the processor to measure (default: cuda)",
     CHOICE_INDEX(measureOptions.backend, "cuda", "cpu"), .selectsBackend = true},
    {"device", FLAGS_DEVICE, "the GPU's index, as listed by `devices` (default: 0)",
     INTEGER(measureOptions.deviceIndex, 0, 1023), .selectsBackend = true},
    {"replay", FLAGS_REPLAY, "use saved results, or the bundled h100 or h200",
     RESULTS_PATH(replayPath)},
    {"overlay", FLAGS_INTERACTIVE, "plot saved results, or h100 or h200, as a baseline",
     RESULTS_PATH(overlayPath)},
    {"format", FLAGS_FORMAT, "the output format (default: table)",
     CHOICE_NAME(format, "table", "csv", "json", "chart", "svg")},
    {"output", FLAGS_OUTPUT, "write to FILE, in the format of its extension",
     PATH(outputPath)},
    {"force", FLAGS_OUTPUT, "allow --output or --export to replace an existing file",
     BOOL(canOverwrite)},
    {"resume", FLAGS_BATCH, "measure only the points that an incomplete --output lacks",
     BOOL(shouldResume)},
    {"axis", FLAGS_AXIS, "the knob on the x axis",
     DESTINATION(FLAG_KNOB, axis, KnobId: 0), .valueName = "KNOB"},
    {"plot", FLAGS_PLOT, "the column on the y axis (default: by --metric)",
     CHOICE_NAME(plot, PLOT_COLUMN_NAME_LIST)},
    {"title", FLAGS_PLOT, "the title of an SVG or text chart",
     STRING(title, "TEXT")},
    {"scale", FLAGS_PLOT, "the y axis scale (default: by the range of the data)",
     CHOICE_NAME(scale, "log", "linear")},
    {"glyphs", FLAGS_PLOT, "the character set of plots (default: by the locale)",
     CHOICE_NAME(glyphs, "braille", "block", "ascii")},
    {"no-mouse", FLAGS_INTERACTIVE, "disable mouse reporting",
     BOOL(isMouseDisabled)},
    {"precision", FLAGS_PRECISION, "the target half-width of the confidence interval (default: 1)",
     PERCENT(measureOptions.precisionPct, 0.01, 50)},
    {"samples", FLAGS_SAMPLES, "take exactly N samples per point, up to 4096",
     INTEGER(measureOptions.fixedSampleCount, 1, MAX_SAMPLES)},
    {"seed", FLAGS_SEED, "the seed for addresses, operands and shuffling (default: 1)",
     INTEGER(measureOptions.seed, 0, UINT32_MAX)},
    {"column", FLAGS_INDEX_FILE, "the index file's column: a name, a 1-based number, or all",
     STRING(indexReadOptions.column, "COLUMN")},
    {"row", FLAGS_INDEX_FILE, "the index file's row, by 1-based number",
     STRING(indexReadOptions.row, "N")},
    {"dtype", FLAGS_INDEX_FILE, "the element type of a raw binary index file, such as u16 or s64",
     STRING(indexReadOptions.dtype, "TYPE")},
    {"array", FLAGS_INDEX_FILE, "the array or archive member, if the index file has several",
     STRING(indexReadOptions.array, "NAME")},
    {"ignore", FLAGS_INDEX_FILE, "drop these values from the indices, such as -1,-100 or nan",
     STRING(indexReadOptions.ignore, "VALUES")},
    {"remap", FLAGS_INDEX_FILE, "number 64-bit or string keys by first appearance",
     BOOL(indexReadOptions.shouldRemap)},
    {"skip", FLAGS_INDEX_FILE, "the size of the index file's header",
     STRING(indexReadOptions.skip, "BYTES")},
    {"site", FLAGS_INDEX_FILE, "the site, if the index file is a trace with several",
     STRING(indexReadOptions.site, "N")},
    {"export", FLAGS_ADVISE, "write the recommended kernel as a call: FILE.cu, or FILE.py for PyTorch",
     PATH(exportPath)},
    {"deterministic", FLAGS_ADVISE, "rank only kernels whose results are bitwise reproducible",
     BOOL(isDeterministic)},
    {"as", FLAGS_LISTING, "the language of the printed code (default: cuda)",
     CHOICE_INDEX(listingLanguage, "cuda", "ptx", "sass", "torch")},
    {"arch", FLAGS_LISTING, "the target architecture, such as sm_90 (default: the GPU's)",
     DESTINATION(FLAG_ARCH, arch, uint32_t: 0), .valueName = "ARCH", .min = 10, .max = 999},
    {"predict", FLAGS_LESSON, "score one prediction per claim: holds, fails, sometimes or skip",
     STRING(predictions, "LIST")},
    {"answers", FLAGS_LESSON, "include the answers of the closing tasks",
     BOOL(showsAnswers)},
    {"threshold", FLAGS_COMPARE, "exit with 1 if a point is more than PCT percent slower",
     PERCENT(thresholdPct, 0, 100)},
    {"allow-missing", FLAGS_COMPARE, "let --threshold pass if NEW lacks points of OLD",
     BOOL(allowsMissingPoints)},
    {"hint", FLAGS_EXERCISE, "print hint number N of the exercise",
     INTEGER(hintNumber, 1, 1000)},
    {"match", FLAGS_TRACE, "trace the kernels whose symbol name contains an item of LIST",
     STRING(traceOptions.nameFilter, "LIST")},
    {"launch-skip", FLAGS_TRACE, "do not trace the first N launches of each kernel (default: 0)",
     INTEGER(traceOptions.skippedLaunchCount, 0, UINT32_MAX)},
    {"launch-count", FLAGS_TRACE, "trace N launches of each kernel and shape (default: 1)",
     INTEGER(traceOptions.launchCount, 1, 1000)},
    {"max-shapes", FLAGS_TRACE, "trace up to N launch shapes of each kernel (default: 4)",
     INTEGER(traceOptions.shapeCount, 1, 1000)},
    {"size-limit", FLAGS_TRACE, "sample the blocks of a launch above N MiB (default: 256)",
     INTEGER(traceOptions.sizeLimitMib, 1, 2048)},
    {"help", FLAGS_GLOBAL, "print this help",
     BOOL(isHelpRequested)},
    {"version", FLAGS_GLOBAL, "print the version",
     BOOL(isVersionRequested)},
};
// clang-format on

const size_t FLAG_COUNT = ARRAY_SIZE(FLAGS);
_Static_assert(ARRAY_SIZE(FLAGS) <= MAX_FLAG_COUNT, "increase MAX_FLAG_COUNT");

const Flag *Flag_find(const char *name) {
    for (const Flag *flag = FLAGS; flag < FLAGS + FLAG_COUNT; flag++)
        if (strcasecmp(name, flag->name) == 0)
            return flag;
    return NULL;
}

static size_t countChoices(const Flag *flag) {
    size_t choiceCount = 0;
    while (flag->choices[choiceCount])
        choiceCount++;
    return choiceCount;
}

ShortString Flag_formatValueSyntax(const Flag *flag) {
    return flag->valueName ? String_format("%s", flag->valueName)
                           : String_join(flag->choices, countChoices(flag), "|");
}

size_t Flag_getAxisNames(const char *names[KNOB_COUNT]) {
    size_t nameCount = 0;
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        if (Knob_get(id)->kind != KIND_FILE)
            names[nameCount++] = Knob_get(id)->name;
    return nameCount;
}

static bool parseNumber(const Flag *flag, const char *text, double *number, Error *error) {
    const bool requiresInteger = flag->type != FLAG_PERCENT;
    const char *end = Decimal_parseLiteral(text, number);
    if (!end || (*end && (requiresInteger || strcmp(end, "%") != 0)) ||
        !(*number >= flag->min && *number <= flag->max) ||
        (requiresInteger && *number != floor(*number)))
        return FAIL(error, ERROR_USAGE, "'%.80s' is not %s in %.10g..%.10g", text,
                    requiresInteger ? "an integer" : "a number", flag->min, flag->max);
    return true;
}

static bool parseInteger(const Flag *flag, const char *text, uint32_t *value, Error *error) {
    double number;
    if (!parseNumber(flag, text, &number, error))
        return false;
    *value = (uint32_t)number;
    return true;
}

static bool parseArch(const Flag *flag, const char *text, uint32_t *arch, Error *error) {
    return parseInteger(flag, strncasecmp(text, "sm_", 3) == 0 ? text + 3 : text, arch, error) ||
           FAIL(error, ERROR_USAGE, "'%.80s' is not an architecture such as sm_75 or sm_90", text);
}

static bool checkNameIsAllowed(const char *text, const char *const *names, size_t nameCount,
                               const char *separator, Error *error) {
    return String_findIndex(text, names, nameCount) < nameCount ||
           FAIL(error, ERROR_USAGE, "'%.80s' is not one of %s%s", text,
                String_join(names, nameCount, separator).text,
                String_formatSuggestion("", text, names, nameCount).text);
}

static bool parseAxis(const char *text, KnobId *axis, Error *error) {
    const char *names[KNOB_COUNT];
    *axis = Knob_find(text);
    return checkNameIsAllowed(text, names, Flag_getAxisNames(names), ", ", error);
}

static bool parseChoice(const Flag *flag, const char *text, void *member, Error *error) {
    const size_t index = String_findIndex(text, flag->choices, countChoices(flag));
    if (flag->type == FLAG_CHOICE_NAME)
        *(const char **)member = flag->choices[index];
    else
        *(uint32_t *)member = (uint32_t)index;
    return checkNameIsAllowed(text, flag->choices, countChoices(flag), "|", error);
}

bool Flag_parseValue(const Flag *flag, const char *text, Options *options, Error *error) {
    void *member = (char *)options + flag->memberOffset;
    options->isBackendSpecified |= flag->selectsBackend;
    switch (flag->type) {
    case FLAG_BOOL: *(bool *)member = true; break;
    case FLAG_STRING:
    case FLAG_PATH:
    case FLAG_RESULTS_PATH: *(const char **)member = text; break;
    case FLAG_CHOICE_NAME:
    case FLAG_CHOICE_INDEX: return parseChoice(flag, text, member, error);
    case FLAG_INTEGER: return parseInteger(flag, text, member, error);
    case FLAG_PERCENT: return parseNumber(flag, text, member, error);
    case FLAG_KNOB: return parseAxis(text, member, error);
    case FLAG_ARCH: return parseArch(flag, text, member, error);
    }
    return true;
}
