#include <sys/wait.h>
#include <unistd.h>

int fork_and_exit(void);

// The exit status of a child that is a mere copy of this process.
int fork_and_exit(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(7);
    int status = 0;
    return waitpid(child, &status, 0) == child ? WEXITSTATUS(status) : -1;
}
