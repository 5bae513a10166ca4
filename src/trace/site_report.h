// The rows of `atomscope report`: each site of a trace with its statistics, its replay on the GPU
// and a verdict, ranked by the time that contention costs.
#pragma once

#include "trace/site_stats.h"
#include "util/string_util.h"

typedef enum {
    VERDICT_NOT_REPLAYED, // no GPU, or an instruction that cannot be replayed; see `note`
    VERDICT_MINOR,        // the atomics take a small part of the kernel's time
    VERDICT_HIDDEN,       // the replay takes about as long without them
    VERDICT_UNCONTENDED,  // they take about as long as they would without conflicts
    VERDICT_CONTENDED,
} SiteVerdict;

// Times are for one whole launch, and are scaled up if blocks were sampled. Unknown is NaN.
typedef struct {
    size_t siteNumber; // for --site; see Trace_findSite
    const TraceSite *site;
    const TraceLaunch *launch;
    SiteStats stats;

    double replayUs;
    double conflictFreeUs; // the same requests, with every lane on its own coalesced address
    double noAtomicsUs;    // only the replay's launch and its loads of the addresses
    double contentionUs;   // the ranking key: replay less conflict-free, at most the kernel's time
    SiteVerdict verdict;
    // `launch->kernelUs`, or NaN if the replay ran on another model of GPU.
    double comparableKernelUs;
    char limit[64];        // the bottleneck, such as "Contention-bound"; empty if it is not known
    char explanation[200]; // the model's sentence about the replay, or empty
    // The fastest strategy, such as "vector --copies 32": the value of --kernel, then other flags.
    // "none" if none beats direct atomics, and empty if none was measured.
    char strategy[64];
    double strategyUs;   // its time on the site's indices
    double strategyGain; // its speedup over direct atomics on them
    char note[256];      // sanitized; why something is unknown or approximate, or empty
} SiteReport;

typedef struct {
    const Trace *trace; // must outlive the report
    SiteReport *rows;   // one for each site, worst first
    size_t rowCount;
    char deviceName[80]; // the GPU of the replay; empty without one
} TraceReport;

// Computes the statistics, and ranks the rows without a replay.
TraceReport TraceReport_create(const Trace *trace);
void TraceReport_free(TraceReport *report);

// Whether the row has no replay, or one that is long enough for a faster strategy to matter.
bool SiteReport_needsStrategy(const SiteReport *row);

// Appends to `note`, separated by "; ".
__attribute__((format(printf, 2, 3))) void SiteReport_appendNote(SiteReport *row,
                                                                 const char *format, ...);

// Sets `verdict` and `contentionUs` of every replayed row, and `limit` where the model gave none.
void TraceReport_updateVerdicts(TraceReport *report);

// Sorts the rows by `contentionUs`. Those without it follow, by their number of transactions.
void TraceReport_rankRows(TraceReport *report);

// "FILE:LINE", sanitized, with only the file's base name; empty without line information.
ShortString SiteReport_formatLocation(const SiteReport *row);

// The kernel's name, sanitized, without its return type, namespaces, template and parameter lists.
ShortString SiteReport_formatKernelName(const SiteReport *row);

// One or two sentences with the limit and the best strategy, or why the atomics do not matter.
ShortString SiteReport_formatVerdict(const SiteReport *row);
