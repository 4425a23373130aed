/* The two steps that turn a copy of a suite into programs that we can start. */
#pragma once

#include "bdn/manifest.h"
#include "bdn/request.h"
#include "bdn/sdk.h"
#include "run/inputs.h"

typedef struct {
    const BdnRequest *request;
    const Sdk *sdk;
    const char *folder;  /* the copy */
    const char *stem;    /* the name of its main assembly, without .dll */
    const char *notes;   /* an empty folder, removed afterwards */
    const char *project; /* the suite's project file, or NULL */
    Inputs *inputs;      /* learns what the suite's Main reads */
} Generation;

typedef struct {
    GPtrArray *launches; /* BdnLaunch, never empty */
    char **references;   /* every assembly that the suite could load, the runtime's included */
    bool filtered;       /* false if the suite's Main did not pass our arguments on */
} Discovery;

/* Runs the suite's Main against the stand-in for `dotnet`. */
bool bdn_discover(const Generation *generation, Discovery *discovery, GError **error);
void discovery_clear(Discovery *discovery);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Discovery, discovery_clear)

/* Compiles the programs that were generated, and adds their benchmarks to the manifest. */
bool bdn_compile(const Generation *generation, const Discovery *discovery, BdnManifest *manifest,
                 GError **error);
