#include "cli/options.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/index_source.h"
#include "util/memory.h"

// An option index is a KnobId, or KNOB_COUNT plus an index into FLAGS. getopt_long returns it plus
// FIRST_OPTION_CODE, and returns ARGUMENT_CODE for a positional argument.
enum { ARGUMENT_CODE = 1, FIRST_OPTION_CODE = 256, MAX_OPTION_COUNT = KNOB_COUNT + MAX_FLAG_COUNT };

typedef struct {
    Options *options;
    const Command *commands;
    bool isSpecified[MAX_OPTION_COUNT]; // by option index
} OptionParser;

static size_t getOptionCount(void) {
    return KNOB_COUNT + FLAG_COUNT;
}

// Returns NULL if `optionIndex` refers to a knob.
static const Flag *getFlag(size_t optionIndex) {
    return optionIndex < KNOB_COUNT ? NULL : &FLAGS[optionIndex - KNOB_COUNT];
}

static const char *getOptionName(size_t optionIndex) {
    const Flag *flag = getFlag(optionIndex);
    return flag ? flag->name : Knob_get((KnobId)optionIndex)->name;
}

static bool reportUnknownCommand(const Command *commands, const char *name, Error *error) {
    size_t nameCount = 0, capacity = 0;
    const char **names = NULL;
    for (const Command *command = commands; command->name; command++) {
        names = Memory_growArray(names, &capacity, nameCount + 1, sizeof *names);
        if (*command->name)
            names[nameCount++] = command->name;
    }
    const ShortString suggestion = String_formatSuggestion("", name, names, nameCount);
    free(names);
    return FAIL(error, ERROR_USAGE, "'%.80s' is not a command%s", name,
                *suggestion.text
                    ? suggestion.text
                    : "; --help lists the commands, and values in a list are separated by commas");
}

// The first positional argument is the command's name.
static bool addArgument(const OptionParser *parser, const char *argument, Error *error) {
    Options *options = parser->options;
    if (!options->command) {
        options->command = *argument ? Command_find(parser->commands, argument, false) : NULL;
        return options->command || reportUnknownCommand(parser->commands, argument, error);
    }
    if (options->argumentCount < options->command->maxArgumentCount) {
        options->arguments[options->argumentCount++] = argument;
        return true;
    }
    return FAIL(error, ERROR_USAGE, "unexpected '%.80s'; the usage is: atomscope %s", argument,
                Command_formatUsage(options->command).text);
}

static bool reportInvalidOption(int getoptCode, const char *argument, Error *error) {
    if (optopt >= FIRST_OPTION_CODE) {
        const size_t optionIndex = (size_t)optopt - FIRST_OPTION_CODE;
        if (getoptCode != ':')
            return FAIL(error, ERROR_USAGE, "--%s takes no value", getOptionName(optionIndex));
        const Flag *flag = getFlag(optionIndex);
        const ShortString allowedValues =
            flag ? Flag_formatValueSyntax(flag) : KnobValue_formatAllowed((KnobId)optionIndex);
        return FAIL(error, ERROR_USAGE, "--%s needs a value: %s", getOptionName(optionIndex),
                    allowedValues.text);
    }
    const char *names[MAX_OPTION_COUNT];
    for (size_t i = 0; i < getOptionCount(); i++)
        names[i] = getOptionName(i);
    const ShortString name = String_format("%.*s", (int)strcspn(argument, "="), argument);
    const ShortString suggestion =
        String_formatSuggestion("--", name.text + strspn(name.text, "-"), names, getOptionCount());
    return FAIL(error, ERROR_USAGE, "'%s' is not a flag%s", name.text,
                *suggestion.text ? suggestion.text : "; --help lists the flags");
}

static bool parseOption(OptionParser *parser, size_t optionIndex, const char *text, Error *error) {
    Options *options = parser->options;
    const Flag *flag = getFlag(optionIndex);
    parser->isSpecified[optionIndex] = true;
    if (!flag)
        return Sweep_parse(&options->sweep, (KnobId)optionIndex, text, options->files, error);
    if (Flag_parseValue(flag, text, options, error))
        return true;
    Error_addPrefix(error, "--%s", flag->name);
    return false;
}

// Flag names are case-insensitive, but getopt_long compares them exactly.
static void lowercaseFlagName(char *argument) {
    if (strncmp(argument, "--", 2) == 0)
        for (; *argument && *argument != '='; argument++)
            *argument = (char)tolower((unsigned char)*argument);
}

static bool parseArguments(OptionParser *parser, int argc, char **argv, Error *error) {
    struct option longOptions[MAX_OPTION_COUNT + 1] = {{0}};
    for (size_t i = 0; i < getOptionCount(); i++) {
        const bool requiresValue = !getFlag(i) || getFlag(i)->type != FLAG_BOOL;
        longOptions[i] =
            (struct option){getOptionName(i), requiresValue ? required_argument : no_argument, NULL,
                            FIRST_OPTION_CODE + (int)i};
    }
    optind = 0; // reinitializes getopt_long
    for (int argumentIndex = 1; argumentIndex < argc; argumentIndex = optind) {
        lowercaseFlagName(argv[argumentIndex]);
        const int getoptCode = getopt_long(argc, argv, "-:h", longOptions, NULL);
        if (getoptCode == -1)
            break;
        if (getoptCode == '?' || getoptCode == ':')
            return reportInvalidOption(getoptCode, argv[argumentIndex], error);
        if (getoptCode == 'h')
            parser->options->isHelpRequested = true;
        else if (getoptCode == ARGUMENT_CODE
                     ? !addArgument(parser, optarg, error)
                     : !parseOption(parser, (size_t)getoptCode - FIRST_OPTION_CODE, optarg, error))
            return false;
        const Command *command = parser->options->command;
        if (command && command->argumentKind == ARGUMENT_COMMAND && parser->options->argumentCount)
            break;
    }
    // Everything after "--", or after the name of a program to run, is positional.
    for (int argumentIndex = optind ? optind : 1; argumentIndex < argc; argumentIndex++)
        if (!addArgument(parser, argv[argumentIndex], error))
            return false;
    return true;
}

static bool checkAcceptedOptions(const OptionParser *parser, Error *error) {
    const Command *command = parser->options->command;
    for (size_t i = 0; i < getOptionCount(); i++) {
        const FlagGroup group = getFlag(i) ? getFlag(i)->group : FLAGS_KNOBS;
        if (!parser->isSpecified[i] || Command_acceptsGroup(command, group))
            continue;
        if (Command_acceptsGroup(Command_find(parser->commands, command->name, true), group))
            return FAIL(error, ERROR_USAGE, "--%s needs --batch", getOptionName(i));
        return FAIL(error, ERROR_USAGE, "--%s is not valid in 'atomscope %s'", getOptionName(i),
                    Command_formatUsage(command).text);
    }
    return true;
}

// Checks the argument count. An index file argument is stored in the `indices` knob, because that
// knob determines which other knobs are valid.
static bool applyCommandArguments(Options *options, Error *error) {
    const Command *command = options->command;
    if (options->argumentCount < command->minArgumentCount)
        return FAIL(error, ERROR_USAGE, "the usage is: atomscope %s",
                    Command_formatUsage(command).text);
    if (command->argumentKind != ARGUMENT_INDEX_FILE)
        return true;
    if (Sweep_hasExactKnob(&options->sweep, KNOB_INDICES))
        return FAIL(error, ERROR_USAGE, "%s takes the index file as its argument: remove --indices",
                    command->name);
    return Sweep_parse(&options->sweep, KNOB_INDICES, options->arguments[0], options->files, error);
}

bool Options_parse(Options *options, const Command *commands, int argc, char **argv, Error *error) {
    *options =
        (Options){.measureOptions = {.precisionPct = DEFAULT_PRECISION_PCT, .seed = DEFAULT_SEED},
                  .arguments = Memory_allocZeroed((size_t)argc + 1, sizeof(char *)),
                  .axis = KNOB_NONE,
                  .thresholdPct = NAN,
                  .files = Memory_allocZeroed(1, sizeof(InputFilePool))};
    OptionParser parser = {.options = options, .commands = commands};
    if (!parseArguments(&parser, argc, argv, error))
        return false;
    // --batch may follow the command's name, so the Command is selected after all arguments are
    // parsed.
    options->command =
        Command_find(commands, options->command ? options->command->name : "", options->isBatch);
    if (options->isHelpRequested || options->isVersionRequested)
        return true;
    if (!checkAcceptedOptions(&parser, error) || !applyCommandArguments(options, error))
        return false;
    if (options->replayPath && options->isBackendSpecified)
        return FAIL(error, ERROR_USAGE, "--replay measures nothing: remove --backend and --device");
    if (Command_acceptsGroup(options->command, FLAGS_INDEX_FILE) &&
        !IndexSource_loadSite(options, error))
        return false;
    Sweep_addImpliedConflict(&options->sweep, options->axis);
    return PlotColumn_applyToSweep(PlotColumn_find(options->plot), &options->sweep, error) &&
           Sweep_validate(&options->sweep, error);
}

void Options_free(Options *options) {
    Sweep_free(&options->sweep);
    InputFilePool_free(options->files);
    free(options->files);
    if (options->site)
        SiteIndices_free(options->site);
    free(options->site);
    free(options->arguments);
}
