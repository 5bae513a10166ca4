// Usage: list_trace FILE. Prints one line for each site and each omission of a trace.
#include <inttypes.h>

#include "trace/trace_file.h"

static void printSite(const TraceSite *site, const TraceLaunch *launch) {
    static const char *const scopes[] = {"device", "block", "system"};
    printf("%s launch=%" PRIu64 " blocks=%" PRIu64 "/%" PRIu64 " us=%.4g updates=%" PRIu64
           " addresses=%zu line=%u %s %s %uB %s%s%s\n",
           launch->kernelName, launch->ordinal, launch->recordedBlockCount,
           TraceLaunch_getBlockCount(launch), launch->kernelUs, site->updateCount,
           site->addressCount, site->line, site->op, site->type, site->accessBytes,
           scopes[site->scope], site->isResultUsed ? " used" : "", site->isCasLoop ? " loop" : "");
}

int main(int argc, char **argv) {
    Trace trace;
    Error error = {.message = "usage: list_trace FILE"};
    if (argc != 2 || !TraceFile_read(&trace, argv[1], &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (size_t i = 0; i < trace.siteCount; i++)
        printSite(&trace.sites[i], &trace.launches[trace.sites[i].launchIndex]);
    for (size_t i = 0; i < trace.omissionCount; i++)
        printf("omitted %s count=%" PRIu64 " %s\n", trace.omissions[i].subject,
               trace.omissions[i].count, trace.omissions[i].reason);
    Trace_free(&trace);
    return 0;
}
