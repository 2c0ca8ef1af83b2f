#include "tools/carrelctl/commands.h"

#include "actors/runtime/terminal/table.h"
#include "proto/text.h"
#include "tools/carrelctl/act.h"

#define JSON_OPTION "--json", "Print JSON"
#define FOLLOW_OPTION "--follow", "Go on until the computer is closed", .alias = "-f"

const struct command commands[] = {
    {"status", "[ID]", "List computers and snapshots, or show one computer", status_command,
     .options = {{JSON_OPTION},
                 {"--quiet", "Print only ids, and ask no server", .alias = "-q"},
                 {"--snapshots", "List only the snapshots"}},
     .details = "With an id it adds readiness, the programs inside, and the process tree."},
    {"log", "ID", "Show a computer's actions", follow_log,
     .options = {{"--json", "Print a list; with --follow, an entry to a line"}, {FOLLOW_OPTION}}},
    {"tail", "ID [PROGRAM]", "Show what a program in a computer has printed", follow_tail,
     .options = {{"--json", "Print JSON; with --follow, a line for each new piece"},
                 {FOLLOW_OPTION}},
     .details = "The default is the app. `carrelctl status ID` lists the programs."},
    {"screenshot", "ID FILE", "Save a picture of the screen", operate_screenshot,
     .options = {{JSON_OPTION}, {"--quality", "Make a JPEG of this quality, 1 to 95", "N"}},
     .details = "It is a JPEG if FILE ends in .jpg or .jpeg, and else a PNG. - is stdout.\n"
                "The frame that the agent's points refer to stays as it is."},
    {"act", "ID ACTION [ARGUMENT...]", "Click, type or press keys, as an operator", operate_act,
     .options = {{JSON_OPTION}},
     .details = "Give arguments in order, or as NAME=VALUE. Points are pixels of the screen.\n"
                "The action waits its turn among the agent's, and is logged as an operator's.",
     .more_help = act_print_help},
    {"run", "ID -- ARGV...", "Run a command in a computer", operate_run,
     .options = {{JSON_OPTION},
                 {"--cwd", "The working folder; the default is the home", "FOLDER"},
                 {"--timeout", "Kill the command after this long; the default is 60", "SECONDS"},
                 {"--raw", "Leave control characters as they are, except on a terminal"}},
     .details = "There is no shell, and no stdin. It exits as the command did, with 124 if that\n"
                "timed out, or with 125 if it could not be run."},
    {"view", "ID", "Watch a computer in a browser, and take it over", view_command,
     .options = {{"--json", "Print the address as JSON"},
                 {"--port", "Listen on this port of 127.0.0.1; the default is a free one", "PORT"},
                 {"--view-only", "Let nobody take over the mouse and keyboard"}},
     .details = "It prints the page's address, which holds a secret, and serves the page until it\n"
                "is interrupted or the computer is closed."},
    {"record", "ID start|stop", "Start or stop recording the screen", manage_record,
     .options = {{JSON_OPTION}}},
    {"evidence", "ID FILE", "Pack a computer's recording and log", inner_evidence,
     .options = {{JSON_OPTION}},
     .details = "The computer may be running, closed or dead. FILE must be new, and end in .tar,\n"
                ".tar.gz or .zip."},
    {"restart", "ID", "Replace a computer's actor", manage_restart, .options = {{JSON_OPTION}},
     .details = "The desktop and its unsaved work go on. A call in progress fails."},
    {"close", "[ID...]", "Close computers", manage_close,
     .options = {{JSON_OPTION}, {"--all", "Close every computer of every server of yours"}}},
    {"doctor", "", "Say what this host lacks, and how to mend it", inner_helper,
     .options = {{JSON_OPTION}}},
    {"prepare", "SOURCE", "Build an image ahead of its first start", inner_helper,
     .details = "SOURCE is a bundle, or the `source` of a start as JSON, in a file or as text."},
    {"check", "BUNDLE", "Validate a bundle", inner_helper, .options = {{JSON_OPTION}}},
    {"import", "SOURCE FOLDER", "Write a bundle that REA exported in carrel's format", inner_helper,
     .options = {{JSON_OPTION}},
     .details = "FOLDER must be new or empty. None of the bundle's Python is run."},
    {"grade", "BUNDLE TASK HOME", "Grade a folder as a task's home, with no computer", tasks_grade,
     .options = {{JSON_OPTION},
                 {"--answer", "The agent's answer, for a task that asks a question", "TEXT"}},
     .details = "It exits with 0 if every check passes, 1 if not, and 2 if it could not grade."},
    {"prove", "BUNDLE [TASK]", "Test a bundle's tasks against right and wrong outcomes",
     tasks_prove,
     .options = {{JSON_OPTION},
                 {"--runs", "How often to replay each solution; the default is 3", "N"},
                 {"--settings", "The secrets for its withheld files, as VARIABLE=HANDLE,...",
                  "LIST"}},
     .details = "It exits with 0 if all are proved, 1 if not, and 2 if it could not run."},
    {"images", "", "List the cached images", inner_helper, .options = {{JSON_OPTION}}},
    {"prune", "", "Remove the cached images that no computer uses", inner_helper,
     .options = {{JSON_OPTION}}},
    {"describe", "", "Print every tool, action and setting as JSON", describe_command},
    {0},
};

const struct command *commands_find(const char *name)
{
    for (const struct command *command = commands; command->name; command++)
        if (text_is(name, command->name))
            return command;
    return NULL;
}

void commands_print_help(void)
{
    static const struct column columns[2];
    struct table table = {TABLE_OF(columns), .indent = 2};
    printf("Usage: carrelctl COMMAND [OPTION...] [OPERAND...]\n\n"
           "Watches and controls the computers of all your carrel servers.\n");
    terminal_print(TONE_STRONG, "\nCommands:\n");
    for (const struct command *command = commands; command->name; command++) {
        table_add(&table, TONE_PLAIN, "%s %s", command->name, command->operands);
        table_add(&table, TONE_PLAIN, "%s", command->summary);
    }
    table_flush(&table);
    printf(
        "\nAn ID may be shortened to its first characters. `carrelctl COMMAND --help` says more.\n"
        "Exit status: 0 done, 1 failed, 2 refused, 3 no such computer, 4 a server is silent.\n");
}
