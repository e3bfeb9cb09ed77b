/* The interactive shell's signals. They are blocked in every thread and read from a descriptor,
 * beside whatever else is being waited for, so there is no handler and no moment at which one
 * could be missed. */
#pragma once

/* Call it before any thread starts. Returns -1, with errno set, on failure. */
int signals_open(void);
/* Returns the number of a signal that has come. */
int signals_read(int descriptor);
/* Lets a signal do what it would have done: end the process, or stop it until it is continued. */
void signals_obey(int number);
