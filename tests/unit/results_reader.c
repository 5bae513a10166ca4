// Tests CSV round trips, spreadsheet variants and parse errors.
#include "io/schema.h"
#include "tests/unit/result_fixtures.h"
#include "util/csv_tokenizer.h"
#include "util/decimal.h"

enum { MAX_EDIT_STRINGS = 8 };

static unsigned short rngState[3] = {1, 2, 3};

static size_t getRandomBelow(size_t limit) {
    return (size_t)nrand48(rngState) % limit;
}

static void assertResultsEqual(const Result *actual, const Result *expected) {
    Result expectedRecorded = *expected;
    expectedRecorded.device.isRecorded = true;
    assert_int_equal(Point_compare(&actual->point, &expected->point), 0);
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        const CellValue actualCell = Column_getCell(column, actual),
                        expectedCell = Column_getCell(column, &expectedRecorded);
        if (actualCell.kind != expectedCell.kind ||
            (actualCell.kind == CELL_NUMBER && actualCell.number != expectedCell.number))
            fail_msg("%s is %.17g, not %.17g", Column_getName(column), actualCell.number,
                     expectedCell.number);
        if (actualCell.kind == CELL_TEXT)
            assert_string_equal(actualCell.text, expectedCell.text);
    }
    assert_int_equal(actual->sampleCount, expected->sampleCount);
    assert_memory_equal(actual->samples, expected->samples, actual->sampleCount * sizeof(float));
}

static void generateRandomText(char *text, size_t capacity) {
    static const char *const fragments[] = {
        "=", "+",  "-",  "@",  "'",    "\"", ",",  ";", " ",     "\\",   "x4",
        "1", "\n", "\r", "\t", "\033", "é",  "NA", "a", "\\x41", "\xff", "\xc2\x9b"};
    *text = '\0';
    for (size_t remainingCount = getRandomBelow(6); remainingCount > 0; remainingCount--)
        String_appendFormat(text, capacity, "%s", fragments[getRandomBelow(ARRAY_SIZE(fragments))]);
}

static Point generateRandomPoint(void) {
    Point point = Point_createDefault();
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        const Knob *knob = Knob_get(id);
        const size_t step = knob->stepCount ? getRandomBelow(knob->stepCount) : 0;
        Point_setValue(&point, id,
                       KnobValue_fromNumber(knob->steps ? knob->steps[step] : (double)step));
    }
    point.conflict = 100 * erand48(rngState);
    point.warps = (uint32_t)(1 + getRandomBelow(48));
    point.indices =
        getRandomBelow(4)
            ? NULL
            : InputFilePool_addRecordedFile(
                  &testFiles, "=a, \"b\"\n.npy", "column=a,b",
                  getRandomBelow(2) ? &(uint64_t){UINT64_MAX - getRandomBelow(3)} : NULL);
    return point;
}

static void addRandomResult(ResultList *results) {
    static float samples[MAX_SAMPLES];
    const Point point = generateRandomPoint();
    DeviceInfo device = GPU_A;
    device.maxWarps = 48;
    generateRandomText(device.name, sizeof device.name);
    Result result = Result_create(&point, &device);
    result.samples = samples;
    result.sampleCount = (uint32_t)(getRandomBelow(100) ? 1 + getRandomBelow(40) : MAX_SAMPLES);
    const double scale = pow(10, 16 * erand48(rngState) - 8);
    for (uint32_t i = 0; i < result.sampleCount; i++)
        samples[i] = (float)(scale * (1 + erand48(rngState)));
    Result_summarizeSamples(&result, 0.001);
    result.verifyStatus = (VerifyStatus)getRandomBelow(ARRAY_SIZE(VERIFY_STATUS_NAMES));
    result.determinism = (Determinism)getRandomBelow(ARRAY_SIZE(VARIES_COLUMN_VALUES));
    result.isPreview = getRandomBelow(2);
    result.seed = (uint32_t)jrand48(rngState);
    result.disturbedCount = (uint32_t)getRandomBelow(3);
    double *const doubleFields[] = {
        &result.lostPct,          &result.errorPct, &result.retriesPerUpdate, &result.modelGops,
        &result.updatesPerSample, &result.clockMhz, &result.blockSize,        &result.gridSize};
    for (size_t i = 0; i < ARRAY_SIZE(doubleFields); i++)
        *doubleFields[i] = getRandomBelow(3) ? scale * erand48(rngState) : NAN;
    generateRandomText(result.note, sizeof result.note);
    generateRandomText(result.explanation, sizeof result.explanation);
    if (!getRandomBelow(8))
        Result_setError(&result, (ResultStatus)(1 + getRandomBelow(3)), "no; never");
    ResultList_append(results, &result);
}

TEST(randomResultsRoundTripExactly) {
    ResultList results = {0};
    for (int i = 0; i < 2000; i++)
        addRandomResult(&results);
    char *text = saveToString(&results, "csv");
    ResultList reloadedResults = loadFromString(text);
    assert_int_equal(reloadedResults.count, results.count);
    for (size_t i = 0; i < reloadedResults.count; i++)
        assertResultsEqual(&reloadedResults.items[i], &results.items[i]);
    size_t lineCount = 0;
    for (const char *cursor = text; *cursor; cursor++) {
        lineCount += *cursor == '\n';
        assert_true((unsigned char)*cursor >= ' ' || *cursor == '\n');
    }
    assert_int_equal(lineCount, results.count + 1);
    free(text);
    ResultList_free(&reloadedResults);
    ResultList_free(&results);
}

TEST(decimalParserMatchesStrtod) {
    for (int i = 0; i < 100000; i++) {
        const double value = erand48(rngState) * pow(10, (double)getRandomBelow(24) - 12);
        ShortString text =
            String_format(i % 2 ? "%.*g" : "%.*f", 1 + (int)getRandomBelow(17), value);
        const double expected = strtod(text.text, NULL);
        if (i % 3 == 0 && strchr(text.text, '.'))
            *strchr(text.text, '.') = ',';
        double actual;
        assert_string_equal(Decimal_parse(text.text, &actual, &(char){0}), "");
        assert_true(actual == expected);
    }
    static const char *const invalidInputs[] = {"", ".", "-", "e5", "inf", "nan", "1e999"};
    for (size_t i = 0; i < ARRAY_SIZE(invalidInputs); i++)
        assert_null(Decimal_parse(invalidInputs[i], &(double){0}, &(char){0}));
}

TEST(columnConstantsMatchSchemaIndices) {
    assert_int_equal(Column_find("backend"), COLUMN_BACKEND);
    assert_int_equal(Column_find("status"), COLUMN_STATUS);
    assert_int_equal(Column_find("GOPS"), COLUMN_GOPS);
    assert_int_equal(Column_find("cycles"), COLUMN_CYCLES);
    assert_int_equal(Column_find("indices_hash"), COLUMN_INDICES_HASH);
    assert_int_equal(Column_find("indices_selection"), COLUMN_INDICES_SELECTION);
    assert_int_equal(Column_find("format"), COLUMN_FORMAT);
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        assert_int_equal(Column_find(Column_getName(column)), column);
}

static ResultList createFixtureResults(void) {
    ResultList results = {0};
    addTestResult(&results, "conflict=0.5", 118.25);
    Result_appendNote(addTestResult(&results, "conflict=10 kernel=plain", 1.365), "one; two");
    for (size_t i = 0; i < results.count; i++)
        snprintf(results.items[i].programVersion, sizeof results.items[i].programVersion, "1.2.3");
    return results;
}

// Returns a copy of `text` with every `pattern` replaced, and frees `text`.
static char *replaceAll(char *text, const char *pattern, const char *replacement) {
    char *copy;
    size_t length;
    FILE *stream = open_memstream(&copy, &length);
    assert_non_null(strstr(text, pattern));
    const char *remainder = text;
    for (const char *match; (match = strstr(remainder, pattern));
         remainder = match + strlen(pattern))
        fprintf(stream, "%.*s%s", (int)(match - remainder), remainder, replacement);
    fputs(remainder, stream);
    fclose(stream);
    free(text);
    return copy;
}

// The CSV of createFixtureResults after `edits`: pairs of pattern and replacement.
static char *createEditedCsv(const char *const edits[MAX_EDIT_STRINGS]) {
    ResultList results = createFixtureResults();
    char *text = saveToString(&results, "csv");
    for (size_t i = 0; i < MAX_EDIT_STRINGS && edits[i]; i += 2)
        text = replaceAll(text, edits[i], edits[i + 1]);
    ResultList_free(&results);
    return text;
}

static void assertMatchesFixture(const char *text, size_t repeatCount) {
    ResultList expected = createFixtureResults(), actual = loadFromString(text);
    assert_int_equal(actual.count, 2 * repeatCount);
    for (size_t i = 0; i < actual.count; i++)
        assertResultsEqual(&actual.items[i], &expected.items[i % 2]);
    ResultList_free(&actual);
    ResultList_free(&expected);
}

static const char *const SPREADSHEET_VARIANTS[][MAX_EDIT_STRINGS] = {
    {"conflict,", "\xef\xbb\xbf"
                  "conflict,"},
    {"conflict,", "\xef\xbb\xbf\"conflict\","},
    {"\n", "\r\n"},
    {"\n", "\r"},
    {",", ";"},
    {",", "\t"},
    {",", " , "},
    {",", ";", ".", ",", "nvrtc 13,0", "nvrtc 13.0", "1,2,3", "1.2.3"},
    {",13.0,", ",13,"},
    {",1.365,", ",\"136,5e-2\","},
    {"\n", "\n\n,,,\n"},
    {"\n", ",,\n"},
    {"format\n", "format,mine\n", ",1\n", ",1,\"two\nlines\"\n"},
    {"format\n", "format,mine\n"},
    {"conflict,", ",conflict,", "\n0.5,", "\n0,0.5,", "\n10,", "\n1,10,"},
    {"gops_", "Gops ", "plain", "Plain", ",ok,", ",OK,"},
    {"conflict,", "Lab 3, 5\" rule\n\nsep=,\nconflict,"},
    {",,", ",NA,", ",,", ",NA,"},
    {",132,64,", ",132.0,6.4E+01,"},
    {"conflict,warps", "warps,conflict", "\n0.5,32", "\n32,0.5", "\n10,32", "\n32,10"},
};

TEST(readerAcceptsSpreadsheetVariantsAndConcatenation) {
    char *concatenatedCsv;
    size_t length;
    FILE *stream = open_memstream(&concatenatedCsv, &length);
    for (size_t i = 0; i < ARRAY_SIZE(SPREADSHEET_VARIANTS); i++) {
        char *text = createEditedCsv(SPREADSHEET_VARIANTS[i]);
        assertMatchesFixture(text, 1);
        fputs(text, stream);
        free(text);
    }
    fclose(stream);
    assertMatchesFixture(concatenatedCsv, ARRAY_SIZE(SPREADSHEET_VARIANTS));
    free(concatenatedCsv);
}

static void assertRejected(const char *bytes, size_t length, const char *expectedMessage) {
    ResultList results = {0};
    Error error;
    assert_false(parseResultBytes(&results, bytes, length, &error));
    assert_contains(error.message, expectedMessage);
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_int_equal(results.count, 0);
}

TEST(parseErrorsReportLineAndCause) {
    static const struct {
        const char *expectedMessage, *edits[MAX_EDIT_STRINGS];
    } cases[] = {
        {"line 2: column 'format': format 2 is newer", {",1\n", ",2\n", ",red,", ",newer,"}},
        {"line 3: column 'kernel': 'plian' is not one of", {"plain", "plian"}},
        {"line 2: column 'conflict': '500' is not in 0..100", {"\n0.5,", "\n500,"}},
        {"line 2: column 'gops': 'fast' is not a plain number", {",118.25,", ",fast,"}},
        {"line 2: column 'gops' is empty", {",118.25,", ",,"}},
        {"line 2: gops is 11825, outside its own interval", {",118.25,", ",11825,"}},
        {"line 3: column 'gops': '1,365' has a ','", {",1.365,", ",\"1,365\","}},
        {"line 2: column 'status': 'fine' is not one of ok,", {",ok,", ",fine,"}},
        {"line 2: column 'values': holds 6 samples", {" 118.25 ", " "}},
        {"line 2: column 'values': '-1' is not a sample", {" 118.25 ", " -1 "}},
        {"line 2: column 'sms': 1.5 is not an integer", {",132,", ",1.5,"}},
        {"line 2: warps is 32, but max_warps is 16", {",132,64,", ",132,16,"}},
        {"line 2: the header on line 1 has no column 'type'", {",type,", ",kind,"}},
        {"line 2: the header on line 1 has no column 'footprint'", {",footprint,", ",bytes,"}},
        {"line 2: column 'indices' is empty", {",,auto,,cuda,", ",given,auto,,cuda,"}},
        {"line 1: the header has the column 'gops' twice", {",why,", ",gops,"}},
        {"line 1: the header has no column 'format'", {",format", ",layout"}},
        {"has no column 'rough'; restore it", {",rough", ",mine"}},
        {"line 3: a quote (\") is misplaced or never closed", {"two\"", "two"}},
        {" cells, but the header on line 1 has ", {"GPU A", "GPU, A"}},
        {"line 3: 1 cell, but", {"\n10,", "\nTotal\n10,"}},
        {"line 1: not a results file", {",", " "}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        char *text = createEditedCsv(cases[i].edits);
        assertRejected(text, strlen(text), cases[i].expectedMessage);
        free(text);
    }
    assertRejected("", 0, "empty");
    assertRejected("\xff\xfe"
                   "c\0o\0",
                   6, "line 1: not UTF-8 text");
}

TEST(readerRejectsTruncatedRow) {
    char *text = createEditedCsv((const char *[MAX_EDIT_STRINGS]){0});
    const size_t completeLength = strlen(text) - 1;
    for (size_t length = (size_t)(strstr(text, "\n10,") - text) + 2; length < completeLength;
         length++)
        assertRejected(text, length, "line 3: ");
    text[completeLength] = '\0';
    assertMatchesFixture(text, 1);
    char concatenatedCsv[4096] = "";
    String_appendFormat(concatenatedCsv, sizeof concatenatedCsv, "%s%s", text, text);
    assertRejected(concatenatedCsv, strlen(concatenatedCsv),
                   "line 3: a row and a header are on one line");
    assertRejected(text, strcspn(text, "\n"), "line 1: a header with no results");
    free(text);
}

TEST(readerRejectsInputOverLimit) {
    const size_t length = (size_t)4 * RECORD_MAX_BYTES;
    char *text = memset(Memory_allocZeroed(length, 1), 'x', length);
    assertRejected(text, length, "line 1: the row is longer than the limit of 256 KiB");
    for (size_t i = 0; i < length; i += 2)
        text[i + 1] = '\n';
    assertRejected(text, length, "line 1: not a results file");
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(randomResultsRoundTripExactly),
        cmocka_unit_test(decimalParserMatchesStrtod),
        cmocka_unit_test(columnConstantsMatchSchemaIndices),
        cmocka_unit_test(readerAcceptsSpreadsheetVariantsAndConcatenation),
        cmocka_unit_test(parseErrorsReportLineAndCause),
        cmocka_unit_test(readerRejectsTruncatedRow),
        cmocka_unit_test(readerRejectsInputOverLimit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
