#include "listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Threads that stream a session have this name too, but come later. */
static const char THREAD_NAME[] = "(.NET EventPipe) ";

enum {
    MAX_STAT = 512,
    FIELDS_BEFORE_TIMES = 11, /* from the state on; see proc_pid_stat(5) */
    LEAST_TICKS = 5,          /* Answering another tool now and then takes fewer. */
};

/* The fields that follow the name, or NULL if it is another thread. */
static char *thread_read(const char *id, char text[MAX_STAT])
{
    snprintf(text, MAX_STAT, "/proc/self/task/%s/stat", id);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ssize_t size = read(fd, text, MAX_STAT - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';
    char *name = strstr(text, THREAD_NAME);
    return name ? name + strlen(THREAD_NAME) : NULL;
}

bool listing_is_under_way(uint64_t *ticks)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return false;
    char text[MAX_STAT], *field = NULL;
    for (const struct dirent *thread; !field && (thread = readdir(threads));)
        field = thread_read(thread->d_name, text);
    closedir(threads);
    bool runs = field && (*field == 'R' || *field == 'D');
    for (int i = 0; field && i < FIELDS_BEFORE_TIMES; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return false;
    uint64_t before = *ticks, user = (uint64_t)strtod(field, &field);
    *ticks = user + (uint64_t)strtod(field, NULL);
    return runs || *ticks >= before + LEAST_TICKS;
}
