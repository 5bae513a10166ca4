#include "codegen/export.h"

#include <stdlib.h>
#include <string.h>

// PyTorch has no arithmetic on unsigned types. The signed ones have the same sums.
static const char *const TORCH_DTYPES[TYPE_U128 + 1] = {
    [TYPE_U32] = "int32",   [TYPE_S32] = "int32",   [TYPE_U64] = "int64",    [TYPE_F32] = "float32",
    [TYPE_F64] = "float64", [TYPE_F16] = "float16", [TYPE_BF16] = "bfloat16"};

bool Export_isSupported(const Point *point) {
    return point->space == SPACE_GLOBAL && point->metric == METRIC_THROUGHPUT &&
           point->scope != SCOPE_BLOCK && point->kernel != KERNEL_UNIFORM;
}

const char *Export_getTorchUnsupportedReason(const Point *point) {
    if (!Export_isSupported(point))
        return "a PyTorch module needs --space global, --metric throughput, a scope above block, "
               "and a kernel that uses its index";
    if (point->op != OP_ADD || point->operand == OPERAND_ONE || point->stride != 1)
        return "a PyTorch module replaces index_add_, so it needs --op add, --operand loaded and "
               "--stride 1";
    if (!TORCH_DTYPES[point->type])
        return "a PyTorch module needs a scalar --type; strategies choose vector atomics by "
               "--width";
    return NULL;
}

char *Export_buildSource(const KernelVariant *variant, CallSourceForm form, Error *error) {
    const DeviceLimits limits = DeviceLimits_getForArch(variant->arch);
    KernelVariant contendedVariant = *variant; // every row is a target
    contendedVariant.point.indices = NULL;
    contendedVariant.point.conflict = 100;
    contendedVariant.point.among = SHARING_GRID;
    contendedVariant.point.grid = 0;
    if (Variant_hasAnyTrait(variant, TRAIT_PASSES)) // its source is the same for any row count
        contendedVariant.point.targets = 1;
    LaunchConfig config;
    return LaunchConfig_init(&config, &contendedVariant, &limits, 0, 0, error)
               ? SourceBuilder_buildCall(&contendedVariant, &config, form, error)
               : NULL;
}

char *Export_sanitizeSource(char *source) {
    for (char *cursor = source; (cursor = strchr(cursor, '\r'));)
        *cursor = ' ';
    return String_sanitizeMultiline(source);
}

static void writeCudaUsage(FILE *out, const KernelVariant *variant) {
    if (Variant_hasAnyTrait(variant, TRAIT_RACES))
        fputs("// This kernel has a data race: it loses updates if an index repeats.\n", out);
    const Point *point = &variant->point;
    const char *results = Variant_hasAnyTrait(variant, TRAIT_RETURNS_OLD) ? " results," : "";
    fprintf(
        out,
        "// Compile it with your program: nvcc -std=c++17 -arch=sm_%u FILE.cu ...\n"
        "// The last function, scatter(), is the one to call:\n//\n"
        "//     size_t bytes;\n"
        "//     scatter(out, rowCount, indices, values, count,%s nullptr, &bytes, stream);\n"
        "//     cudaMalloc(&workspace, bytes);\n"
        "//     scatter(out, rowCount, indices, values, count,%s workspace, &bytes, stream);\n"
        "//\n// out: rowCount rows of %u %s. indices: count integers of %u bits. values: %s.\n\n",
        variant->arch, results, results, point->width * point->stride,
        Knob_getChoiceName(KNOB_TYPE, point->type), point->indexbits ? point->indexbits : 32,
        point->operand == OPERAND_ONE ? "unused; every operand is 1"
                                      : String_format("count rows of %u", point->width).text);
}

bool Export_writeCuda(FILE *out, const KernelVariant *variant, Error *error) {
    char *source = Export_buildSource(variant, CALL_SOURCE_WITH_HOST, error);
    if (!source)
        return false;
    writeCudaUsage(out, variant);
    fputs(Export_sanitizeSource(source), out);
    free(source);
    return true;
}

// Writes `text` as the body of a triple-quoted Python string whose code points are its bytes.
static void writePythonString(FILE *out, const char *text) {
    for (const unsigned char *cursor = (const unsigned char *)text; *cursor; cursor++) {
        if (*cursor == '\\' || (*cursor == '"' && cursor[1] == '"'))
            fputc('\\', out);
        fprintf(out, *cursor > '~' || (*cursor < ' ' && *cursor != '\n') ? "\\x%02x" : "%c",
                *cursor);
    }
}

bool Export_writeTorch(FILE *out, const KernelVariant *variant, Error *error) {
    static const char beginMarker[] = "# BEGIN GENERATED\n", endMarker[] = "# END GENERATED\n";
    const char *reason = Variant_hasAnyTrait(variant, TRAIT_RACES)
                             ? "a kernel with a data race cannot replace index_add_"
                             : Export_getTorchUnsupportedReason(&variant->point);
    if (reason)
        return FAIL(error, ERROR_USAGE, "%s", reason);
    char *source = Export_buildSource(variant, CALL_SOURCE_DEVICE_ONLY, error);
    if (!source)
        return false;
    const char *module = KernelSource_findEmbedded("harness/scatter/module.py");
    ShortString description = Point_format(&variant->point);
    fprintf(out, "%.*s# %s  # noqa: E501\nDTYPE = torch.%s\nWIDTH = %u\nSOURCE = \"\"\"\n",
            (int)(strstr(module, beginMarker) - module), module, String_sanitize(description.text),
            TORCH_DTYPES[variant->point.type], variant->point.width);
    writePythonString(out, source);
    fprintf(out, "\"\"\"  # noqa: E501\n%s", strstr(module, endMarker) + strlen(endMarker));
    free(source);
    return true;
}
