#include "tui/glossary.h"

#include <wctype.h>

#include "util/memory.h"

// clang-format off
const GlossaryEntry GLOSSARY[] = {
    {"atomicAdd", "adds v to the value at address p in one indivisible step", NULL},
    {"Gop/s", "throughput: billions of updates per second, over all threads", NULL},
    {"cycles", "latency: SM clock cycles per update that depends on the previous", NULL},
    {"contended", "updated by many threads, so the hardware serializes the atomics", NULL},
    {"private", "an address that only one thread updates", "private address"},
    {"SM", "streaming multiprocessor: a GPU core that runs many warps", NULL},
    {"warp", "32 threads, its lanes, that execute each instruction together", NULL},
    {"request", "one warp's memory instruction, for all of its lanes", NULL},
    {"sector", "32 bytes, the unit of a memory transaction; 4 make a cache line", NULL},
    {"cache line", "the unit of coherence between CPU cores", NULL},
    {"bank", "1 of 32 parts of shared memory; each serves one word at a time", NULL},
    {"wavefront", "one serialized pass of a request through shared memory", NULL},
    {"L2", "the cache that all SMs share; it executes global atomics", NULL},
    {"DRAM", "the device memory behind the L2 cache", NULL},
    {"global", "device memory, which every thread can address", "global memory"},
    {"shared", "on-chip memory that belongs to one thread block", "shared memory"},
    {"u32", "a 32-bit unsigned integer", NULL},
    {"f32", "a 32-bit floating-point number", NULL},
    {"exact", "verification: the final values equal the expected values", NULL},
    {"rounded", "verification: the error is within the floating-point rounding bound", NULL},
    {"NOT ATOMIC", "a data race as soon as two threads update the same address", NULL},
    {"LOST", "verification: the share of updates that a data race overwrote", NULL},
    {"retries", "failed compare-and-swap or lock attempts", NULL},
    {"runs differ", "two runs of a floating-point sum were not bit-identical", NULL},
    {"disturbed", "samples during which other work ran on the device", NULL},
    {"median", "of the samples' times, which the histogram shows; left is faster", NULL},
    {"MHz", "the clock frequency during the measurement", NULL},
    {"pinned", "the earlier curves that each ratio is divided by", NULL},
    {"model", "an estimate from a few calibration points, not a measurement", NULL},
    {"PTX", "the virtual instruction set that CUDA compiles to", NULL},
    {"SASS", "the machine code that the GPU executes", NULL},
    {"Site", "an atomic instruction of the traced program, in one launch", NULL},
    {"Hottest", "the most updated address, by its share of the site's updates", NULL},
    {"Kernel", "the time of a later launch, with no instrumentation", "Kernel   Replay"},
    {"Replay", "the time of the site's atomics alone, on their traced addresses", NULL},
    {"Cost", "Replay, less the time of the same updates with no conflict", NULL},
    {"nearest", "the knobs whose generated addresses are most like the site's", NULL},
    {"RECORDED", "measured earlier on the named device; nothing is interpolated", NULL},
    {"LIVE", "measured now, on the named device", NULL},
    {"measuring", "the points at the cursor have no new result; stale points are grey", NULL},
    {"sampled", "the points at the cursor have a new result", NULL},
    {"refining", "every point has a preliminary result", NULL},
    {"finishing", "the results at the cursor are within --precision", NULL},
    {"converged", "sampling has finished", NULL},
    {"preliminary", "measured with few samples, and less precise than --precision", NULL},
};
// clang-format on
const size_t GLOSSARY_ENTRY_COUNT = ARRAY_SIZE(GLOSSARY);

static bool isWordAt(const Cell *row, int width, int x, const char *word) {
    if (x > 0 && iswalnum((wint_t)row[x - 1].glyph))
        return false;
    for (; *word; word++, x++)
        if (x >= width || row[x].glyph != *word)
            return false;
    x += x < width && row[x].glyph == L's';
    return x == width || !iswalnum((wint_t)row[x].glyph);
}

bool Glossary_isTermShown(const GlossaryEntry *entry, const CellBuffer *screen) {
    const char *word = entry->searchText ? entry->searchText : entry->term;
    for (int i = 0; i < screen->width * screen->height; i++)
        if (screen->cells[i].glyph == *word &&
            isWordAt(&screen->cells[i - i % screen->width], screen->width, i % screen->width, word))
            return true;
    return false;
}
