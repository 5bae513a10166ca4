// Writes a synthetic trace for the script tests: site_trace PATH SITE_COUNT [SOURCE_FILE].
#include "kernels/harness/address_pattern.h"
#include "tests/unit/trace_fixtures.h"

enum { BLOCK_COUNT = 66, BLOCK_SIZE = 256, THREAD_COUNT = BLOCK_COUNT * BLOCK_SIZE };
static const uint64_t BASE_ADDRESS = 0x7f3a40000000;

// 10% of the updates go to element 0, and the others to a private element at a stride of 8.
static uint64_t getCounterElement(uint64_t item) {
    return Hash_mix32((unsigned)item) % 10 ? 8 * (1 + item % THREAD_COUNT) : 0;
}

// 500 rows of 100 elements, with uniform indices.
static uint64_t getRowElement(uint64_t item) {
    return (uint64_t)(Hash_mix32((unsigned)(item / 100)) % 500) * 100 + item % 100;
}

static uint64_t getBinElement(uint64_t item) {
    return Hash_mix32((unsigned)item) % 256;
}

static void replaceFile(TraceSite *site, const char *path) {
    free(site->file);
    site->file = path ? Memory_duplicateString(path) : NULL;
}

static void addSite(Trace *trace, const char *sourcePath) {
    if (trace->siteCount == 0) {
        addTraceLaunch(trace, "void scatter_rows<float>(float*)", BLOCK_COUNT, BLOCK_SIZE)
            ->kernelUs = 120;
        replaceFile(addTraceSite(trace, "add", "f32", 4, SPACE_GLOBAL), NULL);
        addGridStrideUpdates(trace, 200000, BASE_ADDRESS, getRowElement);
    } else if (trace->siteCount == 1) {
        addTraceLaunch(trace, "count_events(int*)", BLOCK_COUNT, BLOCK_SIZE)->smCount = 33;
        replaceFile(addTraceSite(trace, "add", "u32", 4, SPACE_GLOBAL), sourcePath);
        addGridStrideUpdates(trace, 160000, BASE_ADDRESS, getCounterElement);
    } else if (trace->siteCount == 2) { // sampled
        addTraceLaunch(trace, "histogram", BLOCK_COUNT, BLOCK_SIZE);
        addTraceSite(trace, "max", "s32", 4, SPACE_SHARED);
        addGridStrideUpdates(trace, 50000, 1024, getBinElement);
        trace->launches[2].gridSize[0] *= 4;
        trace->sites[2].updateCount *= 4;
    } else if (trace->siteCount == 3) { // control characters, and no recorded address
        addTraceLaunch(trace, "bad\033c\n%s_kernel", 1, 32);
        TraceSite *site = addTraceSite(trace, "\033c", "%n", 4, SPACE_GLOBAL);
        replaceFile(site, "/dev/\033c.cu");
        site->updateCount = 5;
        addTraceOmission(trace, "graph\033c", "launched from a graph", 3);
    } else {
        addTraceSite(trace, "add", "u32", 4, SPACE_GLOBAL)->launchIndex = 1;
        addGridStrideUpdates(trace, 1000 - trace->siteCount, BASE_ADDRESS, getBinElement);
    }
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    Trace trace = {.command = Memory_duplicateString("./app --steps 10")};
    while (trace.siteCount < strtoul(argv[2], NULL, 10))
        addSite(&trace, argc > 3 ? argv[3] : "events.cu");
    saveTrace(&trace, argv[1]);
    Trace_free(&trace);
    return 0;
}
