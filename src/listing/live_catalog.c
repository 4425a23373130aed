#include "listing/live_catalog.h"

Catalog *live_catalog_new(const Profile *profile)
{
    Catalog *catalog = catalog_new();
    for (guint i = 0; i < profile->processes->len && !profile->complete; i++) {
        const Process *process = profile->processes->pdata[i];
        g_autofree char *rule =
            process->attached ? g_strdup_printf("/=/proc/%u/root", process->pid) : NULL;
        if (rule)
            catalog_map_path(catalog, rule, NULL);
    }
    return catalog;
}
