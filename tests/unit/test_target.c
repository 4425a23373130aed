/* Launching and ending programs, with the shell for a program and a socket pair for an agent. */
#include "unit.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/target.h"
#include "target/target_private.h"

#define SHELL(script) ((const char *const[]){"sh", "-c", script, NULL})
/* Leaves a process in a session of its own, whose parent is gone, and prints its id. */
#define ESCAPEE "(setsid sh -c 'echo $$; exec sleep 100' &) | head -1; "

static Target *launch(TargetOptions options)
{
    options.without_agent = true;
    Target *target = target_launch(&options, NULL);
    assert_non_null(target);
    return target;
}

static char *lines_collect(Target *target)
{
    GString *lines = g_string_new(NULL);
    for (TargetEvent event; target_next(target, -1, &event) != TARGET_FINISHED;)
        if (event.kind == TARGET_LINE)
            g_string_append_printf(lines, "%s%s|", event.is_stderr ? "!" : "", event.line);
    return g_string_free(lines, false);
}

static pid_t pid_read(Target *target)
{
    TargetEvent event;
    assert_int_equal(target_next(target, -1, &event), TARGET_LINE);
    pid_t pid = (pid_t)g_ascii_strtoll(event.line, NULL, 10);
    assert_true(pid > 1);
    return pid;
}

static bool is_gone(pid_t pid)
{
    return kill(pid, 0) != 0;
}

TEST(lines_status_and_environment_come_through)
{
    g_setenv("GONE", "here", true);
    g_autoptr(Target) target =
        launch((TargetOptions){SHELL("cat; printf \"$NEW$GONE $PWD\\r\\n\\nlast\"; exit 3"),
                               (const char *const[]){"NEW=a=b", "GONE", NULL}, "/usr"});
    g_autofree char *lines = lines_collect(target);
    assert_string_equal(lines, "a=b /usr||last|");
    g_autofree char *ending = target_exit_describe(target_exit(target));
    assert_string_equal(ending, "exited with status 3");
    assert_true(target_exit(target)->end_ns > target_exit(target)->start_ns);
    assert_true(target_exit(target)->peak_memory_bytes > 0);
}

TEST(an_overlong_line_is_cut_and_the_next_is_whole)
{
    g_autoptr(Target) target = launch(
        (TargetOptions){SHELL("head -c 1000000 /dev/zero | tr '\\0' x >&2; echo 'x\nend' >&2")});
    g_autofree char *lines = lines_collect(target);
    assert_int_equal(strlen(lines), TARGET_MAX_LINE + strlen("!|!end|"));
    assert_true(g_str_has_suffix(lines, "xx|!end|"));
}

TEST(the_tail_is_the_last_lines)
{
    g_autoptr(Target) target = launch((TargetOptions){SHELL("seq 100000; kill -SEGV $$")});
    target_wait(target);
    g_autofree char *tail = target_output_tail(target);
    assert_true(g_str_has_prefix(tail, "99986\n") && g_str_has_suffix(tail, "\n100000"));
    g_autofree char *ending = target_exit_describe(target_exit(target));
    assert_string_equal(ending, "was killed by SIGSEGV");
}

TEST(a_flood_does_not_escape_the_time_out)
{
    g_autoptr(Target) target = launch((TargetOptions){SHELL("yes flooding"), .timeout_s = 0.1});
    target_wait(target);
    assert_true(target_exit(target)->timed_out);
    assert_false(target_exit(target)->stopped);
}

TEST(a_program_that_ignores_the_signal_is_killed_after_the_grace)
{
    g_autoptr(Target) target = launch((TargetOptions){SHELL("trap '' TERM; echo $$; sleep 100")});
    pid_read(target);
    target_stop(target, SIGTERM, 0.05);
    target_wait(target);
    assert_int_equal(target_exit(target)->signal, SIGKILL);
    assert_true(target_exit(target)->stopped && !target_exit(target)->timed_out);
}

TEST(descendants_end_with_the_program)
{
    g_autoptr(Target) target = launch((TargetOptions){SHELL(ESCAPEE "exit")});
    pid_t escapee = pid_read(target);
    target_wait(target);
    assert_true(is_gone(escapee));
}

TEST(descendants_end_when_we_are_killed)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t launcher = fork();
    if (launcher == 0) {
        setpgid(0, 0);
        Target *target = launch((TargetOptions){SHELL(ESCAPEE "sleep 100")});
        pid_t pids[] = {pid_read(target), target_pid(target)};
        if (write(ends[1], pids, sizeof pids) > 0)
            kill(0, SIGKILL);
        _exit(1);
    }
    pid_t pids[2];
    assert_int_equal(read(ends[0], pids, sizeof pids), sizeof pids);
    waitpid(launcher, NULL, 0);
    for (int tries = 0; tries < 3000 && !(is_gone(pids[0]) && is_gone(pids[1])); tries++)
        g_usleep(10000);
    assert_true(is_gone(pids[0]) && is_gone(pids[1]));
}

TEST(a_held_program_runs_only_once_released)
{
    g_autoptr(Target) dropped = launch((TargetOptions){SHELL("echo ran"), .hold = true});
    g_autoptr(Target) target = launch((TargetOptions){SHELL("echo $$"), .hold = true});
    TargetEvent event;
    assert_int_equal(target_next(target, 20, &event), TARGET_IDLE);
    target_stop(dropped, SIGTERM, 1);
    g_autofree char *nothing = lines_collect(dropped);
    assert_string_equal(nothing, "");
    assert_true(target_release(target, NULL));
    assert_int_equal(pid_read(target), target_pid(target));
}

static void assert_refused(const char *program, const char *setting, const char *message)
{
    g_autoptr(GError) error = NULL;
    TargetOptions options = {(const char *const[]){program, NULL},
                             (const char *const[]){"CORECLR_PROFILER={1}", setting, NULL},
                             .without_agent = !setting};
    assert_null(target_launch(&options, &error));
    assert_non_null(strstr(error->message, message));
}

TEST(what_cannot_work_is_refused_with_its_cause)
{
    assert_refused("no-such-program", NULL, "not on PATH");
    assert_refused("./app.dll", NULL, "put dotnet before it");
    assert_refused("/usr", NULL, "Permission denied");
    assert_refused("true", "CORECLR_ENABLE_PROFILING=1", "another profiler");
    assert_refused("true", "DOTNET_EnableDiagnostics=0", "DOTNET_EnableDiagnostics=0 turns");
    assert_refused("true", "COMPlus_EnableDiagnostics_Profiler=0x0", "_Profiler=0 turns");
}

static int agent_connect(Target *target, uint32_t version)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    target_add_link(target, ends[0]);
    WRITER_AUTO(out);
    message_encode(&out, &(Message){MESSAGE_HELLO, .hello = {version}});
    assert_int_equal(write(ends[1], out.data, out.size), out.size);
    return ends[1];
}

TEST(what_is_sent_on_hello_comes_before_start)
{
    g_autoptr(Target) target = launch((TargetOptions){SHELL("sleep 100"), .watch = WATCH_GC});
    int agent = agent_connect(target, WIRE_VERSION);
    TargetEvent event;
    assert_int_equal(target_next(target, -1, &event), TARGET_MESSAGE);
    assert_true(target_send(target, event.pid, &(Message){MESSAGE_STEERING_FIRST}));
    assert_int_equal(target_next(target, 0, &event), TARGET_IDLE);

    uint8_t bytes[256];
    Cursor in = cursor_make(bytes, (size_t)read(agent, bytes, sizeof bytes));
    Message first, second;
    assert_int_equal(message_decode(&in, &first), DECODE_OK);
    assert_int_equal(message_decode(&in, &second), DECODE_OK);
    assert_int_equal(first.type, MESSAGE_STEERING_FIRST);
    assert_int_equal(second.start.watch, WATCH_GC);

    assert_int_equal(write(agent, "\xff\xff\xff\xff", 4), 4);
    assert_int_equal(poll(&(struct pollfd){target_fd(target), POLLIN}, 1, -1), 1);
    assert_int_equal(target_next(target, 0, &event), TARGET_MESSAGE);
    assert_int_equal(event.message.note.kind, NOTE_STOOD_DOWN);
    assert_int_equal(target_next(target, 0, &event), TARGET_DISCONNECTED);
    close(agent);
}

TEST(an_agent_of_another_version_is_hung_up_on)
{
    g_autoptr(Target) target = launch((TargetOptions){SHELL("sleep 100")});
    int agent = agent_connect(target, WIRE_VERSION + 1);
    TargetEvent event;
    assert_int_equal(target_next(target, 0, &event), TARGET_IDLE);
    char byte = 0;
    assert_int_equal(read(agent, &byte, 1), 0);
    g_autoptr(GError) error = NULL;
    assert_false(target_check_agent(target, &error));
    assert_non_null(strstr(error->message, "another version"));
    close(agent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_status_and_environment_come_through),
        cmocka_unit_test(an_overlong_line_is_cut_and_the_next_is_whole),
        cmocka_unit_test(the_tail_is_the_last_lines),
        cmocka_unit_test(a_flood_does_not_escape_the_time_out),
        cmocka_unit_test(a_program_that_ignores_the_signal_is_killed_after_the_grace),
        cmocka_unit_test(descendants_end_with_the_program),
        cmocka_unit_test(descendants_end_when_we_are_killed),
        cmocka_unit_test(a_held_program_runs_only_once_released),
        cmocka_unit_test(what_cannot_work_is_refused_with_its_cause),
        cmocka_unit_test(what_is_sent_on_hello_comes_before_start),
        cmocka_unit_test(an_agent_of_another_version_is_hung_up_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
