/* SPDX-License-Identifier: GPL-2.0 */
/* What is read of a Go program, in the layout of runtime/symtab.go. A real one takes a megabyte. */

	.text
text:
	.type collect, @function
collect:
	cmp 16(%r14), %rsp
	jbe 2f
	call sweep
	test %rax, %rax
	je 1f
	jmp sweep
1:	ret
2:	jmp collect
	.size collect, . - collect
	.type sweep, @function
sweep:	call *%rax
	ret
	.size sweep, . - sweep
text_end:

	.section .gopclntab, "a"
	.balign 8
header:	.4byte 0xfffffff1
	.byte 0, 0, 1, 8
	.8byte 2, 0, text, names - header
names:	.asciz "collect"
sweep_name:
	.asciz "runtime.sweep"
names_end:
	.balign 8
functions:
	.4byte collect - text, collect_record - functions
	.4byte sweep - text, sweep_record - functions
	.4byte text_end - text, 0
collect_record:
	.4byte collect - text, 0
sweep_record:
	.4byte sweep - text, sweep_name - names
records_end:

	.section .go.buildinfo, "aw"
	.balign 8
	.8byte header
	.8byte names, names_end - names, names_end - names
	.fill 9, 8, 0
	.8byte functions, records_end - functions, records_end - functions
	.8byte functions, 3, 3
	.8byte 0, text, text_end, text

	.section .note.GNU-stack, ""
