/* A process in a container has other files under the same names. */
#pragma once

#include "profile/profile.h"
#include "symbols/catalog.h"

/* A catalog that, while the profile is still growing, looks first among its process's own files. */
Catalog *live_catalog_new(const Profile *profile);
