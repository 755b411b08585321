// The agent travels inside rlprof.
	.section .rodata
	.globl agent_image_start, agent_image_end
agent_image_start:
	.incbin AGENT_IMAGE
agent_image_end:

	.section .note.GNU-stack, "", %progbits
