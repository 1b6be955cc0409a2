/* What a 32-bit program without a C library needs. It defines `start`. */
enum { EXIT = 1, SOCKETCALL = 102 };

static long call(long number, long a, long b, long c) {
    long result;
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(number), "b"(a), "c"(b), "d"(c) : "memory");
    return result;
}

static long must(long result) { return result < 0 ? call(EXIT, 1, 0, 0) : result; }

__asm__(".globl _start\n_start: push %esp\ncall start");
