#include <stdio.h>
#include <unistd.h>

int journal_append(int cents);
int journal_next(void);

static int *volatile page;

int journal_append(int cents)
{
    *page = cents; // the fault
    return 0;
}

// Says that it is waiting, and gives the first byte of the next line, or -1 at the end.
int journal_next(void)
{
    char line[2];
    puts("ready");
    fflush(stdout);
    return read(STDIN_FILENO, line, sizeof(line)) > 0 ? line[0] : -1;
}
