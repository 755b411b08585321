// build: gcc -O2 -static $src -o $out
// expect: flops=12000000 fp80=12000000 exit=0
// Long double recurrence that fills the x87 stack and keeps it live across calls and system calls, in a
// static executable.
//
// 12 arithmetic instructions per step, 1000000 steps. Those with float, double or integer
// memory operands are still x87 arithmetic. fxch, fchs, fabs, frndint and fucomi count nothing.
#include <stdio.h>

const double half = 0.5;
const float three = 3;
const int seven = 7;
void recur(long double *out, long steps);

asm(".pushsection .text\n"
    "step:\n"
    "fld %st(0)\n"
    "fmul %st(2), %st\n"
    "fiaddl seven(%rip)\n"
    "fsqrt\n"
    "fdivs three(%rip)\n"
    "faddl half(%rip)\n"
    "fsubr %st(3), %st\n"
    "fchs\n"
    "fabs\n"
    "fdivr %st(4), %st\n"
    "fsub %st(5), %st\n"
    "fabs\n"
    "faddp %st, %st(1)\n"
    "fmull half(%rip)\n"
    "fld %st(0)\n"
    "frndint\n"
    "fucomip %st(1), %st\n"
    "fadd %st, %st(5)\n"
    "fld1\n"
    "faddp %st, %st(7)\n"
    "fxch %st(1)\n"
    "ret\n"
    "recur:\n"
    "fldz\n"
    "fldz\n"
    "fldlg2\n"
    "fldl2t\n"
    "fldpi\n"
    "fldln2\n"
    "fld1\n"
    "1: call step\n"
    "test $0x3ff, %esi\n"
    "jnz 2f\n"
    "mov $110, %eax\n"
    "syscall\n"
    "2: dec %rsi\n"
    "jnz 1b\n"
    ".irp i, 0, 16, 32, 48, 64, 80, 96\n"
    "fstpt \\i(%rdi)\n"
    ".endr\n"
    "ret\n"
    ".popsection\n");

int main(void)
{
	long double r[7];
	recur(r, 1000000);
	printf("x=%La y=%La sum=%La steps=%ld\n", r[0], r[1], r[5], (long)r[6]);
	return 0;
}
