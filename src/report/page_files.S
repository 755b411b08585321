// The page's style and script travel inside rlprof, as C strings.
	.section .rodata
	.globl page_style, page_script
page_style:
	.incbin "src/report/page.css"
	.byte 0
page_script:
	.incbin "src/report/page.js"
	.byte 0

	.section .note.GNU-stack, "", %progbits
