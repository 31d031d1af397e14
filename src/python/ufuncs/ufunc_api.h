#pragma once

#include "python/numpy_api.h"

#define PY_UFUNC_UNIQUE_SYMBOL jitney_ufunc_api
#ifndef JITNEY_DEFINE_UFUNC_API
#define NO_IMPORT_UFUNC
#endif
#include <numpy/ufuncobject.h>
