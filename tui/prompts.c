#include "tui/prompts.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/replay.h"
#include "codegen/kernel_source.h"
#include "util/file.h"
#include "util/memory.h"

static void acceptValueInput(Explorer *explorer, const Dialog *dialog) {
    Error error;
    if (!*dialog->text)
        return;
    if (KnobState_parseValues(&explorer->knobState, dialog->knob, dialog->text,
                              explorer->options->files, &error))
        explorer->needsMeasurement = true;
    else
        Explorer_showMessage(explorer, STYLE_ERROR, "%s", error.message);
}

void Prompts_openValueInput(Explorer *explorer, KnobId knob, int initialKey) {
    Dialog *dialog =
        Dialog_open(&explorer->dialog, DIALOG_PROMPT,
                    String_format("%s", Explorer_getKnob(explorer, knob).title), acceptValueInput);
    dialog->knob = knob;
    dialog->text[0] = (char)initialKey;
    const ShortString allowedValues =
        knob == KNOB_WARPS ? String_format("1..%u or a percent", explorer->knobState.maxWarps)
                           : KnobValue_formatAllowed(knob);
    dialog->helpText =
        Knob_get(knob)->kind == KIND_CHOICE
            ? String_format("%s%s", knob == KNOB_KERNEL ? "FILE.cu, " : "", allowedValues.text)
            : String_format("%s; a list (1,2,8), a range (1:32:x2) or all", allowedValues.text);
}

static void acceptValueMenu(Explorer *explorer, const Dialog *dialog) {
    ValueList values = {0};
    for (int i = 0; i < dialog->itemCount; i++)
        if (dialog->items[i].isChecked)
            ValueList_addUnique(&values, dialog->items[i].value);
    Error error;
    if (KnobState_setValues(&explorer->knobState, dialog->knob, &values, &error))
        explorer->needsMeasurement = true;
    else
        Explorer_showMessage(explorer, STYLE_ERROR, "%s", error.message);
    ValueList_free(&values);
}

// Returns the summary from the first line of a built-in kernel's file, "// NAME: summary.", or an
// empty string for a user's kernel file.
static ShortString getKernelSummary(KnobValue kernel) {
    const char *source =
        kernel.file ? NULL
                    : KernelSource_findEmbedded(
                          String_format("%s.cu", Axis_formatValue(KNOB_KERNEL, kernel).text).text);
    if (!source)
        return (ShortString){""};
    const char *summary = source + strcspn(source, ":") + 2;
    return String_format("%.*s", (int)strcspn(summary, "\n") - 1, summary);
}

static ShortString formatItemLabel(KnobId knob, KnobValue value) {
    const ShortString name = Axis_formatValue(knob, value);
    return knob == KNOB_KERNEL && !value.file
               ? String_format("%-9s %s", name.text, getKernelSummary(value).text)
               : name;
}

void Prompts_openValueMenu(Explorer *explorer, KnobId knob) {
    const KnobState *knobState = &explorer->knobState;
    const Knob *knobInfo = Knob_get(knob);
    if (knobInfo->kind != KIND_CHOICE) {
        Prompts_openValueInput(explorer, knob, 0);
        return;
    }
    Dialog *dialog =
        Dialog_open(&explorer->dialog, DIALOG_MENU,
                    String_format("%s: %.*s", knobInfo->title,
                                  (int)strcspn(knobInfo->helpText, ";:"), knobInfo->helpText),
                    acceptValueMenu);
    dialog->knob = knob;
    dialog->isMultiSelect = knob != KNOB_METRIC;
    const ValueList *selectedValues = &knobState->sweep.values[knob];
    ValueList menuValues = {0};
    if (knobState->recording)
        Replay_collectValues(knobState->recording, knob, NULL, &menuValues);
    for (size_t i = 0; !knobState->recording && i < knobInfo->valueNameCount; i++)
        ValueList_addNumber(&menuValues, (double)i);
    for (size_t i = 0; knob == KNOB_KERNEL && i < explorer->fileWatcher.fileCount; i++)
        ValueList_addUnique(&menuValues, explorer->fileWatcher.files[i].kernel);
    for (size_t i = 0; i < selectedValues->count; i++)
        ValueList_addUnique(&menuValues, selectedValues->items[i]);
    for (size_t i = 0; i < menuValues.count; i++)
        Dialog_addItem(dialog, formatItemLabel(knob, menuValues.items[i]).text, menuValues.items[i],
                       ValueList_contains(selectedValues, menuValues.items[i]));
    ValueList_free(&menuValues);
}

void Prompts_openAxisMenu(Explorer *explorer, const char *title, KnobId currentKnob,
                          DialogCallback *onAccept) {
    const KnobState *knobState = &explorer->knobState;
    Dialog *dialog =
        Dialog_open(&explorer->dialog, DIALOG_MENU, String_format("%s", title), onAccept);
    KnobId knobs[KNOB_COUNT];
    const size_t knobCount = KnobState_listSelectableKnobs(knobState, true, knobs);
    for (size_t i = 0; i < knobCount; i++)
        if (KnobState_canBeAxis(knobState, knobs[i]))
            Dialog_addItem(dialog,
                           String_format("%-10s %s", Explorer_getKnob(explorer, knobs[i]).title,
                                         Knob_get(knobs[i])->helpText)
                               .text,
                           KnobValue_fromNumber(knobs[i]), knobs[i] == currentKnob);
}

void Prompts_openXAxisMenu(Explorer *explorer, DialogCallback *onAccept) {
    Prompts_openAxisMenu(explorer, "Knob on the x axis", explorer->knobState.axis, onAccept);
}

KnobId Prompts_getChosenKnob(const Dialog *dialog) {
    return (KnobId)dialog->items[dialog->cursorIndex].value.number;
}

// Throughput and latency are separate measurements, so choosing one sets the Metric knob.
static void acceptPlotColumn(Explorer *explorer, const Dialog *dialog) {
    const PlotColumn column = (PlotColumn)dialog->items[dialog->cursorIndex].value.number;
    const Metric metric = column == PLOT_COLUMN_CYCLES ? METRIC_LATENCY : METRIC_THROUGHPUT;
    Explorer_setPlotColumn(explorer, column);
    if (metric == explorer->knobState.cursor.metric)
        return;
    ValueList metrics = {0};
    ValueList_addNumber(&metrics, metric);
    Error error;
    if (KnobState_setValues(&explorer->knobState, KNOB_METRIC, &metrics, &error))
        explorer->needsMeasurement = true;
    else
        Explorer_showMessage(explorer, STYLE_ERROR, "%s", error.message);
    ValueList_free(&metrics);
}

void Prompts_openPlotColumnMenu(Explorer *explorer) {
    Dialog *dialog = Dialog_open(&explorer->dialog, DIALOG_MENU, String_format("Column to plot"),
                                 acceptPlotColumn);
    const PlotColumn currentColumn =
        PlotColumn_resolve(explorer->plotColumn, explorer->knobState.cursor.metric);
    for (PlotColumn column = PLOT_COLUMN_GOPS; column < PLOT_COLUMN_COUNT; column++) {
        const PlotColumnInfo *info = PlotColumn_getInfo(column);
        Dialog_addItem(
            dialog,
            String_format("%-10s %s, %s", PlotColumn_getName(column), info->title, info->unit).text,
            KnobValue_fromNumber(column), column == currentColumn);
    }
}

// Standard input and output are the terminal, so "-" is treated as an ordinary file name.
char *Prompts_expandTypedPath(const Dialog *dialog) {
    return File_expandTilde(strcmp(dialog->text, "-") == 0 ? "./-" : dialog->text);
}

static void acceptOverwrite(Explorer *explorer, const Dialog *dialog) {
    if (dialog->cursorIndex)
        Save_start(explorer, dialog->text, true);
}

static void openOverwriteMenu(Explorer *explorer, const char *path) {
    Dialog *dialog = Dialog_open(&explorer->dialog, DIALOG_MENU,
                                 String_format("%.200s exists", path), acceptOverwrite);
    snprintf(dialog->text, sizeof dialog->text, "%s", path);
    dialog->isConfirmation = true;
    Dialog_addItem(dialog, "Cancel, and keep the file", KnobValue_fromNumber(0), true);
    Dialog_addItem(dialog, "Overwrite the file", KnobValue_fromNumber(1), false);
}

static void acceptSavePath(Explorer *explorer, const Dialog *dialog) {
    if (!*dialog->text)
        return;
    char *path = Prompts_expandTypedPath(dialog);
    Error error;
    if (!Output_checkExtensionInList(path, ".csv .json .svg .txt .chart",
                                     "a name without an extension for CSV", &error))
        Explorer_showMessage(explorer, STYLE_ERROR, "%s", error.message);
    else if (access(path, F_OK) == 0)
        openOverwriteMenu(explorer, path);
    else
        Save_start(explorer, path, false);
    free(path);
}

void Prompts_suggestUnusedPath(Dialog *dialog, const char *stem, const char *extension) {
    snprintf(dialog->text, sizeof dialog->text, "%s%s", stem, extension);
    for (int suffix = 2; suffix < 1000 && access(dialog->text, F_OK) == 0; suffix++)
        snprintf(dialog->text, sizeof dialog->text, "%s-%d%s", stem, suffix, extension);
}

void Prompts_openSaveDialog(Explorer *explorer) {
    Dialog *dialog =
        Dialog_open(&explorer->dialog, DIALOG_PROMPT, String_format("Save as"), acceptSavePath);
    dialog->helpText =
        String_format(".csv to replay or compare, .svg for a plot, .json; Ctrl-U clears");
    Prompts_suggestUnusedPath(dialog, "atomscope", ".csv");
}

static void acceptOverlayPath(Explorer *explorer, const Dialog *dialog) {
    char *path = Prompts_expandTypedPath(dialog);
    Error error;
    if (!*dialog->text)
        Baseline_free(&explorer->baseline);
    else if (!Baseline_load(&explorer->baseline, path, explorer->options->files, &error))
        Explorer_showMessage(explorer, STYLE_ERROR, "%s", error.message);
    free(path);
}

void Prompts_openOverlayDialog(Explorer *explorer) {
    Dialog_open(&explorer->dialog, DIALOG_PROMPT, String_format("Overlay"), acceptOverlayPath)
        ->helpText =
        String_format("a saved .csv file, h100 or h200; empty input removes the overlay");
}

static void addTerm(Dialog *dialog, const char *term, const char *definition) {
    String_appendFormat(dialog->text, sizeof dialog->text, "%s\t%s\n", term, definition);
}

static void addKnobTerms(const Explorer *explorer, Dialog *dialog) {
    const KnobState *knobState = &explorer->knobState;
    KnobId knobs[KNOB_COUNT];
    const size_t knobCount = KnobState_listSelectableKnobs(knobState, true, knobs);
    for (size_t i = 0; i < knobCount; i++) {
        const KnobId knob = knobs[i];
        const bool hasSlider =
            explorer->view->chrome == CHROME_FULL &&
            (i < MAIN_KNOB_COUNT || knob == knobState->selectedKnob || knobState->showsAllKnobs);
        if (hasSlider || knob == knobState->axis || knob == Explorer_getYAxis(explorer).knob ||
            (knob != KNOB_KERNEL && KnobState_isModified(knobState, knob)))
            addTerm(dialog, Explorer_getKnob(explorer, knob).title, Knob_get(knob)->helpText);
    }
}

static void addKernelTerms(const Explorer *explorer, Dialog *dialog) {
    const ResultList *results = &explorer->scheduler.results;
    bool isListed[KERNEL_FILE + 1] = {[KERNEL_FILE] = true};
    for (size_t i = 0; i < results->count; i++) {
        const Point *point = &results->items[i].point;
        const KnobValue kernel = Point_getValue(point, KNOB_KERNEL);
        if (!isListed[point->kernel])
            addTerm(dialog, Axis_formatValue(KNOB_KERNEL, kernel).text,
                    getKernelSummary(kernel).text);
        isListed[point->kernel] = true;
    }
}

void Prompts_openHelpPage(Explorer *explorer) {
    Dialog *dialog =
        Dialog_open(&explorer->dialog, DIALOG_TERMS, String_format("Terms on this screen"), NULL);
    if (!explorer->view->hidesKnobs)
        addKnobTerms(explorer, dialog);
    addKernelTerms(explorer, dialog);
    if (explorer->view->chrome != CHROME_NONE)
        addTerm(dialog, explorer->glyphs->plusMinus,
                "half the width of the median's 95 % confidence interval");
}

static void writeFlag(FILE *stream, const char *name, const char *value) {
    if (!value)
        return;
    fprintf(stream, " --%s ", name);
    String_writeShellQuoted(stream, value);
}

static void writeKnobFlag(FILE *stream, const Explorer *explorer, KnobId knob) {
    const KnobState *knobState = &explorer->knobState;
    const ValueList *values = &knobState->sweep.values[knob];
    const Knob *knobInfo = Knob_get(knob);
    const bool isDefault = values->count == 1 &&
                           KnobValue_isEqual(values->items[0], KnobValue_getDefault(knob)) &&
                           knob > KNOB_KERNEL && !(explorer->options->siteKnobMask >> knob & 1);
    if (!values->count || isDefault || !Point_isKnobActive(&knobState->cursor, knob))
        return;
    fprintf(stream, " --%s ", knobInfo->name);
    for (size_t i = 0; i < values->count; i++) {
        const ShortString numberText = KnobValue_format(knob, values->items[i]);
        fputs(i ? "," : "", stream);
        String_writeShellQuoted(stream, Knob_hasNamedValues(knob)
                                            ? KnobValue_getName(knob, values->items[i])
                                            : numberText.text);
    }
}

static void writeMeasureFlags(FILE *stream, const Explorer *explorer) {
    const MeasureOptions *measureOptions = &explorer->session.measureOptions;
    if (measureOptions->recording) {
        writeFlag(stream, "replay", explorer->recordingName);
        return;
    }
    if (measureOptions->backend == BACKEND_CPU)
        writeFlag(stream, "backend", BACKEND_NAMES[BACKEND_CPU]);
    else if (measureOptions->deviceIndex)
        fprintf(stream, " --device %d", measureOptions->deviceIndex);
    if (measureOptions->precisionPct != DEFAULT_PRECISION_PCT)
        fprintf(stream, " --precision %g", measureOptions->precisionPct);
    if (measureOptions->fixedSampleCount)
        fprintf(stream, " --samples %u", measureOptions->fixedSampleCount);
    if (measureOptions->seed != DEFAULT_SEED)
        fprintf(stream, " --seed %u", measureOptions->seed);
    writeFlag(stream, "column", explorer->options->indexReadOptions.column);
    writeFlag(stream, "row", explorer->options->indexReadOptions.row);
    writeFlag(stream, "dtype", explorer->options->indexReadOptions.dtype);
    writeFlag(stream, "array", explorer->options->indexReadOptions.array);
    writeFlag(stream, "ignore", explorer->options->indexReadOptions.ignore);
    writeFlag(stream, "site", explorer->options->indexReadOptions.site);
    writeFlag(stream, "skip", explorer->options->indexReadOptions.skip);
    if (explorer->options->indexReadOptions.shouldRemap)
        fputs(" --remap", stream);
}

// The shell command that starts the explorer in its current state. The caller frees it.
static char *buildCommandLine(const Explorer *explorer) {
    char *text;
    size_t length;
    FILE *stream = Memory_exitIfNull(open_memstream(&text, &length));
    fputs("atomscope", stream);
    writeMeasureFlags(stream, explorer);
    for (KnobId knob = 0; knob < KNOB_COUNT; knob++)
        writeKnobFlag(stream, explorer, knob);
    writeFlag(stream, "axis", Knob_get(explorer->knobState.axis)->name);
    writeFlag(stream, "plot", PlotColumn_getName(explorer->plotColumn));
    writeFlag(stream, "scale", explorer->scale);
    writeFlag(stream, "overlay", explorer->baseline.fileName);
    fclose(stream);
    return text;
}

void Prompts_openCommandPage(Explorer *explorer) {
    Dialog *dialog = Dialog_open(&explorer->dialog, DIALOG_COMMAND,
                                 String_format("The command for this screen"), NULL);
    char *command = buildCommandLine(explorer);
    snprintf(dialog->text, sizeof dialog->text, "%s",
             strlen(command) < sizeof dialog->text ? command : "(too long to show)");
    free(command);
}
