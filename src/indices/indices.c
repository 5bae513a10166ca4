#include "indices/indices.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "indices/content_hash.h"
#include "indices/readers.h"

const char *IndexReadOptions_findSetFlag(const IndexReadOptions *options) {
    return options->column        ? "column"
           : options->row         ? "row"
           : options->dtype       ? "dtype"
           : options->array       ? "array"
           : options->ignore      ? "ignore"
           : options->skip        ? "skip"
           : options->site        ? "site"
           : options->shouldRemap ? "remap"
                                  : NULL;
}

static bool parseOptions(ReadContext *context, Error *error) {
    const IndexReadOptions *options = &context->options;
    if (options->column && options->row)
        return FAIL(error, ERROR_USAGE, "pass --column or --row, not both");
    if (options->row && !Selector_parsePosition(options->row))
        return FAIL(error, ERROR_USAGE, "--row %s: expected a row number from 1",
                    Field_quote(options->row).text);
    if (options->skip && !Decimal_parseUnsigned(options->skip, &context->skipBytes))
        return FAIL(error, ERROR_USAGE, "--skip %s: expected a number of bytes, such as 1024",
                    Field_quote(options->skip).text);
    return (!options->dtype ||
            Dtype_parseFlag(options->dtype, &context->rawDtype, &context->isRawForced, error)) &&
           (!options->ignore ||
            IndexBuilder_parseIgnoreList(&context->builder, options->ignore, error));
}

void Indices_computeRangeAndHash(Indices *indices) {
    uint32_t min = UINT32_MAX, max = 0;
    for (size_t i = 0; i < indices->count; i++) {
        min = indices->items[i] < min ? indices->items[i] : min;
        max = indices->items[i] > max ? indices->items[i] : max;
    }
    indices->min = min;
    indices->max = max;
    indices->contentHash = ContentHash_compute(indices->items, indices->count);
}

static bool readIndices(Indices *indices, FILE *stream, const char *path, IndexReadOptions options,
                        Error *error) {
    *indices = (Indices){0};
    ReadContext context = {.options = options, .path = path};
    IndexBuilder *builder = &context.builder;
    builder->shouldRemap = options.shouldRemap;
    bool ok = parseOptions(&context, error);
    if (ok) {
        InputBuffer input;
        InputBuffer_openStream(&input, stream);
        ok = Format_detectAndRead(&context, &input, error) && IndexBuilder_flush(builder, error);
        InputBuffer_close(&input);
    }
    if (ok && builder->count == 0)
        ok = FAIL(error, ERROR_USAGE, "no indices%s",
                  builder->ignoredCount ? ": --ignore matches every value" : " in the file");
    if (ok) {
        indices->items = builder->items;
        indices->count = builder->count;
        indices->indexBits = builder->indexBits;
        builder->items = NULL;
        Indices_computeRangeAndHash(indices);
        Summary_write(&context.summary, builder, indices);
    }
    IndexBuilder_free(builder);
    return ok;
}

bool Indices_readStream(Indices *indices, FILE *stream, IndexReadOptions options, Error *error) {
    return readIndices(indices, stream, NULL, options, error);
}

bool Indices_read(Indices *indices, const char *path, IndexReadOptions options, Error *error) {
    *indices = (Indices){0};
    const bool isStdin = strcmp(path, "-") == 0;
    FILE *stream = isStdin ? stdin : fopen(path, "rbe");
    if (!stream)
        return FAIL(error, ERROR_USAGE, "%s: %s", path, strerror(errno));
    const bool ok = readIndices(indices, stream, isStdin ? NULL : path, options, error);
    if (!isStdin)
        fclose(stream);
    if (!ok)
        Error_addPrefix(error, "%s", isStdin ? "standard input" : path);
    return ok;
}

void Indices_printSummary(const Indices *indices) {
    fprintf(stderr, "atomscope: %s\n", indices->summary);
}

void Indices_free(Indices *indices) {
    free(indices->items);
    *indices = (Indices){0};
}
