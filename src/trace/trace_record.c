#include "trace/trace_record.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "indices/content_hash.h"
#include "util/memory.h"

enum { WORD_BYTES = sizeof(uint32_t), HEADER_WORDS = 2 };

TraceRecord TraceRecord_create(void) {
    return (TraceRecord){.words = Memory_allocZeroed(
                             HEADER_WORDS + RECORD_MAX_PAYLOAD_BYTES / WORD_BYTES, WORD_BYTES)};
}

void TraceRecord_free(TraceRecord *record) {
    free(record->words);
    *record = (TraceRecord){0};
}

static uint8_t *getPayload(const TraceRecord *record) {
    return (uint8_t *)(record->words + HEADER_WORDS);
}

// Converts between host and little-endian byte order, in either direction.
static void convertByteOrder(uint32_t *words, size_t wordCount) {
    for (size_t i = 0; i < wordCount; i++)
        words[i] = le32toh(words[i]);
}

static uint64_t computeChecksum(TraceRecord *record, size_t payloadBytes) {
    const size_t wordCount = HEADER_WORDS + payloadBytes / WORD_BYTES;
    convertByteOrder(record->words, wordCount);
    const uint64_t checksum = ContentHash_compute(record->words, wordCount);
    convertByteOrder(record->words, wordCount);
    return htole64(checksum);
}

void TraceRecord_begin(TraceRecord *record, uint32_t type) {
    record->type = type;
    record->cursor = getPayload(record);
}

void TraceRecord_putString(TraceRecord *record, const char *text) {
    const size_t length = text ? strnlen(text, RECORD_MAX_STRING_BYTES) : 0;
    TraceRecord_putNumber(record, length);
    if (length)
        record->cursor = mempcpy(record->cursor, text, length);
}

void TraceRecord_write(TraceRecord *record, FILE *stream) {
    while ((record->cursor - getPayload(record)) % WORD_BYTES)
        *record->cursor++ = 0;
    const size_t payloadBytes = (size_t)(record->cursor - getPayload(record));
    record->words[0] = htole32(record->type);
    record->words[1] = htole32((uint32_t)payloadBytes);
    const uint64_t checksum = computeChecksum(record, payloadBytes);
    fwrite(record->words, WORD_BYTES, HEADER_WORDS + payloadBytes / WORD_BYTES, stream);
    fwrite(&checksum, sizeof checksum, 1, stream);
}

static bool readBytes(void *buffer, size_t size, FILE *stream, uint64_t *offset, Error *error) {
    const size_t readSize = fread(buffer, 1, size, stream);
    *offset += readSize;
    if (readSize == size)
        return true;
    if (ferror(stream))
        return FAIL(error, ERROR_USAGE, "%s", strerror(errno));
    return FAIL(error, ERROR_USAGE, "the trace is truncated after %" PRIu64 " bytes", *offset);
}

bool TraceRecord_read(TraceRecord *record, FILE *stream, uint64_t *offset, Error *error) {
    const uint64_t recordOffset = *offset;
    if (!readBytes(record->words, (size_t)HEADER_WORDS * WORD_BYTES, stream, offset, error))
        return false;
    const size_t payloadBytes = le32toh(record->words[1]);
    if (payloadBytes > RECORD_MAX_PAYLOAD_BYTES || payloadBytes % WORD_BYTES)
        return FAIL(error, ERROR_USAGE,
                    "the trace is corrupt at byte %" PRIu64 ": invalid record length %zu",
                    recordOffset, payloadBytes);
    uint64_t checksum;
    if (!readBytes(getPayload(record), payloadBytes, stream, offset, error) ||
        !readBytes(&checksum, sizeof checksum, stream, offset, error))
        return false;
    if (checksum != computeChecksum(record, payloadBytes))
        return FAIL(error, ERROR_USAGE,
                    "the trace is corrupt at byte %" PRIu64 ": checksum mismatch", recordOffset);
    TraceRecord_begin(record, le32toh(record->words[0]));
    record->end = record->cursor + payloadBytes;
    record->isMalformed = false;
    return true;
}

uint64_t TraceRecord_getBoundedNumber(TraceRecord *record, uint64_t max) {
    const uint64_t value = TraceRecord_getNumber(record);
    record->isMalformed |= value > max;
    return value > max ? 0 : value;
}

char *TraceRecord_getString(TraceRecord *record) {
    size_t length = TraceRecord_getBoundedNumber(record, RECORD_MAX_STRING_BYTES);
    if (length > (size_t)(record->end - record->cursor) || memchr(record->cursor, 0, length)) {
        record->isMalformed = true;
        length = 0;
    }
    char *text = Memory_exitIfNull(strndup((const char *)record->cursor, length));
    record->cursor += length;
    return text;
}
