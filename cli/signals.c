#include "cli/signals.h"

#include <signal.h>
#include <stddef.h>
#include <sys/signalfd.h>
#include <unistd.h>

int signals_open(void)
{
    static const int numbers[] = {SIGINT, SIGWINCH, SIGTSTP, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t index = 0; index < sizeof numbers / sizeof numbers[0]; index++)
        sigaddset(&signals, numbers[index]);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

int signals_read(int descriptor)
{
    struct signalfd_siginfo received;
    return read(descriptor, &received, sizeof received) > 0 ? (int)received.ssi_signo : 0;
}

void signals_obey(int number)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    raise(number);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}
