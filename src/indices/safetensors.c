// The safetensors format: a little-endian u64 header length, a JSON object that maps each tensor
// name to its dtype, shape and data_offsets, and the row-major data.
#include <inttypes.h>
#include <string.h>

#include "indices/binary.h"
#include "indices/json_loader.h"

enum { LENGTH_BYTES = 8 };

static uint64_t loadHeaderLength(const InputBuffer *input) {
    int64_t headerBytes;
    Dtype_loadElements((Dtype){DTYPE_UNSIGNED, LENGTH_BYTES, false}, input->cursor, 0, 1,
                       &headerBytes);
    return (uint64_t)headerBytes;
}

bool Safetensors_hasSignature(const InputBuffer *input) {
    if (InputBuffer_getUnreadBytes(input) <= LENGTH_BYTES || loadHeaderLength(input) > UINT32_MAX)
        return false;
    const char *header = input->cursor + LENGTH_BYTES;
    return *header == '{' && (strstr(header, "\"dtype\"") || strstr(header, "\"__metadata__\""));
}

// Sets `selectedName` to the tensor that --array names, or to the only one.
static bool selectTensor(json_t *header, const char *selector, const char **selectedName,
                         Error *error) {
    NameList names = {0};
    *selectedName = NULL;
    for (void *item = json_object_iter(header); item; item = json_object_iter_next(header, item)) {
        const char *name = json_object_iter_key(item);
        NameList_append(&names, name);
        if (!selector || strcmp(name, selector) == 0)
            *selectedName = name;
    }
    if (names.nameCount == 0)
        return FAIL(error, ERROR_USAGE, "no indices: the safetensors file has no tensors");
    if (!*selectedName)
        return FAIL(error, ERROR_USAGE, "--array %s: no such tensor; pass one of: %s",
                    Field_quote(selector).text, names.text);
    return selector || names.nameCount == 1 ||
           FAIL(error, ERROR_USAGE, "the file has %zu tensors; pass --array with one of: %s",
                names.nameCount, names.text);
}

// Returns data_offsets[index], or -1 if it is not an integer.
static json_int_t getDataOffset(const json_t *tensor, size_t index) {
    const json_t *offset = json_array_get(json_object_get(tensor, "data_offsets"), index);
    return json_is_integer(offset) ? json_integer_value(offset) : -1;
}

static bool parseLayout(const json_t *tensor, ArrayLayout *layout, Error *error) {
    const char *typeName = json_string_value(json_object_get(tensor, "dtype"));
    const json_t *shape = json_object_get(tensor, "shape");
    if (!typeName || !json_is_array(shape))
        return FAIL(error, ERROR_USAGE, "the safetensors header lacks a dtype or a shape");
    Dtype dtype;
    if (!Dtype_parseName(typeName, &dtype))
        return FAIL(error, ERROR_USAGE, "the tensor has the unsupported dtype %s; save it as int64",
                    Field_quote(typeName).text);
    *layout = ArrayLayout_create(dtype, false);
    for (size_t axis = 0; axis < json_array_size(shape); axis++)
        if (!ArrayLayout_addDimension(
                layout, (uint64_t)json_integer_value(json_array_get(shape, axis)), error))
            return false;
    const json_int_t start = getDataOffset(tensor, 0), end = getDataOffset(tensor, 1);
    return (start >= 0 && end >= start &&
            (uint64_t)(end - start) == layout->elementCount * dtype.itemBytes) ||
           FAIL(error, ERROR_USAGE, "the tensor's data_offsets do not match its shape and dtype");
}

// Computes the size of the data section, which the tensors must cover without gaps or overlaps.
static bool computeDataBytes(json_t *header, uint64_t *dataBytes, Error *error) {
    json_int_t maxOffset = 0;
    *dataBytes = 0;
    for (void *item = json_object_iter(header); item; item = json_object_iter_next(header, item)) {
        const json_t *tensor = json_object_iter_value(item);
        const json_int_t end = getDataOffset(tensor, 1);
        maxOffset = end > maxOffset ? end : maxOffset;
        *dataBytes += (uint64_t)end - (uint64_t)getDataOffset(tensor, 0);
    }
    return *dataBytes == (uint64_t)maxOffset ||
           FAIL(error, ERROR_USAGE, "the data_offsets of the tensors overlap or leave a gap");
}

static bool readTensor(ReadContext *context, InputBuffer *input, json_t *header, Error *error) {
    json_object_del(header, "__metadata__");
    const char *name;
    ArrayLayout layout;
    uint64_t dataBytes;
    if (!selectTensor(header, context->options.array, &name, error) ||
        !parseLayout(json_object_get(header, name), &layout, error) ||
        !computeDataBytes(header, &dataBytes, error))
        return false;
    if (json_object_size(header) > 1)
        Summary_addArrayName(&context->summary, name);
    context->summary.format =
        String_format("safetensors %s data", Dtype_formatName(layout.dtype).text);
    const uint64_t expectedBytes = InputBuffer_getOffset(input) + dataBytes;
    InputBuffer_declareSize(input, dataBytes);
    if (InputBuffer_skip(input, (uint64_t)getDataOffset(json_object_get(header, name), 0)) &&
        !Binary_readArray(context, input, &layout, error))
        return false;
    if (input->totalBytes < 0)
        InputBuffer_skip(input, UINT64_MAX);
    const uint64_t actualBytes =
        input->totalBytes < 0 ? input->bytesRead : (uint64_t)input->totalBytes;
    return actualBytes == expectedBytes ||
           FAIL(error, ERROR_USAGE,
                "%s: the file has %" PRIu64 " bytes, and its header declares %" PRIu64,
                actualBytes < expectedBytes ? "truncated" : "trailing data", actualBytes,
                expectedBytes);
}

bool Safetensors_read(ReadContext *context, InputBuffer *input, Error *error) {
    const uint64_t headerBytes = loadHeaderLength(input);
    input->cursor += LENGTH_BYTES;
    if (headerBytes > JSON_MAX_BYTES)
        return FAIL(error, ERROR_USAGE, "the safetensors header is longer than the limit of %s",
                    String_formatBytes(JSON_MAX_BYTES).text);
    if (!InputBuffer_fill(input, headerBytes))
        return FAIL(error, ERROR_USAGE,
                    "truncated at byte %" PRIu64 ", inside the safetensors header",
                    input->bytesRead);
    json_t *documents = JsonLoader_parse(input->cursor, headerBytes, error);
    if (!documents) {
        Error_addPrefix(error, "safetensors header");
        return false;
    }
    input->cursor += headerBytes;
    const bool ok = readTensor(context, input, json_array_get(documents, 0), error);
    json_decref(documents);
    return ok;
}
