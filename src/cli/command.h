// The Command type, and the help and completion text generated from the command table. The table is
// in src/command_table.c, and is passed in as `commands` because it also refers to the explorer in
// tui/.
#pragma once

#include <stdio.h>

#include "cli/flags.h"

typedef enum {
    ARGUMENT_NONE,
    ARGUMENT_LESSON,     // the name or path of a lesson
    ARGUMENT_EXERCISE,   // the name or path of an exercise, followed by files
    ARGUMENT_INDEX_FILE, // also becomes the value of the `indices` knob
    ARGUMENT_TRACE_FILE,
    ARGUMENT_RESULTS_FILE, // a path, or the name of a bundled recording
    ARGUMENT_COMMAND,      // a program and its arguments, which are not parsed as flags
} ArgumentKind;

struct Command {
    const char *name;     // empty for the rows that run without a command name; NULL ends the table
    const char *synopsis; // the usage text after the name
    const char *helpText;
    bool (*run)(const Options *options, Error *error);
    bool requiresBatch;  // with --batch, this row is selected over a later row of the same name
    unsigned flagGroups; // the FlagGroup bits that it accepts, in addition to FLAGS_GLOBAL
    ArgumentKind argumentKind;
    size_t minArgumentCount, maxArgumentCount;
};

// Returns the row of `commands` that is named `name`, ignoring case, or NULL.
const Command *Command_find(const Command *commands, const char *name, bool isBatch);

static inline bool Command_acceptsGroup(const Command *command, FlagGroup group) {
    return (command->flagGroups | FLAGS_GLOBAL) & group;
}

// The name followed by the synopsis: "compare OLD NEW".
ShortString Command_formatUsage(const Command *command);

// Prints the text of --help.
void Help_print(FILE *stream, const Command *commands);

// Prints the completions of the last element of `words`, one per line; the earlier elements are its
// context. The lines ":files", ":kernel-files", ":lessons" and ":exercises" tell the shell script
// to add those candidates.
void Completion_printCandidates(FILE *stream, const Command *commands, int wordCount,
                                char *const *words);
