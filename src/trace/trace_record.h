// The framing of a trace file's records, and the encoding of their fields.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "util/error.h"

enum { RECORD_MAX_PAYLOAD_BYTES = 1 << 20, RECORD_MAX_STRING_BYTES = 1 << 16 };

// A buffer for one record at a time. The writer must keep a payload within the maximum size.
typedef struct {
    uint32_t *words; // the record's header, then its payload
    uint8_t *cursor, *end;
    uint32_t type;
    bool isMalformed; // a read passed `end`, or its value was out of range; it returned 0
} TraceRecord;

TraceRecord TraceRecord_create(void);
void TraceRecord_free(TraceRecord *record);

void TraceRecord_begin(TraceRecord *record, uint32_t type);
void TraceRecord_putString(TraceRecord *record, const char *text);
void TraceRecord_write(TraceRecord *record, FILE *stream);

// Appends an unsigned LEB128 number.
static inline void TraceRecord_putNumber(TraceRecord *record, uint64_t value) {
    uint8_t *cursor = record->cursor;
    for (; value >= 0x80; value >>= 7)
        *cursor++ = (uint8_t)(value | 0x80);
    *cursor++ = (uint8_t)value;
    record->cursor = cursor;
}

// Appends `value - previous` modulo 2^64, in zigzag encoding.
static inline void TraceRecord_putDelta(TraceRecord *record, uint64_t value, uint64_t previous) {
    const uint64_t delta = value - previous;
    TraceRecord_putNumber(record, delta << 1 ^ -(delta >> 63));
}

// Reads the record at `*offset`, verifies its checksum, and advances `*offset`.
bool TraceRecord_read(TraceRecord *record, FILE *stream, uint64_t *offset, Error *error);

// The caller frees the string.
char *TraceRecord_getString(TraceRecord *record);
uint64_t TraceRecord_getBoundedNumber(TraceRecord *record, uint64_t max);

static inline uint64_t TraceRecord_getNumber(TraceRecord *record) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && record->cursor < record->end; shift += 7) {
        const uint8_t byte = *record->cursor++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    record->isMalformed = true;
    return 0;
}

static inline uint64_t TraceRecord_getDelta(TraceRecord *record, uint64_t previous) {
    const uint64_t zigzag = TraceRecord_getNumber(record);
    return previous + (zigzag >> 1 ^ -(zigzag & 1));
}
