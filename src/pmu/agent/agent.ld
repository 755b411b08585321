/* The file is mapped whole and called in place, so addresses are offsets in it, and nothing is writable. */
ENTRY(agent_mark)
PHDRS { code PT_LOAD FILEHDR PHDRS; }
SECTIONS
{
	. = SIZEOF_HEADERS;
	.text : { *(.text .text.* .rodata .rodata.*) } :code
	.data : { *(.data .data.* .bss .bss.* COMMON) }
	/DISCARD/ : { *(.eh_frame .note.* .comment) }
}
ASSERT(SIZEOF(.data) == 0, "the agent cannot have variables or tables of addresses")
