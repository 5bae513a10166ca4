#include "indices/binary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "indices/signature.h"

static const uint64_t MAX_ELEMENT_COUNT = UINT64_C(1) << 56;

// The elements at start, start + step, ... in storage order.
typedef struct {
    uint64_t start, step, count;
} Slice;

ArrayLayout ArrayLayout_create(Dtype dtype, bool isColumnMajor) {
    return (ArrayLayout){dtype, isColumnMajor, .elementCount = 1};
}

bool ArrayLayout_addDimension(ArrayLayout *layout, uint64_t length, Error *error) {
    if (layout->rank == ARRAY_MAX_RANK ||
        __builtin_mul_overflow(layout->elementCount, length, &layout->elementCount) ||
        layout->elementCount > MAX_ELEMENT_COUNT)
        return FAIL(error, ERROR_USAGE, "the shape exceeds %d dimensions or 2^56 elements",
                    ARRAY_MAX_RANK);
    layout->shape[layout->rank++] = length;
    return true;
}

// Converts the float bit patterns in `values` to integers in place. Stops at the first value that
// is not an integer, and returns the number converted.
static size_t convertFloats(Dtype dtype, int64_t *values, size_t valueCount) {
    for (size_t i = 0; i < valueCount; i++) {
        const double value = Dtype_decodeFloat(dtype, (uint64_t)values[i]);
        if (!(fabs(value) < 0x1p63) || (double)(int64_t)value != value)
            return i;
        values[i] = (int64_t)value;
    }
    return valueCount;
}

// Returns the number of `values` processed: `valueCount`, or fewer with `error` set.
static size_t addLoadedValues(IndexBuilder *builder, Dtype dtype, int64_t *values,
                              size_t valueCount, Error *error) {
    if (dtype.kind == DTYPE_UNSIGNED || dtype.kind == DTYPE_SIGNED)
        return IndexBuilder_addBatch(builder, values, valueCount, dtype.kind == DTYPE_UNSIGNED,
                                     error);
    for (size_t i = 0; i < valueCount; i++) {
        const size_t integerCount = convertFloats(dtype, values + i, valueCount - i);
        const size_t addedIndexCount =
            IndexBuilder_addBatch(builder, values + i, integerCount, false, error);
        i += addedIndexCount;
        if (addedIndexCount < integerCount || i == valueCount ||
            !IndexBuilder_addReal(builder, Dtype_decodeFloat(dtype, (uint64_t)values[i]), error))
            return i;
    }
    return valueCount;
}

static bool addElements(IndexBuilder *builder, Dtype dtype, const char *source, size_t strideBytes,
                        size_t elementCount, Error *error) {
    int64_t values[BUILDER_BATCH_SIZE];
    if ((dtype.kind == DTYPE_UNSIGNED || dtype.kind == DTYPE_SIGNED) && !builder->shouldRemap)
        builder->indexBits = 8 * dtype.itemBytes;
    for (size_t start = 0; start < elementCount; start += BUILDER_BATCH_SIZE) {
        const size_t batchSize =
            elementCount - start < BUILDER_BATCH_SIZE ? elementCount - start : BUILDER_BATCH_SIZE;
        const uint64_t firstPosition = builder->count + builder->ignoredCount;
        Dtype_loadElements(dtype, source + start * strideBytes, strideBytes, batchSize, values);
        const size_t addedIndexCount = addLoadedValues(builder, dtype, values, batchSize, error);
        if (addedIndexCount < batchSize) {
            Error_addPrefix(error, "element %" PRIu64 " (from 0)", firstPosition + addedIndexCount);
            return false;
        }
    }
    return true;
}

// Adds the elements of `slice`, and stops after the last one or at the end of the input.
static bool readSlice(IndexBuilder *builder, InputBuffer *input, Dtype dtype, Slice slice,
                      Error *error) {
    uint64_t gapBytes = slice.start * dtype.itemBytes;
    const size_t strideBytes = slice.step * dtype.itemBytes;
    while (slice.count > 0 && InputBuffer_skip(input, gapBytes) &&
           InputBuffer_fill(input, dtype.itemBytes)) {
        size_t elementCount =
            (InputBuffer_getUnreadBytes(input) - dtype.itemBytes) / strideBytes + 1;
        elementCount = elementCount < slice.count ? elementCount : slice.count;
        if (!addElements(builder, dtype, input->cursor, strideBytes, elementCount, error))
            return false;
        input->cursor += (elementCount - 1) * strideBytes + dtype.itemBytes;
        gapBytes = strideBytes - dtype.itemBytes;
        slice.count -= elementCount;
    }
    return true;
}

// Adds a column-major array, which is in memory at `source`, in row-major order.
static bool addTransposedElements(IndexBuilder *builder, const ArrayLayout *layout,
                                  const char *source, Error *error) {
    size_t strides[ARRAY_MAX_RANK], coordinates[ARRAY_MAX_RANK] = {0};
    size_t lengths[ARRAY_MAX_RANK], rank = 0, strideBytes = layout->dtype.itemBytes;
    for (size_t axis = 0; axis < layout->rank; strideBytes *= layout->shape[axis++])
        if (layout->shape[axis] > 1) {
            lengths[rank] = layout->shape[axis];
            strides[rank++] = strideBytes;
        }
    for (size_t axis = rank; axis > 0;) {
        if (!addElements(builder, layout->dtype, source, strides[rank - 1], lengths[rank - 1],
                         error))
            return false;
        // Increment the coordinates of the outer axes, with carry.
        for (axis = rank - 1; axis > 0 && ++coordinates[axis - 1] == lengths[axis - 1]; axis--) {
            coordinates[axis - 1] = 0;
            source -= (lengths[axis - 1] - 1) * strides[axis - 1];
        }
        source += axis > 0 ? strides[axis - 1] : 0;
    }
    return true;
}

// Whether at most one dimension is longer than 1.
static bool isVector(const ArrayLayout *layout) {
    for (size_t axis = 0; axis < layout->rank; axis++)
        if (layout->shape[axis] == layout->elementCount)
            return true;
    return layout->rank == 0;
}

static ShortString formatShape(const ArrayLayout *layout) {
    ShortString shape = String_format("(");
    for (size_t axis = 0; axis < layout->rank; axis++)
        String_appendFormat(shape.text, sizeof shape.text, "%s%" PRIu64, axis ? ", " : "",
                            layout->shape[axis]);
    return String_format("%.80s)", shape.text);
}

static bool selectSlice(ReadContext *context, const ArrayLayout *layout, Slice *slice,
                        Error *error) {
    const IndexReadOptions *options = &context->options;
    const char *selector = options->row ? options->row : options->column;
    const char *axisName = options->row ? "row" : "column";
    *slice = (Slice){0, 1, layout->elementCount};
    if (Selector_isAll(selector) || (!selector && isVector(layout))) {
        if (!isVector(layout))
            Summary_setSlice(&context->summary, axisName, 0, NULL);
        return true;
    }
    if (layout->rank != 2 && !isVector(layout))
        return FAIL(error, ERROR_USAGE,
                    "the array has shape %s; pass --column all to flatten it in row-major order",
                    formatShape(layout).text);
    if (!selector)
        return FAIL(error, ERROR_USAGE,
                    "the array has shape %s; pass --row 1..%" PRIu64 ", --column 1..%" PRIu64
                    " or --column all",
                    formatShape(layout).text, layout->shape[0], layout->shape[1]);
    // A vector whose rank is not 2 counts as one row and as one column.
    const uint64_t maxPosition = layout->rank == 2 ? layout->shape[options->row ? 0 : 1] : 1;
    const uint64_t position = Selector_parsePosition(selector);
    const uint64_t length = layout->elementCount / maxPosition;
    if (position < 1 || position > maxPosition)
        return FAIL(error, ERROR_USAGE, "--%s %s: the array has shape %s; pass 1..%" PRIu64,
                    axisName, Field_quote(selector).text, formatShape(layout).text, maxPosition);
    const bool isContiguous = layout->isColumnMajor != (options->row != NULL);
    *slice = isContiguous ? (Slice){(position - 1) * length, 1, length}
                          : (Slice){position - 1, maxPosition, length};
    if (maxPosition > 1)
        Summary_setSlice(&context->summary, axisName, position, NULL);
    return true;
}

static bool reportTruncation(uint64_t actualBytes, uint64_t expectedBytes, Error *error) {
    return FAIL(error, ERROR_USAGE, "truncated at byte %" PRIu64 " of %" PRIu64, actualBytes,
                expectedBytes);
}

bool Binary_readArray(ReadContext *context, InputBuffer *input, const ArrayLayout *layout,
                      Error *error) {
    if (layout->elementCount == 0)
        return FAIL(error, ERROR_USAGE, "no indices: the array is empty");
    Slice slice;
    if (!selectSlice(context, layout, &slice, error) ||
        !IndexBuilder_checkCount(slice.count, error))
        return false;
    const uint64_t arrayBytes = layout->elementCount * layout->dtype.itemBytes;
    const uint64_t endOffset = InputBuffer_getOffset(input) + arrayBytes;
    if (input->totalBytes >= 0 && (uint64_t)input->totalBytes < endOffset)
        return reportTruncation((uint64_t)input->totalBytes, endOffset, error);
    InputBuffer_declareSize(input, arrayBytes);
    IndexBuilder *builder = &context->builder;
    const bool needsTranspose =
        layout->isColumnMajor && slice.count == layout->elementCount && !isVector(layout);
    if (needsTranspose ? InputBuffer_fill(input, arrayBytes) &&
                             !addTransposedElements(builder, layout, input->cursor, error)
                       : !readSlice(builder, input, layout->dtype, slice, error))
        return false;
    return InputBuffer_skip(input, endOffset - InputBuffer_getOffset(input)) ||
           reportTruncation(input->bytesRead, endOffset, error);
}

static bool isMultilineAscii(const InputBuffer *input) {
    for (const char *cursor = input->cursor; cursor < input->end; cursor++)
        if ((*cursor < ' ' || *cursor > '~') && *cursor != '\n' && *cursor != '\r' &&
            *cursor != '\t')
            return false;
    return strchr(input->cursor, '\n');
}

// Rejects input that has no format signature but is not plain raw data: an llm.c token shard
// without --skip, or text.
static bool checkRawContent(const ReadContext *context, const InputBuffer *input, Error *error) {
    // The int32 magic numbers 20240520 and 20240801, followed by a version.
    static const Signature llmcHeaders[] = {SIGNATURE("\x88\xd8\x34\x01?\0\0\0"),
                                            SIGNATURE("\xa1\xd9\x34\x01?\0\0\0")};
    if (!context->options.skip &&
        (Signature_matches(&llmcHeaders[0], input) || Signature_matches(&llmcHeaders[1], input)))
        return FAIL(error, ERROR_USAGE,
                    "the file starts with the header of an llm.c token shard; pass --skip 1024");
    // Text is accepted with a 1-byte dtype: its bytes are valid indices, as in a byte histogram.
    if (context->rawDtype.itemBytes > 1 && isMultilineAscii(input))
        return FAIL(error, ERROR_USAGE,
                    "this is text, not raw binary; omit --dtype, or force it with --dtype raw:%s",
                    Dtype_formatName(context->rawDtype).text);
    return true;
}

bool Raw_read(ReadContext *context, InputBuffer *input, Error *error) {
    const IndexReadOptions *options = &context->options;
    const Dtype dtype = context->rawDtype;
    if (options->row || (options->column && !Selector_isAll(options->column)))
        return FAIL(error, ERROR_USAGE, "raw binary has no columns or rows; omit --%s",
                    options->row ? "row" : "column");
    if (!context->isRawForced && !checkRawContent(context, input, error))
        return false;
    if (!InputBuffer_skip(input, context->skipBytes))
        return FAIL(error, ERROR_USAGE, "--skip %" PRIu64 ": the data has only %" PRIu64 " bytes",
                    context->skipBytes, input->bytesRead);
    if (input->totalBytes > 0 &&
        !IndexBuilder_checkCount(
            ((uint64_t)input->totalBytes - context->skipBytes) / dtype.itemBytes, error))
        return false;
    ReadSummary *summary = &context->summary;
    summary->format = String_format("raw %s data", Dtype_formatName(dtype).text);
    summary->dtype = Dtype_formatName(dtype);
    summary->skippedBytes = context->skipBytes;
    return readSlice(&context->builder, input, dtype, (Slice){0, 1, UINT64_MAX}, error) &&
           (input->cursor == input->end ||
            FAIL(error, ERROR_USAGE,
                 "truncated at byte %" PRIu64 ", inside an element of %u bytes; check --dtype and "
                 "--skip",
                 input->bytesRead, dtype.itemBytes));
}
