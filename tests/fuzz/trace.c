// Fuzzes the trace reader. An accepted trace must survive a round trip, and be usable by the
// report, the replay's packer and the conversion to indices.
#include <stdlib.h>

#include "indices/content_hash.h"
#include "report/report_writer.h"
#include "trace/replay_stream.h"
#include "trace/site_indices.h"
#include "trace/trace_file.h"
#include "util/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Without valid checksums, almost no mutation would reach the parser of a record.
static void repairChecksums(uint32_t *words, size_t wordCount) {
    enum { FILE_HEADER_WORDS = 3, RECORD_HEADER_WORDS = 2, CHECKSUM_WORDS = 2 };
    for (size_t start = FILE_HEADER_WORDS; start + RECORD_HEADER_WORDS <= wordCount;) {
        const size_t length = RECORD_HEADER_WORDS + words[start + 1] / sizeof *words;
        if (start + length + CHECKSUM_WORDS > wordCount)
            return;
        const uint64_t checksum = ContentHash_compute(words + start, length);
        memcpy(words + start + length, &checksum, sizeof checksum);
        start += length + CHECKSUM_WORDS;
    }
}

static bool readTrace(Trace *trace, void *bytes, size_t size) {
    FILE *stream = Memory_exitIfNull(fmemopen(bytes, size, "r"));
    const bool ok = TraceFile_readStream(trace, stream, &(Error){0});
    fclose(stream);
    return ok;
}

static void checkRoundTrip(const Trace *trace) {
    char *bytes;
    size_t size;
    Trace copy;
    FILE *stream = Memory_exitIfNull(open_memstream(&bytes, &size));
    if (!TraceFile_write(trace, stream, &(Error){0}) || fclose(stream) != 0 ||
        !readTrace(&copy, bytes, size) || copy.siteCount != trace->siteCount)
        abort();
    for (size_t i = 0; i < trace->siteCount; i++)
        for (size_t j = 0; j < trace->sites[i].addressCount; j++)
            if (copy.sites[i].addresses[j] != trace->sites[i].addresses[j])
                abort();
    Trace_free(&copy);
    free(bytes);
}

static void fuzzConsumers(const Trace *trace) {
    TraceReport report = TraceReport_create(trace);
    FILE *stream = Memory_exitIfNull(fopen("/dev/null", "we"));
    ReportWriter_writeTable(stream, &report);
    ReportWriter_writeRecords(stream, &report, false);
    ReportWriter_writeRecords(stream, &report, true);
    fclose(stream);
    TraceReport_free(&report);
    for (size_t i = 0; i < trace->siteCount; i++) {
        ReplayStream replayStream;
        SiteIndices siteIndices;
        if (ReplayStream_create(&replayStream, &trace->sites[i], 4, &(Error){0}))
            ReplayStream_free(&replayStream);
        if (SiteIndices_create(&siteIndices, trace, i, (SiteOrder)(i % 2), &(Error){0})) {
            const Indices *indices = &siteIndices.indices;
            const Point nearest = SiteIndices_findNearestKnobs(
                &siteIndices, indices, Profile_computeSkew(indices), siteIndices.point);
            if (indices->count > trace->sites[i].addressCount ||
                !(nearest.conflict >= 0 && nearest.conflict <= 100))
                abort();
            SiteIndices_free(&siteIndices);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t *words = Memory_duplicate(data, size, 1);
    repairChecksums(words, size / sizeof *words);
    Trace trace;
    if (size > 0 && readTrace(&trace, words, size)) {
        checkRoundTrip(&trace);
        fuzzConsumers(&trace);
        Trace_free(&trace);
    }
    free(words);
    return 0;
}
