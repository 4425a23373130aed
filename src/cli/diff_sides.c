#include "cli/diff_sides.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/progress.h"
#include "host/error.h"
#include "host/paths.h"
#include "profile/recording_file.h"

static const char *const KIND_NOUNS[] = {
    [SIDES_COMMANDS] = "a command", [SIDES_SUITES] = "a suite", [SIDES_RECORDINGS] = "a recording"};

static bool is_recording(const char *path)
{
    char start[RECORDING_MAGIC_SIZE] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    bool matches = file && fread(start, sizeof start, 1, file) == 1 &&
                   memcmp(start, RECORDING_MAGIC, sizeof start) == 0;
    if (file)
        fclose(file);
    return matches;
}

/* A file that is missing or damaged goes by its name, so that the message is about the file. */
static SidesKind word_kind(const char *word)
{
    g_autofree char *lower = g_ascii_strdown(word, -1), *folder = g_path_get_dirname(word);
    bool is_path = path_exists(word, "") || !strchr(word, ' ');
    if (is_recording(word) || (is_path && g_str_has_suffix(lower, ".rec")))
        return SIDES_RECORDINGS;
    if ((is_path && g_pattern_match_simple("*.??proj", lower)) ||
        g_file_test(word, G_FILE_TEST_IS_DIR) ||
        (g_str_has_suffix(word, ".dll") && path_exists(folder, "/BenchmarkDotNet.dll")))
        return SIDES_SUITES;
    return SIDES_COMMANDS;
}

static bool is_assignment(const char *word)
{
    return g_regex_match_simple("^[A-Za-z_]\\w*=", word, G_REGEX_RAW, 0);
}

static const char *base_fault(const Sides *sides, const CommandLine *line)
{
    if (line->words[0])
        return "--base takes --bdn PROJECT, or a command after --, in place of OLD and NEW";
    if (sides->subject.bdn)
        return sides->build ? "--build is for a command: a suite is built anyway" : NULL;
    if (!line->program || !line->program[0])
        return "--base needs --bdn PROJECT, or --build COMMAND -- COMMAND...";
    bool builds_itself = g_str_has_suffix(line->program[0], "dotnet") && line->program[1] &&
                         g_strv_contains((const char *[]){"run", "test", NULL}, line->program[1]);
    return sides->build || builds_itself
               ? NULL
               : "--base needs --build, with the command that builds the program";
}

static const char *words_fault(const Sides *sides, const CommandLine *line)
{
    if (line->program || sides->build || sides->subject.bdn)
        return "--bdn, --build and -- COMMAND go with --base REV. Otherwise give OLD and NEW, each "
               "as one argument";
    return g_strv_length(line->words) == SIDES
               ? NULL
               : "diff takes two sides, OLD and NEW. Quote a command, as in 'dotnet old/app.dll'";
}

static bool options_check(const Sides *sides, GError **error)
{
    const SubjectOptions *subject = &sides->subject;
    for (Side side = 0; side < SIDES; side++)
        for (char **setting = sides->environments[side]; setting && *setting; setting++)
            if (!is_assignment(*setting) || sides->kind == SIDES_RECORDINGS)
                return error_set(error, JITSCOPE_ERROR_USAGE,
                                 "--%s-env takes NAME=VALUE, for a command or a suite",
                                 side_name(side));
    if (sides->kind != SIDES_SUITES &&
        (subject->filters || subject->framework || subject->bdn_args))
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "--filter, --framework and --bdn-arg are for a suite");
    if (sides->kind == SIDES_RECORDINGS && subject->metric)
        return error_set(error, JITSCOPE_ERROR_USAGE, "--metric is for a command");
    SubjectOptions one = *subject;
    one.bdn = sides->kind == SIDES_SUITES ? "" : NULL;
    return subject_options_check(&one, one.bdn ? NULL : (const char *[]){"", NULL}, error);
}

bool sides_check(Sides *sides, const CommandLine *line, GError **error)
{
    const char *fault = sides->base ? base_fault(sides, line) : words_fault(sides, line);
    if (fault)
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
    if (sides->base && sides->subject.bdn && line->program)
        return subject_options_check(&sides->subject, (const char *const *)line->program, error);
    sides->kind = !sides->base         ? word_kind(line->words[SIDE_OLD])
                  : sides->subject.bdn ? SIDES_SUITES
                                       : SIDES_COMMANDS;
    if (!sides->base && word_kind(line->words[SIDE_NEW]) != sides->kind)
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "%s is %s and %s is %s, but the sides must be of one kind",
                         line->words[SIDE_OLD], KIND_NOUNS[sides->kind], line->words[SIDE_NEW],
                         KIND_NOUNS[word_kind(line->words[SIDE_NEW])]);
    return options_check(sides, error);
}

static void settings_add(Subject *subject, char *const *settings, guint count)
{
    for (guint i = 0; i < count; i++) {
        g_auto(GStrv) parts = g_strsplit(settings[i], "=", 2);
        subject->settings = g_environ_setenv(subject->settings, parts[0], parts[1], true);
    }
}

/* As in a shell, the command may begin with variables. */
static GPtrArray *command_load(const Sides *sides, char *const *argv, const char *folder,
                               GError **error)
{
    guint settings = 0;
    while (argv[settings] && argv[settings + 1] && is_assignment(argv[settings]))
        settings++;
    Better better = subject_options_better(&sides->subject);
    g_autoptr(Subject) subject = subject_new_command((const char *const *)argv + settings,
                                                     sides->subject.metric, better, error);
    if (!subject)
        return NULL;
    subject->directory = g_strdup(folder);
    g_autoptr(Progress) progress = progress_new();
    if (!subject_build(subject, better, progress, error))
        return NULL;
    settings_add(subject, argv, settings);
    GPtrArray *subjects = g_ptr_array_new_with_free_func((GDestroyNotify)subject_free);
    g_ptr_array_add(subjects, g_steal_pointer(&subject));
    return subjects;
}

static GPtrArray *quoted_command_load(const Sides *sides, const char *word, GError **error)
{
    g_auto(GStrv) argv = NULL;
    g_autoptr(GError) fault = NULL;
    /* A program whose path has a space in it needs no second pair of quotes. */
    if (g_file_test(word, G_FILE_TEST_IS_REGULAR))
        return command_load(sides, (char *[]){(char *)word, NULL}, NULL, error);
    if (g_shell_parse_argv(word, NULL, &argv, &fault))
        return command_load(sides, argv, NULL, error);
    error_set(error, JITSCOPE_ERROR_USAGE, "cannot split the command into words: %s",
              fault->message);
    return NULL;
}

static GPtrArray *built_command_load(const Sides *sides, Side side, char *const *program,
                                     GError **error)
{
    g_autoptr(Progress) progress = progress_new();
    progress_note(progress, "Building the %s side", side_name(side));
    if (sides->build && !worktrees_build(sides->trees, side, sides->build, error))
        return NULL;
    g_auto(GStrv) argv = g_new0(char *, g_strv_length((char **)program) + 1);
    for (guint i = 0; program[i]; i++)
        if (!(argv[i] = worktrees_word(sides->trees, side, program[i], error)))
            return NULL;
    /* A subject finds its program from the current folder. */
    g_autofree char *back = g_get_current_dir();
    const char *folder = sides->trees->folders[side];
    g_autoptr(GPtrArray) subjects = NULL;
    if (chdir(folder) != 0)
        error_set_errno(error, "cannot enter %s", folder);
    else
        subjects = command_load(sides, argv, folder, error);
    if (chdir(back) != 0 && subjects) {
        error_set_errno(error, "cannot return to %s", back);
        return NULL;
    }
    return g_steal_pointer(&subjects);
}

/* --framework names one for both sides, or with a comma one for each. */
static GPtrArray *suite_load(const Sides *sides, Side side, const char *path, GError **error)
{
    SubjectOptions options = sides->subject;
    g_auto(GStrv) frameworks = g_strsplit(options.framework ? options.framework : "", ",", SIDES);
    g_autofree char *copy =
        sides->trees ? worktrees_path(sides->trees, side, path) : g_strdup(path);
    if (sides->trees && !g_str_has_prefix(copy, sides->trees->tops[side])) {
        error_set(error, JITSCOPE_ERROR_USAGE, "%s is not within the checkout %s", path,
                  sides->trees->checkout);
        return NULL;
    }
    if (sides->trees && !path_exists(copy, "")) {
        error_set(error, JITSCOPE_ERROR_FAILED,
                  "it has no %s. --base needs a project that is in git at both revisions", path);
        return NULL;
    }
    options.bdn = copy;
    options.framework = frameworks[g_strv_length(frameworks) == SIDES ? side : 0];
    return subject_options_load(&options, NULL, error);
}

static GPtrArray *side_load(const Sides *sides, Side side, const CommandLine *line, GError **error)
{
    if (sides->kind == SIDES_SUITES)
        return suite_load(sides, side, sides->base ? sides->subject.bdn : line->words[side], error);
    return sides->base ? built_command_load(sides, side, line->program, error)
                       : quoted_command_load(sides, line->words[side], error);
}

static char *side_label(const Sides *sides, Side side, const CommandLine *line)
{
    if (!sides->base)
        return g_utf8_make_valid(line->words[side], -1);
    g_autofree char *revision = g_utf8_make_valid(sides->base, -1);
    return side == SIDE_NEW ? g_strdup("the working tree")
           : g_str_has_prefix(sides->trees->commit, revision)
               ? g_strndup(sides->trees->commit, 10)
               : g_strdup_printf("%s (%.10s)", revision, sides->trees->commit);
}

static char *old_digest(const Sides *sides)
{
    return sides->kind == SIDES_COMMANDS ? subject_digest(sides->subjects[SIDE_OLD]->pdata[0])
                                         : NULL;
}

static bool old_is_intact(const Sides *sides, const char *before, GError **error)
{
    g_autofree char *now = old_digest(sides);
    return g_strcmp0(before, now) == 0 ||
           error_set(
               error, JITSCOPE_ERROR_FAILED,
               "building the new side overwrote the old one, so both would run the same code. "
               "%s",
               sides->base ? "Make --build write to a relative path"
                           : "Build each into a folder of its own");
}

bool sides_load(Sides *sides, const CommandLine *line, Diff *diff, GError **error)
{
    g_autoptr(Progress) progress = progress_new();
    if (sides->base && !(sides->trees = worktrees_new(sides->base, progress, error)))
        return false;
    diff->is_suite = sides->kind == SIDES_SUITES;
    g_autofree char *digest = NULL;
    for (Side side = 0; side < SIDES; side++) {
        diff->labels[side] = side_label(sides, side, line);
        if (sides->kind == SIDES_RECORDINGS)
            continue;
        if (!(sides->subjects[side] = side_load(sides, side, line, error))) {
            if (!g_error_matches(*error, JITSCOPE_ERROR, JITSCOPE_ERROR_INTERRUPTED))
                g_prefix_error(error, "the %s side: ", side_name(side));
            return false;
        }
        char **settings = sides->environments[side];
        for (guint i = 0; settings && i < sides->subjects[side]->len; i++)
            settings_add(sides->subjects[side]->pdata[i], settings, g_strv_length(settings));
        if (side == SIDE_OLD)
            digest = old_digest(sides);
    }
    return old_is_intact(sides, digest, error);
}

void sides_clear(Sides *sides)
{
    subject_options_clear(&sides->subject);
    g_free(sides->base);
    g_free(sides->build);
    for (Side side = 0; side < SIDES; side++) {
        g_strfreev(sides->environments[side]);
        g_clear_pointer(&sides->subjects[side], g_ptr_array_unref);
    }
    worktrees_free(sides->trees);
}
