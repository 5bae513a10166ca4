#include <cstring>

// To link several exported files, give each a name of its own: -DSCATTER_FUNCTION=NAME.
#ifndef SCATTER_FUNCTION
#define SCATTER_FUNCTION scatter
#endif

#pragma nv_diag_suppress 177 // this kernel does not use every building block below

namespace {
