// The runtime travels inside rlprof, so that the one file can be copied anywhere.
	.section .rodata
	.globl runtime_image_start, runtime_image_end
	.balign 8
runtime_image_start:
	.incbin RUNTIME_IMAGE
runtime_image_end:

	.section .note.GNU-stack, "", @progbits
