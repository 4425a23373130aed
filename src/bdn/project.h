/* From what the user named to a suite's built assembly. */
#pragma once

#include "bdn/request.h"
#include "bdn/sdk.h"

typedef struct {
    char *assembly; /* an absolute path */
    char *file;     /* the project; for a built assembly, the one of its name above it, or NULL */
    int lock;       /* on the project's folder: other runs do not build it until this is freed */
} Project;

/* Builds a project in Release, or takes an assembly as it is. */
Project *project_build(const BdnRequest *request, const Sdk *sdk, GError **error);
void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* The newest plain netN.0 in MSBuild's list with N up to `newest_major`, or NULL. */
char *project_choose_framework(const char *frameworks, guint newest_major);
