// The page's style sheets and scripts travel inside rlprof, joined into two C strings.
	.section .rodata
	.globl page_style, page_script
page_style:
	.incbin "src/page/style/base.css"
	.incbin "src/page/style/overview.css"
	.incbin "src/page/style/explorer.css"
	.byte 0
page_script:
	.incbin "src/page/script/common.js"
	.incbin "src/page/script/parts.js"
	.incbin "src/page/script/tables.js"
	.incbin "src/page/script/plot.js"
	.incbin "src/page/script/tooltip.js"
	.incbin "src/page/script/timeline.js"
	.incbin "src/page/script/keyboard.js"
	.incbin "src/page/script/main.js"
	.byte 0

	.section .note.GNU-stack, "", %progbits
