/* SPDX-License-Identifier: GPL-2.0 */
/* A library with functions, a call between them, a variable and USDT notes. */

.macro function name
	.globl \name
	.protected \name
	.type \name, @function
\name:
.endm

.macro usdt name, semaphore, arguments
1:	nop
	.pushsection .note.stapsdt, "", @note
	.balign 4
	.4byte 8, 3f - 2f, 3
	.asciz "stapsdt"
2:	.8byte 1b, base, \semaphore
	.asciz "seed", "\name", "\arguments"
3:	.balign 4
	.popsection
.endm

	.text
function collect
	usdt begin, semaphore, "-4@%ebx 8@-16(%rsp) 1@%r8b 4@$7"
	call sweep
	usdt end, 0, "2@0x10(%r15) 8@heap(%rip) 8@(%rax,%rbx,8)"
	ret
	.size collect, . - collect
function collect.cold
	jmp sweep
	.size collect.cold, . - collect.cold
function sweep
	ret
	.size sweep, . - sweep

	.section .stapsdt.base, "a"
base:	.byte 0

	.data
	.globl heap
heap:	.8byte 0
semaphore:
	.2byte 0

	.section .note.GNU-stack, ""
