/* Their names hold the process's id and its start time, so those of no other process can match. */
#include "target/leftovers.h"

#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    STAT_SIZE = 1024,
    FIELDS_FROM_NAME_TO_START = 20
};

void leftovers_remove(const char *folder, pid_t pid)
{
    static const struct {
        const char *prefix, *suffix;
    } files[] = {
        {"dotnet-diagnostic", "socket"}, {"clr-debug-pipe", "in"}, {"clr-debug-pipe", "out"}};
    char path[PATH_MAX], stat[STAT_SIZE] = "";
    g_snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    const char *start = read(fd, stat, sizeof stat - 1) > 0 ? strrchr(stat, ')') : NULL;
    close(fd);
    for (int i = 0; start && i < FIELDS_FROM_NAME_TO_START; i++)
        start = strchr(start + 1, ' ');
    for (size_t i = 0; start && i < G_N_ELEMENTS(files); i++) {
        g_snprintf(path, sizeof path, "%s/%s-%d-%.*s-%s", folder, files[i].prefix, pid,
                   (int)strcspn(start + 1, " "), start + 1, files[i].suffix);
        unlink(path);
    }
}
