#include "trace/trace_file.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "trace/trace_record.h"
#include "util/memory.h"

typedef enum {
    RECORD_COMMAND = 1,
    RECORD_LAUNCH,
    RECORD_SITE,
    RECORD_REQUESTS,
    RECORD_OMISSION,
    RECORD_END
} RecordType;

enum { FLAG_RESULT_USED = 1 << 0, FLAG_CAS_LOOP = 1 << 1 };

// A request has three numbers and 32 addresses, of at most 10 bytes each.
enum { REQUESTS_PER_RECORD = 2048, MAX_REQUEST_BYTES = (3 + TRACE_WARP_SIZE) * 10 };
_Static_assert((REQUESTS_PER_RECORD + 1) * MAX_REQUEST_BYTES <= RECORD_MAX_PAYLOAD_BYTES,
               "a requests record must fit in a payload");

// The format stores these enumerators as numbers.
_Static_assert(SPACE_GLOBAL == 0 && SPACE_SHARED == 1 && SPACE_CLUSTER == 2 && SPACE_HOST == 3 &&
                   SCOPE_DEVICE == 0 && SCOPE_BLOCK == 1 && SCOPE_SYSTEM == 2,
               "docs/trace-format.md specifies these values");

typedef union {
    double value;
    uint64_t bits;
} DoubleBits;

bool TraceFile_hasMagic(const void *bytes, size_t size) {
    return size >= TRACE_MAGIC_BYTES && memcmp(bytes, TRACE_MAGIC, TRACE_MAGIC_BYTES) == 0;
}

static bool validateTrace(const Trace *trace, Error *error) {
    for (size_t i = 0; i < trace->launchCount; i++)
        if (!Trace_validateLaunch(&trace->launches[i], error)) {
            Error_addPrefix(error, "launch %zu", i + 1);
            return false;
        }
    for (size_t i = 0; i < trace->siteCount; i++)
        if (!Trace_validateSite(trace, &trace->sites[i], error)) {
            Error_addPrefix(error, "site %zu", i + 1);
            return false;
        }
    return true;
}

static void writeLaunch(TraceRecord *record, const TraceLaunch *launch, FILE *stream) {
    TraceRecord_begin(record, RECORD_LAUNCH);
    TraceRecord_putString(record, launch->kernelName);
    TraceRecord_putNumber(record, launch->processId);
    TraceRecord_putNumber(record, launch->ordinal);
    for (size_t axis = 0; axis < 3; axis++)
        TraceRecord_putNumber(record, launch->gridSize[axis]);
    for (size_t axis = 0; axis < 3; axis++)
        TraceRecord_putNumber(record, launch->blockSize[axis]);
    TraceRecord_putNumber(record, launch->sharedBytes);
    TraceRecord_putNumber(record, launch->registerCount);
    TraceRecord_putNumber(record, launch->recordedBlockCount);
    TraceRecord_putNumber(record, (DoubleBits){launch->kernelUs}.bits);
    TraceRecord_putString(record, launch->deviceName);
    TraceRecord_putNumber(record, launch->arch);
    TraceRecord_putNumber(record, launch->smCount);
    TraceRecord_write(record, stream);
}

// The number of low bits that are zero in every address of the site, at most 63.
static unsigned computeAddressShift(const TraceSite *site) {
    uint64_t usedBits = UINT64_C(1) << 63;
    for (size_t i = 0; i < site->addressCount; i++)
        usedBits |= site->addresses[i];
    return (unsigned)__builtin_ctzll(usedBits);
}

static void writeRequests(TraceRecord *record, const TraceSite *site, FILE *stream) {
    const unsigned shift = computeAddressShift(site);
    const uint64_t *address = site->addresses;
    for (size_t first = 0; first < site->requestCount; first += REQUESTS_PER_RECORD) {
        const size_t remainingCount = site->requestCount - first;
        const size_t count =
            remainingCount < REQUESTS_PER_RECORD ? remainingCount : REQUESTS_PER_RECORD;
        TraceRecord_begin(record, RECORD_REQUESTS);
        TraceRecord_putNumber(record, count);
        TraceRecord_putNumber(record, shift);
        uint64_t previousBlock = 0, previousAddress = 0;
        for (size_t i = first; i < first + count; i++) {
            const TraceRequest *request = &site->requests[i];
            TraceRecord_putDelta(record, request->blockIndex, previousBlock);
            TraceRecord_putNumber(record, request->warpIndex);
            TraceRecord_putNumber(record, ~request->laneMask);
            previousBlock = request->blockIndex;
            for (unsigned lanes = TraceRequest_countLanes(request); lanes > 0; lanes--) {
                TraceRecord_putDelta(record, *address >> shift, previousAddress);
                previousAddress = *address++ >> shift;
            }
        }
        TraceRecord_write(record, stream);
    }
}

static void writeSite(TraceRecord *record, const TraceSite *site, FILE *stream) {
    TraceRecord_begin(record, RECORD_SITE);
    TraceRecord_putNumber(record, site->launchIndex);
    TraceRecord_putString(record, site->instruction);
    TraceRecord_putString(record, site->file);
    TraceRecord_putNumber(record, site->line);
    TraceRecord_putString(record, site->op);
    TraceRecord_putString(record, site->type);
    TraceRecord_putNumber(record, site->space);
    TraceRecord_putNumber(record, site->scope);
    TraceRecord_putNumber(record, site->accessBytes);
    TraceRecord_putNumber(record, (site->isResultUsed ? FLAG_RESULT_USED : 0U) |
                                      (site->isCasLoop ? FLAG_CAS_LOOP : 0U));
    TraceRecord_putNumber(record, site->updateCount);
    TraceRecord_write(record, stream);
    writeRequests(record, site, stream);
}

static uint64_t countAddresses(const Trace *trace) {
    uint64_t addressCount = 0;
    for (size_t i = 0; i < trace->siteCount; i++)
        addressCount += trace->sites[i].addressCount;
    return addressCount;
}

bool TraceFile_write(const Trace *trace, FILE *stream, Error *error) {
    if (!validateTrace(trace, error))
        return false;
    const uint32_t version = htole32(TRACE_FORMAT_VERSION);
    fwrite(TRACE_MAGIC, 1, TRACE_MAGIC_BYTES, stream);
    fwrite(&version, sizeof version, 1, stream);
    TraceRecord record = TraceRecord_create();
    TraceRecord_begin(&record, RECORD_COMMAND);
    TraceRecord_putString(&record, trace->command);
    TraceRecord_write(&record, stream);
    for (size_t i = 0; i < trace->launchCount; i++)
        writeLaunch(&record, &trace->launches[i], stream);
    for (size_t i = 0; i < trace->siteCount; i++)
        writeSite(&record, &trace->sites[i], stream);
    for (size_t i = 0; i < trace->omissionCount; i++) {
        TraceRecord_begin(&record, RECORD_OMISSION);
        TraceRecord_putString(&record, trace->omissions[i].subject);
        TraceRecord_putString(&record, trace->omissions[i].reason);
        TraceRecord_putNumber(&record, trace->omissions[i].count);
        TraceRecord_write(&record, stream);
    }
    TraceRecord_begin(&record, RECORD_END);
    TraceRecord_putNumber(&record, trace->launchCount);
    TraceRecord_putNumber(&record, trace->siteCount);
    TraceRecord_putNumber(&record, trace->omissionCount);
    TraceRecord_putNumber(&record, countAddresses(trace));
    TraceRecord_write(&record, stream);
    TraceRecord_free(&record);
    return true;
}

// Arrays grow as records arrive, so memory use is proportional to the size of the file.
typedef struct {
    Trace *trace;
    TraceRecord record;
    size_t launchCapacity, siteCapacity, omissionCapacity;
    size_t requestCapacity, addressCapacity; // of the last site
} Reader;

static uint32_t getUint32(TraceRecord *record) {
    return (uint32_t)TraceRecord_getBoundedNumber(record, UINT32_MAX);
}

static void getStringInto(TraceRecord *record, char *buffer, size_t bufferSize) {
    char *text = TraceRecord_getString(record);
    record->isMalformed |= (size_t)snprintf(buffer, bufferSize, "%s", text) >= bufferSize;
    free(text);
}

static void parseLaunch(Reader *reader) {
    Trace *trace = reader->trace;
    TraceRecord *record = &reader->record;
    TraceLaunch launch = {.kernelName = TraceRecord_getString(record)};
    launch.processId = getUint32(record);
    launch.ordinal = TraceRecord_getNumber(record);
    for (size_t axis = 0; axis < 3; axis++)
        launch.gridSize[axis] = getUint32(record);
    for (size_t axis = 0; axis < 3; axis++)
        launch.blockSize[axis] = getUint32(record);
    launch.sharedBytes = getUint32(record);
    launch.registerCount = getUint32(record);
    launch.recordedBlockCount = TraceRecord_getNumber(record);
    launch.kernelUs = (DoubleBits){.bits = TraceRecord_getNumber(record)}.value;
    getStringInto(record, launch.deviceName, sizeof launch.deviceName);
    launch.arch = getUint32(record);
    launch.smCount = getUint32(record);
    trace->launches = Memory_growArray(trace->launches, &reader->launchCapacity,
                                       trace->launchCount + 1, sizeof launch);
    trace->launches[trace->launchCount++] = launch;
}

static void parseSite(Reader *reader) {
    Trace *trace = reader->trace;
    TraceRecord *record = &reader->record;
    TraceSite site = {.launchIndex = getUint32(record)};
    site.instruction = TraceRecord_getString(record);
    site.file = TraceRecord_getString(record);
    if (!*site.file) {
        free(site.file);
        site.file = NULL;
    }
    site.line = getUint32(record);
    getStringInto(record, site.op, sizeof site.op);
    getStringInto(record, site.type, sizeof site.type);
    site.space = (MemorySpace)TraceRecord_getBoundedNumber(record, SPACE_HOST);
    site.scope = (AtomicScope)TraceRecord_getBoundedNumber(record, SCOPE_SYSTEM);
    site.accessBytes = getUint32(record);
    const uint64_t flags = TraceRecord_getNumber(record);
    site.isResultUsed = flags & FLAG_RESULT_USED;
    site.isCasLoop = flags & FLAG_CAS_LOOP;
    site.updateCount = TraceRecord_getNumber(record);
    trace->sites =
        Memory_growArray(trace->sites, &reader->siteCapacity, trace->siteCount + 1, sizeof site);
    trace->sites[trace->siteCount++] = site;
    reader->requestCapacity = reader->addressCapacity = 0;
}

static void parseRequests(Reader *reader) {
    TraceRecord *record = &reader->record;
    TraceSite *site =
        reader->trace->siteCount ? &reader->trace->sites[reader->trace->siteCount - 1] : NULL;
    if (!site || site->addressCount > TRACE_MAX_SITE_ADDRESSES) {
        record->isMalformed = true;
        return;
    }
    const size_t count = TraceRecord_getBoundedNumber(record, REQUESTS_PER_RECORD);
    const unsigned shift = (unsigned)TraceRecord_getBoundedNumber(record, 63);
    uint64_t blockIndex = 0, address = 0;
    for (size_t i = 0; i < count && !record->isMalformed; i++) {
        blockIndex = TraceRecord_getDelta(record, blockIndex);
        TraceRequest request = {blockIndex, getUint32(record), 0};
        request.laneMask = ~getUint32(record);
        const unsigned laneCount = TraceRequest_countLanes(&request);
        site->requests = Memory_growArray(site->requests, &reader->requestCapacity,
                                          site->requestCount + 1, sizeof request);
        site->addresses = Memory_growArray(site->addresses, &reader->addressCapacity,
                                           site->addressCount + laneCount, sizeof address);
        site->requests[site->requestCount++] = request;
        uint64_t *addresses = site->addresses + site->addressCount;
        for (unsigned lane = 0; lane < laneCount; lane++) {
            address = TraceRecord_getDelta(record, address);
            addresses[lane] = address << shift;
        }
        site->addressCount += laneCount;
    }
}

static void parseOmission(Reader *reader) {
    Trace *trace = reader->trace;
    TraceOmission omission = {.subject = TraceRecord_getString(&reader->record)};
    omission.reason = TraceRecord_getString(&reader->record);
    omission.count = TraceRecord_getNumber(&reader->record);
    trace->omissions = Memory_growArray(trace->omissions, &reader->omissionCapacity,
                                        trace->omissionCount + 1, sizeof omission);
    trace->omissions[trace->omissionCount++] = omission;
}

// Returns whether the totals in the end record equal what was read.
static bool parseEnd(Reader *reader) {
    const Trace *trace = reader->trace;
    TraceRecord *record = &reader->record;
    return TraceRecord_getNumber(record) == trace->launchCount &&
           TraceRecord_getNumber(record) == trace->siteCount &&
           TraceRecord_getNumber(record) == trace->omissionCount &&
           TraceRecord_getNumber(record) == countAddresses(trace);
}

// Ignores a record of an unknown type, and fields after the known ones.
static bool parseRecord(Reader *reader, uint64_t recordOffset, Error *error) {
    const char *problem = NULL;
    switch (reader->record.type) {
    case RECORD_COMMAND:
        free(reader->trace->command);
        reader->trace->command = TraceRecord_getString(&reader->record);
        break;
    case RECORD_LAUNCH: parseLaunch(reader); break;
    case RECORD_SITE: parseSite(reader); break;
    case RECORD_REQUESTS: parseRequests(reader); break;
    case RECORD_OMISSION: parseOmission(reader); break;
    case RECORD_END: problem = parseEnd(reader) ? NULL : "records are missing or repeated"; break;
    default: break;
    }
    if (reader->record.isMalformed)
        problem = "malformed record";
    return !problem || FAIL(error, ERROR_USAGE, "the trace is corrupt at byte %" PRIu64 ": %s",
                            recordOffset, problem);
}

static bool readFileHeader(FILE *stream, uint64_t *offset, Error *error) {
    struct {
        char magic[TRACE_MAGIC_BYTES];
        uint32_t version;
    } header;
    *offset = fread(&header, 1, sizeof header, stream);
    if (ferror(stream))
        return FAIL(error, ERROR_USAGE, "%s", strerror(errno));
    if (!TraceFile_hasMagic(&header, *offset)) {
        Error_set(error, ERROR_USAGE, *offset ? "not a trace file" : "the file is empty");
        error->hint = "record a trace with: atomscope trace --output FILE -- PROGRAM";
        return false;
    }
    // TraceRecord_read reports a truncated version.
    if (*offset == sizeof header && le32toh(header.version) != TRACE_FORMAT_VERSION)
        return FAIL(error, ERROR_USAGE, "the trace has format %u, but this version reads format %d",
                    le32toh(header.version), TRACE_FORMAT_VERSION);
    return true;
}

static bool readRecords(Reader *reader, FILE *stream, uint64_t offset, Error *error) {
    do {
        const uint64_t recordOffset = offset;
        if (!TraceRecord_read(&reader->record, stream, &offset, error) ||
            !parseRecord(reader, recordOffset, error))
            return false;
    } while (reader->record.type != RECORD_END);
    if (getc(stream) != EOF)
        return FAIL(error, ERROR_USAGE,
                    "unexpected data after the end of the trace at byte %" PRIu64, offset);
    if (validateTrace(reader->trace, error))
        return true;
    Error_addPrefix(error, "the trace is invalid");
    return false;
}

bool TraceFile_readStream(Trace *trace, FILE *stream, Error *error) {
    *trace = (Trace){.command = Memory_duplicateString("")};
    Reader reader = {.trace = trace, .record = TraceRecord_create()};
    uint64_t offset;
    const bool ok =
        readFileHeader(stream, &offset, error) && readRecords(&reader, stream, offset, error);
    TraceRecord_free(&reader.record);
    if (!ok)
        Trace_free(trace);
    return ok;
}

bool TraceFile_read(Trace *trace, const char *path, Error *error) {
    *trace = (Trace){0};
    const bool isStandardInput = strcmp(path, "-") == 0;
    FILE *stream = isStandardInput ? stdin : fopen(path, "rbe");
    if (!stream)
        return FAIL(error, ERROR_USAGE, "%s: %s", path, strerror(errno));
    const bool ok = TraceFile_readStream(trace, stream, error);
    if (!ok)
        Error_addPrefix(error, "%s", isStandardInput ? "standard input" : path);
    if (!isStandardInput)
        fclose(stream);
    return ok;
}
