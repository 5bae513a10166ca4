// The flags that are not knobs. Their table drives parsing, --help and shell completion, and a test
// checks the manual page against it.
#pragma once

#include "cli/options.h"

// Each flag is in one group, and each command lists the groups that it accepts.
typedef enum {
    FLAGS_GLOBAL = 1 << 0, // accepted by every command
    FLAGS_KNOBS = 1 << 1,  // the rows of config/knob_table.def
    FLAGS_BACKEND = 1 << 2,
    FLAGS_DEVICE = 1 << 3,
    FLAGS_PRECISION = 1 << 4,
    FLAGS_SAMPLES = 1 << 5,
    FLAGS_SEED = 1 << 6,
    FLAGS_REPLAY = 1 << 7,
    FLAGS_FORMAT = 1 << 8,
    FLAGS_OUTPUT = 1 << 9,
    FLAGS_AXIS = 1 << 10,
    FLAGS_PLOT = 1 << 11,
    FLAGS_INDEX_FILE = 1 << 12,
    FLAGS_INTERACTIVE = 1 << 13,
    FLAGS_BATCH = 1 << 14, // accepted only by `atomscope --batch`
    FLAGS_LISTING = 1 << 15,
    FLAGS_COMPARE = 1 << 16,
    FLAGS_ADVISE = 1 << 17,
    FLAGS_LESSON = 1 << 20,
    FLAGS_EXERCISE = 1 << 21,
    FLAGS_TRACE = 1 << 26,
} FlagGroup;

// The syntax of a flag's value, and the C type of its member of Options.
typedef enum {
    FLAG_BOOL,         // bool; the flag has no value
    FLAG_STRING,       // const char *
    FLAG_PATH,         // const char *
    FLAG_RESULTS_PATH, // const char *: a path, or the name of a bundled recording
    FLAG_CHOICE_NAME,  // const char *: the matching element of Flag.choices
    FLAG_CHOICE_INDEX, // an enum: the index of the matching element of Flag.choices
    FLAG_INTEGER,      // uint32_t or int, in Flag.min..Flag.max
    FLAG_PERCENT,      // double, in Flag.min..Flag.max, with an optional "%"
    FLAG_KNOB,         // KnobId: any knob that can be an axis
    FLAG_ARCH,         // uint32_t: 90 for "sm_90"
} FlagType;

enum { MAX_FLAG_COUNT = 64, MAX_FLAG_CHOICES = 5 };

typedef struct {
    const char *name;
    FlagGroup group;
    const char *helpText;
    FlagType type;
    bool selectsBackend;                       // sets Options.isBackendSpecified
    size_t memberOffset;                       // byte offset in Options of the member to set
    const char *valueName;                     // the placeholder in --help, such as "FILE"
    const char *choices[MAX_FLAG_CHOICES + 1]; // NULL-terminated
    double min, max;                           // the inclusive range of a numeric value
} Flag;

extern const Flag FLAGS[];
extern const size_t FLAG_COUNT;

// Returns the flag that is named `name`, ignoring case, or NULL.
const Flag *Flag_find(const char *name);

// Parses `text`, which is NULL for FLAG_BOOL, into the flag's member of `options`. String members
// point into `text`. The error does not name the flag.
bool Flag_parseValue(const Flag *flag, const char *text, Options *options, Error *error);

// The value as --help shows it: the choices joined by '|', or the placeholder.
ShortString Flag_formatValueSyntax(const Flag *flag);

// Fills `names` with the values of a FLAG_KNOB flag, and returns their count.
size_t Flag_getAxisNames(const char *names[KNOB_COUNT]);
