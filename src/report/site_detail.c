#include "report/site_detail.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "kernels/harness/address_pattern.h"
#include "trace/site_indices.h"
#include "util/file.h"
#include "util/memory.h"

enum { MAX_SOURCE_BYTES = 16 << 20, TAB_WIDTH = 4 };

static void findNearestKnobs(SiteDetail *detail, const Trace *trace, size_t siteIndex) {
    SiteIndices site;
    if (!SiteIndices_create(&site, trace, siteIndex, SITE_ORDER_BY_REQUEST, &detail->error))
        return;
    detail->hasNearestKnobs = true;
    detail->nearestKnobs = SiteIndices_findNearestKnobs(
        &site, &site.indices, Profile_computeSkew(&site.indices), site.point);
    SiteIndices_free(&site);
}

// Takes one random request from each of DETAIL_REQUEST_COUNT equal intervals.
static void sampleRequests(SiteDetail *detail, const TraceSite *site) {
    const size_t interval = (site->requestCount + DETAIL_REQUEST_COUNT - 1) / DETAIL_REQUEST_COUNT;
    const uint64_t *addresses = site->addresses;
    for (size_t i = 0; i < site->requestCount; i++) {
        const unsigned laneCount = TraceRequest_countLanes(&site->requests[i]);
        if (i == detail->requestCount * interval +
                     Hash_mix32((unsigned)detail->requestCount) % interval) {
            SampledRequest *request = &detail->requests[detail->requestCount++];
            request->laneMask = site->requests[i].laneMask;
            memcpy(request->addresses, addresses, laneCount * sizeof *addresses);
        }
        addresses += laneCount;
    }
}

// Reading a FIFO or a device could block, or consume its input.
static bool isRegularFile(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

static ShortString expandTabs(const char *line) {
    ShortString result = {""};
    size_t length = 0;
    for (; *line && *line != '\r' && length + TAB_WIDTH < sizeof result.text; line++)
        do
            result.text[length++] = (char)(*line == '\t' ? ' ' : *line);
        while (*line == '\t' && length % TAB_WIDTH);
    String_sanitize(result.text);
    return result;
}

static void removeCommonIndentation(SiteDetail *detail) {
    size_t indentation = SIZE_MAX;
    for (size_t i = 0; i < ARRAY_SIZE(detail->sourceLines); i++) {
        const char *text = detail->sourceLines[i].text;
        const size_t spaceCount = strspn(text, " ");
        indentation = text[spaceCount] && spaceCount < indentation ? spaceCount : indentation;
    }
    for (size_t i = 0; i < ARRAY_SIZE(detail->sourceLines); i++) {
        const char *text = detail->sourceLines[i].text;
        detail->sourceLines[i] = String_format("%s", text + strnlen(text, indentation));
    }
}

static bool readSourceLines(SiteDetail *detail, const TraceSite *site, Error *error) {
    if (!site->file)
        return FAIL(error, ERROR_USAGE, "the kernel has no line information (nvcc -lineinfo)");
    const char *path = isRegularFile(site->file) ? site->file : basename(site->file);
    if (!isRegularFile(path))
        return FAIL(error, ERROR_USAGE, "cannot find %s", site->file);
    char *text = File_readText(path, MAX_SOURCE_BYTES, error);
    if (!text)
        return false;
    int64_t lineNumber = 0;
    for (char *cursor = text; cursor && *cursor;) {
        const char *line = strsep(&cursor, "\n");
        const int64_t index = ++lineNumber - site->line + SOURCE_CONTEXT_LINES;
        if (index >= 0 && index < (int64_t)ARRAY_SIZE(detail->sourceLines))
            detail->sourceLines[index] = expandTabs(line);
    }
    free(text);
    removeCommonIndentation(detail);
    return (site->line >= 1 && site->line <= lineNumber) ||
           FAIL(error, ERROR_USAGE, "%s has no line %u", path, site->line);
}

void SiteDetail_compute(SiteDetail *detail, const Trace *trace, size_t siteIndex) {
    *detail = (SiteDetail){0};
    findNearestKnobs(detail, trace, siteIndex);
    sampleRequests(detail, &trace->sites[siteIndex]);
    Error error;
    if (!readSourceLines(detail, &trace->sites[siteIndex], &error)) {
        detail->sourceError = String_format("%.255s", error.message);
        String_sanitize(detail->sourceError.text);
    }
}
