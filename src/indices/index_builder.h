// Collects the values that a reader produces. Applies --ignore and --remap, and enforces the limits
// on the count and the range. Errors name the value; the reader adds its position.
#pragma once

#include "indices/indices.h"
#include "indices/key_map.h"
#include "util/decimal.h"

enum { MAX_IGNORED_VALUES = 16, BUILDER_BATCH_SIZE = 1024 };

typedef struct {
    Integer integers[MAX_IGNORED_VALUES]; // in ascending order
    size_t integerCount;
    const char *strings[MAX_IGNORED_VALUES]; // in ascending order; they point into `buffer`
    size_t stringCount;
    bool matchesMissing;
    char *buffer;
} IgnoreList;

// A zeroed IndexBuilder is empty, and neither ignores nor remaps.
typedef struct {
    uint32_t *items;
    size_t count, capacity;
    uint64_t ignoredCount;
    uint32_t indexBits; // see Indices.indexBits
    IgnoreList ignoreList;
    bool shouldRemap;
    KeyMap keyMap;
    // The string keys of the last `pendingCount` items, which IndexBuilder_flush maps.
    char *pendingKeys;
    size_t pendingCount, pendingBytes, pendingCapacity;
} IndexBuilder;

// Parses the value of --ignore. Set `shouldRemap` first.
bool IndexBuilder_parseIgnoreList(IndexBuilder *builder, const char *text, Error *error);

// Fails if `indexCount` exceeds INDICES_MAX_COUNT.
bool IndexBuilder_checkCount(uint64_t indexCount, Error *error);

// Returns the number of `values` processed: `valueCount`, or fewer with `error` set. With
// `isUnsigned`, `values` holds the bit patterns of uint64_t.
size_t IndexBuilder_addBatch(IndexBuilder *builder, const int64_t *values, size_t valueCount,
                             bool isUnsigned, Error *error);

bool IndexBuilder_addInteger(IndexBuilder *builder, int64_t value, Error *error);
bool IndexBuilder_addReal(IndexBuilder *builder, double value, Error *error);

// Adds a field of a text file: a number, a missing value or, with --remap, a string key.
bool IndexBuilder_addField(IndexBuilder *builder, const char *field, char delimiter, Error *error);

// Maps `pendingKeys` to their indices in `items`. With --remap, call it after the last value.
bool IndexBuilder_flush(IndexBuilder *builder, Error *error);

void IndexBuilder_free(IndexBuilder *builder);
