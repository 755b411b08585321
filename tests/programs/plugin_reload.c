// build: gcc -O2 $src -o $out -ldl
// expect: flops=24000000 fp64=8000000 fp32=16000000 exit=0
// Builds two same-sized plugins with system("cc"), then alternates dlopen/dlclose so each lands where the
// other was.
//
// 10 loads of each, 400000 iterations a load: addpd in one plugin, subps in the other.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *body[2] = {"mov $1,%eax; cvtsi2sd %eax,%xmm1; unpcklpd %xmm1,%xmm1\n1: addpd %xmm1,%xmm0; "
			      "dec %rdi; jnz 1b; cvttsd2si %xmm0,%rax",
			      "mov $3,%eax; cvtsi2ss %eax,%xmm1; shufps $0,%xmm1,%xmm1\n1: subps "
			      "%xmm1,%xmm0; dec %rdi; jnz 1b; cvttss2si %xmm0,%rax"};

int main(void)
{
	char dir[4096], cmd[128];
	const char *lib[2] = {"./a.so", "./b.so"};
	long sum[2] = {0}, reused = 0;
	void *last = 0;
	snprintf(dir, sizeof dir, "%s/pluginXXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	if (!mkdtemp(dir) || chdir(dir))
		return 1;
	for (int i = 0; i < 2; i++) {
		FILE *f = fopen("p.s", "w");
		fprintf(f,
			".globl run\n.type run,@function\nrun: pxor %%xmm0,%%xmm0; %s; ret\n.section "
			".note.GNU-stack,\"\",@progbits\n",
			body[i]);
		fclose(f);
		snprintf(cmd, sizeof cmd, "cc -shared -nostdlib p.s -o %s", lib[i]);
		if (system(cmd))
			return 2;
	}
	for (int i = 0; i < 20; i++) {
		void *h = dlopen(lib[i & 1], RTLD_NOW);
		if (!h)
			return 3;
		long (*run)(long) = dlsym(h, "run");
		reused += (void *)run == last;
		last = run;
		sum[i & 1] += run(400000);
		dlclose(h);
	}
	unlink("p.s"), unlink(lib[0]), unlink(lib[1]);
	if (chdir("..") || rmdir(__builtin_strrchr(dir, '/') + 1))
		return 4;
	fprintf(stderr, "address reused %ld times\n", reused);
	printf("a=%ld b=%ld\n", sum[0], sum[1]);
	return 0;
}
