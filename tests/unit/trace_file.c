// The trace file format: round trips, and the errors for damaged and invalid files.
#include "indices/content_hash.h"
#include "tests/unit.h"
#include "tests/unit/trace_fixtures.h"

typedef struct {
    char *bytes;
    size_t size;
} Buffer;

enum { FILE_HEADER_BYTES = 12, RECORD_OVERHEAD_BYTES = 16 };

static Buffer writeToBuffer(const Trace *trace) {
    Buffer buffer;
    FILE *stream = open_memstream(&buffer.bytes, &buffer.size);
    assert_true(TraceFile_write(trace, stream, &(Error){0}));
    fclose(stream);
    return buffer;
}

static bool readFromBuffer(Trace *trace, Buffer buffer, Error *error) {
    FILE *stream = fmemopen(buffer.bytes, buffer.size, "r");
    const bool ok = TraceFile_readStream(trace, stream, error);
    fclose(stream);
    return ok;
}

static void assertReadFails(Buffer buffer, const char *expectedMessage) {
    Trace trace;
    Error error;
    assert_false(readFromBuffer(&trace, buffer, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, expectedMessage);
    assert_int_equal(trace.siteCount, 0);
}

static uint64_t getScatteredIndex(uint64_t i) {
    return i * 2654435761U % (1 << 20);
}

static uint64_t getSequentialIndex(uint64_t i) {
    return i;
}

static Trace createTrace(size_t updateCount) {
    Trace trace = {0};
    addTraceLaunch(&trace, "histogram(int const*, int*)", 100, 256)->kernelUs = 12.5;
    addTraceSite(&trace, "add", "u32", 4, SPACE_GLOBAL);
    addGridStrideUpdates(&trace, updateCount, 0x7f0000000000, getScatteredIndex);

    TraceLaunch *launch = addTraceLaunch(&trace, "insert<\"\n>", INT32_MAX, 33);
    launch->gridSize[1] = launch->gridSize[2] = 65535;
    launch->blockSize[2] = 2;
    launch->sharedBytes = 49152;
    launch->ordinal = 7;
    TraceSite *site = addTraceSite(&trace, "cas", "b64", 8, SPACE_SHARED);
    site->scope = SCOPE_SYSTEM;
    site->isResultUsed = site->isCasLoop = true;
    addTraceRequest(site, (TraceRequest){TraceLaunch_getBlockCount(launch) - 1, 2, 0x80000005},
                    (uint64_t[]){UINT64_MAX, 0, UINT64_C(1) << 63});
    site->updateCount = UINT64_MAX;

    site = addTraceSite(&trace, "min", "s32", 4, SPACE_HOST);
    free(site->file);
    site->file = NULL;
    addTraceOmission(&trace, "graph_kernel", "launched from a graph", 3);
    return trace;
}

static void assertSitesEqual(const TraceSite *actual, const TraceSite *expected) {
    assert_int_equal(actual->launchIndex, expected->launchIndex);
    assert_string_equal(actual->instruction, expected->instruction);
    assert_string_equal(actual->file ? actual->file : "NULL",
                        expected->file ? expected->file : "NULL");
    assert_int_equal(actual->line, expected->line);
    assert_string_equal(actual->op, expected->op);
    assert_string_equal(actual->type, expected->type);
    assert_true(actual->space == expected->space && actual->scope == expected->scope);
    assert_true(actual->isResultUsed == expected->isResultUsed);
    assert_true(actual->isCasLoop == expected->isCasLoop);
    assert_int_equal(actual->accessBytes, expected->accessBytes);
    assert_true(actual->updateCount == expected->updateCount);
    assert_int_equal(actual->requestCount, expected->requestCount);
    assert_int_equal(actual->addressCount, expected->addressCount);
    if (expected->requestCount == 0)
        return;
    assert_memory_equal(actual->requests, expected->requests,
                        expected->requestCount * sizeof(TraceRequest));
    assert_memory_equal(actual->addresses, expected->addresses,
                        expected->addressCount * sizeof(uint64_t));
}

TEST(roundTripPreservesEveryField) {
    Trace expected = createTrace(200003), actual;
    const Buffer buffer = writeToBuffer(&expected);
    assert_true(TraceFile_hasMagic(buffer.bytes, buffer.size));
    assert_true(readFromBuffer(&actual, buffer, &(Error){0}));
    assert_string_equal(actual.command, "./synthetic");
    assert_int_equal(actual.launchCount, 2);
    const TraceLaunch *launch = &actual.launches[1];
    assert_string_equal(launch->kernelName, "insert<\"\n>");
    assert_string_equal(launch->deviceName, "Synthetic GPU");
    assert_memory_equal(launch->gridSize, expected.launches[1].gridSize, sizeof launch->gridSize);
    assert_int_equal(TraceLaunch_getWarpsPerBlock(launch), 3);
    assert_true(launch->processId == 1000 && launch->ordinal == 7 && launch->arch == 90);
    assert_true(launch->sharedBytes == 49152 && launch->registerCount == 16 &&
                launch->smCount == 132);
    assert_int_equal(launch->recordedBlockCount, INT32_MAX);
    assert_true(isnan(launch->kernelUs));
    assert_near(actual.launches[0].kernelUs, 12.5, 0);
    assert_int_equal(actual.siteCount, 3);
    for (size_t i = 0; i < 3; i++)
        assertSitesEqual(Trace_findSite(&actual, i + 1, &(Error){0}), &expected.sites[i]);
    assert_int_equal(actual.omissionCount, 1);
    assert_string_equal(actual.omissions[0].subject, "graph_kernel");
    assert_string_equal(actual.omissions[0].reason, "launched from a graph");
    assert_int_equal(actual.omissions[0].count, 3);

    Error error;
    assert_null(Trace_findSite(&actual, 0, &error));
    assert_null(Trace_findSite(&actual, 4, &error));
    assert_string_equal(error.message, "no site 4: the trace has sites 1 to 3");
    free(buffer.bytes);
    Trace_free(&actual);
    Trace_free(&expected);
}

TEST(coalescedAddressesTakeAboutOneByte) {
    Trace trace = {0};
    addTraceLaunch(&trace, "copy", 1000, 128);
    addTraceSite(&trace, "add", "f32x4", 16, SPACE_GLOBAL);
    addGridStrideUpdates(&trace, 100000, 0x7f0000000000, getSequentialIndex);
    const Buffer buffer = writeToBuffer(&trace);
    assert_between((long long)buffer.size, 100000, 111000);
    free(buffer.bytes);
    Trace_free(&trace);
}

TEST(everyTruncationAndBitFlipIsDetected) {
    Trace trace = createTrace(40);
    const Buffer buffer = writeToBuffer(&trace);
    for (size_t size = 1; size < buffer.size; size++)
        assertReadFails((Buffer){buffer.bytes, size},
                        size < TRACE_MAGIC_BYTES ? "not a trace file" : "is truncated after");
    for (size_t bit = 0; bit < 8 * buffer.size; bit++) {
        uint8_t *byte = (uint8_t *)&buffer.bytes[bit / 8];
        *byte ^= (uint8_t)(1 << bit % 8);
        assertReadFails(buffer, bit / 8 < TRACE_MAGIC_BYTES   ? "not a trace file"
                                : bit / 8 < FILE_HEADER_BYTES ? "this version reads format 1"
                                                              : "the trace is ");
        *byte ^= (uint8_t)(1 << bit % 8);
    }
    // open_memstream appends a NUL.
    assertReadFails((Buffer){buffer.bytes, buffer.size + 1}, "unexpected data after the end");
    free(buffer.bytes);
    Trace_free(&trace);
}

// Returns the record with the index `recordIndex`, as words: its type, its length and its payload.
static uint32_t *findRecord(Buffer buffer, size_t recordIndex) {
    uint32_t *record = (void *)(buffer.bytes + FILE_HEADER_BYTES);
    for (; recordIndex > 0; recordIndex--)
        record += (record[1] + RECORD_OVERHEAD_BYTES) / sizeof *record;
    return record;
}

static void updateChecksum(uint32_t *record) {
    const size_t wordCount = 2 + record[1] / sizeof *record;
    const uint64_t checksum = ContentHash_compute(record, wordCount);
    memcpy(record + wordCount, &checksum, sizeof checksum);
}

TEST(recordsWithValidChecksumsAreValidated) {
    enum { COMMAND_RECORD = 0, FIRST_SITE_RECORD = 3, REQUESTS_RECORD = 4, UNKNOWN_TYPE = 99 };
    static const struct {
        size_t recordIndex, byteOffset;
        uint8_t value;
        const char *expectedMessage; // NULL if the file is valid
    } cases[] = {
        {COMMAND_RECORD, 0, UNKNOWN_TYPE, NULL},
        {COMMAND_RECORD, 8, 100, "malformed record"},
        {FIRST_SITE_RECORD, 0, UNKNOWN_TYPE, "malformed record"},
        {FIRST_SITE_RECORD, 8, 2, "site 1: launch index 2, but only 2 launches"},
        {REQUESTS_RECORD, 0, UNKNOWN_TYPE, "records are missing or repeated"},
        {REQUESTS_RECORD, 8, 100, "malformed record"},
        {REQUESTS_RECORD, 11, 8, "warp 8 of block 0, but the launch has 100 blocks of 8 warps"},
    };
    Trace trace = createTrace(40), copy;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const Buffer buffer = writeToBuffer(&trace);
        uint32_t *record = findRecord(buffer, cases[i].recordIndex);
        ((uint8_t *)record)[cases[i].byteOffset] = cases[i].value;
        updateChecksum(record);
        if (cases[i].expectedMessage) {
            assertReadFails(buffer, cases[i].expectedMessage);
        } else {
            assert_true(readFromBuffer(&copy, buffer, &(Error){0}));
            Trace_free(&copy);
        }
        free(buffer.bytes);
    }
    Trace_free(&trace);
}

static void assertWriteFails(const Trace *trace, const char *expectedMessage) {
    Error error;
    assert_false(TraceFile_write(trace, NULL, &error));
    assert_contains(error.message, expectedMessage);
}

// Each change makes an earlier check fail.
TEST(writerRejectsInvalidTraces) {
    Trace trace = createTrace(40);
    TraceSite *site = &trace.sites[0];
    site->addressCount--;
    assertWriteFails(&trace, "site 1: 40 active lanes, but 39 addresses");
    site->requests[1].laneMask = 0;
    assertWriteFails(&trace, "request 2 has no active lane");
    site->requests[0].blockIndex = 100;
    assertWriteFails(&trace, "request 1 is from warp 0 of block 100");
    site->updateCount = 1;
    assertWriteFails(&trace, "39 addresses, but only 1 updates");
    site->addressCount = TRACE_MAX_SITE_ADDRESSES + 1;
    assertWriteFails(&trace, "exceed the limit");
    site->accessBytes = 0;
    assertWriteFails(&trace, "invalid access size of 0 bytes");
    TraceLaunch *launch = &trace.launches[0];
    launch->kernelUs = -1;
    assertWriteFails(&trace, "launch 1: invalid kernel time");
    launch->recordedBlockCount = 101;
    assertWriteFails(&trace, "101 recorded blocks in a grid of 100");
    launch->blockSize[1] = 5;
    assertWriteFails(&trace, "invalid block size 256x5x1");
    launch->gridSize[2] = 0;
    assertWriteFails(&trace, "invalid grid size 100x1x0");
    Trace_free(&trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roundTripPreservesEveryField),
        cmocka_unit_test(coalescedAddressesTakeAboutOneByte),
        cmocka_unit_test(everyTruncationAndBitFlipIsDetected),
        cmocka_unit_test(recordsWithValidChecksumsAreValidated),
        cmocka_unit_test(writerRejectsInvalidTraces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
