/* Work in a child process, whose every way of ending is seen. */
#include "guest/tour.h"
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DONE = 77, MOST_SECONDS = 300 };

static void be_child(int output, const char *(*work)(void *argument), void *argument)
{
    static const int caught_by_cmocka[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
    for (size_t i = 0; i < COUNT(caught_by_cmocka); i++)
        (void)signal(caught_by_cmocka[i], SIG_DFL);
    if (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
        _exit(1);
    alarm(MOST_SECONDS);
    (void)fputs(work(argument), stdout);
    _exit(fflush(NULL) == 0 ? DONE : 1);
}

const char *in_child(const char *(*work)(void *argument), void *argument)
{
    static model_text said;
    int ending = 0;
    FILE *output = tmpfile();
    assert_non_null(output);
    assert_int_equal(fflush(NULL), 0);
    pid_t child = fork();
    if (child == 0)
        be_child(fileno(output), work, argument);
    assert_true(child > 0 && waitpid(child, &ending, 0) == child);
    assert_int_equal(fseek(output, 0, SEEK_SET), 0);
    said.text[fread(said.text, 1, sizeof said.text / 2, output)] = 0;
    assert_int_equal(fclose(output), 0);
    if (WIFSIGNALED(ending))
        append(&said, "the child died of signal %d", WTERMSIG(ending));
    else if (WEXITSTATUS(ending) != DONE)
        append(&said, "the child exited with %d", WEXITSTATUS(ending));
    return said.text;
}

void assert_in_child(const char *(*work)(void *argument), void *argument)
{
    const char *said = in_child(work, argument);
    if (*said) {
        (void)fprintf(stderr, "%s\n", said); /* cmocka cuts its own messages short */
        fail();
    }
}
