// Simulates scatter kernels on known indices, and checks that the site's addresses give them back.
#include "trace/site_indices.h"

#include "kernels/harness/address_pattern.h"
#include "tests/unit.h"
#include "tests/unit/trace_fixtures.h"

enum { ROW_COUNT = 5000 };
static const uint64_t BASE_ADDRESS = 0x7f3a40000200;

typedef enum { PAIRS_NONE, PAIRS_IN_BRANCHES, PAIRS_IN_ONE_INSTRUCTION } PairMode;

// A zero member means 1, unless it says otherwise.
typedef struct {
    uint32_t indexCount, width;
    uint32_t (*getIndex)(uint32_t position); // NULL for uniform indices
    uint32_t pitch;                          // elements between rows in memory; 0 for `width`
    uint32_t paddedWidth; // lanes per row, of which `width` are active; 0 for `width`
    uint32_t offsetBytes;

    uint32_t blockSize;
    uint32_t blockCount;                    // 0 for one tile per block
    uint32_t laneSpan, warpSpan, blockSpan; // as in site_order.c; 0 for the previous span
    uint32_t sampleInterval;                // between recorded blocks

    const char *type; // NULL for f32
    uint32_t accessBytes;
    PairMode pairMode;
} Scatter;

// Row 0 occurs, because a trace does not record where the array starts.
static uint32_t getUniformIndex(uint32_t position) {
    return Hash_mix32(position) % ROW_COUNT;
}

static uint32_t getSkewedIndex(uint32_t position) {
    return getUniformIndex(position) >> Hash_mix32(~position) % 16;
}

static uint32_t getSortedIndex(uint32_t position) {
    return position / 21 * 3 + (position % 21 > Hash_mix32(position / 21) % 20);
}

static uint32_t getZero(__attribute__((unused)) uint32_t position) {
    return 0;
}

static uint32_t getPosition(uint32_t position) {
    return position;
}

static uint32_t getOrDefault(uint32_t value, uint32_t defaultValue) {
    return value ? value : defaultValue;
}

static Scatter fillDefaults(Scatter scatter) {
    scatter.getIndex = scatter.getIndex ? scatter.getIndex : getUniformIndex;
    scatter.type = scatter.type ? scatter.type : "f32";
    scatter.accessBytes = getOrDefault(scatter.accessBytes, 4);
    scatter.width = getOrDefault(scatter.width, 1);
    scatter.pitch = getOrDefault(scatter.pitch, scatter.width);
    scatter.paddedWidth = getOrDefault(scatter.paddedWidth, scatter.width);
    scatter.laneSpan = getOrDefault(scatter.laneSpan, 1);
    scatter.warpSpan = getOrDefault(scatter.warpSpan, scatter.laneSpan);
    scatter.blockSpan = getOrDefault(scatter.blockSpan, scatter.warpSpan);
    scatter.sampleInterval = getOrDefault(scatter.sampleInterval, 1);
    const uint32_t tileSize = scatter.blockSpan * scatter.blockSize;
    scatter.blockCount = getOrDefault(
        scatter.blockCount, (scatter.indexCount * scatter.paddedWidth + tileSize - 1) / tileSize);
    return scatter;
}

static uint64_t getItem(const Scatter *scatter, TraceRequest warp, uint32_t step, uint32_t lane) {
    const uint32_t laneSpan = scatter->laneSpan, warpSpan = scatter->warpSpan;
    const uint32_t blockSpan = scatter->blockSpan;
    return ((uint64_t)(step / blockSpan) * scatter->blockCount + warp.blockIndex) * blockSpan *
               scatter->blockSize +
           (uint64_t)(step % blockSpan / warpSpan) * warpSpan * scatter->blockSize +
           (uint64_t)(warp.warpIndex * warpSpan + step % warpSpan / laneSpan * laneSpan) * 32 +
           (uint64_t)lane * laneSpan + step % laneSpan;
}

// With PAIRS_IN_BRANCHES, `branch` 0 updates the high halves and 1 the low halves.
static void executeStep(TraceSite *site, const Scatter *scatter, TraceRequest request,
                        uint32_t step, uint32_t branch) {
    const uint32_t elementBytes = scatter->pairMode ? 2 : scatter->accessBytes;
    uint64_t addresses[TRACE_WARP_SIZE] = {0};
    unsigned laneCount = 0;
    for (uint32_t lane = 0; lane < TRACE_WARP_SIZE; lane++) {
        const uint64_t item = getItem(scatter, request, step, lane);
        const uint64_t position = item / scatter->paddedWidth, column = item % scatter->paddedWidth;
        if (position >= scatter->indexCount || column >= scatter->width)
            continue;
        const uint64_t element = (uint64_t)scatter->getIndex((uint32_t)position) * scatter->pitch;
        const uint64_t address =
            BASE_ADDRESS + scatter->offsetBytes + (element + column) * elementBytes;
        if (branch != (scatter->pairMode == PAIRS_IN_BRANCHES && address % 4 == 0))
            continue;
        request.laneMask |= 1U << lane;
        addresses[laneCount++] = address / scatter->accessBytes * scatter->accessBytes;
    }
    if (laneCount && request.blockIndex % scatter->sampleInterval == 0)
        addTraceRequest(site, request, addresses);
    else
        site->updateCount += laneCount;
}

// The blocks and the warps are recorded in reverse order.
static Trace simulate(const Scatter *scatter) {
    Trace trace = {0};
    addTraceLaunch(&trace, "scatter", scatter->blockCount, scatter->blockSize)->recordedBlockCount =
        (scatter->blockCount - 1) / scatter->sampleInterval + 1;
    TraceSite *site =
        addTraceSite(&trace, "add", scatter->type, scatter->accessBytes, SPACE_GLOBAL);
    const uint64_t itemCount = (uint64_t)scatter->indexCount * scatter->paddedWidth;
    for (uint32_t step = 0; getItem(scatter, (TraceRequest){0}, step, 0) < itemCount; step++)
        for (uint32_t block = scatter->blockCount; block-- > 0;)
            for (uint32_t warp = scatter->blockSize / 32; warp-- > 0;)
                for (uint32_t branch = 0; branch < 2; branch++)
                    executeStep(site, scatter, (TraceRequest){block, warp, 0}, step, branch);
    return trace;
}

// Frees `trace`.
static SiteIndices convertTrace(Trace *trace, SiteOrder order) {
    SiteIndices result = {0};
    Error error;
    assert_true(Trace_validateSite(trace, trace->sites, &error));
    assert_true(SiteIndices_create(&result, trace, 0, order, &error));
    Trace_free(trace);
    return result;
}

static SiteIndices convert(Scatter scatter, SiteOrder order) {
    scatter = fillDefaults(scatter);
    Trace trace = simulate(&scatter);
    return convertTrace(&trace, order);
}

// Returns the knobs and the summary; the items are freed.
static SiteIndices assertRoundTrip(Scatter scatter) {
    scatter = fillDefaults(scatter);
    SiteIndices result = convert(scatter, SITE_ORDER_LOGICAL);
    if (result.point.width != scatter.width || result.indices.count != scatter.indexCount)
        fail_msg("expected width %u: %s", scatter.width, result.indices.summary);
    for (uint32_t i = 0; i < scatter.indexCount; i++)
        if (result.indices.items[i] != scatter.getIndex(i))
            fail_msg("index %u is %u, not %u: %s", i, result.indices.items[i], scatter.getIndex(i),
                     result.indices.summary);
    const uint64_t elementBytes = scatter.pairMode ? 2 : scatter.accessBytes;
    assert_int_equal(SiteIndices_getAddress(&result, 7),
                     BASE_ADDRESS + scatter.offsetBytes + 7 * elementBytes * scatter.pitch);
    free(result.indices.items);
    result.indices.items = NULL;
    return result;
}

#define ROUND_TRIP(...) assertRoundTrip((Scatter){__VA_ARGS__})

static const uint32_t WIDTHS[] = {1, 2, 3, 32, 100, 128, 1000};
static uint32_t (*const GENERATORS[])(uint32_t) = {getUniformIndex, getSkewedIndex, getSortedIndex};

// As in PyTorch's index_add_.
TEST(recoversGridStrideLoop) {
    for (size_t i = 0; i < ARRAY_SIZE(WIDTHS); i++)
        for (size_t j = 0; j < ARRAY_SIZE(GENERATORS); j++)
            ROUND_TRIP(100000 / WIDTHS[i], WIDTHS[i], GENERATORS[j], .blockSize = 128,
                       .blockCount = 66);
}

// As in PyTorch's scatter_add_, which torch_geometric calls.
TEST(recoversTiles) {
    for (size_t i = 0; i < ARRAY_SIZE(WIDTHS); i++)
        for (size_t j = 0; j < ARRAY_SIZE(GENERATORS); j++)
            ROUND_TRIP(100000 / WIDTHS[i], WIDTHS[i], GENERATORS[j], .blockSize = 128,
                       .blockSpan = 8);
}

// The launch shape alone suggests the opposite order in each case.
TEST(addressesOverrideLaunchShape) {
    ROUND_TRIP(4 * 64 * 128, 1, getSortedIndex, .blockSize = 128, .blockCount = 64);
    ROUND_TRIP(32 * 64 * 128, 1, getSortedIndex, .blockSize = 128, .blockSpan = 32);
    ROUND_TRIP(2000, 100, .blockSize = 128, .blockCount = 30, .blockSpan = 4);
}

TEST(recoversRowPerWarpAndPerThread) {
    ROUND_TRIP(1000, 128, .blockSize = 256, .blockCount = 10, .warpSpan = 4);
    ROUND_TRIP(1000, 100, .paddedWidth = 128, .blockSize = 256, .blockCount = 10, .warpSpan = 4);
    ROUND_TRIP(9000, 3, .blockSize = 64, .blockCount = 7, .laneSpan = 3);
    assert_contains(ROUND_TRIP(1024, 50, .blockSize = 64, .laneSpan = 50).indices.summary,
                    "each thread makes 50 consecutive updates");
}

TEST(recoversTritonTiles) {
    ROUND_TRIP(1024, 64, .blockSize = 128, .laneSpan = 4, .blockSpan = 8);
    ROUND_TRIP(1024, 100, .paddedWidth = 128, .blockSize = 128, .laneSpan = 4, .blockSpan = 8);
    ROUND_TRIP(65536, 1, getSortedIndex, .blockSize = 128, .laneSpan = 4, .blockSpan = 8);
    const SiteIndices vectors =
        ROUND_TRIP(1024, 32, .blockSize = 128, .blockSpan = 2, .type = "f32x4", .accessBytes = 16);
    assert_int_equal(vectors.point.type, TYPE_F32X4);
    assert_true(vectors.hasSameInstruction);
}

TEST(recoversStrideAndOffset) {
    assert_int_equal(ROUND_TRIP(9000, .pitch = 8, .blockSize = 64).point.stride, 8);
    assert_int_equal(ROUND_TRIP(900, 32, .pitch = 96, .blockSize = 64).point.stride, 3);
    assert_int_equal(ROUND_TRIP(900, 64, .offsetBytes = 12, .blockSize = 64).point.offset, 3);
    const SiteIndices padded = ROUND_TRIP(900, 100, .pitch = 128, .blockSize = 64);
    assert_int_equal(padded.point.stride, 1);
    assert_contains(padded.indices.summary, "without the padding to 128 elements per row");
}

TEST(recoversOneRowAndNoConflict) {
    ROUND_TRIP(9000, 1, getZero, .blockSize = 64, .blockCount = 9);
    ROUND_TRIP(900, 100, getZero, .blockSize = 64, .blockCount = 9);
    ROUND_TRIP(9000, 3, getZero, .blockSize = 64, .blockCount = 9);
    ROUND_TRIP(3000, 1, getPosition, .blockSize = 64, .blockCount = 9);
    ROUND_TRIP(1, 1, .blockSize = 64);
}

static uint32_t getThreadIndex(uint32_t position) {
    return position % (9 * 64);
}

// Grouping each thread's updates would turn a conflict-free kernel into one with duplicates.
TEST(keepsPrivateAddressesInterleaved) {
    ROUND_TRIP(20 * 9 * 64, 1, getThreadIndex, .pitch = 8, .blockSize = 64, .blockCount = 9);
}

TEST(unpacksPairsWithZeroHalf) {
    for (size_t i = 1; i < ARRAY_SIZE(WIDTHS); i++)
        for (size_t j = 0; j < ARRAY_SIZE(GENERATORS); j++) {
            const SiteIndices result =
                ROUND_TRIP(50000 / WIDTHS[i], WIDTHS[i], GENERATORS[j], .blockSize = 128,
                           .blockCount = 66, .type = "bf16x2", .pairMode = PAIRS_IN_BRANCHES);
            assert_int_equal(result.point.type, TYPE_BF16);
            assert_contains(result.indices.summary, "as bf16x2 with a zero half");
        }
    ROUND_TRIP(900, 7, .blockSize = 128, .blockSpan = 4, .type = "f16x2",
               .pairMode = PAIRS_IN_ONE_INSTRUCTION);

    // With a width of 1, the trace does not show which branch has the low halves.
    SiteIndices result =
        convert((Scatter){4096, .blockSize = 128, .type = "f16x2", .pairMode = PAIRS_IN_BRANCHES},
                SITE_ORDER_LOGICAL);
    assert_int_equal(result.point.type, TYPE_F16);
    for (uint32_t i = 0; i < 4096; i++)
        assert_int_equal(result.indices.items[i], getUniformIndex(i) ^ 1);
    SiteIndices_free(&result);
}

TEST(keepsWholePairs) {
    for (size_t i = 0; i < ARRAY_SIZE(WIDTHS); i++)
        for (size_t j = 0; j < ARRAY_SIZE(GENERATORS); j++)
            assert_int_equal(ROUND_TRIP(50000 / WIDTHS[i], WIDTHS[i], GENERATORS[j],
                                        .blockSize = 128, .blockCount = 66, .type = "f16x2")
                                 .point.type,
                             TYPE_F16X2);
    assert_int_equal(ROUND_TRIP(4096, 1, getZero, .blockSize = 128, .type = "f16x2").point.type,
                     TYPE_F16X2);
}

// A row belongs to the block that updates its first element.
TEST(sampledBlocksCutRows) {
    SiteIndices result =
        convert((Scatter){5000, 100, .blockSize = 128, .blockCount = 66, .sampleInterval = 3},
                SITE_ORDER_LOGICAL);
    assert_int_equal(result.point.width, 100);
    assert_true(result.isSampled);
    assert_string_equal(result.indices.selection, "site=1 sampled");
    assert_contains(result.indices.summary, "of 500000 updates, from 22 of 66 blocks");
    size_t rowCount = 0;
    for (uint32_t i = 0; i < 5000; i++)
        if (i * 100 / 128 % 66 % 3 == 0)
            assert_int_equal(result.indices.items[rowCount++], getUniformIndex(i));
    assert_int_equal(result.indices.count, rowCount);
    SiteIndices_free(&result);
}

// Each 32 consecutive updates of the result must be a request of the site.
TEST(orderByRequestPreservesRequests) {
    const Scatter scatter = fillDefaults((Scatter){1024, 50, .blockSize = 64, .laneSpan = 50});
    Trace trace = simulate(&scatter);
    uint64_t expectedHash = 0, hash = 0, requestHash = 0;
    for (size_t i = 0; i < trace.sites->addressCount; i++) {
        requestHash = (i % 32 ? requestHash * 1000003 : 0) + trace.sites->addresses[i];
        expectedHash += i % 32 == 31 ? requestHash * requestHash : 0;
    }
    SiteIndices result = convertTrace(&trace, SITE_ORDER_BY_REQUEST);
    const uint32_t width = result.point.width;
    assert_int_equal(result.pitchBytes, (uint64_t)width * result.point.stride * 4);
    for (size_t i = 0; i < result.indices.count * width; i++) {
        requestHash = (i % 32 ? requestHash * 1000003 : 0) + i % width * 4 +
                      SiteIndices_getAddress(&result, result.indices.items[i / width]);
        hash += i % 32 == 31 ? requestHash * requestHash : 0;
    }
    assert_int_equal(hash, expectedHash);
    SiteIndices_free(&result);
}

// Rows of 5 elements that start at multiples of 4 are not padded rows of 1.
TEST(overlappingRowsKeepEveryUpdate) {
    SiteIndices result =
        convert((Scatter){1000, 5, .pitch = 4, .blockSize = 64}, SITE_ORDER_LOGICAL);
    assert_int_equal(result.point.width * result.point.stride, 1);
    for (uint32_t i = 0; i < 5000; i++)
        assert_int_equal(result.indices.items[i], getUniformIndex(i / 5) * 4 + i % 5);
    SiteIndices_free(&result);
}

// Whole rows would double the updates of a kernel that skips half of the elements.
TEST(maskedElementsAreNotAdded) {
    Trace trace = {0};
    addTraceLaunch(&trace, "scatter", 500, 64);
    TraceSite *site = addTraceSite(&trace, "add", "f32", 4, SPACE_GLOBAL);
    for (uint32_t warp = 0; warp < 1000; warp++) {
        const TraceRequest request = {warp / 2, warp % 2, Hash_mix32(warp) | 0x80000001};
        uint64_t addresses[TRACE_WARP_SIZE] = {0}, *address = addresses;
        for (uint64_t lane = 0; lane < TRACE_WARP_SIZE; lane++)
            if (request.laneMask >> lane & 1)
                *address++ = BASE_ADDRESS + 4 * (lane + 32 * (uint64_t)getUniformIndex(warp));
        addTraceRequest(site, request, addresses);
    }
    const size_t updateCount = site->addressCount;
    SiteIndices result = convertTrace(&trace, SITE_ORDER_LOGICAL);
    assert_int_equal(result.indices.count * result.point.width, updateCount);
    SiteIndices_free(&result);
}

// As in PyTorch's scatter_reduce_: in each warp, some lanes finish all of their updates first.
TEST(alignsDivergentLanesOfCasLoop) {
    Trace trace = {0};
    addTraceLaunch(&trace, "scatter", 50, 32);
    TraceSite *site = addTraceSite(&trace, "cas", "b32", 4, SPACE_GLOBAL);
    site->isCasLoop = true;
    for (uint32_t block = 0; block < 50; block++)
        for (uint32_t i = 0; i < 8; i++) {
            const uint32_t earlyLanes = Hash_mix32(block) % (1U << 31) | 1;
            const TraceRequest request = {block, 0, i < 4 ? earlyLanes : ~earlyLanes};
            const uint64_t row = getUniformIndex(4 * block + i % 4);
            uint64_t addresses[TRACE_WARP_SIZE] = {0}, *address = addresses;
            for (uint64_t lane = 0; lane < TRACE_WARP_SIZE; lane++)
                if (request.laneMask >> lane & 1)
                    *address++ = BASE_ADDRESS + 4 * (32 * row + lane);
            addTraceRequest(site, request, addresses);
        }
    SiteIndices result = convertTrace(&trace, SITE_ORDER_LOGICAL);
    assert_int_equal(result.point.width, 32);
    for (uint32_t i = 0; i < 200; i++)
        assert_int_equal(result.indices.items[i], getUniformIndex(i));
    SiteIndices_free(&result);
}

static uint64_t getElementInThreeAllocations(uint64_t position) {
    return ((uint64_t)(Hash_mix32(~(unsigned)position) % 3) << 36) +
           getUniformIndex((uint32_t)position);
}

static uint64_t getScatteredElement(uint64_t position) {
    return (uint64_t)Hash_mix32((unsigned)position) << 8 | position % 2;
}

TEST(removesUnusedAddressRanges) {
    uint64_t (*const generators[])(uint64_t) = {getElementInThreeAllocations, getScatteredElement};
    for (size_t i = 0; i < ARRAY_SIZE(generators); i++) {
        Trace trace = {0};
        addTraceLaunch(&trace, "scatter", 7, 64);
        addTraceSite(&trace, "add", "u32", 4, SPACE_GLOBAL);
        addGridStrideUpdates(&trace, 20000, BASE_ADDRESS, generators[i]);
        SiteIndices result = convertTrace(&trace, SITE_ORDER_LOGICAL);
        assert_true(result.indices.max <= (i ? INDICES_MAX_VALUE : 2 << 20));
        assert_contains(result.indices.summary, "unused address ranges are removed");
        for (size_t j = 0; j < 20000; j++)
            assert_int_equal(SiteIndices_getAddress(&result, result.indices.items[j]),
                             BASE_ADDRESS + 4 * generators[i](j));
        SiteIndices_free(&result);
    }
}

static void assertKnobs(TraceSite instruction, const char *expected, bool hasSameInstruction) {
    Trace trace = {0};
    addTraceLaunch(&trace, "kernel", 1, 32);
    TraceSite *site = addTraceSite(&trace, instruction.op, instruction.type,
                                   instruction.accessBytes, instruction.space);
    site->scope = instruction.scope;
    site->isResultUsed = instruction.isResultUsed;
    site->isCasLoop = instruction.isCasLoop;
    addTraceRequest(site, (TraceRequest){.laneMask = 4}, (uint64_t[TRACE_WARP_SIZE]){1024});
    SiteIndices result = convertTrace(&trace, SITE_ORDER_LOGICAL);
    assert_string_equal(Point_format(&result.point).text, expected);
    assert_int_equal(result.hasSameInstruction, hasSameInstruction);
    assert_int_equal(strstr(result.indices.summary, "substitute") == NULL, hasSameInstruction);
    assert_string_equal(result.indices.selection, "site=1");
    SiteIndices_free(&result);
}

#define INSTRUCTION(opName, typeName, ...)                                                         \
    ((TraceSite){.op = opName, .type = typeName, .accessBytes = __VA_ARGS__})

TEST(mapsInstructionsToKnobs) {
    assertKnobs(INSTRUCTION("or", "b64", 8, .scope = SCOPE_SYSTEM, .isResultUsed = true),
                "atom op=or type=u64 scope=system", true);
    assertKnobs(INSTRUCTION("add", "f32", 4, .space = SPACE_SHARED, .scope = SCOPE_BLOCK,
                            .isResultUsed = true, .isCasLoop = true),
                "red type=f32 space=shared", true);
    assertKnobs(INSTRUCTION("cas", "b32", 4, .isCasLoop = true), "cas", false);
    assertKnobs(INSTRUCTION("min", "s64", 8), "red op=min type=u64", false);
    assertKnobs(INSTRUCTION("add", "f32", 16), "red type=f32x4", false);
    assertKnobs(INSTRUCTION("max", "s32", 16), "red width=4 op=max type=s32", false);
    assertKnobs(INSTRUCTION("add", "bf16x8", 16), "red width=4 type=bf16x2", false);
}

static void assertWarpsPerSm(TraceLaunch shape, uint32_t expected) {
    Trace trace = {0};
    TraceLaunch *launch = addTraceLaunch(&trace, "kernel", shape.gridSize[0], shape.blockSize[0]);
    launch->registerCount = shape.registerCount;
    launch->sharedBytes = shape.sharedBytes;
    launch->smCount = shape.smCount;
    addTraceRequest(addTraceSite(&trace, "add", "u32", 4, SPACE_GLOBAL),
                    (TraceRequest){.laneMask = 9}, (uint64_t[TRACE_WARP_SIZE]){256, 512});
    SiteIndices result = convertTrace(&trace, SITE_ORDER_LOGICAL);
    assert_int_equal(result.warpsPerSm, expected);
    assert_int_equal(result.laneCount, 2);
    SiteIndices_free(&result);
}

#define SHAPE(blockCount, threadCount, ...)                                                        \
    ((TraceLaunch){.gridSize = {blockCount}, .blockSize = {threadCount}, __VA_ARGS__})

TEST(computesOccupancy) {
    assertWarpsPerSm(SHAPE(10000, 256, .registerCount = 32), 64);
    assertWarpsPerSm(SHAPE(10000, 256, .registerCount = 33), 48);
    assertWarpsPerSm(SHAPE(10000, 32, .registerCount = 32), 32);
    assertWarpsPerSm(SHAPE(10000, 256, .sharedBytes = 100 << 10), 16);
    assertWarpsPerSm(SHAPE(1056, 128, .smCount = 132), 32);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recoversGridStrideLoop),
        cmocka_unit_test(recoversTiles),
        cmocka_unit_test(addressesOverrideLaunchShape),
        cmocka_unit_test(recoversRowPerWarpAndPerThread),
        cmocka_unit_test(recoversTritonTiles),
        cmocka_unit_test(recoversStrideAndOffset),
        cmocka_unit_test(recoversOneRowAndNoConflict),
        cmocka_unit_test(keepsPrivateAddressesInterleaved),
        cmocka_unit_test(unpacksPairsWithZeroHalf),
        cmocka_unit_test(keepsWholePairs),
        cmocka_unit_test(sampledBlocksCutRows),
        cmocka_unit_test(orderByRequestPreservesRequests),
        cmocka_unit_test(overlappingRowsKeepEveryUpdate),
        cmocka_unit_test(maskedElementsAreNotAdded),
        cmocka_unit_test(alignsDivergentLanesOfCasLoop),
        cmocka_unit_test(removesUnusedAddressRanges),
        cmocka_unit_test(mapsInstructionsToKnobs),
        cmocka_unit_test(computesOccupancy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
