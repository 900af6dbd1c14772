/* For the portable program only: what today's static libraries call, and glibc 2.28 lacks. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own names are reserved
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void arc4random_buf(void *buffer, size_t length)
{
    for (size_t done = 0; done < length; done += 256)
        if (getentropy((char *)buffer + done, length - done < 256 ? length - done : 256) != 0)
            abort();
}

uint32_t arc4random(void)
{
    uint32_t number;

    arc4random_buf(&number, sizeof number);
    return number;
}

/* Where the kernel lacks it too, GLib closes the files one by one. */
int close_range(unsigned first, unsigned last, int flags)
{
    return (int)syscall(SYS_close_range, first, last, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
