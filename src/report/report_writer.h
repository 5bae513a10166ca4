// Writes a report as a text table, CSV or JSON.
#pragma once

#include <stdio.h>

#include "trace/site_report.h"

// Writes a heading, a few lines of at most 80 columns for each row, and the omissions.
void ReportWriter_writeTable(FILE *stream, const TraceReport *report);

// Writes the `advise` command for the first row that has a strategy in global memory, if any does.
void ReportWriter_writeNextCommand(FILE *stream, const TraceReport *report, const char *tracePath);

// Writes one record for each row. docs/tracing.md lists the columns.
void ReportWriter_writeRecords(FILE *stream, const TraceReport *report, bool isJson);

// Writes what the tracer could not record, one line each after `prefix`, or wrapped if that is
// NULL.
void ReportWriter_writeOmissions(FILE *stream, const Trace *trace, const char *prefix);
