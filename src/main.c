#include "command.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

static int perform(const command *c, int count, char **words)
{
    arguments a = {.command = c};
    int status = read_arguments(&a, count, words);
    if (status == 0 && a.value[OPTION_HELP]) {
        write_help_of(c);
    } else if (status == 0) {
        catch_signals();
        status = open_context(&a);
        if (status == 0 && c->has_report)
            status = claim_outputs(&a, c->has_report(&a));
        if (status == 0)
            status = c->perform(&a);
        status = release_outputs(status);
        close_context();
        forget_warnings();
    }
    free(a.given);
    return status;
}

/* With its dashes as a word processor leaves them. */
static bool is_switch(const char *word, const char *name)
{
    size_t first = dash_at(word);
    return first && strcmp(word + first + dash_at(word + first), name) == 0;
}

static int refuse_command(const char *word)
{
    if (strstr(word, ".pfaff"))
        return complain(EXIT_BAD_INPUT, "a command comes first, as in 'pfaff run %s'", word);
    if (find_option(word) != OPTIONS)
        return complain(EXIT_BAD_INPUT, "a command comes first, and then '%s'; see 'pfaff --help'", word);
    suggestion s = misspelt(word, strlen(word));
    for (const command *c = commands; c->name; c++)
        suggest(&s, c->name);
    suggest(&s, "--help");
    suggest(&s, "--version");
    return complain(EXIT_BAD_INPUT, "unknown command '%s'%s", word,
                    s.hint[0] ? s.hint : "; see 'pfaff --help'");
}

static int dispatch(int count, char **words)
{
    if (count <= 0) {
        write_help(stderr);
        return EXIT_BAD_INPUT;
    }
    bool asks_help = find_option(words[0]) == OPTION_HELP || strcmp(words[0], "help") == 0;
    const char *name = words[asks_help && count > 1];
    const command *c = find_command(name);
    if (asks_help && count == 1)
        write_help(stdout);
    else if (asks_help && c)
        write_help_of(c);
    else if (is_switch(words[0], "version"))
        printf("pfaff %s\n", pfaff_version());
    else if (strcmp(words[0], "--complete") == 0)
        write_completions(count - 1, words + 1);
    else
        return c ? perform(c, count - 1, words + 1) : refuse_command(name);
    return 0;
}

/* Or else a file that is opened would take the place of one, and get the warnings among its rows. */
static void plug_closed_streams(void)
{
    for (int descriptor = 0; descriptor < 3; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY);
    }
}

int main(int argc, char **argv)
{
    plug_closed_streams();
    let_writes_fail();
    return finish_report(dispatch(argc - 1, argv + 1));
}
