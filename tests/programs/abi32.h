/* What a 32-bit program without a C library needs, on i386 and on ARM. It defines `start`. */
enum { EXIT = 1 };

#ifdef __i386__
enum { SOCKET = 1, BIND, CONNECT, LISTEN, SEND = 9, SENDTO = 11, SOCKETCALL = 102, SENDMSG = 370 };

static long call(long number, long a, long b, long c) {
    long result;
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(number), "b"(a), "c"(b), "d"(c) : "memory");
    return result;
}

static long on_socket(long verb, long *arguments) { return call(SOCKETCALL, verb, (long)arguments, 0); }

__asm__(".globl _start\n_start: push %esp\ncall start");
#else
enum { SOCKET = 281, BIND, CONNECT, LISTEN, SEND = 289, SENDTO, SENDMSG = 296 };

/* The number goes into r7, and six arguments into r0 to r5. */
long on_socket(long number, long *arguments);
__asm__(".arm\non_socket: push {r4, r5, r7, lr}\nmov r7, r0\nldm r1, {r0-r5}\nsvc 0\npop {r4, r5, r7, pc}");

static long call(long number, long a, long b, long c) { return on_socket(number, (long[]){a, b, c, 0, 0, 0}); }

__asm__(".globl _start\n_start: mov r0, sp\nbl start");
#endif

static long must(long result) { return result < 0 ? call(EXIT, 1, 0, 0) : result; }

#define ON_SOCKET(verb, ...) must(on_socket(verb, (long[]){__VA_ARGS__, 0, 0, 0, 0}))
