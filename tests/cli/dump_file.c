// Usage: dump_file timeline|trace <FILE. Prints everything that the format's reader loads:
// timelines as CSV, and a trace as lines of fields in the order of the format.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/timeline_file.h"
#include "trace/trace_file.h"

static bool dumpTimelines(Error *error) {
    TimelineList list = {0};
    const bool ok = TimelineFile_readStream(&list, stdin, error);
    RecordWriter writer = TimelineFile_startWriter(stdout);
    for (size_t i = 0; i < list.count; i++)
        TimelineFile_writeRows(&writer, &list.items[i]);
    free(list.items);
    return ok;
}

static void printLaunch(const TraceLaunch *launch) {
    const uint32_t *grid = launch->gridSize, *block = launch->blockSize;
    printf("launch %s %u %" PRIu64 " %u %u %u %u %u %u %u %u %" PRIu64 " %.17g %s %u %u\n",
           launch->kernelName, launch->processId, launch->ordinal, grid[0], grid[1], grid[2],
           block[0], block[1], block[2], launch->sharedBytes, launch->registerCount,
           launch->recordedBlockCount, launch->kernelUs, launch->deviceName, launch->arch,
           launch->smCount);
}

static void printSite(const TraceSite *site) {
    printf("site %zu %s %s %u %s %s %d %d %u %d %d %" PRIu64 "\n", site->launchIndex,
           site->instruction, site->file ? site->file : "", site->line, site->op, site->type,
           (int)site->space, (int)site->scope, site->accessBytes, site->isResultUsed,
           site->isCasLoop, site->updateCount);
    const uint64_t *address = site->addresses;
    for (size_t i = 0; i < site->requestCount; i++) {
        const TraceRequest *request = &site->requests[i];
        printf("request %" PRIu64 " %u %x", request->blockIndex, request->warpIndex,
               request->laneMask);
        for (unsigned lane = 0; lane < TraceRequest_countLanes(request); lane++)
            printf(" %" PRIx64, *address++);
        putchar('\n');
    }
}

static bool dumpTrace(Error *error) {
    Trace trace;
    if (!TraceFile_readStream(&trace, stdin, error))
        return false;
    printf("command %s\n", trace.command);
    for (size_t i = 0; i < trace.launchCount; i++)
        printLaunch(&trace.launches[i]);
    for (size_t i = 0; i < trace.siteCount; i++)
        printSite(&trace.sites[i]);
    for (size_t i = 0; i < trace.omissionCount; i++)
        printf("omission %s %s %" PRIu64 "\n", trace.omissions[i].subject,
               trace.omissions[i].reason, trace.omissions[i].count);
    Trace_free(&trace);
    return true;
}

int main(int argc, char **argv) {
    Error error = {.message = "usage: dump_file timeline|trace <FILE"};
    const char *format = argc == 2 ? argv[1] : "";
    if ((strcmp(format, "timeline") == 0 && dumpTimelines(&error)) ||
        (strcmp(format, "trace") == 0 && dumpTrace(&error)))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
