/* A process under watch. It is known by its start too, since over days its id can be given out
 * again. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    guint64 start_ticks;
    int reservation;
} Ward;

#define WARD_NONE ((Ward){.reservation = -1})

bool ward_find(Ward *ward, pid_t pid, GError **error);
/* The launcher or its nearest descendant that runs .NET, and is not one of the SDK's tools. */
bool ward_find_program(Ward *ward, const Ward *launcher);
/* Fails if another watch has it, since each would keep taking the agent from the other. */
bool ward_reserve(Ward *ward, GError **error);
void ward_clear(Ward *ward);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ward, ward_clear)

bool ward_lives(const Ward *ward);
/* Whether it is a .NET program whose runtime is not up yet. */
bool ward_is_starting(const Ward *ward);
double ward_age(const Ward *ward); /* in seconds */
