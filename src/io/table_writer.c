#include "io/table_writer.h"

#include <math.h>
#include <string.h>

#include "plot/cell_buffer.h"
#include "plot/figure.h"

enum { PERCENT_WIDTH = 5, CHECK_WIDTH = 15 };

void TableWriter_reserveColumns(TableWriter *writer, const Point *point) {
    writer->isHeaderStale |= KnobColumns_addPoint(&writer->knobColumns, point);
}

static bool hasMetricColumn(const TableWriter *writer, Metric metric) {
    return writer->knobColumns.isVarying[KNOB_METRIC] ||
           writer->knobColumns.lastPoint.metric == metric;
}

static void writeMetricCells(const TableWriter *writer, FILE *stream, const char *gops,
                             const char *cycles) {
    if (hasMetricColumn(writer, METRIC_THROUGHPUT))
        fprintf(stream, "%*s  ", FORMATTED_NUMBER_WIDTH, gops);
    if (hasMetricColumn(writer, METRIC_LATENCY))
        fprintf(stream, "%*s  ", FORMATTED_NUMBER_WIDTH, cycles);
}

static void writeHeader(TableWriter *writer, FILE *stream, const DeviceInfo *device) {
    fprintf(stream, "%s%s  %s", writer->hasHeader ? "\n" : "", Figure_formatDevice(device).text,
            device->isRecorded ? "RECORDED" : "LIVE");
    KnobColumns_writeConstants(&writer->knobColumns, stream, device->backend, "  ");
    fputc('\n', stream);
    KnobColumns_writeHeader(&writer->knobColumns, stream, device->backend);
    writeMetricCells(writer, stream, "Gop/s", "cycles");
    fprintf(stream, "%*s%s%%  check\n",
            PERCENT_WIDTH - 1 - CellBuffer_getDisplayWidth(writer->plusMinusGlyph), "",
            writer->plusMinusGlyph);
    writer->hasHeader = true;
    writer->isHeaderStale = false;
    writer->device = *device;
}

static void appendNote(char *notes, size_t capacity, bool condition, const char *text) {
    if (condition && *text)
        String_appendNote(notes, capacity, text);
}

static void writeStatusAndNotes(FILE *stream, const Result *result) {
    const bool ok = result->status == STATUS_OK;
    const ShortString verifyText = Result_formatVerifyStatus(result);
    char notes[1024] = "";
    const size_t capacity = sizeof notes;
    appendNote(notes, capacity, !ok && result->verifyStatus == VERIFY_LOST, verifyText.text);
    appendNote(notes, capacity, result->isPreview, "preliminary");
    appendNote(notes, capacity, result->determinism == DETERMINISM_NONREPRODUCIBLE,
               "differs between runs");
    appendNote(
        notes, capacity, result->retriesPerUpdate > 0,
        String_format("%s retries per update", String_formatNumber(result->retriesPerUpdate).text)
            .text);
    appendNote(notes, capacity, result->disturbedCount,
               String_format("%u disturbed", result->disturbedCount).text);
    appendNote(notes, capacity, result->status != STATUS_NOT_RECORDED, result->note);
    appendNote(notes, capacity, true, result->explanation);
    const char *statusText = result->status == STATUS_FAILED         ? "FAILED"
                             : result->status == STATUS_NOT_RECORDED ? "not recorded"
                             : ok                                    ? verifyText.text
                                                                     : STATUS_NAMES[result->status];
    fprintf(stream, "%-*s%s%s\n", *notes ? CHECK_WIDTH : 0, *statusText ? statusText : "-",
            *notes ? "  " : "", String_sanitize(notes));
}

void TableWriter_writeRow(TableWriter *writer, FILE *stream, const Result *result) {
    TableWriter_reserveColumns(writer, &result->point);
    const DeviceInfo *device = &result->device;
    // A STATUS_NOT_RECORDED row has no device, so it never starts a new heading.
    const bool hasDeviceChanged =
        Result_isRecorded(result) && (!DeviceInfo_isEqual(device, &writer->device) ||
                                      device->isRecorded != writer->device.isRecorded);
    if (!writer->hasHeader || writer->isHeaderStale || hasDeviceChanged)
        writeHeader(writer, stream, device);
    KnobColumns_writeRow(&writer->knobColumns, stream, writer->device.backend, &result->point);
    writeMetricCells(writer, stream, String_formatNumber(result->gops).text,
                     String_formatNumber(result->cycles).text);
    const ShortString halfWidth = Figure_formatHalfWidth(Result_getEstimate(result));
    fprintf(stream, "%*s  ", PERCENT_WIDTH, *halfWidth.text ? halfWidth.text : "-");
    writeStatusAndNotes(stream, result);
}
