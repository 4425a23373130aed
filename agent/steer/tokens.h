/* What tokens name, from the runtime's metadata. */
#pragma once

#include "wire/il/hash.h"

/* Its scope is a MetadataImport. */
IlDescriber token_describe;
