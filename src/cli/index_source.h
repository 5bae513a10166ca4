// Reads the index file of a command line, which may be a site of a trace.
#pragma once

#include "cli/options.h"

// If the index file is a trace, converts the selected site into `options->site`, and adds the
// site's values to the knobs that the user did not specify.
bool IndexSource_loadSite(Options *options, Error *error);

// Reads the index file, or copies the site's indices. The sweep must have an index file.
bool Options_readIndices(const Options *options, Indices *indices, Error *error);
