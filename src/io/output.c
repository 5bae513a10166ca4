#include "io/output.h"

#include <stdlib.h>
#include <string.h>

#include "io/atomic_file.h"
#include "io/record_writer.h"
#include "io/schema.h"
#include "io/svg_writer.h"
#include "io/table_writer.h"
#include "plot/charts.h"
#include "plot/glyphs.h"
#include "util/memory.h"

enum { MAX_EXTENSION_LENGTH = 8 };

struct Output {
    OutputOptions options;
    OutputFormat format;
    AtomicFile file;
    const char *temporarySuffix; // see AtomicFile_openWithSuffix
    bool isOpen, hasOpenFailed;
    Error openError;
    TableWriter tableWriter;
    RecordWriter recordWriter;
    const char *columnNames[COLUMN_COUNT];
    ResultList bufferedResults; // FORMAT_CHART and FORMAT_SVG only
};

// The file name's extension with its dot, or "". A suffix without a letter ("run.2") or of more
// than MAX_EXTENSION_LENGTH characters (from mktemp) is part of the name.
static const char *getExtension(const char *path) {
    const char *name = path ? basename(path) : "", *dot = strrchr(name, '.');
    const bool isExtension =
        dot && strlen(dot + 1) <= MAX_EXTENSION_LENGTH && dot[1 + strspn(dot + 1, "0123456789-_")];
    return isExtension ? dot : "";
}

OutputFormat Output_getFormat(const OutputOptions *options) {
    static const char *const names[] = {"table", "csv", "json", "chart", "svg"};
    const char *extension = getExtension(options->path);
    const size_t index =
        String_findIndex(options->format ? options->format : extension + (*extension == '.'), names,
                         ARRAY_SIZE(names));
    return index < ARRAY_SIZE(names) ? (OutputFormat)index : FORMAT_TABLE;
}

static bool isExtensionInList(const char *extension, const char *extensions) {
    return strcasestr(String_format("%s ", extensions).text, String_format("%s ", extension).text);
}

bool Output_checkExtensionInList(const char *path, const char *extensions, const char *formatFlag,
                                 Error *error) {
    static const char binaryExtensions[] =
        ".7z .arrow .bmp .bz2 .cubin .db .docx .feather .gif .gz .h5 .jpeg .jpg .lz4 .npy .npz .o "
        ".ods .parquet .pdf .pkl .png .pt .so .sqlite .svgz .tar .tgz .tif .tiff .webp .xls .xlsx "
        ".xz .zip .zst";
    const char *extension = getExtension(path);
    if (!*extension || isExtensionInList(extension, extensions))
        return true;
    if (isExtensionInList(extension, binaryExtensions))
        return FAIL(error, ERROR_USAGE, "cannot write %s files; use one of %s, and convert it",
                    extension, extensions);
    return !formatFlag ||
           FAIL(error, ERROR_USAGE, "cannot write %s files; use one of %s, or pass %s", extension,
                extensions, formatFlag);
}

bool Output_checkExtension(const OutputOptions *options, Error *error) {
    return Output_checkExtensionInList(options->path, ".csv .json .svg .txt .table .chart",
                                       options->format ? NULL : "--format", error);
}

bool Output_checkWritable(const OutputOptions *options, Error *error) {
    return Output_checkExtension(options, error) &&
           AtomicFile_checkWritable(options->path, options->canOverwrite, error);
}

Output *Output_open(const OutputOptions *options, Error *error) {
    if (!Output_checkWritable(options, error))
        return NULL;
    Output *output = Memory_allocZeroed(1, sizeof *output);
    output->options = *options;
    output->format = Output_getFormat(options);
    output->tableWriter.plusMinusGlyph = Glyphs_select(options->glyphs)->plusMinus;
    Column_getAllNames(output->columnNames);
    output->recordWriter = (RecordWriter){.isJson = output->format == FORMAT_JSON,
                                          .columnNames = output->columnNames,
                                          .columnCount = COLUMN_COUNT};
    return output;
}

void Output_reserveColumns(Output *output, const Point *point) {
    if (output->format == FORMAT_TABLE)
        TableWriter_reserveColumns(&output->tableWriter, point);
}

void Output_useFixedTemporaryFile(Output *output) {
    output->temporarySuffix = ".partial.tmp";
}

static void writeRecord(RecordWriter *writer, const Result *result) {
    if (!writer->rowCount)
        RecordWriter_writeHeader(writer);
    Column_writeResult(writer, result);
}

static bool openFile(Output *output) {
    output->hasOpenFailed =
        !AtomicFile_openWithSuffix(&output->file, output->options.path, output->temporarySuffix,
                                   output->options.canOverwrite, &output->openError);
    output->recordWriter.stream = output->file.stream;
    output->isOpen = !output->hasOpenFailed;
    return output->isOpen;
}

bool Output_addResult(Output *output, const Result *result) {
    if (!output->isOpen && !openFile(output))
        return false;
    switch (output->format) {
    case FORMAT_TABLE:
        TableWriter_writeRow(&output->tableWriter, output->file.stream, result);
        break;
    case FORMAT_CSV:
    case FORMAT_JSON: writeRecord(&output->recordWriter, result); break;
    case FORMAT_CHART:
    case FORMAT_SVG: ResultList_append(&output->bufferedResults, result); break;
    }
    // A live row is flushed immediately, so that the reader of a pipe receives it without delay.
    const bool canDeferFlush = result->device.isRecorded && !ferror(output->file.stream);
    return canDeferFlush || AtomicFile_flush(&output->file);
}

static void addResults(Output *output, const ResultList *results) {
    for (size_t i = 0; i < results->count; i++)
        Output_reserveColumns(output, &results->items[i].point);
    for (size_t i = 0; i < results->count; i++)
        if (!Output_addResult(output, &results->items[i]))
            break;
}

static void finalizeOutput(Output *output) {
    const OutputOptions *options = &output->options;
    const ResultList *results = &output->bufferedResults;
    FILE *stream = output->file.stream;
    if (output->format == FORMAT_CHART)
        TextChart_print(stream, results->items, results->count, Output_getPlotOptions(options),
                        options->glyphs);
    else if (output->format == FORMAT_SVG)
        Svg_write(stream, options->title,
                  &(SvgChart){results, {options->axis, options->scale, options->plotColumn, NULL}},
                  1);
    else
        RecordWriter_writeFooter(&output->recordWriter);
}

bool Output_close(Output *output, Error *error) {
    bool ok = !output->hasOpenFailed;
    if (output->hasOpenFailed) {
        *error = output->openError;
    } else if (output->isOpen) {
        finalizeOutput(output);
        ok = AtomicFile_commit(&output->file, error);
    }
    ResultList_free(&output->bufferedResults);
    free(output);
    return ok;
}

void Output_abort(Output *output, Error *error) {
    if (output->file.temporaryPath) {
        AtomicFile_discard(&output->file);
        output->isOpen = false;
    }
    Output_close(output, error);
}

bool Output_saveResults(const OutputOptions *options, const ResultList *results, Error *error) {
    Output *output = Output_open(options, error);
    if (!output)
        return false;
    addResults(output, results);
    return Output_close(output, error);
}
