// Usage: write_trace NAME FILE. Writes the synthetic trace NAME, for the tests of `report`.
#include "tests/unit/trace_fixtures.h"

static const uint64_t TABLE_ADDRESS = 0x7f0000000000;

static uint64_t getHistogramBin(uint64_t i) {
    return i % 4 ? i % 100 : 0;
}

static uint64_t getSequentialIndex(uint64_t i) {
    return i;
}

static TraceLaunch *addLaunch(Trace *trace, const char *kernelName, uint32_t blockCount,
                              double kernelUs) {
    TraceLaunch *launch = addTraceLaunch(trace, kernelName, blockCount, 128);
    launch->kernelUs = kernelUs;
    snprintf(launch->deviceName, sizeof launch->deviceName, "Test double 0 (not a GPU)");
    return launch;
}

// `updateCount` is the scale of each site.
static void addProgram(Trace *trace, size_t updateCount) {
    addLaunch(trace, "void ns::scale<float>(float*)", 8, 5000);
    addTraceSite(trace, "add", "f32", 4, SPACE_GLOBAL);
    addGridStrideUpdates(trace, 2 * updateCount, TABLE_ADDRESS, getSequentialIndex);

    addLaunch(trace, "histogram(int const*, int*)", 8, 110);
    addTraceSite(trace, "add", "u32", 4, SPACE_GLOBAL);
    addGridStrideUpdates(trace, updateCount, TABLE_ADDRESS, getHistogramBin);
    addTraceSite(trace, "add", "u32", 4, SPACE_SHARED);
    addGridStrideUpdates(trace, updateCount, 1024, getHistogramBin);

    TraceLaunch *launch = addLaunch(trace, "insert(long*)", 8, NAN);
    TraceSite *site = addTraceSite(trace, "cas", "b64", 8, SPACE_GLOBAL);
    site->isResultUsed = true;
    addGridStrideUpdates(trace, updateCount / 10, TABLE_ADDRESS, getSequentialIndex);
    launch->gridSize[0] *= 4;
    site->updateCount *= 4;

    addTraceSite(trace, "add", "u32", 4, SPACE_HOST);
    addGridStrideUpdates(trace, 1, TABLE_ADDRESS, getSequentialIndex);
    site = addTraceSite(trace, "min", "s32", 4, SPACE_GLOBAL);
    site->updateCount = 5;
    free(site->file);
    site->file = NULL;
    addTraceOmission(trace, "bulk_kernel", "bulk reductions are not traced", 3);
}

static uint64_t getSingleIndex(__attribute__((unused)) uint64_t i) {
    return 0;
}

// One site for each form of instruction, with every update on one address.
static void addInstructions(Trace *trace) {
    static const struct {
        const char *op, *type;
        uint32_t accessBytes;
        MemorySpace space;
        bool isResultUsed, isCasLoop;
    } forms[] = {{"add", "u32", 4, SPACE_GLOBAL, false, false},
                 {"add", "u32", 4, SPACE_GLOBAL, true, false},
                 {"add", "f16x2", 4, SPACE_GLOBAL, false, false},
                 {"add", "f16", 2, SPACE_GLOBAL, false, true},
                 {"cas", "b64", 8, SPACE_GLOBAL, true, false},
                 {"cas", "b32", 4, SPACE_GLOBAL, true, true},
                 {"add", "f16x8", 16, SPACE_GLOBAL, false, false},
                 {"add", "u32", 4, SPACE_SHARED, false, false},
                 {"add", "f32", 4, SPACE_SHARED, false, true}};
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        addLaunch(trace, "kernel", 16, NAN);
        TraceSite *site =
            addTraceSite(trace, forms[i].op, forms[i].type, forms[i].accessBytes, forms[i].space);
        site->isResultUsed = forms[i].isResultUsed;
        site->isCasLoop = forms[i].isCasLoop;
        addGridStrideUpdates(trace, 1 << 17, 1024, getSingleIndex);
    }
}

static void addControlCharacters(Trace *trace) {
    addLaunch(trace, "=name\033[2J,\"x\"\n\xff", 1, 1);
    TraceSite *site = addTraceSite(trace, "\033[1m", "\a", 4, SPACE_GLOBAL);
    addGridStrideUpdates(trace, 1, TABLE_ADDRESS, getSequentialIndex);
    site->file[0] = trace->command[0] = trace->launches[0].deviceName[0] = '\033';
    addTraceOmission(trace, "\033[2J", "\033[2J", 1);
}

int main(int argc, char **argv) {
    Trace trace = {0};
    const char *name = argc == 3 ? argv[1] : "";
    if (strcmp(name, "program") == 0)
        addProgram(&trace, 100000);
    else if (strcmp(name, "small") == 0)
        addProgram(&trace, 100);
    else if (strcmp(name, "instructions") == 0)
        addInstructions(&trace);
    else if (strcmp(name, "control-characters") == 0)
        addControlCharacters(&trace);
    else if (strcmp(name, "empty") != 0)
        return 2;
    saveTrace(&trace, argv[2]);
    Trace_free(&trace);
    return 0;
}
